// Sliding windows as graph nodes: a repeat and a sheared slice, so that nothing is copied.
//
// So convolutions, pools, `as_strided` and diagonals need no primitive, and their gradient is a
// pad.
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

/// `a` with `count` axes from `axis` on replaced by `middle`.
constexpr int regrouped(graph& g, int a, i64 axis, int count, std::initializer_list<i64> middle) {
  const tuple from = g.shape(a);
  tuple to{};
  for (int i = 0; i < axis; ++i) to.push(from.at[i]);
  for (const i64 size : middle) to.push(size);
  for (i64 i = axis + count; i < from.size; ++i) to.push(from.at[i]);
  return reshape_to(g, a, to);
}

/// Replaces an axis, which holds them all, by `count` windows and their taps.
constexpr int slide(graph& g, int a, i64 axis, progression windows, i64 taps, i64 dilation) {
  a = regrouped(g, a, axis + 1, 0, {1});
  tuple repeated = g.shape(a);
  repeated.at[axis + 1] = taps;
  return restride(g, op::slice, broadcast_to(g, a, g.tuples.intern(repeated)), axis, windows,
                  {axis + 1, dilation});
}

/// A position gets only one in `stride` of the taps. Seen as blocks of `stride` elements, windows
/// move by one block, and their transpose visits no tap in vain.
constexpr bool moves_by_blocks(const graph& g, int a, i64 taps, sliding how) {
  return how.stride > 1 && how.dilation == 1 && is_static(taps) && g.shape(a).size + 2 <= max_rank;
}

/// Replaces an axis by two: the window, and the tap within it.
constexpr int unfold(graph& g, int a, i64 axis, i64 taps, sliding how) {
  size_table& s = g.sizes;
  const i64 size = g.shape(a).at[axis], padded = how.padded(s, size), span = how.span(s, taps);
  if (!is_static(padded) || !is_static(span))
    g.require(requirement::kind::holds_window, padded, span);
  const i64 count = how.windows(s, size, taps);
  const int whole = padded == size ? a : restride(g, op::pad, a, axis, {how.before, 1, padded});
  const int windows = slide(g, whole, axis, {0, how.stride, count}, taps, how.dilation);
  if (!is_float(g.element(a)) || !moves_by_blocks(g, a, taps, how)) return windows;

  // Windows that lie end to end are a reshape, and so is their transpose.
  if (taps == how.stride) {
    a = restride(g, op::slice, whole, axis, {0, 1, s.times(count, taps)});
    return g.make(op::graft, windows, regrouped(g, a, axis, 1, {count, taps}));
  }
  const i64 reach = (taps + how.stride - 1) / how.stride,
            blocks = s.plus(s.over(s.plus(size, how.before + how.after), how.stride), 2);
  a = restride(g, op::pad, a, axis, {how.before, 1, s.times(blocks, how.stride)});
  a = slide(g, regrouped(g, a, axis, 1, {blocks, how.stride}), axis, {0, 1, count}, reach, 1);
  a = regrouped(g, a, axis + 1, 2, {reach * how.stride});
  return g.make(op::graft, windows, restride(g, op::slice, a, axis + 1, {0, 1, taps}));
}

/// Overlapping blocks this long are summed into a buffer, where vectors can run along each block.
/// Inside its reader, the sum would divide every position by the stride.
inline constexpr i64 shortest_stored_block = 16;

/// The transpose of `unfold`: adds each tap to its position, and leaves their axis at size 1.
/// `how.after` may be negative.
constexpr int fold(graph& g, int a, i64 axis, sliding how) {
  size_table& s = g.sizes;
  const i64 count = g.shape(a).at[axis], taps = g.shape(a).at[axis + 1];
  const i64 signed_size = how.covered(s, count, taps), size = s.most(signed_size, 0);
  if (!is_static(signed_size)) g.require(requirement::kind::not_negative, signed_size, 0);
  const i64 whole = s.plus(size, how.before + greater(how.after, 0));
  if (moves_by_blocks(g, a, taps, how)) {
    const i64 reach = (taps + how.stride - 1) / how.stride,
              blocks = s.over(s.plus(whole, how.stride - 1), how.stride);
    a = restride(g, op::pad, a, axis + 1, {0, 1, reach * how.stride});
    a = restride(g, op::pad, regrouped(g, a, axis + 1, 1, {reach, how.stride}), axis,
                 {0, 1, blocks}, {axis + 1, 1});
    a = reduce(g, op::reduce_sum, a, i64{2} << axis);
    if (reach > 1 && how.stride >= shortest_stored_block) a = g.make(op::contiguous, a);
    a = regrouped(g, a, axis, 3, {s.times(blocks, how.stride), 1});
  } else {
    a = reduce(g, op::reduce_sum,
               restride(g, op::pad, a, axis, {0, how.stride, whole}, {axis + 1, how.dilation}),
               i64{2} << axis);
  }
  return restride(g, op::slice, a, axis, {how.before, 1, size});
}

}  // namespace ingot::detail
