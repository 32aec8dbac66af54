"""A microkernel's sums stay in registers only if it has all of its tile inlined.

registers.py COMMAND...
"""

import sys

from symbols import symbols_of

SOURCE = """
#include <ingot/ingot.hpp>
using namespace ingot;

constexpr auto n = dim<"n">;
void layer(tensor<float, n, n>& y, const tensor<float, n, n>& x, const tensor<float, n>& bias) {
  y = relu(matmul(x, x) + bias);
}
"""

symbols = symbols_of(SOURCE, [*sys.argv[1:], "-O2"])
assert any("multiply_tiles<" in name for name in symbols), "the statement has no microkernel"
outlined = [name for name in symbols if "register_tile<" in name]
assert not outlined, "\n".join(outlined)
