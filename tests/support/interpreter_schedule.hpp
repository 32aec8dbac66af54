// Runs a whole schedule in its planned buffers, and compares it with the reference interpreter.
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

  explicit planned(graph& simplified) : g(simplified), s(make_schedule(simplified)) {
    for (int k = 0; k < s.kernels.size; ++k)
      kernels.push_back(is_check(k) ? lowered_kernel{} : lower(g, s, k));
  }

  bool is_check(int k) const { return s.kernels[k].kind == kernel_kind::check; }
};

inline const char* kind_text(kernel_kind kind) {
  constexpr const char* names[] = {"map", "row", "contraction", "check", "copy"};
  return names[static_cast<int>(kind)];
}

inline std::string schedule_text(const graph& g, const schedule& s) {
  std::ostringstream text;
  for (int k = 0; k < s.kernels.size; ++k) {
    const scheduled_kernel& kernel = s.kernels[k];
    text << "kernel " << k << (k < s.early_kernels ? " early " : " ") << kind_text(kernel.kind)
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
        if (!plan_.is_check(k))
          kernel_run(plan_.kernels[k], given_.variables, buffers_for(k))(backward);
        else if (!passes(s_.kernels[k].first_member, buffers_for(k))) return {};
      } catch (const std::runtime_error& e) {
        complain("kernel " + std::to_string(k) + " " + e.what());
      }
    }
    std::vector<elements> ports(g_.ports.size);
    for (int p = 0; p < g_.ports.size; ++p)
      for_each_index(shape_of_port(p), [&](const tuple& index, i64 i) {
        ports[p].push_back(std::ranges::count(overwritten_, p)
                               ? given_.inputs[p][i]
                               : buffers_[p].load(type_of_port(p), position_in(p, index)));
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
      buffers_[p].store(type_of_port(p), position_in(p, index), given_.inputs[p][i]);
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
      seen[p].writable = s_.uses[p].written == k && !check_follows;
      if (early && !g_.ports[p].frozen) seen[p].block = nullptr;
    }
    seen[s_.literal_buffer()].writable = false;
    for (int i = 0; i < s_.slots.size; ++i)
      seen[s_.first_slot() + i].writable = s_.slots[i].early == early;
    return seen;
  }

  bool passes(int id, const std::vector<checked_buffer>& seen) const {
    const node source = g_[underlying(g_, id)];
    const dtype type = g_.element(id);
    const i64 buffer = source.op == op::literal ? s_.literal_buffer()
                       : source.op == op::input ? source.value
                                                : s_.places[underlying(g_, id)].buffer;
    const i64 first = source.op == op::literal ? source.value / size_of(type) : 0;
    if (buffer < 0) complain("checks a value that has no buffer");
    const tuple how = size_(g_.attribute(id));
    for (i64 i = 0; i < count_of(size_(g_.shape(id))); ++i)
      if (!passes_check(seen.at(buffer).load(type, first + i), how.at[0], how.at[1])) return false;
    return true;
  }
};

/// Runs the schedule in both directions, apart and in shared memory. Throws unless every bit is as
/// in `wanted`. Returns how many results could share memory.
inline int expect_outcome(const planned& plan, const call& given,
                          const std::optional<std::vector<elements>>& wanted) {
  int shared = 0;
  for (const bool share : {false, true})
    for (const bool backward : {false, true}) {
      schedule_run run(plan, given, share);
      shared = run.shared_results();
      if (share && !shared) break;
      const auto got = run(backward);
      if (got.has_value() != wanted.has_value())
        complain(got ? "a bad index goes unnoticed" : "a check rejects good indices");
      if (!got || !wanted) continue;
      if (const std::string wrong = difference(*got, *wanted); !wrong.empty())
        complain((share ? "in shared memory, " : "once scheduled, ") + wrong);
    }
  return shared;
}

}  // namespace support
