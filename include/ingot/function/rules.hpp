// A user's own rewrite rules: patterns written with the public ops, and kept in types.
//
// A rule is traced on small stand-ins and becomes a pattern of primitives, so it runs on the same
// engine as ingot's own.
#pragma once

#include <ingot/function/options.hpp>
#include <ingot/ops/choose.hpp>
#include <ingot/ops/convert.hpp>
#include <ingot/ops/math.hpp>
#include <ingot/rules/user.hpp>

namespace ingot {
namespace detail {

/// A pattern is traced on matrices, so that an op which is not pointwise shows in its graph.
using pattern_shape = shape<2, 2>;

/// Each wildcard has three inputs, for the places where it stands for a real, a bool or an integer.
template <class T>
inline constexpr int first_wildcard = max_wildcards * (std::same_as<T, bool>   ? 1
                                                       : std::is_integral_v<T> ? 2
                                                                               : 0);

struct pattern_base : typed_as<double, pattern_shape> {
  static constexpr bool ingot_pattern = true;
};

}  // namespace detail

/// In a rule, stands for any value; the same one wherever the number recurs.
template <int Number>
struct wildcard : detail::pattern_base {
  static_assert(Number >= 0 && Number < detail::max_wildcards,
                "ingot: wildcards are numbered 0 to 7");
  static constexpr int number = Number;
};

namespace detail {

template <class T, class X>
constexpr auto trace_pattern(tracer& t) {
  if constexpr (is_constant<X>) return traced_for<decltype(X::value)>(t.constant(X::value));
  else if constexpr (requires { X::number; })
    return traced<T, pattern_shape>(t.inputs[first_wildcard<T> + X::number].node);
  else return X::trace(t);
}

template <class Op>
inline constexpr bool is_bitwise = false;
template <op Code>
inline constexpr bool is_bitwise<pointwise_op<Code>> = is_on_bits(Code);

template <class Op>
inline constexpr bool converts = false;
template <class T>
inline constexpr bool converts<stated_cast_op<T>> = true;
template <class T>
inline constexpr bool converts<bitcast_op<T>> = true;

inline namespace INGOT_DETAIL_ABI {

template <class Op, class... X>
struct pattern_of : pattern_base {
  static constexpr bool is_typed = ((is_pattern<X> || is_constant<X>) && ...);
  static_assert(
      is_typed,
      "ingot::rule: a pattern holds only wildcards and numbers, which are written constant<2>");
  static_assert(!converts<Op>,
                "ingot::rule: a rule cannot change the element type, so it cannot cast");

  /// What a wildcard stands for as operand `I`.
  template <std::size_t I>
  using kind =
      std::conditional_t<is_bitwise<Op>, std::conditional_t<(is_constant<X> || ...), i64, bool>,
                         std::conditional_t<std::same_as<Op, where_op> && I == 0, bool, double>>;

  static constexpr auto trace([[maybe_unused]] tracer& t) {
    if constexpr (!is_typed || converts<Op>) return mistake{};
    else
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return lift<Op>(trace_pattern<kind<I>, X>(t)...);
      }(std::index_sequence_for<X...>{});
  }
};

}  // namespace INGOT_DETAIL_ABI

struct traced_pattern {
  user_pattern terms;
  bool pointwise;
  unsigned inputs;  ///< A bit for each that occurs.
};

template <class T, class X>
constexpr traced_pattern spell_pattern(bool matched) {
  tracer t;
  for (int i = 0; i < max_wildcards; ++i) {
    t.input<double, pattern_shape>(first_wildcard<double> + i, false);
    t.input<bool, pattern_shape>(first_wildcard<bool> + i, false);
    t.input<i64, pattern_shape>(first_wildcard<i64> + i, false);
  }
  t.add_result(trace_pattern<T, X>(t).trace_.node);
  graph g = importer(t).g;
  compact(g);
  traced_pattern result{};
  result.pointwise = append_terms(result.terms, g, g[g.outputs[0]].a, matched);
  for (const node& n : g.nodes.items) result.inputs |= n.op == op::input ? 1U << n.value : 0;
  return result;
}

/// What a guard sees of the value that a wildcard stands for.
struct matched_value {
  bool is_integer, is_floating_point;  ///< A bool is neither.
  bool is_constant;                    ///< One number everywhere, known at compile time.
  double value;                        ///< That number.
};

constexpr matched_value describe_match(const graph& g, int id) {
  const node n = g[id];
  const int kind = category(g.element(id));
  return {kind == 1, kind == 2, n.op == op::constant,
          kind == 2 ? std::bit_cast<double>(n.value) : static_cast<double>(n.value)};
}

template <class Predicate, int First, int Second = -1>
struct guard_of {
  static constexpr unsigned slots = 1U << First | 1U << (Second < 0 ? First : Second);
  static constexpr bool holds(user_graph& g, int first, [[maybe_unused]] int second) {
    if constexpr (Second < 0) return Predicate{}(describe_match(g, first));
    else return Predicate{}(describe_match(g, first), describe_match(g, second));
  }
  static constexpr basic_guard<user_graph> value{&holds, First, Second < 0 ? First : Second};
};

struct no_guard {
  static constexpr unsigned slots = 0;
  static constexpr basic_guard<user_graph> value{};
};

template <class From, class To, class Guard>
struct user_rule {
  using before = decltype(trace_pattern<double, From>(std::declval<tracer&>()));
  using after = decltype(trace_pattern<dtype_of<before>, To>(std::declval<tracer&>()));

