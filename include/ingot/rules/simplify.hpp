// The rules that simplify a tensor graph. Each is exact, NaN and infinity included.
#pragma once

#include <ingot/rules/apply.hpp>
#include <ingot/rules/notation.hpp>

namespace ingot::detail {

/// Whether a value is sure to lie in a buffer, in row-major order.
constexpr bool is_in_memory(const graph& g, int id) {
  const node source = g[g[id].op == op::reshape ? g[id].a : id];
  return source.op == op::contiguous || source.op == op::literal || is_opaque(source.op) ||
         source.op == op::check || source.op == op::custom ||
         (source.op == op::result && g[source.a].op == op::call &&
          is_barrier(g.callees.data[g[source.a].value])) ||
         (source.op == op::input && !g.ports[static_cast<int>(source.value)].strides);
}

namespace notation {

constexpr int operand_if_same_type(graph& g, const match& found) {
  return g[found[x]].type == g[found.root].type ? found[x] : 0;
}

/// Gives the root's shape to `x`, by the root's op.
constexpr int skip_inner(graph& g, const match& found) {
  return g.add({g[found.root].op, g[found.root].type, found[x], 0, 0, 0});
}

/// A movement or cast of a constant is a constant.
constexpr int fold_constant(graph& g, const match& found) {
  return conform(g, found[m], g[found.root].type);
}

/// Only for floats of ordinary size: constant evaluation refuses to overflow or to make a NaN. The
/// result of a double operation on narrower floats rounds to the same value as their own would.
constexpr int folded(graph& g, const node& root) {
  if (!is_float(g.element(root.a))) return 0;
  const auto a = std::bit_cast<double>(g[root.a].value), b = std::bit_cast<double>(g[root.b].value);
  const auto ordinary = [](double v) {
    const i64 exponent = std::bit_cast<i64>(v) >> 52 & 0x7ff;
    return (exponent > 1023 - 256 && exponent < 1023 + 256) || std::bit_cast<i64>(v) == 0;
  };
  if (!ordinary(a) || !ordinary(b) || (root.op == op::divide && b == 0)) return 0;
  const double result = root.op == op::add        ? a + b
                        : root.op == op::subtract ? a - b
                        : root.op == op::multiply ? a * b
                        : root.op == op::divide   ? a / b
                                                  : a == b;
  const i64 value =
      cast_constant(std::bit_cast<i64>(result), dtype::float64, element_of(root.type));
  return g.add({op::constant, root.type, 0, 0, 0, value});
}

constexpr int fold_arithmetic(graph& g, const match& found) { return folded(g, g[found.root]); }

constexpr int compose_permutes(graph& g, const match& found) {
  return permute(g, found[x], in_order(g.attribute(g[found.root].a), g.attribute(found.root)));
}

/// Moving only axes of size 1 leaves the elements in order.
constexpr int permute_as_reshape(graph& g, const match& found) {
  const tuple order = g.attribute(found.root), shape = g.shape(found.root);
  for (i64 i = 0, last = -1; i < order.size; ++i) {
    if (shape.at[i] == 1) continue;
    if (order.at[i] < last) return 0;
    last = order.at[i];
  }
  return reshape_to(g, found[x], shape);
}

constexpr int drop_whole_slice(graph& g, const match& found) {
  const strided_part how = g.part(found.root);
  return how.start == 0 && how.step == 1 && how.slope == 0 ? operand_if_same_type(g, found) : 0;
}

constexpr int drop_contiguous(graph& g, const match& found) {
  return is_in_memory(g, found[x]) ? found[x] : 0;
}

/// Computes on the small tensor and repeats the result, not the other way round.
constexpr int hoist_above_expand(graph& g, const match& found) {
  node root = g[found.root];
  int small = -1;
  for (const int operand : {root.a, root.b, root.c}) {
    const node source = g[operand];
    if (!operand || source.op == op::constant) continue;
    if (source.op != op::expand || (small >= 0 && small != g.shape_id(source.a))) return 0;
    small = g.shape_id(source.a);
  }
  for (int* operand : {&root.a, &root.b, &root.c})
    if (*operand) *operand = g[*operand].a ? g[*operand].a : broadcast_to(g, *operand, small);
  root.type = make_type(element_of(root.type), small);
  return broadcast_to(g, g.add(root), g.shape_id(found.root));
}

/// Reduces once along an axis that only repeats the same problem.
constexpr int reduce_before_expand(graph& g, const match& found) {
  const node root = g[found.root];
  const tuple full = g.shape(root.a);
  const i64 repeated = differing_axes(g.shape(found[x]), full) & ~root.value;
  if (!repeated) return 0;
  const int source = broadcast_to(g, found[x], g.tuples.intern(reduced_shape(full, repeated)));
  return broadcast_to(g, reduce(g, root.op, source, root.value), shape_id_of(root.type));
}

// clang-format off
inline constexpr auto simplify_rules = rules("simplify",
    rule(any({op::detach, op::graft, op::mark}, x), x),
    rule(the(op::contiguous, x),                    drop_contiguous),

    // Algebra.
    rule(any({op::add, op::subtract, op::multiply, op::divide, op::equal}, m, n), fold_arithmetic),
    rule(any({op::add, op::multiply}, m, x), swap_operands),
    rule(x * one,                x),
    rule(x / one,                x),
    rule(x - zero,               x),
    rule(x + zero,               x, is_integer(x)),  // -0.0 + 0.0 is +0.0
    rule(-(-x),                  x),
    rule(x + -y,                 x - y),
    rule(x - -y,                 x + y),
    rule(where(z, x, x),         x),
    rule(where(one, x, y),       x),
    rule(where(zero, x, y),      y),
    rule(the(op::pow, x, 1.0),   x),
    rule(the(op::pow, x, 2.0),   x * x),

    // Movement.
    rule(any({op::cast, op::reshape, op::expand, op::permute, op::slice}, m), fold_constant),
    rule(any({op::cast, op::reshape, op::expand}, x), operand_if_same_type),
    rule(the(op::reshape, the(op::reshape, x)),       skip_inner),
    rule(the(op::expand, the(op::expand, x)),         skip_inner),
    rule(the(op::permute, the(op::permute, x)),       compose_permutes),
    rule(the(op::permute, x),                         permute_as_reshape),
    rule(any({op::slice, op::pad}, x),                drop_whole_slice),
    rule(any(pointwise_ops, any(op::expand)),         hoist_above_expand),
    rule(any(pointwise_ops, m, any(op::expand)),      hoist_above_expand),
    rule(any(reductions, the(op::expand, x)),         reduce_before_expand));
// clang-format on

}  // namespace notation

constexpr void simplify(graph& g, rule_log* log = nullptr) {
  rewrite_outputs(g, notation::simplify_rules, log);
}

}  // namespace ingot::detail
