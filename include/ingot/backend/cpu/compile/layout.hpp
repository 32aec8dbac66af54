// The CPU's choices of layout, and its rule for frozen weights that multiply a vector, or a few.
#pragma once

#include <ingot/backend/cpu/compile/channel_groups.hpp>
#include <ingot/backend/cpu/compile/direct_fold.hpp>
#include <ingot/backend/cpu/compile/tiny.hpp>
#include <ingot/rules/simplify.hpp>
#include <ingot/schedule/axis_order.hpp>

namespace ingot::detail {
namespace notation {

/// The sums of a matrix times a vector, from panels that are each read in order. A panel has the
/// weights of the outputs that are summed together, and zeros fill the last one.
constexpr int summed_in_panels(graph& g, int weights, int vector, i64 outputs, i64 depth) {
  i64 panel = tuning::longest_stretch;
  while (panel > tuning::most_lanes &&
         (round_up(outputs, panel) - outputs) * tuning::panel_padding_parts > outputs)
    panel /= 2;
  const i64 padded = round_up(outputs, panel);
  int matrix = reshape_to(g, weights, {2, {outputs, depth}});
  if (padded > outputs) matrix = restride(g, op::pad, matrix, 0, {0, 1, padded});
  const tuple turn{3, {0, 2, 1}};
  matrix = permute(g, reshape_to(g, matrix, {3, {padded / panel, panel, depth}}), turn);
  matrix = permute(g, g.make(op::contiguous, matrix), turn);
  const int repeated = broadcast_to(g, reshape_to(g, vector, {1, {depth}}), g.shape_id(matrix));
  const int sums = reshape_to(
      g, reduce(g, op::reduce_sum, g.make(op::multiply, repeated, matrix), 0b100), {1, {padded}});
  return padded > outputs ? restride(g, op::slice, sums, 0, {0, 1, outputs}) : sums;
}

/// The same matrix, stored column by column. Each starts a cache line.
constexpr int by_columns(graph& g, int matrix) {
  const i64 rows = g.shape(matrix).at[0];
  const i64 padded = is_static(rows) ? round_up(rows, tuning::most_lanes) : rows;
  const tuple turn{2, {1, 0}};
  if (padded > rows) matrix = restride(g, op::pad, matrix, 0, {0, 1, padded});
  matrix = permute(g, g.make(op::contiguous, permute(g, matrix, turn)), turn);
  return padded > rows ? restride(g, op::slice, matrix, 0, {0, 1, rows}) : matrix;
}

/// False, too, if that is not plain within `depth` nodes.
constexpr bool reads_only_frozen(const graph& g, int id, int depth = 24) {
  const node own = g[id];
  if (own.op == op::input) return g.ports.data[own.value].frozen;
  return id == 0 ||
         (depth > 0 && reads_only_frozen(g, own.a, depth - 1) &&
          reads_only_frozen(g, own.b, depth - 1) && reads_only_frozen(g, own.c, depth - 1));
}

/// Whether a node is a frozen input, or narrow weights that `prepare` widens.
constexpr bool is_weights(const graph& g, int id) {
  if (g[id].op == op::input) return g.ports.data[g[id].value].frozen;
  return is_pointwise(g[id].op) && g.element(id) == dtype::float32 && narrow_source(g, id) &&
         !stays_narrow(g, id) && fixed_count(g.shape(id)) > 0 && reads_only_frozen(g, id);
}

/// The same, but for the order of its axes.
constexpr bool is_moved_weights(const graph& g, int id) {
  if (g[id].op == op::reshape) id = g[id].a;
  if (g[id].op == op::permute) id = g[id].a;
  return is_weights(g, g[id].op == op::reshape ? g[id].a : id);
}

/// With the reduced axis outermost, each lane sums one output and no vector is ever summed across.
/// A matrix beyond the cache is better streamed from end to end, with that axis innermost.
constexpr int transpose_frozen(graph& g, const match& found) {
  const node sum = g[found.root];
  const tuple shape = g.shape(sum.a);
  const int last = shape.size - 1;
  if (sum.value != i64{1} << last || !is_static(g.count(shape))) return 0;
  const bool large = g.count(shape) > tuning::most_transposed_weights,
             tiny = g.count(shape) <= tuning::most_tiny_product;
  if (g.options.folds_in_each_call && !tiny) return 0;

  const contraction product = contraction_at(g, found.root);
  for (const int factor : {product.left, product.right}) {
    const int other = product.other_than(factor);
    const int weights = tiny && g[factor].op == op::expand ? g[factor].a : factor;
    const tuple own = g.shape(weights);
    const i64 outputs = g.count(reduced_shape(own, sum.value));
    if (outputs < tuning::fewest_transposed_outputs || own.at[last] != shape.at[last]) continue;
    const bool by_vector =
        g[other].op == op::expand && g.shape(g[other].a) == reduced_shape(shape, ~sum.value);
    const bool may_be_packed = by_vector && g.count(shape) > tuning::most_unpacked_weights;
    if (may_be_packed && outputs >= tuning::fewest_packed_outputs &&
        g.element(weights) == dtype::float32)
      continue;
    if (by_vector && !tiny && !may_be_packed && is_moved_weights(g, weights))
      return reshape_to(g, summed_in_panels(g, weights, g[other].a, outputs, shape.at[last]),
                        g.shape(found.root));

    const int moved = g[weights].op == op::reshape ? g[weights].a : weights;
    if (large && g[moved].op != op::permute) continue;
    if (!is_weights(g, large ? g[moved].a : moved) || product.shared()) continue;
    const int matrix = reshape_to(g, weights, {2, {outputs, shape.at[last]}});
    const int same_values =
        reshape_to(g, large ? g.make(op::contiguous, matrix) : by_columns(g, matrix), own);
    return reduce(g, op::reduce_sum,
                  g.make(op::multiply, other, broadcast_to(g, same_values, g.shape_id(sum.a))),
                  sum.value);
  }
  return 0;
}

/// Stores a few channels' weights, or those of a convolution at one position, with their outputs
/// side by side, so that the lanes can run along those.
constexpr int put_outputs_last(graph& g, const match& found) {
  using limits = tuning::few_channels;
  const contraction product = contraction_at(g, found.root);
  if (g.options.folds_in_each_call || product.accumulator != dtype::float32 || product.shared())
    return 0;
  const tuple shape = g.shape(g[found.root].a);
  for (const int factor : {product.left, product.right}) {
    const int other = product.other_than(factor);
    const int weights = g[factor].op == op::expand ? g[factor].a : factor;
    const auto own = static_cast<u64>(product.only(factor));
    if (!is_moved_weights(g, weights) || !std::has_single_bit(own)) continue;
    const int axis = std::countr_zero(own);
    const i64 outputs = shape.at[axis], terms = g.count(reduced_shape(shape, ~product.reduced));
    const bool is_few =
        outputs <= limits::most && terms <= limits::most_terms &&
        std::popcount(static_cast<u64>(product.reduced)) <= limits::most_depth_loops;
    const bool suits = product.only(other) ? is_few && is_matrix_product(g, found.root, product)
                                           : product.reduced != i64{1} << (shape.size - 1);
    if (!suits || outputs < limits::fewest_lanes || !is_static(outputs) || !is_static(terms))
      continue;
    const tuple order = memory_order(shape.size, 1 << axis);
    const int stored =
        permute(g, g.make(op::contiguous, permute(g, weights, order)), inverse_of(order));
    return reduce(g, op::reduce_sum,
                  g.make(op::multiply, other, broadcast_to(g, stored, g.shape_id(factor))),
                  product.reduced);
  }
  return 0;
}

inline constexpr auto cpu_layout_rules =
    rules("cpu layout", rule(the(op::reduce_sum, x* y), transpose_frozen),
          rule(the(op::reduce_sum, x* y), put_outputs_last));

}  // namespace notation

constexpr void choose_cpu_layouts(graph& g, rule_log* log = nullptr) {
  make_folds_direct(g, log);
  keep_groups_channels_last(g);
  for (const port& p : g.ports)
    if (p.frozen) return rewrite_outputs(g, notation::cpu_layout_rules, log);
}

}  // namespace ingot::detail
