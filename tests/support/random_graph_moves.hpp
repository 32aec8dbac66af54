// The steps of a random graph that only move elements.
#pragma once

#include "support/random_graph_pool.hpp"

namespace support {

class random_moves : public value_pool {
 protected:
  using value_pool::value_pool;

  value reshaped(value x) {
    const tuple from = x.shape();
    tuple to{};
    i64 carried = 1;
    for (int i = 0; i < from.size && to.size < 6; ++i) {
      carried = g.sizes.times(carried, from.at[i]);
      if (const i64 factor = roll_.between(1, 6);
          roll_.one_in(2) && g.sizes.divides(factor, carried))
        to.push(factor), carried = g.sizes.over(carried, factor);
      if (roll_.one_in(2) || i == from.size - 1) to.push(std::exchange(carried, 1));
    }
    if (to.size > 1 && roll_.one_in(4)) std::swap(to.at[0], to.at[to.size - 1]);
    return to.size < 6 ? reshape(x, to) : x;
  }

  value sliced(value x, int axis) {
    if (const i64 size = x.shape().at[axis];
        !is_static(size) && roll_.one_in(6) && term_of(size) < std::ssize(dims_)) {
      g.require(requirement::kind::index_in_range, size, -1);
      return x.with(restride(g, op::slice, x.id, axis, {g.sizes.plus(size, -1), 1, 1}));
    }
    const i64 step = roll_.among({1, 1, 1, 2, 3, -1, -1, -2});
    const i64 near = roll_.among<i64>({open_end, open_end, 0, 1, 1, -3});
    const i64 far = roll_.among<i64>({open_end, open_end, open_end, -1, 3});
    return step > 0 ? slice(x, axis, near, far, step) : slice(x, axis, far, near, step);
  }

  /// Sliding windows along `axis`, with the taps on a new axis before it.
  value windows(value x, int axis) {
    const i64 taps = roll_.between(2, 3), stride = roll_.between(1, 3),
              gap = roll_.among({1, 1, 2});
    const i64 span = (taps - 1) * gap;
    if (roll_.one_in(2) || g.sizes.range(x.shape().at[axis]).low <= span) x = pad(x, axis, span, 1);
    tuple shape = (x = unsqueeze(x, axis)).shape();
    shape.at[axis] = taps;
    const i64 count = g.sizes.over(g.sizes.plus(shape.at[axis + 1], stride - span - 1), stride);
    const bool flipped = roll_.one_in(4);
    return x.with(restride(g, op::slice, expand(x, shape).id, axis + 1,
                           {flipped ? span : 0, stride, count}, {axis, flipped ? -gap : gap}));
  }

  /// Spreads an axis out among zeros, shifted along another axis or not; or takes a diagonal band.
  value sheared(value x, int axis) {
    const int other = any_axis(x);
    const i64 slope = other == axis ? 0 : roll_.among({-2, -1, 1, 1, 3}),
              step = roll_.among({1, 1, 2, -1});
    const i64 length = x.shape().at[axis];
    const auto reach = [&](i64 size, i64 by) {
      return g.sizes.times(g.sizes.most(g.sizes.plus(size, -1), 0), std::abs(by));
    };
    const i64 along = reach(length, step), across = reach(x.shape().at[other], slope);
    const i64 start = g.sizes.plus(step < 0 ? along : 0, slope < 0 ? across : 0);
    const i64 whole = g.sizes.plus(g.sizes.plus(along, across), roll_.between(1, 2));
    const int spread = restride(g, op::pad, x.id, axis, {start, step, whole}, {other, slope});
    if (roll_.one_in(2)) return x.with(spread);
    const i64 other_start = g.sizes.plus(step < 0 ? along : 0, slope > 0 ? across : 0);
    return x.with(
        restride(g, op::slice, spread, axis, {other_start, step, length}, {other, -slope}));
  }
};

}  // namespace support
