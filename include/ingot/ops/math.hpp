// The named pointwise functions.
#pragma once

#include <ingot/ops/operators.hpp>

namespace ingot::detail {

/// A template, so that a build without infinities hears of it only where it is used.
template <class X>
inline constexpr auto infinity =
    std::numeric_limits<element_t<widened(element_type_of<X>)>>::infinity();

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

struct none_t {
  constexpr operator i64() const { return open_end; }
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

struct isnan_op {
  constexpr auto operator()(const auto& x) const { return x != x; }
};

struct isinf_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (!is_float(element_type_of<X>)) return x != x;
    else return map<op::abs>(x) == infinity<X>;
  }
};

struct sign_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (std::same_as<dtype_of<X>, bool>) return x;
    else return cast_op<dtype_of<X>>{}(x > 0) - cast_op<dtype_of<X>>{}(x < 0);
  }
};

struct trunc_div_op {
  constexpr auto operator()(const auto& a, const auto& b) const {
    using floored = decltype(map<op::floor_divide>(a, b));
    if constexpr (is_float(element_type_of<floored>)) {
      const auto quotient = a / b;
      return map<op::where>(quotient < 0, -map<op::floor>(-quotient), map<op::floor>(quotient));
    } else {
      return map<op::floor_divide>(a, b) + ((map<op::remainder>(a, b) != 0) & ((a < 0) ^ (b < 0)));
    }
  }
};

/// Between integers of one size, a cast already keeps the bits.
template <class T>
struct bitcast_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr bool same_size = sizeof(T) == sizeof(dtype_of<X>);
    static_assert(same_size, "ingot::bitcast: the two element types differ in size");
    using bits = std::conditional_t<sizeof(T) == 2, std::int16_t,
                                    std::conditional_t<sizeof(T) == 4, std::int32_t, i64>>;
    if constexpr (!same_size) return mistake{};
    else if constexpr (is_float(element_type_of<X>))
      return (*this)(primitive<form::bitcast, bits, shape_of<X>>(x));
    else if constexpr (is_float(dtype_v<T>)) return primitive<form::bitcast, T, shape_of<X>>(x);
    else return cast_op<T>{}(x);
  }
};

}  // namespace ingot::detail

namespace ingot {

/// An omitted end of a `slice`, limit of a `clamp`, or gradient in a `backward`.
inline constexpr detail::none_t none{};

}  // namespace ingot

