// Turns a transposed convolution of stride 1, such as a convolution's gradient by its input, into a
// direct one.
//
// As it is written, it stores a product for each tap and then folds the taps onto their positions.
// Windows over the padded image give the same sums in one product, and store nothing else.
#pragma once

#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/rules/apply.hpp>
#include <ingot/rules/notation.hpp>
#include <ingot/schedule/axis_order.hpp>

namespace ingot::detail {

/// Element i along `axis` is the sum, over each j along `taps`, of element `i + shift - j * slope`.
struct axis_fold {
  i64 axis, taps;  ///< `taps` is -1 while only a crop is known.
  i64 shift, slope, length;
};

struct axis_folds {
  int size;
  axis_fold at[2];

  /// Null if there is no room for another.
  constexpr axis_fold* along(i64 axis, i64 length) {
    for (int i = 0; i < size; ++i)
      if (at[i].axis == axis) return at + i;
    return size < 2 ? &(at[size++] = {axis, -1, 0, 0, length}) : nullptr;
  }
};

/// The folds of the sums over `axes` of an image times weights, or 0 if `product` is no such thing.
constexpr int folded_product(graph& g, int product, i64 axes, const axis_folds& folds) {
  auto [image, weights] = factors_of_terms(g, product);
  if (!image || !is_float(g.element(product))) return 0;
  if (g[image].op != op::expand || g[weights].op != op::expand) return 0;
  image = g[image].a, weights = g[weights].a;
  if (g.shape(image).at[folds.at[0].axis] == 1) std::swap(image, weights);

  tuple full = g.shape(product), channels = g.shape(weights);
  for (int i = 0; i < folds.size; ++i) {
    const axis_fold f = folds.at[i];
    if (f.taps < 0 || (axes >> f.axis & 1)) return 0;
    const i64 count = full.at[f.axis], taps = full.at[f.taps];
    if (!is_static(count) || !is_static(taps) || !is_static(f.length)) return 0;
    const i64 reach = f.slope * (taps - 1), before = reach - f.shift, padded = f.length + reach;
    if (g.shape(image).at[f.axis] != count || g.shape(image).at[f.taps] != 1 ||
        channels.at[f.axis] != 1 || count < 2 || before < 0 || before + count > padded)
      return 0;
    if (padded > count) image = restride(g, op::pad, image, f.axis, {before, 1, padded});
    channels.at[f.taps] = 1;
  }
  if (nominal_count(g, reduced_shape(channels, axes)) < tuning::fewest_direct_fold_channels)
    return 0;

  for (int i = 0; i < folds.size; ++i) {
    const axis_fold f = folds.at[i];
    tuple repeated = g.shape(image);
    repeated.at[f.taps] = full.at[f.taps];
    image = restride(g, op::slice, broadcast_to(g, image, g.tuples.intern(repeated)), f.axis,
                     {f.slope * (full.at[f.taps] - 1), 1, f.length}, {f.taps, -f.slope});
    full.at[f.axis] = f.length, axes |= i64{1} << f.taps;
  }
  const int shape = g.tuples.intern(full), windows = broadcast_to(g, image, shape);
  return reduce(g, op::reduce_sum, g.make(op::multiply, windows, broadcast_to(g, weights, shape)),
                axes);
}

/// The axis of a reshape's or a permute's operand that becomes `axis` as it is, or -1.
constexpr i64 axis_below(const graph& g, int id, i64 axis) {
  if (g[id].op == op::permute) return g.attribute(id).at[axis];
  const tuple own = g.shape(id), below = g.shape(g[id].a);
  const int found = reshaped_axes(1 << axis, own, below);
  for (int i = 0; i < below.size; ++i)
    if (found == 1 << i && below.at[i] == own.at[axis]) return i;
  return -1;
}

/// Node `id` after `folds`, which gather on the way down to the product. 0 if there is none.
constexpr int with_folds(graph& g, int id, axis_folds folds) {
  const node n = g[id];
  tuple shape = g.shape(id);
  if (n.op == op::reshape || n.op == op::permute) {
    for (int i = 0; i < folds.size; ++i) {
      axis_fold& f = folds.at[i];
      shape.at[f.axis] = f.length;
      f.axis = axis_below(g, id, f.axis);
      if (f.axis < 0) return 0;
      if (f.taps < 0) continue;
      shape.at[f.taps] = 1;
      f.taps = axis_below(g, id, f.taps);
      if (f.taps < 0) return 0;
    }
    const int below = with_folds(g, n.a, folds);
    return !below                ? 0
           : n.op == op::reshape ? reshape_to(g, below, shape)
                                 : permute(g, below, g.attribute(id));
  }

  const bool sums_taps = n.op == op::reduce_sum && g[n.a].op == op::pad;
  if (n.op != op::slice && !sums_taps)
    return folds.size == 0          ? 0
           : n.op == op::reduce_sum ? folded_product(g, n.a, n.value, folds)
                                    : folded_product(g, id, 0, folds);
  const strided_part how = g.part(sums_taps ? n.a : id);
  axis_fold* const f = folds.along(how.axis, shape.at[how.axis]);
  if (!f || f->taps >= 0 || how.step != 1 || !is_static(how.start)) return 0;
  for (int i = 0; i < folds.size; ++i)
    if (folds.at[i].taps == f->axis) return 0;
  if (!sums_taps) return f->shift += how.start, !how.sheared ? with_folds(g, n.a, folds) : 0;
  if (!how.sheared || n.value != i64{1} << how.other_axis || how.slope < 1 || !is_static(how.slope))
    return 0;
  f->taps = how.other_axis, f->slope = how.slope, f->shift -= how.start;
  return with_folds(g, g[n.a].a, folds);
}

namespace notation {

constexpr int fold_directly(graph& g, const match& found) { return with_folds(g, found.root, {}); }

/// Not exact: padding times an infinite weight is NaN, as it is in any direct convolution.
inline constexpr auto direct_fold_rules =
    rules("direct fold", rule(any({op::slice, op::reduce_sum}, x), fold_directly));

}  // namespace notation

/// From the top down, so that both axes of an image, and their crops, are found together.
constexpr void make_folds_direct(graph& g, rule_log* log = nullptr) {
  for (int id = 1; id < g.size(); ++id)
    if (g.nodes.items.data[id].op == op::pad && g.part(id).sheared)
      return rewrite_outputs(g, notation::direct_fold_rules, log, direction::top_down);
}

}  // namespace ingot::detail
