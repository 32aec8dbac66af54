// What each precision makes of a matrix, as docs/precision.md says, in plain loops.
#pragma once

#include <ingot/ingot.hpp>

#include "support/compare.hpp"

namespace support {

/// Each row of `a` in int8, with a scale for each `group` elements.
inline ref::array through_int8(ref::array a, std::size_t group) {
  for (std::size_t first = 0; first < a.values.size(); first += group) {
    double peak = 0;
    for (std::size_t i = first; i < first + group; ++i)
      peak = std::fmax(peak, std::fabs(a.values[i]));
    const float factor = 127 / static_cast<float>(peak);
    for (std::size_t i = first; i < first + group && peak > 0; ++i)
      a.values[i] = std::nearbyint(static_cast<float>(a.values[i]) * factor) * peak / 127;
  }
  return a;
}

/// For numbers that are normal in the narrow type.
inline ref::array with_digits(ref::array a, int digits) {
  for (double& value : a.values) {
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    value = std::ldexp(std::nearbyint(std::ldexp(fraction, digits)), exponent - digits);
  }
  return a;
}

inline ref::array rounded(const ref::array& a, ingot::precision to, std::size_t group) {
  return to == ingot::precision::bfloat16 ? with_digits(a, 8)
         : to == ingot::precision::half   ? with_digits(a, 11)
                                          : through_int8(a, group);
}

}  // namespace support
