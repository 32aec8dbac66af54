// Arithmetic on the parts of an unrolled value, some of which are known numbers: positions, the
// zeros of a pad, and the zeros and ones of a basis.
#pragma once

#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/rules/simplify.hpp>

namespace ingot::detail {

/// Of either sign.
constexpr bool is_zero(const graph& g, int id) {
  return g.is_number(id, 0.0) || g.is_number(id, -0.0);
}

/// Whether a value of the graph is computed by arithmetic that `drops_zeros`.
constexpr bool has_structural_zeros(const graph& g, int id) {
  while (is_movement(g[id].op)) id = g[id].a;
  return is_pointwise(g[id].op) && g[id].value == drops_zeros;
}

/// What is left of `n` without a term that is zero; 0 if it has none.
constexpr int without_zero(graph& g, const node& n) {
  const bool first = is_zero(g, n.a), second = is_zero(g, n.b);
  if (n.op == op::multiply || n.op == op::divide || n.op == op::negate)
    return first || (second && n.op == op::multiply) ? g.number(0, n.a) : 0;
  if (n.op != op::add && n.op != op::subtract) return 0;
  return second ? n.a : !first ? 0 : n.op == op::add ? n.b : g.make(op::negate, n.b);
}

/// A chain of negations and constant factors as one factor; 0 if `n` does not end one.
constexpr int with_one_factor(graph& g, const node& n) {
  const auto factor_of = [&](const node& each) {
    return each.op == op::negate                                     ? g.number(-1, n.a)
           : each.op == op::multiply && g[each.b].op == op::constant ? each.b
                                                                     : 0;
  };
  const node inner = g[n.a];
  const int first = factor_of(inner), second = factor_of(n);
  const int both =
      first && second ? notation::folded(g, {op::multiply, n.type, first, second, 0, 0}) : 0;
  if (!both) return 0;
  // Far from 1, it could overflow or vanish where the chain does not.
  const auto size = std::bit_cast<double>(g[both].value & INT64_MAX);
  if (size < 1 / tuning::short_axes::largest_factor || size > tuning::short_axes::largest_factor)
    return 0;
  return g.is_number(both, 1) ? inner.a : g.make(op::multiply, inner.a, both);
}

/// Adding 0.0 only turns -0.0 into 0.0, so a sum need do that once, at its end. 0 if `n` is no sum
/// with such a term.
constexpr int with_one_zero(graph& g, const node& n) {
  const auto bare = [&](int id) {
    return g[id].op == op::add && g.is_number(g[id].b, 0) ? g[id].a : id;
  };
  const int a = bare(n.a), b = bare(n.b);
  if (n.op != op::add || (a == n.a && b == n.b)) return 0;
  return g.make(op::add, g.is_number(b, 0) ? a : g.make(op::add, a, b), g.number(0, a));
}

/// Adds a pointwise node, or something simpler with the same value. It is exact unless `n` is
/// part of a Jacobian.
constexpr int pointwise_part(graph& g, node n) {
  const bool commutes = n.op == op::add || n.op == op::multiply;
  if (commutes && g[n.a].op == op::constant) std::swap(n.a, n.b);
  const node x = g[n.a], y = g[n.b];
  const bool is_known = x.op == op::constant;
  if (is_known && n.op == op::where) return x.value ? n.b : n.c;
  if (is_known && n.op == op::cast) return conform(g, n.a, n.type);
  if (n.op == op::where && n.b == n.c) return n.b;

  const bool is_sparse = std::exchange(n.value, 0) == drops_zeros;
  if (!is_float(element_of(x.type))) {
    if (!is_known || !is_comparison(n.op) || y.op != op::constant) return g.add(n);
    const bool holds =
        (n.op != op::equal && x.value < y.value) || (n.op != op::less && x.value == y.value);
    return g.add({op::constant, n.type, 0, 0, 0, holds});
  }

  int found = is_sparse ? without_zero(g, n) : 0;
  if (is_sparse && !found) found = with_one_factor(g, n);
  if (found) return found;
  if (is_known && n.op == op::negate)
    return g.add({op::constant, n.type, 0, 0, 0, x.value ^ INT64_MIN});
  if (n.op == op::multiply && g.is_number(n.b, 1)) return n.a;
  if (is_known && y.op == op::constant && (commutes || n.op == op::subtract || n.op == op::divide))
    found = notation::folded(g, n);
  if (!found) found = with_one_zero(g, n);
  return found ? found : g.add(n);
}

}  // namespace ingot::detail
