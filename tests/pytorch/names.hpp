// The names that the case table and the generated tests use.
#pragma once

#include <ingot/ingot.hpp>

namespace pytorch {

using u8 = std::uint8_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using f16 = ingot::half;
using bf16 = ingot::bfloat16;
using f32 = float;
using f64 = double;
using ingot::detail::tensor_for;

inline constexpr double inf = std::numeric_limits<double>::infinity();

/// What a body sees of an argument of this type.
template <class Tensor>
const ingot::detail::traced_for<Tensor>& stand_in();

}  // namespace pytorch
