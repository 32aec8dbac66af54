// What each precision makes of a matrix, as docs/precision.md says, in plain loops.
#pragma once

#include <ingot/ingot.hpp>

#include "support/compare.hpp"

namespace support {

/// The larger of the positive and the negative sum of the four weights that `first` starts.
inline float sum_of_four(const double* first) {
  float sum = 0, sizes = 0;
  for (const int i : {0, 1, 4, 5})
    sum += static_cast<float>(first[i]), sizes += std::fabs(static_cast<float>(first[i]));
  return (sizes + std::fabs(sum)) / 2;
}

/// Each row of `a` in int8, with a scale for each `group` elements. Weights that meet integers
/// leave room for sums of four.
inline ref::array through_int8(ref::array a, std::size_t group, bool leaves_room = false) {
  const float steps = leaves_room ? 126 : 127;
  for (std::size_t first = 0; first < a.values.size(); first += group) {
    float peak = 0;
    for (std::size_t i = first; i < first + group; ++i)
      if (!leaves_room) peak = std::fmax(peak, std::fabs(static_cast<float>(a.values[i])));
      else if (i % 8 == 0 || i % 8 == 2) peak = std::fmax(peak, sum_of_four(&a.values[i]));
    const float factor = steps / peak;
    for (std::size_t i = first; i < first + group && peak > 0; ++i)
      a.values[i] = std::nearbyint(static_cast<float>(a.values[i]) * factor) * double{peak} / steps;
  }
  return a;
}

/// The same for activations, around the middle of each group.
inline ref::array rows_through_int8(ref::array a, std::size_t group) {
  for (double *first = a.values.data(), *end = first + a.values.size(); first != end;
       first += group) {
    const auto low = static_cast<float>(*std::min_element(first, first + group));
    const auto high = static_cast<float>(*std::max_element(first, first + group));
    const float middle = (high + low) / 2, reach = std::fmax(high - middle, middle - low);
    const float factor = 127 / reach;
    for (double* x = first; x != first + group && reach > 0; ++x)
      *x =
          std::nearbyint((static_cast<float>(*x) - middle) * factor) * double{reach} / 127 + middle;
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

inline ref::array rounded(const ref::array& a, ingot::precision to, std::size_t group,
                          bool leaves_room = false) {
  return to == ingot::precision::bfloat16 ? with_digits(a, 8)
         : to == ingot::precision::half   ? with_digits(a, 11)
                                          : through_int8(a, group, leaves_room);
}

}  // namespace support
