// The notation in which rules about tensors and indices are written.
#pragma once

#include <ingot/graph/build.hpp>
#include <ingot/rewrite/rewriter.hpp>

namespace ingot::detail::notation {

using ops = op_set<op>;

/// Its own type, so that argument-dependent lookup finds the operators below.
struct pattern : basic_pattern<op> {
  constexpr pattern(const basic_pattern<op>& terms_so_far) : basic_pattern(terms_so_far) {}
  constexpr pattern(double number) : basic_pattern(number) {}
};

using rule = basic_rule<graph>;
using guard = basic_guard<graph>;

template <class... Operand>
constexpr pattern the(op code, const Operand&... operands) {
  return pattern::of(code, pattern(operands)...);
}
template <class... Operand>
constexpr pattern any(ops codes, const Operand&... operands) {
  return pattern::any_of(codes, pattern(operands)...);
}

inline constexpr ops pointwise_ops = ops_of(op_class::pointwise);
inline constexpr ops reductions = ops_of(op_class::reduction);

/// Any node.
inline constexpr pattern x = pattern::wildcard(0), y = pattern::wildcard(1),
                         z = pattern::wildcard(2);
/// Any constant.
inline constexpr pattern m = pattern::wildcard(3, op::constant),
                         n = pattern::wildcard(4, op::constant);
inline constexpr pattern zero = 0.0, one = 1.0;

constexpr pattern operator-(const pattern& a) { return the(op::negate, a); }
constexpr pattern operator+(const pattern& a, const pattern& b) { return the(op::add, a, b); }
constexpr pattern operator-(const pattern& a, const pattern& b) { return the(op::subtract, a, b); }
constexpr pattern operator*(const pattern& a, const pattern& b) { return the(op::multiply, a, b); }
constexpr pattern operator/(const pattern& a, const pattern& b) { return the(op::divide, a, b); }
constexpr pattern operator%(const pattern& a, const pattern& b) { return the(op::remainder, a, b); }
constexpr pattern operator&(const pattern& a, const pattern& b) { return the(op::bit_and, a, b); }
constexpr pattern operator|(const pattern& a, const pattern& b) { return the(op::bit_or, a, b); }
constexpr pattern operator<(const pattern& a, const pattern& b) { return the(op::less, a, b); }
constexpr pattern operator<=(const pattern& a, const pattern& b) {
  return the(op::less_equal, a, b);
}
constexpr pattern equal(const pattern& a, const pattern& b) { return the(op::equal, a, b); }
constexpr pattern floor_div(const pattern& a, const pattern& b) {
  return the(op::floor_divide, a, b);
}
constexpr pattern where(const pattern& c, const pattern& a, const pattern& b) {
  return the(op::where, c, a, b);
}

constexpr guard condition(bool (*holds)(graph&, int, int), const pattern& first,
                          const pattern& second) {
  return {holds, first.terms[0].slot, second.terms[0].slot};
}

constexpr guard is_integer(const pattern& a) {
  return condition([](graph& g, int id, int) { return !is_float(g.element(id)); }, a, a);
}

/// Puts a constant operand on the right, so that the other rules need only look there.
constexpr int swap_operands(graph& g, const match& found) {
  const node root = g[found.root];
  return g[root.b].op == op::constant ? 0 : g.make(root.op, root.b, root.a);
}

}  // namespace ingot::detail::notation
