// The named pointwise functions of numbers.
#pragma once

#include <ingot/core/ieee.hpp>
#include <ingot/ops/operators.hpp>

namespace ingot::detail {

/// From its bits, since clang warns of the usual spelling under -ffast-math.
template <class X>
inline constexpr auto infinity =
    static_cast<element_t<widened(element_type_of<X>)>>(std::bit_cast<double>(infinity_bits));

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

/// A narrow float is rounded once, and its gradient has no narrow intermediate.
struct rsqrt_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    if constexpr (has_floats<X>)
      return cast_op<dtype_of<X>>{}(1 / map<op::sqrt>(cast_op<float>{}(x)));
    else return 1 / map<op::sqrt>(x);
  }
};

struct trunc_div_op {
  static constexpr auto truncated(const auto& x) {
    return map<op::where>(x < 0, -map<op::floor>(-x), map<op::floor>(x));
  }

  template <class A, class B>
  constexpr auto operator()(const A& a, const B& b) const {
    using floored = decltype(map<op::floor_divide>(a, b));
    constexpr dtype type = element_type_of<floored>;
    if constexpr (is_float(type) && widened(type) != type && rank_of<B> == 0) {
      // As in PyTorch, the quotient by a lone number is truncated before it is rounded to 16 bits.
      constexpr cast_op<float> wide;
      return cast_op<element_t<type>>{}(truncated(wide(a) / wide(b)));
    } else if constexpr (is_float(type)) {
      return truncated(a / b);
    } else {
      return map<op::floor_divide>(a, b) + ((map<op::remainder>(a, b) != 0) & ((a < 0) ^ (b < 0)));
    }
  }
};

}  // namespace ingot::detail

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
  return detail::lift<detail::rsqrt_op>(std::forward<X>(x));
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

}  // namespace ingot::inline INGOT_DETAIL_ABI
