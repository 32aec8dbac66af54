// Finds the kernels that differ from an earlier one only in their buffers, as a model's repeated
// layers do. A backend translates the first, and renames its buffers for the others.
// Translation is the costliest pass, so this takes 60% off GPT-2's constant evaluation.
#pragma once

#include <ingot/schedule/schedule.hpp>

namespace ingot::detail {

struct duplicate {
  int original;  ///< The first kernel like this one, which may be itself.
  int first_buffer, buffers;
};

/// An optimiser gives each parameter its own element of a row of rates. So a kernel that picks
/// single elements from a buffer knows it as if it started at the first of those.
struct buffer_use {
  int buffer;
  i64 origin;
};

struct duplicates {
  list<duplicate> kernels;
  list<buffer_use> buffers;  ///< Each kernel's, in an order that duplicates share.

  /// What kernel `k` has where its original has `buffer`, and how much further on in it.
  constexpr buffer_use counterpart(int k, i64 buffer) const {
    const duplicate own = kernels.data[k];
    const buffer_use* const theirs = buffers.data + kernels.data[own.original].first_buffer;
    const buffer_use* const ours = buffers.data + own.first_buffer;
    for (int i = 0; i < own.buffers; ++i)
      if (theirs[i].buffer == buffer) return {ours[i].buffer, ours[i].origin - theirs[i].origin};
    return {static_cast<int>(buffer), 0};
  }
};

/// Spells out all that `lower` reads of a kernel, and all that a backend may ask about a buffer.
/// Nodes and buffers are numbered as they are met, so equal spellings mean equal kernels.
class duplicate_search {
  /// A value is the position of its spelling among the kernel's.
  struct visit {
    int kernel, position;
  };

  struct spelled_kernel {
    const list<node>* all;
    int start, length;
    u64 digest;
    int kernel;

    constexpr u64 hash() const { return digest; }
    constexpr bool operator==(const spelled_kernel& o) const {
      if (digest != o.digest || length != o.length) return false;
      for (const node *a = all->data + start, *b = all->data + o.start, *end = a + length;
           a != end;)
        if (!(*a++ == *b++)) return false;
      return true;
    }
  };

  const graph& g_;
  const schedule& s_;
  list<node> spelling_;  ///< Of each original, one after another.
  interner<spelled_kernel> originals_;
  list<visit> visits_;
  int kernel_ = 0, start_ = 0, first_buffer_ = 0;
  u64 digest_ = 0;
  bool masks_ = false;  ///< Then a position may be no plain number, so an origin cannot move.

  constexpr int spell(const node& n) {
    digest_ = digest_ * 31 + static_cast<u64>(n.type + n.a) + static_cast<u64>(n.value);
    return spelling_.push(n) - start_ + 1;
  }

  constexpr int spell_buffer(int type, int buffer, int minor = 0, i64 element = 0) {
    int i = first_buffer_;
    while (i < result.buffers.size && result.buffers.data[i].buffer != buffer) ++i;
    if (i == result.buffers.size) result.buffers.push({buffer, element});
    if (const i64 offset = element - result.buffers.data[i].origin)
      spell({op::slice, 0, 0, 0, 0, offset});
    const bool is_input = buffer < g_.inputs;
    const bool frozen =
        is_input ? g_.ports.data[buffer].frozen
                 : buffer >= s_.first_slot() && s_.slots.data[buffer - s_.first_slot()].early;
    return spell({op::buffer, type, is_input ? g_.ports.data[buffer].strides : 0, frozen, minor,
                  i - first_buffer_});
  }

  /// Whether a slice picks one element, at a fixed place, from a row that another kernel stored.
  constexpr bool picks_element(int id) const {
    const int source = g_[id].a, maker = s_.places.data[source].kernel;
    return maker >= 0 && maker != s_.kernels.data[kernel_].lead && g_[source].op != op::check &&
           g_.shape(id) == tuple{1, {1}} && is_static(g_.part(id).start);
  }

  /// A lone integer may become one of the callee's sizes, so it has to be the very same.
  constexpr int spell_call(const node& call) {
    for (int link = call.a; link; link = g_[link].b) {
      const int id = g_[link].a;
      const bool may_be_size = g_.shape_id(id) == 0 && !is_float(g_.element(id));
      spell({op::operand, 0, spell_value(id), 0, 0, may_be_size ? id : 0});
    }
    return spell({op::call, 0, 0, 0, 0, call.value});
  }

  constexpr int spell_definition(int id) {
    const node& n = g_.nodes.items.data[id];
    if (n.op == op::call) return spell_call(n);
    if (n.op == op::slice && picks_element(id))
      return spell_buffer(n.type, s_.places.data[n.a].buffer, 0, g_.part(id).start);
    masks_ = masks_ || n.op == op::pad || n.op == op::gather;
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
    spell({op::none, 0, k.in_place, 0, 0, k.flops}), spell({op::none, 0, 0, 0, 0, k.bytes});
    if (k.piece) {
      const kernel_piece& box = s_.pieces.data[k.piece - 1];
      for (int i = 0; i < box.start.size; ++i) {
        spell({op::none, 0, k.lead == kernel_, 0, 0, box.start.at[i]});
        spell({op::none, 0, box.axis, box.copies, 0, box.extent.at[i]});
      }
    }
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
    for (int i = first_buffer_; masks_ && i < result.buffers.size; ++i)
      if (const i64 origin = result.buffers.data[i].origin)
        spell({op::none, i - first_buffer_, 0, 0, 0, origin});
    const int found =
        originals_.intern({&spelling_, start_, spelling_.size - start_, digest_, kernel_});
    const int original = originals_.items.data[found].kernel;
    if (original != kernel_) spelling_.size = start_;
    return original;
  }

 public:
  duplicates result;

  constexpr duplicate_search(const graph& g, const schedule& s) : g_(g), s_(s), visits_(g.size()) {
    for (; kernel_ < s.kernels.size; ++kernel_) {
      // The other kinds cost next to nothing to translate.
      const scheduled_kernel& own = s.kernels.data[kernel_];
      const bool is_costly =
          s.kernels.size > 1 && (is_fused(own.kind) || g[own.first_member].op == op::call);
      start_ = spelling_.size, first_buffer_ = result.buffers.size;
      digest_ = 0, masks_ = false;
      if (is_costly) spell_kernel(own);
      result.kernels.push({is_costly ? find_original() : kernel_, first_buffer_,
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
  kept_list<buffer_use, Room, 16> buffers;

  constexpr int room() const { return room_for({kernels.room(), buffers.room()}); }
  static constexpr kept_duplicates of(const duplicates& found) {
    kept_duplicates kept{};
    kept.kernels.keep(found.kernels), kept.buffers.keep(found.buffers);
    return kept;
  }
  constexpr duplicates borrow() const { return {kernels.borrow(), buffers.borrow()}; }
};

}  // namespace ingot::detail
