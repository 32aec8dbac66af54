// The 16-bit floating-point element types, converted in software so that they work everywhere.
#pragma once

#include <ingot/core/ieee.hpp>
#include <ingot/core/precision.hpp>  // After the types, g++ would warn that its names shadow them.

#include <bit>
#include <cstdint>
#include <type_traits>

namespace ingot {
namespace detail {

/// A sign bit, `15 - Fraction` exponent bits and `Fraction` fraction bits, by IEEE 754's rules.
template <int Fraction>
class narrow_float {
  static constexpr int bias = (1 << (14 - Fraction)) - 1;
  static constexpr unsigned infinity = 0x7fffU >> Fraction << Fraction;

  std::uint16_t bits_;

  INGOT_DETAIL_TAGGED static constexpr std::uint16_t nearest(double value) {
    const auto wide = std::bit_cast<std::uint64_t>(value);
    const int exponent = static_cast<int>(wide >> 52 & 0x7ff) - 1023 + bias;
    const std::uint64_t fraction = wide & ((1ULL << 52) - 1);
    std::uint64_t magnitude = 0;
    if (exponent > 2 * bias) {
      magnitude = is_nan(value) ? infinity | 1U << (Fraction - 1) : infinity;
    } else if (exponent >= -Fraction) {
      // The leading one adds itself to the exponent field, and so does a carry from rounding.
      const int dropped = 52 - Fraction + (exponent < 1 ? 1 - exponent : 0);
      const std::uint64_t digits = fraction | 1ULL << 52;
      magnitude = (digits + (1ULL << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
      if (exponent > 1) magnitude += static_cast<std::uint64_t>(exponent - 1) << Fraction;
    }
    return static_cast<std::uint16_t>((wide >> 48 & 0x8000) | magnitude);
  }

  /// A NaN keeps the leading bits of its payload, so that widening and narrowing changes no bit.
  INGOT_DETAIL_TAGGED static constexpr std::uint16_t nearest(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t payload = (wide & 0x7fffffU) >> (23 - Fraction);
    if ((wide & 0x7f800000U) != 0x7f800000U || payload == 0) return nearest(double{value});
    return static_cast<std::uint16_t>((wide >> 16 & 0x8000) | infinity | payload);
  }

 public:
  narrow_float() = default;

  /// Rounds to the nearest value, ties to even.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  INGOT_DETAIL_TAGGED constexpr narrow_float(Number value)
      : bits_(nearest(
            static_cast<std::conditional_t<std::is_same_v<Number, float>, float, double>>(value))) {
  }

  INGOT_DETAIL_TAGGED constexpr operator float() const {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16;
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    const std::uint32_t shifted = magnitude << (23 - Fraction);
    if (bias == 127) return std::bit_cast<float>(sign | shifted);
    if (magnitude >= infinity) return std::bit_cast<float>(sign | shifted | 0x7f800000U);
    if (magnitude >> Fraction)
      return std::bit_cast<float>(sign | (shifted + ((127U - bias) << 23)));
    const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
    return sign ? -subnormal : subnormal;
  }
};

}  // namespace detail

/// IEEE binary16. A storage type: arithmetic happens in float.
using half = detail::narrow_float<10>;
/// The upper half of a float. A storage type: arithmetic happens in float.
using bfloat16 = detail::narrow_float<7>;

}  // namespace ingot
