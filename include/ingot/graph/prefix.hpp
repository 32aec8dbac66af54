// The leading part of an axis, whose length is data.
//
// A length that comes from an argument becomes a run-time size, so `attention` reads only the live
// part of a cache, through the same plans as any dim.
#pragma once

#include <ingot/graph/build.hpp>

namespace ingot::detail {

inline constexpr i64 not_a_size = std::numeric_limits<i64>::min();

/// An integer of rank 0 as a size, if it is known before any kernel runs.
constexpr i64 as_size(graph& g, int id) {
  const node n = g[id];
  if (n.op == op::contiguous) return as_size(g, n.a);
  if (n.op == op::size) return n.value;
  if (n.op == op::constant) return interval::clamp(n.value);
  if (n.op == op::input && g.options.sizes_from_data && g.element(id) >= dtype::int32 &&
      g.element(id) <= dtype::int64) {
    if (!g.ports.data[n.value].as_size) {
      g.ports.own();
      g.ports.data[n.value].as_size = g.sizes.variable("query offset", interval::all());
    }
    return g.ports.data[n.value].as_size;
  }
  // Narrower arithmetic wraps, which that on sizes does not.
  if (g.element(id) != dtype::int64 || is_float(g.element(n.a))) return not_a_size;
  if (n.op == op::cast) return as_size(g, n.a);
  if (n.op != op::add && n.op != op::subtract) return not_a_size;
  const i64 a = as_size(g, n.a), b = as_size(g, n.b);
  if (a == not_a_size || b == not_a_size) return not_a_size;
  return n.op == op::add ? g.sizes.plus(a, b) : g.sizes.minus(a, b);
}

constexpr bool takes_sizes(const graph& g) {
  for (const port& p : g.ports)
    if (p.as_size) return true;
  return false;
}

/// The first `count` elements along an axis. Where `count` has to be computed by a kernel, the axis
/// keeps its size, and the other elements become zeros.
constexpr int prefix(graph& g, int a, i64 axis, int count) {
  if (const i64 wanted = as_size(g, count); wanted != not_a_size)
    return restride(g, op::slice, a, axis,
                    {0, 1, g.sizes.most(g.sizes.least(wanted, g.shape(a).at[axis]), 0)});
  const int shape = g.shape_id(a);
  const int live =
      g.make(op::less, iota(g, dtype::int64, shape, axis), broadcast_to(g, count, shape));
  return g.make(op::where, live, a, g.number(0, a));
}

}  // namespace ingot::detail
