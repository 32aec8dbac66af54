// What the unit built with -march=native and the unit built without it offer to a main function.
#pragma once

#include <ingot/tensor.hpp>
#include <string_view>

/// Odd sizes, so that every vector loop has a remainder.
inline constexpr int rows = 19, columns = 70;
using matrix = ingot::tensor<float, rows, columns>;

// make_input() returns arbitrary values. computes_correctly(x) runs several kernels on them, and
// prints each result that differs from a float64 loop's.
namespace native_unit {
matrix make_input();
bool computes_correctly(const matrix& x);
}  // namespace native_unit

namespace plain_unit {
matrix make_input();
bool computes_correctly(const matrix& x);
std::string_view isa();
}  // namespace plain_unit
