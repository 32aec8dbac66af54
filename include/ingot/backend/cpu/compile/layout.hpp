// The CPU's choice of layout for frozen weights that multiply a vector, or a few.
#pragma once

#include <ingot/backend/cpu/compile/channel_groups.hpp>
#include <ingot/backend/cpu/compile/direct_fold.hpp>
#include <ingot/backend/cpu/compile/tiny.hpp>
#include <ingot/rules/simplify.hpp>
#include <ingot/schedule/anchors.hpp>

namespace ingot::detail {
namespace notation {

/// With the reduced axis outermost, each lane sums one output and no vector is ever summed across.
/// The outputs that are summed together get a panel of their own, so that it is read in order.
/// A matrix beyond the cache is better streamed from end to end, with that axis innermost.
constexpr int transpose_frozen(graph& g, const match& found) {
  const node sum = g[found.root];
  const tuple shape = g.shape(sum.a);
  const int last = shape.size - 1;
  if (sum.value != i64{1} << last || !is_static(g.count(shape))) return 0;
  const i64 terms = g.count(shape);
  const bool tiny = terms <= tuning::most_tiny_product;

  const contraction product = contraction_at(g, found.root);
  for (const int factor : {product.left, product.right}) {
    const int other = product.other_than(factor);
    const int weights = tiny && g[factor].op == op::expand ? g[factor].a : factor;
    const tuple own = g.shape(weights);
    const i64 outputs = g.count(reduced_shape(own, sum.value));
    const bool in_panels = !tiny && terms <= tuning::most_weights_in_panels &&
                           outputs % tuning::longest_stretch == 0 && !product.only(other);
    const bool large = !in_panels && terms > tuning::most_transposed_weights;
    const node moved = g[g[weights].op == op::reshape ? g[weights].a : weights];
    if (outputs < tuning::fewest_transposed_outputs || own.at[last] != shape.at[last] ||
        (large && moved.op != op::permute))
      continue;
    const node source = moved.op == op::permute && (large || in_panels) ? g[moved.a] : moved;
    if (source.op != op::input || !g.ports.data[source.value].frozen || product.shared()) continue;
    const i64 panel = in_panels ? tuning::longest_stretch : outputs;
    const int matrix = reshape_to(g, weights, {3, {outputs / panel, panel, shape.at[last]}});
    const auto turned = [&](int id) { return large ? id : permute(g, id, {3, {0, 2, 1}}); };
    const int same_values = reshape_to(g, turned(g.make(op::contiguous, turned(matrix))), own);
    return reduce(g, op::reduce_sum,
                  g.make(op::multiply, other, broadcast_to(g, same_values, g.shape_id(sum.a))),
                  sum.value);
  }
  return 0;
}

inline constexpr auto cpu_layout_rules =
    rules("cpu layout", rule(the(op::reduce_sum, x* y), transpose_frozen));

}  // namespace notation

constexpr void choose_cpu_layouts(graph& g, rule_log* log = nullptr) {
  make_folds_direct(g, log);
  keep_groups_channels_last(g);
  for (const port& p : g.ports)
    if (p.frozen) return rewrite_outputs(g, notation::cpu_layout_rules, log);
}

}  // namespace ingot::detail
