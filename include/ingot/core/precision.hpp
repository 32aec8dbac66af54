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

}  // namespace ingot
