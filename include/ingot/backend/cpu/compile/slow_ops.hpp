// Orders the slow ops of a kernel that works on single numbers.
//
// Such a kernel waits for its longest chain. A CPU overlaps two chains only if their instructions
// lie close together, so each slow op should stand where its operands are first ready.
#pragma once

#include <ingot/backend/cpu/compile/streams.hpp>

namespace ingot::detail {

/// Empty if the kernel has a loop.
constexpr list<int> slow_ops_by_start(const strided_kernel& k) {
  list<int> slow, ready(k.g.size());
  for (const int id : k.g.outputs)
    if (k.facts[id].loops) return slow;
  const auto start_of = [&](int id) {
    const node& n = k.g.nodes.items.data[id];
    return static_cast<int>(greater(ready.data[n.a], greater(ready.data[n.b], ready.data[n.c])));
  };
  for (int id = 1; id < ready.size; ++id) {
    const op code = k.g.nodes.items.data[id].op;
    ready.data[id] = start_of(id) + cost_of(code);
    if (cost_of(code) <= 1 || !is_float(k.g.element(id))) continue;
    // These may be part of an instruction for a whole activation.
    if (k.g.element(id) == dtype::float32 && (code == op::exp || code == op::erf)) continue;
    for (int i = slow.push(id); i > 0 && start_of(slow.data[i - 1]) > start_of(id); --i)
      std::swap(slow.data[i - 1], slow.data[i]);
  }
  return slow;
}

}  // namespace ingot::detail
