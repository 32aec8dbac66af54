// The elementary functions that are written in terms of the primitive ones.
//
// Where a formula has two branches, the one that is not taken gets a harmless input, or its
// gradient would be 0 * inf.
#pragma once

#include <ingot/ops/activation.hpp>

namespace ingot {
namespace detail {

struct tan_formula {
  constexpr auto operator()(const auto& x) const { return sin(x) / cos(x); }
};

struct atan_formula {
  constexpr auto operator()(const auto& x) const { return atan2(x, 1); }
};

/// sqrt(1 - x * x). The product loses no digits near 1, and the difference has a gradient at 1.
constexpr auto other_leg(const auto& x) { return sqrt(graft((1 - x) * (1 + x), 1 - x * x)); }

struct asin_formula {
  constexpr auto operator()(const auto& x) const { return atan2(x, other_leg(x)); }
};

struct acos_formula {
  constexpr auto operator()(const auto& x) const { return atan2(other_leg(x), x); }
};

/// `x`, negated where `like` is negative. Unlike `abs`, it keeps -0.0, and has a slope at 0.
constexpr auto mirrored(const auto& x, const auto& like) { return where(like < 0, -x, x); }

/// Gives `near` expm1(|x|). Farther out both hyperbolic functions are exp(|x|) / 2, which is finite
/// for a little longer than exp(|x|).
constexpr auto hyperbolic(const auto& x, auto near) {
  constexpr double half_e = 1.3591409142295225;
  const auto size = mirrored(x, x);
  const auto is_far = size > 40;
  const auto grown = expm1(where(is_far, size - 1, size));
  return where(is_far, grown * half_e, near(where(is_far, 0, grown)));
}

struct sinh_formula {
  constexpr auto operator()(const auto& x) const {
    return mirrored(hyperbolic(x, [](const auto& t) { return (t + t / (t + 1)) * 0.5; }), x);
  }
};

struct cosh_formula {
  constexpr auto operator()(const auto& x) const {
    return hyperbolic(x, [](const auto& t) { return 1 + t * 0.5 * (t / (t + 1)); });
  }
};

/// log1p(near(x)). Farther out both inverses are log(2x), and a square could overflow.
constexpr auto inverse_hyperbolic(const auto& x, auto near) {
  const auto is_far = x > 0x1p28;
  const auto logarithm = log1p(where(is_far, x - 1, near(where(is_far, 2, x))));
  return where(is_far, logarithm + 0.6931471805599453, logarithm);
}

struct asinh_formula {
  constexpr auto operator()(const auto& x) const {
    const auto near = [](const auto& a) { return a + a * (a / (1 + sqrt(1 + a * a))); };
    // The sum above turns -0.0 into 0.0.
    const auto value = mirrored(inverse_hyperbolic(mirrored(x, x), near), x);
    return graft(where(x == 0, x, value), value);
  }
};

struct acosh_formula {
  constexpr auto operator()(const auto& x) const {
    return inverse_hyperbolic(x, [](const auto& a) { return (a - 1) + sqrt(a - 1) * sqrt(a + 1); });
  }
};

/// One logarithm is cheaper and more accurate, but two have the right gradient at 1.
struct atanh_formula {
  constexpr auto operator()(const auto& x) const {
    const auto size = mirrored(x, x);
    return graft(mirrored(log1p((size + size) / (1 - size)) * 0.5, x),
                 (log1p(x) - log1p(-x)) * 0.5);
  }
};

/// Takes the nearest power of two out first, and adds its logarithm last, so that the result is
/// exact at powers of ten.
struct log10_formula {
  template <class X>
  constexpr auto operator()(const X& x) const {
    using T = dtype_of<X>;
    using bits = std::conditional_t<sizeof(T) == 4, std::int32_t, i64>;
    using limits = std::numeric_limits<T>;
    constexpr bits exponent_bits = bits{2 * limits::max_exponent - 1} << (limits::digits - 1);
    // The first part of log10(2) is so short that its product with any exponent is exact.
    constexpr double high = 1233.0 / 4096, low = 4.605038981195214e-06,
                     log10_e = 0.4342944819032518;
    const auto normal = minimum(maximum(x * 1.4142135623730951, limits::min()), limits::max());
    const auto power = bitcast<T>(bitcast<bits>(normal) & exponent_bits);
    const auto exponent = log2(power);
    return graft(exponent * high + (log(x / power) * log10_e + exponent * low), log(x) * log10_e);
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The tangent.
template <expression X>
constexpr auto tan(X&& x) {
  return detail::lift<detail::real_op<detail::tan_formula>>(std::forward<X>(x));
}

/// The angle whose sine is x.
template <expression X>
constexpr auto asin(X&& x) {
  return detail::lift<detail::real_op<detail::asin_formula>>(std::forward<X>(x));
}

/// The angle whose cosine is x.
template <expression X>
constexpr auto acos(X&& x) {
  return detail::lift<detail::real_op<detail::acos_formula>>(std::forward<X>(x));
}

/// The angle whose tangent is x.
template <expression X>
constexpr auto atan(X&& x) {
  return detail::lift<detail::real_op<detail::atan_formula>>(std::forward<X>(x));
}

/// The hyperbolic sine.
template <expression X>
constexpr auto sinh(X&& x) {
  return detail::lift<detail::real_op<detail::sinh_formula>>(std::forward<X>(x));
}

/// The hyperbolic cosine.
template <expression X>
constexpr auto cosh(X&& x) {
  return detail::lift<detail::real_op<detail::cosh_formula>>(std::forward<X>(x));
}

/// The inverse of `sinh`.
template <expression X>
constexpr auto asinh(X&& x) {
  return detail::lift<detail::real_op<detail::asinh_formula>>(std::forward<X>(x));
}

/// The inverse of `cosh`.
template <expression X>
constexpr auto acosh(X&& x) {
  return detail::lift<detail::real_op<detail::acosh_formula>>(std::forward<X>(x));
}

/// The inverse of `tanh`.
template <expression X>
constexpr auto atanh(X&& x) {
  return detail::lift<detail::real_op<detail::atanh_formula>>(std::forward<X>(x));
}

/// The logarithm to base 10.
template <expression X>
constexpr auto log10(X&& x) {
  return detail::lift<detail::real_op<detail::log10_formula>>(std::forward<X>(x));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
