// Replaces the loops whose steps may run in any order, as those of `vmap` do, by batched nodes.
#pragma once

#include <ingot/graph/counter.hpp>
#include <ingot/rules/batch_sum.hpp>

namespace ingot::detail {

/// The value of each of the `wanted` results of a loop, with no loop. It is empty if one of them
/// cannot be batched.
constexpr list<int> batched_results(graph& g, const scan_node& loop, const list<i64>& wanted,
                                    bool is_basis = false) {
  if (loop.order != step_order::any) return {};
  batcher batched(g, loop.steps, is_basis);
  list<int> lasts;
  for (int k = 0; k < loop.carries; ++k) {
    const i64 each = counter_step(g, loop, k);
    if (each < 0) return {};
    const int first = loop.operands[k], line = g.tuples.intern({1, {loop.steps}});
    const int before =
        g.make(op::multiply, iota(g, dtype::int64, line, 0), size_node(g, each, line));
    batched.give(loop.parameters[k], g.make(op::add, broadcast_to(g, first, line), before));
    lasts.push(g.make(op::add, first, size_node(g, g.sizes.times(each, loop.steps))));
  }
  for (int k = loop.carries; k < loop.parameters.size; ++k)
    batched.give(loop.parameters[k], loop.operands[k]);
  for (const i64 each : wanted)
    if (!batched.can_batch(loop.outputs[scan_result::from(each).output])) return {};

  batch_sum summed(g, batched);
  list<int> results;
  for (const i64 each : wanted) {
    const auto [output, is] = scan_result::from(each);
    results.push(is == yield::last      ? lasts[output]
                 : is == yield::history ? batched(loop.parameters[output])
                 : is == yield::stacked ? batched(loop.outputs[output])
                                        : summed(loop.outputs[output]));
  }
  return results;
}

/// For a pass that goes through the nodes in order, and has just set `renamed` for a scan. If that
/// can be batched, this sets it for the scan's results.
constexpr void replace_by_batch(graph& g, int scan, list<int>& renamed) {
  list<int> users;
  list<i64> wanted;
  for (int id = scan + 1; id < renamed.size; ++id)
    if (g.nodes.items.data[id].a == scan) users.push(id), wanted.push(g[id].value);
  const list<int> results = batched_results(g, scan_node::at(g, renamed[scan]), wanted);
  for (int i = 0; i < results.size; ++i) renamed[users[i]] = results[i];
}

/// Inner loops go first, so an outer one sees ordinary nodes.
constexpr void batch_loops(graph& g) {
  list<int> renamed(g.size()), outputs;
  int* const now = renamed.data;
  bool has_scan = false;
  for (int id = 1; id < renamed.size; ++id) {
    if (now[id]) continue;
    const node n = g.nodes.items.data[id];
    now[id] = now[n.a] == n.a && now[n.b] == n.b && now[n.c] == n.c
                  ? id
                  : g.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value});
    if (n.op == op::scan) replace_by_batch(g, id, renamed);
  }
  for (const int output : g.outputs) outputs.push(now[output]);
  g.outputs = std::move(outputs);
  compact(g);
  for (const node& n : g.nodes.items) has_scan = has_scan || n.op == op::scan;
  if (!has_scan) g.parameters = 0;
}

}  // namespace ingot::detail
