// Element types in DLPack's terms, which nanobind shares.
#pragma once

#include <ingot/core/dtype.hpp>

namespace ingot::detail {

/// The `DLDataTypeCode` of an element type.
constexpr std::uint8_t dlpack_code(dtype t) {
  constexpr std::uint8_t integer = 0, natural = 1, real = 2, brain = 4, boolean = 6;
  return t == dtype::boolean  ? boolean
         : t == dtype::uint8  ? natural
         : t == dtype::bfloat ? brain
         : is_float(t)        ? real
                              : integer;
}

}  // namespace ingot::detail
