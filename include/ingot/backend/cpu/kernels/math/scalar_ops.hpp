// Pointwise ops on one element, by PyTorch's rules, for the operands that their vector forms leave.
//
// They call the C library in double. Its float overloads are inline functions, of which the linker
// might keep the copy from a unit with another baseline.
#pragma once

#include <ingot/core/scalar.hpp>
#include <ingot/graph/op_traits.hpp>
#include <ingot/system/c_math.hpp>

#include <cmath>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// A negative exponent gives 0, unless the base is 1 or -1.
inline i64 integer_power(i64 base, i64 exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
  u64 result = 1;
  for (auto square = static_cast<u64>(base); exponent; exponent >>= 1, square *= square)
    if (exponent & 1) result *= square;
  return static_cast<i64>(result);
}

template <op Code, std::integral T>
T scalar_op(T a, T b) {
  return static_cast<T>(Code == op::pow         ? integer_power(a, b)
                        : Code == op::remainder ? floored_remainder(a, b)
                                                : floored_quotient(a, b));
}

template <op Code, std::floating_point T>
T scalar_op(T a, [[maybe_unused]] T b) {
  if constexpr (Code == op::sin || Code == op::cos) {
    return static_cast<T>(Code == op::sin ? c_math::sin(double{a}) : c_math::cos(double{a}));
  } else if constexpr (Code == op::pow) {
    return static_cast<T>(c_math::pow(double{a}, double{b}));
  } else {
    const auto rest = static_cast<T>(std::fmod(double{a}, double{b}));
    const bool wraps = rest != 0 && (rest < 0) != (b < 0);
    if constexpr (Code == op::remainder) return wraps ? rest + b : rest;
    // floor(a / b) would be one too many where the quotient rounds up to an integer.
    const double quotient =
        std::round(double{guarded(guarded(a - rest) / b) - static_cast<T>(wraps)});
    return b == 0 ? a / b
                  : static_cast<T>(quotient == 0 ? std::copysign(0.0, double{a / b}) : quotient);
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
