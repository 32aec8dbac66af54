// Recognises a sum of products, and names its axes. Every pass and backend asks here.
#pragma once

#include <ingot/graph/parts.hpp>
#include <ingot/graph/widening.hpp>
#include <ingot/schedule/tuning.hpp>

namespace ingot::detail {

/// A bit for each axis along which a node's value can change.
constexpr i64 varying_axes(const graph& g, int id, int depth = 4) {
  const node& n = g.nodes.items.data[id];
  if (id == 0 || n.op == op::constant) return 0;
  if (depth > 0 && (n.op == op::expand || is_pointwise(n.op)))
    return varying_axes(g, n.a, depth - 1) | (n.b ? varying_axes(g, n.b, depth - 1) : 0) |
           (n.c ? varying_axes(g, n.c, depth - 1) : 0);
  return proper_axes(g.tuples.items.data[n.type / type_radix]);
}

/// The number of elements, guessing at run-time dims; for heuristics only.
constexpr i64 nominal_count(const graph& g, const tuple& shape) {
  i64 count = 1;
  for (int i = 0; i < shape.size; ++i) {
    const i64 most = shape.at[i] < first_symbol ? shape.at[i] : g.sizes.range(shape.at[i]).high;
    const i64 size = most == unlimited ? tuning::nominal_dim : most < 0 ? 0 : most;
    count = size > 0 && count > unlimited / size ? unlimited : count * size;
  }
  return count;
}

/// The factors of a sum's terms, in a tensor graph or in a kernel's.
struct factors {
  int left, right;  ///< 0 if the node is no sum of products.

  constexpr explicit operator bool() const { return left != 0; }
  constexpr int other_than(int factor) const { return factor == left ? right : left; }
};

constexpr factors factors_of_terms(const graph& g, int terms) {
  const node* n = g.nodes.items.data + terms;
  while (n->op == op::mark || n->op == op::detach) n = g.nodes.items.data + n->a;
  return n->op == op::multiply ? factors{n->a, n->b} : factors{};
}

constexpr factors factors_of(const graph& g, int sum) {
  const node& n = g.nodes.items.data[sum];
  return n.op == op::reduce_sum ? factors_of_terms(g, n.a) : factors{};
}

/// A sum of products in a tensor graph. Each mask has a bit for each of its axes.
struct contraction : factors {
  dtype accumulator;
  i64 reduced;
  i64 of_left, of_right;  ///< The axes of the result along which each factor changes.

  /// Those along which the other factor is used again: a matrix product's rows or columns.
  constexpr i64 only(int factor) const {
    return factor == left ? of_left & ~of_right : of_right & ~of_left;
  }
  /// The batch, or the channels of a depthwise convolution.
  constexpr i64 shared() const { return of_left & of_right; }
};

constexpr contraction contraction_at(const graph& g, int sum) {
  const factors found = factors_of(g, sum);
  if (!found) return {};
  const i64 reduced = g[sum].value;
  return {found, g.element(sum), reduced, varying_axes(g, found.left) & ~reduced,
          varying_axes(g, found.right) & ~reduced};
}

/// Whether both factors are 8-bit integers, summed in 32 bits.
constexpr bool multiplies_bytes(const graph& g, const contraction& c) {
  const auto is_bytes = [&](int factor) {
    const int source = narrow_source(g, factor);
    return source && is_byte(g.element(source));
  };
  return c.accumulator == dtype::int32 && is_bytes(c.left) && is_bytes(c.right);
}

/// Whether each factor is used again, often enough to repay blocking. In a matrix times a vector
/// one is not, so packing cannot pay, and that is a row kernel.
constexpr bool is_matrix_product(const graph& g, int sum, const contraction& c) {
  if (!c || !c.only(c.left) || !c.only(c.right)) return false;
  const i64 terms = nominal_count(g, g.shape(g[sum].a));
  return is_float(c.accumulator) ? terms > tuning::terms_worth_blocking
                                 : terms > most_widened_weights && multiplies_bytes(g, c);
}
constexpr bool is_matrix_product(const graph& g, int sum) {
  return is_matrix_product(g, sum, contraction_at(g, sum));
}

}  // namespace ingot::detail