  /// If not, the user has been told why.
  static constexpr bool is_valid() {
    if constexpr (is_mistake<before> || is_mistake<after>) {
      return false;
    } else {
      constexpr traced_pattern from = spell_pattern<double, From>(true),
                               to = spell_pattern<dtype_of<before>, To>(false);
      constexpr bool pointwise = from.pointwise && to.pointwise;

      constexpr unsigned used = to.terms.slots() | Guard::slots;
      constexpr bool bound = (used & ~from.terms.slots()) == 0,
                     is_op = from.terms.terms[0].is == term_kind::operation;
      constexpr bool same_type =
          is_constant<To> ||
          (category(element_type_of<before>) == category(element_type_of<after>) &&
           (to.terms.size > 1 || (to.inputs & ~from.inputs) == 0));
      static_assert(
          pointwise,
          "ingot::rule: a rule cannot change the shape, so both sides are made of pointwise ops");
      static_assert(!pointwise || is_op,
                    "ingot::rule: the pattern must be an op, not a lone wildcard");
      static_assert(!pointwise || bound,
                    "ingot::rule: the replacement or the guard has a wildcard that is unbound, "
                    "since the pattern lacks it");
      static_assert(!pointwise || !bound || same_type,
                    "ingot::rule: a rule cannot change the element type (dtype)");
      return pointwise && is_op && bound && same_type;
    }
  }

  static constexpr basic_rule<user_graph> spell() {
    return {spell_pattern<double, From>(true).terms,
            spell_pattern<dtype_of<before>, To>(false).terms, Guard::value};
  }
};

template <class X>
inline constexpr bool is_user_rule = is_mistake<X>;
template <class From, class To, class Guard>
inline constexpr bool is_user_rule<user_rule<From, To, Guard>> = true;

template <class X>
concept rule_of_user = is_user_rule<X>;

template <class... Rule>
struct user_rules {};

template <class... Rule>
struct rules_option : flag_option<option_kind::rules> {
  static constexpr auto table = [] {
    if constexpr ((is_mistake<Rule> || ...)) return 0;
    else return rules("user", Rule::spell()...);
  }();

  static constexpr void apply([[maybe_unused]] graph& g, [[maybe_unused]] rule_log* log) {
    if constexpr (!(is_mistake<Rule> || ...)) {
      user_graph context(std::move(g));
      rewrite_outputs(context, table, log);
      g = std::move(static_cast<graph&>(context));
    }
  }
};

}  // namespace detail

/// A guard: `predicate` gets what is known of each value, and says whether the rule applies.
template <int Number, class Predicate>
constexpr detail::guard_of<Predicate, Number> when(wildcard<Number>, Predicate) {
  return {};
}
template <int First, int Second, class Predicate>
constexpr detail::guard_of<Predicate, First, Second> when(wildcard<First>, wildcard<Second>,
                                                          Predicate) {
  return {};
}

/// A guard: the value has integer elements.
template <int Number>
constexpr auto is_integer(wildcard<Number> x) {
  return when(x, [](detail::matched_value value) { return value.is_integer; });
}

/// A guard: the value has floating-point elements.
template <int Number>
constexpr auto is_floating_point(wildcard<Number> x) {
  return when(x, [](detail::matched_value value) { return value.is_floating_point; });
}

/// Replaces what matches the pattern, where the guard holds.
template <detail::is_pattern Pattern, class Replacement, class Guard = detail::no_guard>
constexpr auto rule(Pattern, Replacement, Guard = {}) {
  constexpr bool is_typed = detail::is_pattern<Replacement> || detail::is_constant<Replacement>;
  static_assert(
      is_typed,
      "ingot::rule: a replacement holds only wildcards and numbers, which are written constant<2>");
  using made = detail::user_rule<Pattern, Replacement, Guard>;
  if constexpr (!is_typed) return detail::mistake{};
  else return std::conditional_t<made::is_valid(), made, detail::mistake>{};
}

/// A table, in which the first rule that applies wins.
template <detail::rule_of_user First, detail::rule_of_user... Rest>
constexpr detail::user_rules<First, Rest...> rules(First, Rest...) {
  return {};
}

/// Rewrites the function's graph with the table, before and after it is differentiated.
template <class... Rule>
constexpr detail::rules_option<Rule...> with_rules(detail::user_rules<Rule...>) {
  return {};
}

}  // namespace ingot
