// Finds the carries of a scan that only count, as a generator's draws do. Each step can work out
// such a carry for itself.
#pragma once

#include <ingot/graph/scan.hpp>

namespace ingot::detail {

/// What `counter_step` gives for any other carry, and for one that a call which is still a node may
/// count up.
inline constexpr i64 no_counter = -1, hidden_counter = -2;

/// The size by which each step raises carry `k`.
constexpr i64 counter_step(graph& g, const scan_node& loop, int k);

/// The size by which `id` exceeds `start`.
constexpr i64 counted_since(graph& g, int id, int start) {
  i64 total = 0;
  while (id != start) {
    const node n = g[id];
    i64 more = 0;
    if (n.op == op::result && g[n.a].op == op::call) return hidden_counter;
    if (n.op == op::result) {
      const auto [output, is] = scan_result::from(n.value);
      const scan_node inner = scan_node::at(g, n.a);
      more = is == yield::last ? counter_step(g, inner, output) : no_counter;
      if (more < 0) return more;
      more = g.sizes.times(more, inner.steps), id = inner.operands[output];
    } else if (const node b = g[n.b];
               n.op == op::add && (b.op == op::size || (b.op == op::constant && b.value >= 0 &&
                                                        b.value <= INT32_MAX))) {
      more = b.value, id = n.a;
    } else {
      return no_counter;
    }
    total = g.sizes.plus(total, more);
  }
  return total;
}

constexpr i64 counter_step(graph& g, const scan_node& loop, int k) {
  if (g[loop.parameters[k]].type != make_type(dtype::int64, 0)) return no_counter;
  return counted_since(g, loop.outputs[k], loop.parameters[k]);
}

}  // namespace ingot::detail
