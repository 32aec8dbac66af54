// The context in which a user's rules run, whose patterns serve every element type and shape.
#pragma once

#include <ingot/graph/build.hpp>
#include <ingot/rules/apply.hpp>

namespace ingot::detail {

/// A number takes the type of what it meets, and operands are promoted as an op's would be.
struct user_graph : graph {
  constexpr explicit user_graph(graph&& g) : graph(std::move(g)) {}

  constexpr bool is_number(int id, double x) const {
    const node n = (*this)[id];
    const dtype type = element_of(n.type);
    return n.op == op::constant &&
           n.value == cast_constant(std::bit_cast<i64>(x), dtype::float64, type) &&
           (is_float(type) || static_cast<double>(n.value) == x);
  }

  constexpr int number(double x, int like) {
    return add({op::constant, make_type(untyped, shape_id(like)), 0, 0, 0, std::bit_cast<i64>(x)});
  }

  constexpr int make(op code, int a, int b, int c) {
    if (code == op::cast) return a;
    const int first = code == op::where ? b : a, second = code == op::where ? c : b;
    const dtype one = element(first), other = second ? element(second) : untyped;
    dtype type = one == untyped ? other : other == untyped ? one : promoted(one, other);
    const bool is_arithmetic =
        !is_on_bits(code) && !is_comparison(code) && code != op::where && code != op::graft;
    if (type == untyped || (type == dtype::boolean && is_arithmetic))
      type = root_type_ == dtype::boolean ? dtype::float64 : root_type_;
    if (!is_float(type) && (needs_float(code) || has_fraction(first) || has_fraction(second)))
      type = is_float(root_type_) ? root_type_ : dtype::float64;
    return graph::make(code, as(a, code == op::where ? dtype::boolean : type), as(b, type),
                       as(c, type));
  }

  /// Builds a replacement, which must have the type of what it replaces.
  constexpr int replace(const pattern_term<op>* with, const match& found) {
    root_type_ = element(found.root);
    const int result = build_term(*this, with, found);
    if (element(result) == untyped || with->op == op::cast) return as(result, root_type_);
    if (element(result) == root_type_) return result;
    faults.retyping_rule = true;
    return 0;
  }

 private:
  /// Marks a number of the replacement, as a double, until it meets a type. No tensor has this one.
  static constexpr dtype untyped = dtype::index;

  dtype root_type_ = dtype::float32;

  constexpr int as(int id, dtype type) {
    const node n = (*this)[id];
    if (id == 0 || element(id) != untyped)
      return id ? conform(*this, id, make_type(type, shape_id(id))) : 0;
    return add({op::constant, make_type(type, shape_id(id)), 0, 0, 0,
                cast_constant(n.value, dtype::float64, type)});
  }

  constexpr bool has_fraction(int id) const {
    const auto value = std::bit_cast<double>((*this)[id].value);
    return element(id) == untyped && static_cast<double>(convert<i64>(value)) != value;
  }
};

/// A composite such as `sigmoid` is spelled out as a tree of primitives.
template <>
inline constexpr int pattern_capacity<user_graph> = 128;

using user_pattern = basic_rule<user_graph>::pattern;

/// Appends the tree under `id`, in which input `i` is wildcard `i % max_wildcards`. Returns whether
/// it is pointwise. In a pattern that is `matched`, how a gradient flows is of no account.
constexpr bool append_terms(user_pattern& out, const graph& g, int id, bool matched) {
  const node n = g[id];
  if (out.size == pattern_capacity<user_graph>) fail("ingot::rule: the pattern is too large");
  const int own = out.size++;
  if (n.op == op::input) {
    out.terms[own] = {.ops = op_set<op>::all(), .slot = static_cast<int>(n.value) % max_wildcards};
  } else if (n.op == op::constant) {
    const double value =
        is_float(g.element(id)) ? std::bit_cast<double>(n.value) : static_cast<double>(n.value);
    out.terms[own] = {.is = term_kind::number, .ops = op_set<op>::all(), .number = value};
  } else {
    if ((!is_pointwise(n.op) || n.op == op::bitcast) && n.op != op::graft) return false;
    int arity = 0;
    for (const int operand : {n.a, n.op == op::graft && matched ? 0 : n.b, n.c}) {
      if (operand && !append_terms(out, g, operand, matched)) return false;
      arity += operand != 0;
    }
    out.terms[own] = {.is = term_kind::operation,
                      .op = n.op,
                      .ops = n.op,
                      .arity = arity,
                      .span = out.size - own};
  }
  return true;
}

}  // namespace ingot::detail