namespace ingot::inline INGOT_DETAIL_ABI {

/// The magnitude.
template <expression X>
constexpr auto abs(X&& x) {
  return detail::map<detail::op::abs>(std::forward<X>(x));
}

/// -1, 0 or 1; 0 for NaN.
template <expression X>
constexpr auto sign(X&& x) {
  return detail::lift<detail::sign_op>(std::forward<X>(x));
}

/// Rounds down.
template <expression X>
constexpr auto floor(X&& x) {
  return detail::map<detail::op::floor>(std::forward<X>(x));
}

/// Rounds to the nearest integer, ties to even.
template <expression X>
constexpr auto round(X&& x) {
  return detail::map<detail::op::round>(std::forward<X>(x));
}

/// The square root.
template <expression X>
constexpr auto sqrt(X&& x) {
  return detail::map<detail::op::sqrt>(std::forward<X>(x));
}

/// e to the power x.
template <expression X>
constexpr auto exp(X&& x) {
  return detail::map<detail::op::exp>(std::forward<X>(x));
}

/// 2 to the power x.
template <expression X>
constexpr auto exp2(X&& x) {
  return detail::map<detail::op::exp2>(std::forward<X>(x));
}

/// exp(x) - 1, accurate near 0.
template <expression X>
constexpr auto expm1(X&& x) {
  return detail::map<detail::op::expm1>(std::forward<X>(x));
}

/// The natural logarithm.
template <expression X>
constexpr auto log(X&& x) {
  return detail::map<detail::op::log>(std::forward<X>(x));
}

/// The logarithm to base 2.
template <expression X>
constexpr auto log2(X&& x) {
  return detail::map<detail::op::log2>(std::forward<X>(x));
}

/// log(1 + x), accurate near 0.
template <expression X>
constexpr auto log1p(X&& x) {
  return detail::map<detail::op::log1p>(std::forward<X>(x));
}

/// The sine.
template <expression X>
constexpr auto sin(X&& x) {
  return detail::map<detail::op::sin>(std::forward<X>(x));
}

/// The cosine.
template <expression X>
constexpr auto cos(X&& x) {
  return detail::map<detail::op::cos>(std::forward<X>(x));
}

/// The angle of the point (b, a).
template <class A, class B>
  requires detail::operands<A, B>
constexpr auto atan2(A&& a, B&& b) {
  return detail::map<detail::op::atan2>(std::forward<A>(a), std::forward<B>(b));
}

/// The hyperbolic tangent.
template <expression X>
constexpr auto tanh(X&& x) {
  return detail::map<detail::op::tanh>(std::forward<X>(x));
}

/// The error function.
template <expression X>
constexpr auto erf(X&& x) {
  return detail::map<detail::op::erf>(std::forward<X>(x));
}

/// a to the power b.
template <class A, class B>
  requires detail::operands<A, B>
constexpr auto pow(A&& a, B&& b) {
  return detail::map<detail::op::pow>(std::forward<A>(a), std::forward<B>(b));
}

/// The larger of each pair; NaN if either is.
template <class A, class B>
  requires detail::operands<A, B>
constexpr auto maximum(A&& a, B&& b) {
  return detail::map<detail::op::maximum>(std::forward<A>(a), std::forward<B>(b));
}

/// The smaller of each pair; NaN if either is.
template <class A, class B>
  requires detail::operands<A, B>
constexpr auto minimum(A&& a, B&& b) {
  return detail::map<detail::op::minimum>(std::forward<A>(a), std::forward<B>(b));
}

/// The quotient, rounded down. An integer divided by zero gives 0.
template <class A, class B>
  requires detail::operands<A, B>
constexpr auto floor_div(A&& a, B&& b) {
  return detail::map<detail::op::floor_divide>(std::forward<A>(a), std::forward<B>(b));
}

/// The quotient, rounded toward zero. An integer divided by zero gives 0.
template <class A, class B>
  requires detail::operands<A, B>
constexpr auto trunc_div(A&& a, B&& b) {
  return detail::lift<detail::trunc_div_op>(std::forward<A>(a), std::forward<B>(b));
}

/// What `floor_div` leaves; it has the sign of b.
template <class A, class B>
  requires detail::operands<A, B>
constexpr auto remainder(A&& a, B&& b) {
  return detail::map<detail::op::remainder>(std::forward<A>(a), std::forward<B>(b));
}

/// Rounds up.
template <expression X>
constexpr auto ceil(X&& x) {
  return -floor(-std::forward<X>(x));
}

/// 1 / sqrt(x).
template <expression X>
constexpr auto rsqrt(X&& x) {
  return constant<1> / sqrt(std::forward<X>(x));
}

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

/// True at each NaN.
template <expression X>
constexpr auto isnan(X&& x) {
  return detail::lift<detail::isnan_op>(std::forward<X>(x));
}

/// True at each infinity.
template <expression X>
constexpr auto isinf(X&& x) {
  return detail::lift<detail::isinf_op>(std::forward<X>(x));
}

/// Converts the elements. Integers wrap; floats go toward zero.
template <detail::element T, expression X>
constexpr auto cast(X&& x) {
  return detail::lift<detail::cast_op<T>>(std::forward<X>(x));
}

/// The same bits, as another element type of the same size.
template <detail::element T, expression X>
constexpr auto bitcast(X&& x) {
  return detail::lift<detail::bitcast_op<T>>(std::forward<X>(x));
}

/// The same values, through which no gradient flows.
template <expression X>
constexpr auto detach(X&& x) {
  return detail::lift<detail::identity_op<detail::op::detach>>(std::forward<X>(x));
}

/// The same values, computed into a buffer and not fused into their users.
template <expression X>
constexpr auto contiguous(X&& x) {
  return detail::lift<detail::identity_op<detail::op::contiguous>>(std::forward<X>(x));
}

}  // namespace ingot::inline INGOT_DETAIL_ABI
