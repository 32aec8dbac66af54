// A model with a tensor of each type that NumPy has too, and of each kind of shape.
#pragma once

#include <ingot/io.hpp>

struct every_type {
  ingot::tensor<double, 2, 3, 4> f64;
  ingot::tensor<float, ingot::dim<"rows">, ingot::dim<"columns">> f32;
  ingot::tensor<ingot::half, 5> f16;
  ingot::tensor<std::int64_t> i64;
  ingot::tensor<std::int32_t, 0, 2> i32;
  ingot::tensor<std::int16_t, 3, 2> i16;
  ingot::tensor<std::int8_t, ingot::dim<"bounded", 8>> i8;
  ingot::tensor<std::uint8_t, 1> u8;
  ingot::tensor<bool, 2, 2> flags;
};
