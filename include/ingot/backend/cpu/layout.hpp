// The CPU's choice of layout for weights in a sum of products that is no matrix product.
#pragma once

#include <ingot/rules/simplify.hpp>
#include <ingot/schedule/axis_order.hpp>

namespace ingot::detail {
namespace notation {

/// With the reduced axis outermost, each lane sums one output and no vector is ever summed across.
/// A matrix beyond the cache is better streamed row by row, as it is.
constexpr int transpose_frozen(graph& g, const match& found) {
  constexpr i64 fewest_outputs = 16, most_weights = 1 << 16;
  const node sum = g[found.root];
  const tuple shape = g.shape(sum.a);
  const int last = shape.size - 1;
  const i64 outputs = g.count(g.shape(found.root));
  if (sum.value != i64{1} << last || !is_static(g.count(shape)) || outputs < fewest_outputs ||
      g.count(shape) > most_weights)
    return 0;

  for (const int weights : {found[x], found[y]}) {
    const int other = weights == found[x] ? found[y] : found[x];
    const node source = g[g[weights].op == op::reshape ? g[weights].a : weights];
    if (source.op != op::input || !g.ports.data[source.value].frozen ||
        (varying_axes(g, other) & ~sum.value))
      continue;
    const int matrix = reshape_to(g, weights, {2, {outputs, shape.at[last]}});
    const int stored = g.make(op::contiguous, permute(g, matrix, {2, {1, 0}}));
    const int same_values = reshape_to(g, permute(g, stored, {2, {1, 0}}), shape);
    return reduce(g, op::reduce_sum, g.make(op::multiply, other, same_values), sum.value);
  }
  return 0;
}

/// Whether a value is made of windows on something computed, which may be stored channels-last.
constexpr bool has_computed_windows(const graph& g, int id) {
  bool windows = false;
  for (; is_movement(g[id].op); id = g[id].a) windows = windows || slides(g, id);
  return windows && g[id].op != op::input;
}

/// In a depthwise convolution the lanes run along the channels, so those go last in the weights.
constexpr int taps_first(graph& g, const match& found) {
  constexpr i64 fewest_channels = 8;
  const node sum = g[found.root];
  const int image = g[sum.a].a, weights = found[x];
  if (g[weights].op == op::permute || !has_computed_windows(g, image) ||
      is_contraction(g, found.root))
    return 0;
  const tuple shape = g.shape(weights);
  const int channels = axes_that_move(~static_cast<int>(sum.value), shape);
  if (!channels || nominal_count(g, reduced_shape(shape, sum.value)) < fewest_channels ||
      nominal_count(g, shape) > nominal_count(g, g.shape(found.root)))
    return 0;
  const tuple order = memory_order(shape.size, channels);
  const int stored = g.make(op::contiguous, permute(g, weights, order));
  const int same_values = broadcast_to(g, permute(g, stored, inverse_of(order)), g.shape_id(image));
  return reduce(g, op::reduce_sum, g.make(op::multiply, image, same_values), sum.value);
}

inline constexpr auto cpu_layout_rules =
    rules("cpu layout", rule(the(op::reduce_sum, x* y), transpose_frozen),
          rule(the(op::reduce_sum, any({op::reshape, op::permute, op::slice}) * the(op::expand, x)), taps_first));

}  // namespace notation

constexpr void choose_cpu_layouts(graph& g, rule_log* log = nullptr) {
  bool may_apply = first_window(g) != 0;
  for (const port& p : g.ports) may_apply = may_apply || p.frozen;
  if (may_apply) rewrite_outputs(g, notation::cpu_layout_rules, log);
}

}  // namespace ingot::detail
