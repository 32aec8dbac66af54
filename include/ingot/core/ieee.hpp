// Arithmetic on single numbers that keeps its meaning under -ffast-math and its parts.
#pragma once

#include <ingot/core/config.hpp>

#include <bit>
#include <cstdint>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A value that the compiler cannot regroup, cancel or take for finite.
template <class T>
INGOT_DETAIL_INLINE T guarded(T x) {
  const volatile T stored = x;
  return stored;
}

/// The bits of |x|, which are in the order of the magnitudes, with NaN last.
INGOT_DETAIL_INLINE constexpr std::uint64_t magnitude_bits(double x) {
  const auto bits = std::bit_cast<std::uint64_t>(x);
  return (INGOT_DETAIL_LOOSE && !INGOT_DETAIL_CAPTURING ? guarded(bits) : bits) << 1 >> 1;
}

inline constexpr std::uint64_t infinity_bits = std::uint64_t{0x7ff} << 52;

INGOT_DETAIL_INLINE constexpr bool is_finite(double x) { return magnitude_bits(x) < infinity_bits; }
INGOT_DETAIL_INLINE constexpr bool is_nan(double x) { return magnitude_bits(x) > infinity_bits; }

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
