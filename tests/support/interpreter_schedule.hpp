// Runs a whole schedule in its planned buffers, apart from its arguments and on top of them.
#pragma once

#include <ingot/backend/overlap.hpp>
#include <ingot/schedule/memory.hpp>

#include "support/interpreter_kernels.hpp"

namespace support {

/// A simplified graph's schedule, with its kernels lowered.
struct planned {
  const graph& g;
  schedule s;
  std::vector<lowered_kernel> kernels;

  planned(const graph& simplified, schedule made) : g(simplified), s(std::move(made)) {
    for (int k = 0; k < s.kernels.size; ++k)
      kernels.push_back(is_lowered(k) ? lower(g, s, k) : lowered_kernel{});
  }

  bool is_check(int k) const { return s.kernels[k].kind == kernel_kind::check; }
  bool is_lowered(int k) const { return !is_check(k) && s.kernels[k].kind != kernel_kind::opaque; }
};

inline std::string schedule_text(const graph& g, const schedule& s) {
  std::ostringstream text;
  for (int k = 0; k < s.kernels.size; ++k) {
    const scheduled_kernel& kernel = s.kernels[k];
    text << "kernel " << k << (k < s.early_kernels ? " early " : " ") << name_of(kernel.kind)
         << tuple_text(g.tuples.items[kernel.space]) << ':';
    for (int id = kernel.first_member; id; id = s.places[id].next_member) {
      text << " %" << id;
      if (s.places[id].buffer >= 0) text << "->" << s.places[id].buffer;
      if (kernel.kind == kernel_kind::copy) break;
    }
    text << '\n';
  }
  return text.str();
}

class schedule_run {
 public:
  /// With `share`, each result lies on top of an input wherever `may_share` allows it.
  schedule_run(const planned& plan, const call& given, bool share)
      : plan_(plan), g_(plan.g), s_(plan.s), given_(given), size_(s_.sizes, given.variables) {
    for (int p = 0; p < g_.ports.size; ++p) add_port(p);
    buffers_.push_back(checked_buffer::of(g_.literals.size));
    buffers_.back().block->bytes.assign(g_.literals.begin(), g_.literals.end());
    buffers_.back().block->written.assign(g_.literals.size, 1);
    buffers_.emplace_back();
    for (const slot& piece : s_.slots) buffers_.push_back(checked_buffer::of(size_(piece.bytes)));
    if (share) share_memory();
  }

  int shared_results() const { return static_cast<int>(overwritten_.size()); }

  /// What each port holds afterwards, or nothing if a check fails.
  std::optional<std::vector<elements>> operator()(bool backward) {
    for (int k = 0; k < s_.kernels.size; ++k) {
      try {
        const int first = s_.kernels[k].first_member;
        clear_borders(k);
        if (plan_.is_lowered(k))
          kernel_run(plan_.kernels[k], given_.variables, buffers_for(k))(backward);
        else if (!plan_.is_check(k)) run_opaque(first, buffers_for(k));
        else if (!passes(first, buffers_for(k))) return {};
      } catch (const std::runtime_error& e) {
        complain("kernel " + std::to_string(k) + " " + e.what());
      }
    }
    std::vector<elements> ports(g_.ports.size);
    for (int p = 0; p < g_.ports.size; ++p)
      for_each_index(shape_of_port(p), [&](const tuple& index, i64 i) {
        ports[p].push_back(
            std::ranges::count(overwritten_, p)
                ? given_.inputs[p][i]
                : number_in(type_of_port(p),
                            buffers_[p].load(type_of_port(p), position_in(p, index))));
      });
    return ports;
  }

 private:
  const planned& plan_;
  const graph& g_;
  const schedule& s_;
  const call& given_;
  size_values size_;
  std::vector<checked_buffer> buffers_;
  std::vector<int> overwritten_;

  dtype type_of_port(int p) const { return element_of(g_.ports[p].type); }
  tuple shape_of_port(int p) const { return size_(g_.tuples.items[g_.ports[p].type / 16]); }
  tuple strides_of_port(int p) const { return size_(g_.tuples.items[g_.ports[p].strides]); }

  i64 position_in(int p, const tuple& index) const {
    if (!g_.ports[p].strides) return offset_of(index, shape_of_port(p));
    const tuple strides = strides_of_port(p);
    i64 position = 0;
    for (int i = 0; i < index.size; ++i) position += index.at[i] * strides.at[i];
    return position;
  }

  void add_port(int p) {
    i64 first = 0, end = 0;
    for_each_index(shape_of_port(p), [&](const tuple& index, i64) {
      first = lesser(first, position_in(p, index)), end = greater(end, position_in(p, index) + 1);
    });
    buffers_.push_back(checked_buffer::of((end - first) * size_of(type_of_port(p))));
    buffers_[p].origin = -first;
    if (p >= g_.inputs) return;
    for_each_index(shape_of_port(p), [&](const tuple& index, i64 i) {
      buffers_[p].store(type_of_port(p), position_in(p, index),
                        lane_of(type_of_port(p), given_.inputs[p][i]));
    });
  }

  void share_memory() {
    const list<port_info> ports = describe_ports(g_, s_);
    for (int result = g_.inputs; result < ports.size; ++result)
      // The input that is read last is the one most at risk.
      for (int k = s_.kernels.size; k >= 0 && buffers_[result].block.use_count() == 1; --k)
        for (int input = 0; input < g_.inputs; ++input) {
          const tuple to = shape_of_port(result), from = shape_of_port(input);
          const tuple strides = strides_of_port(input);
          const std::shared_ptr<memory>& block = buffers_[input].block;
          if (s_.uses[input].last_read != k || g_.ports[input].frozen || block.use_count() > 1 ||
              !may_share(ports[result], {nullptr, to.at, nullptr}, ports[input],
                         {nullptr, from.at, strides.size ? strides.at : nullptr}))
            continue;
          const i64 bytes = greater(buffers_[input].size, buffers_[result].size);
          block->bytes.resize(bytes), block->written.resize(bytes);
          buffers_[result].block = block;
          overwritten_.push_back(input);
          break;
        }
  }

