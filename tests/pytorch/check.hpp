// Checks a compiled function against PyTorch's answers and against finite differences.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pytorch {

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

/// Checks function `number` of a data file on each of its samples. `first` takes the operands and a
/// cotangent for each op, and returns each op's value and gradients. `second` also takes a
/// direction for each operand of doubles, and returns the slopes of those results along it.
void check(const char* path, int number, runner first, runner second = nullptr);

}  // namespace pytorch
