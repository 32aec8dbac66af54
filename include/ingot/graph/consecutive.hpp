// Builds, and recognises, the consecutive positions that `narrow` and `update` reach from a start
// that is data. Only the start is checked.
#pragma once

#include <ingot/graph/build.hpp>

namespace ingot::detail {

/// Positions in a tensor of shape `whole`, in that shape but with `length` along the axis. If they
/// leave the axis, the check reports the first that does. With `wraps`, a negative start counts
/// from the end.
constexpr int consecutive_positions(graph& g, int start, tuple whole, i64 axis, i64 length,
                                    bool wraps) {
  size_table& s = g.sizes;
  const i64 room = whole.at[axis];
  const int end = size_node(g, room);
  if (wraps) {
    const int within = g.make(op::bit_and, g.make(op::less, start, size_node(g, 0)),
                              g.make(op::less_equal, size_node(g, s.minus(0, room)), start));
    start = g.make(op::where, within, g.make(op::add, start, end), start);
  }
  const int overruns = g.make(op::less, size_node(g, s.most(s.minus(room, length), -1)), start);
  start = g.make(op::where, overruns, g.make(op::maximum, start, end), start);

  // With no positions any start will do, even in an empty axis.
  i64 limit = room;
  if (s.range(length).low == 0) {
    start = g.make(op::multiply, start, size_node(g, s.least(length, 1)));
    limit = s.most(room, s.minus(1, length));
  }
  start = g.derive(op::check, g.make(op::contiguous, start), {},
                   g.tuples.intern({2, {limit, static_cast<i64>(check_kind::index)}}));

  whole.at[axis] = length;
  const int line = g.tuples.intern(reduced_shape(whole, ~(i64{1} << axis)));
  const int positions =
      g.make(op::add, broadcast_to(g, start, line), iota(g, dtype::int64, line, axis));
  return broadcast_to(g, positions, g.tuples.intern(whole));
}

/// The start, of rank 0, if `positions` count up from one along the axis; or else 0.
constexpr int start_of_consecutive(const graph& g, int positions, i64 axis) {
  const i64 length = g.shape(positions).at[axis];
  while (g[positions].op == op::contiguous || g[positions].op == op::expand)
    positions = g[positions].a;
  const node sum = g[positions];
  if (sum.op != op::add || g[sum.b].op != op::iota || g[sum.b].value != axis ||
      g.shape(positions).at[axis] != length)
    return 0;
  int start = sum.a;
  while (g[start].op == op::expand || g[start].op == op::reshape) start = g[start].a;
  return g.shape_id(start) == 0 ? start : 0;
}

}  // namespace ingot::detail
