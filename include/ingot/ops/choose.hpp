// `where` and `clamp`: the ops that take each element from one of their operands.
#pragma once

#include <ingot/ops/none.hpp>
#include <ingot/ops/operators.hpp>

namespace ingot::detail {

struct where_op {
  template <class C, class A, class B>
  constexpr auto operator()(const C& condition, const A& a, const B& b) const {
    // Two numbers have no tensor to take their type from, so they get PyTorch's defaults.
    constexpr dtype common = common_dtype<A, B>();
    using by_default = element_t<is_float(common)   ? dtype::float32
                                 : category(common) ? dtype::int64
                                                    : common>;
    if constexpr (A::weak && B::weak) return map<op::where>(condition, cast_op<by_default>{}(a), b);
    else return map<op::where>(condition, a, b);
  }
};

/// At a limit the gradient goes to `x`, as in PyTorch; `maximum` would halve it.
struct clamp_op {
  template <class T, class X>
  static constexpr auto as(const X& x) {
    if constexpr (X::weak) return x;
    else return cast_op<T>{}(x);
  }

  template <class X, class Low, class High>
  constexpr auto operator()(const X& given, const Low& least, const High& most) const {
    using T = element_t<common_dtype<X, Low, High>()>;
    const auto x = as<T>(given);
    const auto low = as<T>(least);
    const auto high = as<T>(most);
    const auto value = map<op::minimum>(map<op::maximum>(x, low), high);
    if constexpr (is_mistake<decltype(value)> || !is_float(dtype_v<T>)) return value;
    else
      return graft(value, map<op::where>(
                              (x >= low) & (x <= high), x,
                              map<op::where>((x < low) & (low < high), low,
                                             map<op::where>((x > high) | (high < low), high, 0))));
  }
};

template <class X>
concept limit = op_input<X> || std::same_as<bare<X>, none_t>;

/// `Code` is `maximum` for a lower limit, and `minimum` for an upper one.
template <op Code>
struct clamp_one_side_op {
  constexpr auto operator()(const auto& x, const auto& bound) const {
    const auto value = map<Code>(x, bound);
    if constexpr (is_mistake<decltype(value)> || !is_float(element_type_of<decltype(value)>))
      return value;
    else
      return graft(value, map<op::where>(x == value, x, map<op::where>(bound == value, bound, 0)));
  }
};

}  // namespace ingot::detail

namespace ingot::inline INGOT_DETAIL_ABI {

/// `a` where the condition holds, and `b` elsewhere.
template <expression Condition, detail::op_input A, detail::op_input B>
constexpr auto where(Condition&& condition, A&& a, B&& b) {
  static_assert(std::same_as<dtype_of<Condition>, bool> || detail::is_mistake<Condition> ||
                    detail::is_pattern<Condition>,
                "ingot::where: the condition must have bool elements");
  return detail::lift<detail::where_op>(std::forward<Condition>(condition), std::forward<A>(a),
                                        std::forward<B>(b));
}

/// `x` limited to [low, high]. One of the two may be `none`.
template <expression X, detail::limit Low, detail::limit High>
  requires(detail::op_input<Low> || detail::op_input<High>)
constexpr auto clamp(X&& x, [[maybe_unused]] Low&& low, [[maybe_unused]] High&& high) {
  if constexpr (!detail::op_input<High>)
    return detail::lift<detail::clamp_one_side_op<detail::op::maximum>>(std::forward<X>(x),
                                                                        std::forward<Low>(low));
  else if constexpr (!detail::op_input<Low>)
    return detail::lift<detail::clamp_one_side_op<detail::op::minimum>>(std::forward<X>(x),
                                                                        std::forward<High>(high));
  else
    return detail::lift<detail::clamp_op>(std::forward<X>(x), std::forward<Low>(low),
                                          std::forward<High>(high));
}

}  // namespace ingot::inline INGOT_DETAIL_ABI
