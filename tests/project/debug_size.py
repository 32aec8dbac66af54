"""A debug build must not hold the compiler's passes, of megabytes each: debug_size.py COMMAND..."""

import sys

from symbols import symbols_of

SOURCE = """
#include <ingot/eigen.hpp>
using namespace ingot;

constexpr function inner{[](const auto& x) { return exp(x); }, precompile};
constexpr function outer = [](const auto& x) { return inner(x) + 1; };

std::string use(tensor<float, 100>& x) {
  x = x * 2;
  x = prepare(eigen{}, outer, x)(x);
  return explain(prepare(outer, x));
}
"""

sizes = symbols_of(SOURCE, [*sys.argv[1:], "-O0", "-g"])
largest = max(sizes, key=sizes.get)
assert sizes[largest] < 200_000, f"{largest} takes {sizes[largest]} bytes"
