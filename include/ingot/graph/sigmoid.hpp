// Recognises the primitives that `sigmoid` is spelled out as.
#pragma once

#include <ingot/graph/graph.hpp>

namespace ingot::detail {

/// Whether this is where(x < 0, x, -x), which the sigmoid takes the `exp` of.
constexpr bool is_mirrored(const graph& g, int id) {
  const node n = g[id], a = g[n.a], c = g[n.c];
  return n.op == op::where && a.op == op::less && g[a.b].op == op::constant && g[a.b].value == 0 &&
         n.b == a.a && c.op == op::negate && c.a == a.a;
}

/// The x of a sigmoid, where(x < 0, e, 1) / (e + 1); or 0.
constexpr int argument_of_sigmoid(const graph& g, int id) {
  if (g[id].op != op::divide) return 0;
  const node above = g[g[id].a], below = g[g[id].b], e = g[above.b];
  const int added = below.a == above.b ? below.b : below.b == above.b ? below.a : 0;
  const bool fits = above.op == op::where && g.is_number(above.c, 1) && e.op == op::exp &&
                    is_mirrored(g, e.a) && g[e.a].a == above.a && below.op == op::add &&
                    g.is_number(added, 1);
  return fits ? g[e.a].b : 0;
}

}  // namespace ingot::detail
