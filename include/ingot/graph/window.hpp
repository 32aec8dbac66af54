// Sliding windows as graph nodes: a repeat and a sheared slice, so that nothing is copied.
#pragma once

#include <ingot/graph/build.hpp>

namespace ingot::detail {

/// How a window moves along one axis.
struct sliding {
  i64 stride, dilation;
  i64 before, after;  ///< Padding.
  bool overhangs;     ///< A last window that starts in the data counts, even if it sticks out.

  constexpr i64 span(size_table& s, i64 taps) const {
    return s.plus(s.times(s.plus(taps, -1), dilation), 1);
  }
  constexpr i64 padded(size_table& s, i64 size) const {
    return s.plus(size, before + after + (overhangs ? stride - 1 : 0));
  }
  constexpr i64 windows(size_table& s, i64 size, i64 taps) const {
    const i64 room = s.minus(padded(s, size), span(s, taps));
    const i64 count = s.most(s.over(s.plus(room, stride), stride), 0);
    return overhangs ? s.least(count, s.over(s.plus(size, before + stride - 1), stride)) : count;
  }
  /// The size that has this many windows. It may be negative.
  constexpr i64 covered(size_table& s, i64 count, i64 taps) const {
    return s.plus(s.plus(s.times(count, stride), span(s, taps)), -stride - before - after);
  }
};

/// Replaces an axis by two: the window, and the tap within it.
constexpr int unfold(graph& g, int a, i64 axis, i64 taps, sliding how) {
  size_table& s = g.sizes;
  const i64 size = g.shape(a).at[axis], padded = how.padded(s, size), span = how.span(s, taps);
  if (!is_static(padded) || !is_static(span))
    g.require(requirement::kind::holds_window, padded, span);
  if (padded != size) a = restride(g, op::pad, a, axis, {how.before, 1, padded});

  const tuple from = g.shape(a);
  tuple to{};
  for (int i = 0; i < from.size; ++i) {
    to.push(from.at[i]);
    if (i == axis) to.push(1);
  }
  a = reshape_to(g, a, to);
  to.at[axis + 1] = taps;
  return restride(g, op::slice, broadcast_to(g, a, g.tuples.intern(to)), axis,
                  {0, how.stride, how.windows(s, size, taps)}, {axis + 1, how.dilation});
}

/// Moves each tap to the position that `unfold` would read it from. Summing the taps is left to
/// the caller. `how.after` may be negative.
constexpr int spread_taps(graph& g, int a, i64 axis, sliding how) {
  size_table& s = g.sizes;
  const i64 signed_size = how.covered(s, g.shape(a).at[axis], g.shape(a).at[axis + 1]);
  if (!is_static(signed_size)) g.require(requirement::kind::not_negative, signed_size, 0);
  const i64 size = s.most(signed_size, 0);
  a = restride(g, op::pad, a, axis,
               {0, how.stride, s.plus(size, how.before + greater(how.after, 0))},
               {axis + 1, how.dilation});
  return restride(g, op::slice, a, axis, {how.before, 1, size});
}

}  // namespace ingot::detail
