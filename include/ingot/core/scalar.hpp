// Conversions and arithmetic on single numbers, defined for every input.
#pragma once

#include <ingot/core/dtype.hpp>
#include <ingot/core/ieee.hpp>

#include <bit>
#include <limits>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// What `cast` does to one element. Integers wrap. A float goes toward zero, saturates at the
/// limits of int32 or int64 and then wraps to a narrower type; NaN gives 0.
template <class To, class From>
INGOT_DETAIL_INLINE constexpr To convert(From x) {
  if constexpr (std::same_as<To, From>) {
    return x;
  } else if constexpr (std::is_class_v<From>) {
    return convert<To>(static_cast<float>(x));
  } else if constexpr (std::same_as<To, bool>) {
    return x != 0;
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using wide = element_t<widened(dtype_v<To>)>;
    constexpr wide lowest = std::numeric_limits<wide>::min();
    if (INGOT_DETAIL_LOOSE && is_nan(x)) return 0;
    if (x >= -static_cast<From>(lowest)) return static_cast<To>(std::numeric_limits<wide>::max());
    if (x > static_cast<From>(lowest)) return static_cast<To>(static_cast<wide>(x));
    return static_cast<To>(x != x ? 0 : lowest);
  } else {
    if constexpr (std::same_as<To, float> && std::same_as<From, double>) {
      // The hardware overflows to infinity; constant evaluation refuses to.
      if (INGOT_DETAIL_CAPTURING && (x >= 0x1.ffffffp127 || x <= -0x1.ffffffp127))
        return std::bit_cast<float>(x > 0 ? 0x7f800000U : 0xff800000U);
    }
    return static_cast<To>(x);
  }
}

/// Division by zero gives 0, and the one quotient that overflows wraps.
constexpr i64 truncated_quotient(i64 a, i64 b) {
  return b == 0 ? 0 : b == -1 ? static_cast<i64>(0 - static_cast<u64>(a)) : a / b;
}

/// Has the sign of `b`; 0 when `b` is 0.
constexpr i64 floored_remainder(i64 a, i64 b) {
  const i64 rest = b == 0 || b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

constexpr i64 floored_quotient(i64 a, i64 b) {
  return truncated_quotient(a, b) - (floored_remainder(a, b) != 0 && (a < 0) != (b < 0));
}

constexpr i64 lesser(i64 a, i64 b) { return a < b ? a : b; }
constexpr i64 greater(i64 a, i64 b) { return a < b ? b : a; }
constexpr i64 round_up(i64 n, i64 unit) { return (n + unit - 1) / unit * unit; }

/// SplitMix64's finaliser.
constexpr u64 split_mix(u64 z) {
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
  z = (z ^ z >> 27) * 0x94d049bb133111ebU;
  return z ^ z >> 31;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