  /// Early kernels see only what exists before the first call, and later ones cannot change that.
  /// The caller's tensors are written where `port_use` says, and never before a check.
  std::vector<checked_buffer> buffers_for(int k) const {
    const bool early = k < s_.early_kernels;
    bool check_follows = false;
    for (int later = k; later < s_.kernels.size; ++later) check_follows |= plan_.is_check(later);

    std::vector<checked_buffer> seen = buffers_;
    for (int p = 0; p < g_.ports.size; ++p) {
      seen[p].writable = s_.uses[p].written == s_.kernels[k].lead && !check_follows;
      if (early && !g_.ports[p].frozen) seen[p].block = nullptr;
    }
    seen[s_.literal_buffer()].writable = false;
    for (int i = 0; i < s_.slots.size; ++i)
      seen[s_.first_slot() + i].writable = s_.slots[i].early == early;
    return seen;
  }

  void clear_borders(int k) const {
    if (s_.kernels[k].kind == kernel_kind::copy || s_.kernels[k].lead != k) return;
    for (int id = s_.kernels[k].first_member; id; id = s_.places[id].next_member) {
      if (!s_.places[id].inside) continue;
      const frame_extents frame = extents_of_frame(g_, s_, id);
      const tuple inside = size_(frame.inside);
      const checked_buffer buffer = buffers_for(k).at(s_.places[id].buffer);
      for_each_index(size_(frame.whole), [&](const tuple& index, i64 i) {
        for (int axis = 0; axis < index.size; ++axis)
          if (const i64 at = index.at[axis] - frame.corner.at[axis];
              at < 0 || at >= inside.at[axis])
            buffer.store(g_.element(id), i, 0);
      });
    }
  }

  /// Where a kernel that is not lowered finds a whole value.
  checked_buffer whole(int id, const std::vector<checked_buffer>& seen) const {
    const node source = g_[underlying(g_, id)];
    const i64 buffer = source.op == op::literal ? s_.literal_buffer()
                       : source.op == op::input ? source.value
                                                : s_.places[underlying(g_, id)].buffer;
    if (buffer < 0) complain("needs a value that has no buffer");
    if (buffer < g_.ports.size && g_.ports[static_cast<int>(buffer)].strides)
      complain("takes a strided tensor for a contiguous one");
    checked_buffer found = seen.at(buffer);
    if (source.op == op::literal) found.origin = source.value / size_of(g_.element(id));
    return found;
  }

  bool passes(int id, const std::vector<checked_buffer>& seen) const {
    const checked_buffer values = whole(id, seen);
    const tuple how = size_(g_.attribute(id));
    const bool labels = how.at[1] == static_cast<i64>(check_kind::label);
    for (i64 i = 0; i < count_of(size_(g_.shape(id))); ++i)
      if (const lane x = values.load(g_.element(id), i);
          (x < 0 || x >= how.at[0]) && !(labels && x == ignored_label))
        return false;
    return true;
  }

  /// Each store lands at once, so an operand that shares the result's memory is seen to be spoilt.
  void run_opaque(int id, const std::vector<checked_buffer>& seen) const {
    const node n = g_[id];
    const dtype type = g_.element(id);
    const tuple shape = size_(g_.shape(id));
    const checked_buffer base = whole(n.a, seen), out = whole(id, seen);
    for_each_index(shape, [&](tuple index, i64 i) {
      lane x = base.load(type, i);
      if (n.op == op::cumsum && index.at[n.value]-- > 0)
        x = scalar_result(op::add, type, type, out.load(type, offset_of(index, shape)), x);
      out.store(type, i, x);
    });
    if (n.op == op::cumsum) return;
    const checked_buffer ids = whole(n.b, seen), values = whole(n.c, seen);
    for_each_index(size_(g_.shape(n.b)), [&](tuple index, i64 i) {
      index.at[n.value] = ids.load(dtype::int64, i);
      const i64 at = offset_of(index, shape);
      const lane x = values.load(type, i);
      out.store(
          type, at,
          n.op == op::scatter ? x : scalar_result(op::add, type, type, out.load(type, at), x));
    });
  }
};

struct outcome {
  std::optional<std::vector<elements>> ports;  ///< Nothing if a check fails.
  int shared_results = 0;
};

/// Runs the schedule in both directions, apart and in shared memory. Throws unless all four agree
/// in every bit.
inline outcome run_every_way(const planned& plan, const call& given) {
  outcome first{schedule_run(plan, given, false)(false)};
  for (const auto& [share, backward] : {std::pair{false, true}, {true, false}, {true, true}}) {
    schedule_run run(plan, given, share);
    first.shared_results = run.shared_results();
    if (share && !first.shared_results) break;
    const std::string way = share ? "in shared memory, " : "with its loops reversed, ";
    const auto got = run(backward);
    if (got.has_value() != first.ports.has_value()) complain(way + "a check decides otherwise");
    if (!got || !first.ports) continue;
    if (const std::string wrong = difference(*got, *first.ports); !wrong.empty())
      complain(way + wrong);
  }
  return first;
}

}  // namespace support
