// Finds the kernels that differ from an earlier one only in their buffers, as a model's repeated
// layers do. A backend translates the first, and renames its buffers for the others.
#pragma once

#include <ingot/schedule/schedule.hpp>

namespace ingot::detail {

struct duplicate {
  int original;  ///< The first kernel like this one, which may be itself.
  int first_buffer, buffers;
};

struct duplicates {
  list<duplicate> kernels;
  list<int> buffers;  ///< Each kernel's, in an order that duplicates share.

  /// What kernel `k` has where its original has `buffer`.
  constexpr i64 counterpart(int k, i64 buffer) const {
    const duplicate own = kernels.data[k];
    const int* const theirs = buffers.data + kernels.data[own.original].first_buffer;
    for (int i = 0; i < own.buffers; ++i)
      if (theirs[i] == buffer) return buffers.data[own.first_buffer + i];
    return buffer;
  }
};

/// Spells out all that `lower` reads of a kernel, and all that a backend may ask about a buffer.
/// Nodes and buffers are numbered as they are met, so equal spellings mean equal kernels.
class duplicate_search {
  /// A value is the position of its spelling among the kernel's.
  struct visit {
    int kernel, position;
  };

  const graph& g_;
  const schedule& s_;
  list<node> spelling_;  ///< Of each original, one after another.
  list<int> starts_, originals_;
  list<visit> visits_;
  int kernel_ = 0, start_ = 0, first_buffer_ = 0;

  constexpr int spell(const node& n) { return spelling_.push(n) - start_ + 1; }

  constexpr int spell_buffer(int type, int buffer, int minor = 0) {
    int i = first_buffer_;
    while (i < result.buffers.size && result.buffers.data[i] != buffer) ++i;
    if (i == result.buffers.size) result.buffers.push(buffer);
    const bool is_input = buffer < g_.inputs;
    const bool frozen =
        is_input ? g_.ports.data[buffer].frozen
                 : buffer >= s_.first_slot() && s_.slots.data[buffer - s_.first_slot()].early;
    return spell({op::buffer, type, is_input ? g_.ports.data[buffer].strides : 0, frozen, minor,
                  i - first_buffer_});
  }

  constexpr int spell_definition(int id) {
    const node& n = g_.nodes.items.data[id];
    if (n.op == op::input) return spell_buffer(n.type, static_cast<int>(n.value));
    // Whether a product has other users decides how it is rounded.
    const i64 value = n.op == op::multiply ? s_.places.data[id].single_use
                      : n.op == op::store  ? 0
                                           : n.value;
    return spell({n.op, n.type, n.a ? spell_value(n.a) : 0, n.b ? spell_value(n.b) : 0,
                  n.c ? spell_value(n.c) : 0, value});
  }

  constexpr int spell_value(int id) {
    if (visits_.data[id].kernel == kernel_ + 1) return visits_.data[id].position;
    const node& n = g_.nodes.items.data[id];
    const int position =
        n.op == op::check ? spell({op::check, n.type, spell_value(n.a), 0, 0, 0})
        : s_.places.data[id].kernel < 0
            ? spell_definition(id)
            : spell_buffer(n.type, s_.places.data[id].buffer, s_.places.data[id].minor);
    visits_.data[id] = {kernel_ + 1, position};
    return position;
  }

  constexpr void spell_kernel(const scheduled_kernel& k) {
    spell({op::none, k.space, static_cast<int>(k.kind),
           k.packed < 0 ? 0 : spell_buffer(0, k.packed), 0, k.axes});
    spell({op::none, 0, 0, 0, 0, k.flops}), spell({op::none, 0, 0, 0, 0, k.bytes});
    for (int id = k.first_member; id; id = s_.places.data[id].next_member) {
      const placement& place = s_.places.data[id];
      const node& order = g_.nodes.items.data[place.at.permute];
      const int value = spell_definition(id),
                target =
                    place.stored ? spell_buffer(place.inside != 0, place.buffer, place.minor) : 0;
      visits_.data[id] = {kernel_ + 1, spell({op::splat, order.type, value, target,
                                              place.at.per_row, order.value})};
    }
  }

  constexpr int find_original() {
    const int length = spelling_.size - start_;
    const node* const own = spelling_.data + start_;
    for (int i = 0; i < originals_.size; ++i) {
      if (starts_.data[i + 1] - starts_.data[i] != length) continue;
      const node* const other = spelling_.data + starts_.data[i];
      int same = 0;
      while (same < length && own[same] == other[same]) ++same;
      if (same == length) return spelling_.size = start_, originals_.data[i];
    }
    starts_.push(spelling_.size), originals_.push(kernel_);
    return kernel_;
  }

 public:
  duplicates result;

  constexpr duplicate_search(const graph& g, const schedule& s)
      : g_(g), s_(s), starts_(1), visits_(g.size()) {
    for (; kernel_ < s.kernels.size; ++kernel_) {
      // The other kinds cost next to nothing to translate.
      const bool has_loops = s.kernels.size > 1 && is_fused(s.kernels.data[kernel_].kind);
      start_ = spelling_.size, first_buffer_ = result.buffers.size;
      if (has_loops) spell_kernel(s.kernels.data[kernel_]);
      result.kernels.push({has_loops ? find_original() : kernel_, first_buffer_,
                           result.buffers.size - first_buffer_});
    }
  }
};

constexpr duplicates find_duplicates(const graph& g, const schedule& s) {
  duplicate_search search(g, s);
  return std::move(search.result);
}

template <int Room>
struct kept_duplicates {
  kept_list<duplicate, Room> kernels;
  kept_list<int, Room, 8> buffers;

  constexpr int room() const { return room_for({kernels.room(), buffers.room()}); }
  static constexpr kept_duplicates of(const duplicates& found) {
    kept_duplicates kept{};
    kept.kernels.keep(found.kernels), kept.buffers.keep(found.buffers);
    return kept;
  }
  constexpr duplicates borrow() const { return {kernels.borrow(), buffers.borrow()}; }
};

}  // namespace ingot::detail
