// Lets a scatter to consecutive positions copy or add whole runs, with no buffer of positions.
#pragma once

#include <ingot/graph/consecutive.hpp>
#include <ingot/rules/notation.hpp>

namespace ingot::detail {
namespace notation {

/// Gives the scatter its first position alone. It clears its own result, as for a gradient.
constexpr int keep_first_position(graph& g, const match& found) {
  node root = g[found.root];
  const int start = start_of_consecutive(g, root.b, root.value);
  if (g[start].op != op::check ||
      (differing_axes(g.shape(root.a), g.shape(root.c)) & ~(i64{1} << root.value)))
    return 0;
  root.b = start;
  if (const node base = g[root.a];
      base.op == op::contiguous && g[base.a].op == op::constant && g[base.a].value == 0)
    root.a = base.a;
  return g.add(root);
}

inline constexpr auto scatter_run_rules =
    rules("scatter runs", rule(any({op::scatter, op::scatter_add}, x, y, z), keep_first_position));

}  // namespace notation

}  // namespace ingot::detail
