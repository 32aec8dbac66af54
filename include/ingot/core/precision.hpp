// How a snapshot's weights are kept.
#pragma once

#include <cstdint>

namespace ingot {

/// What the frozen operands of products, and embedding tables, are rounded to.
enum class precision : std::uint8_t {
  full,  ///< Nothing is rounded.
  bfloat16,
  half,
  int8,         ///< With a scale for each output, or for each group of its weights.
  int8_dynamic  ///< The other operand is rounded too, at each call, and integers are multiplied.
};

namespace detail {

/// Where the caller names no precision, a model's `default_precision` counts, if it has one.
inline constexpr precision unnamed_precision{UINT8_MAX};

template <precision Named, class Model>
constexpr precision precision_for() {
  if constexpr (Named != unnamed_precision) return Named;
  else if constexpr (requires { Model::default_precision == precision::full; })
    return Model::default_precision;
  else return precision::full;
}

}  // namespace detail
}  // namespace ingot
