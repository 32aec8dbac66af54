// Checks a compiled function against PyTorch's answers and against finite differences.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ingot::detail {
struct graph;
}

namespace pytorch {

/// In the order of ingot's element types.
inline constexpr const char* dtype_names[] = {"bool", "u8",  "i8",   "i16", "i32",
                                              "i64",  "f16", "bf16", "f32", "f64"};

/// A tensor of any type. `long double` holds every int64.
struct array {
  std::string dtype;
  std::vector<std::int64_t> sizes;
  std::vector<long double> values;
  bool fixed = true;  ///< Whether its C++ type has no run-time dim.
};

using arrays = std::vector<array>;

/// Marks the inputs that have run-time dims, and returns the results.
using runner = arrays (*)(arrays& inputs);

/// Returns the graph that a runner compiles.
using graph_source = ingot::detail::graph (*)();

/// Checks function `number` of a data file on each of its samples. `first` takes the operands and a
/// cotangent for each op, and returns each op's value and gradients. `second` also takes a
/// direction for each operand of doubles, and returns the slopes of those results along it. With
/// INGOT_TEST_OPENCL set, the graph of `first` runs on OpenCL instead.
void check(const char* path, int number, graph_source captured, runner first,
           runner second = nullptr);

}  // namespace pytorch
