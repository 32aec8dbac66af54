"""An unoptimised file lends no kernel to an optimised one: debug_link.py COMMAND..."""

import re
import sys

from symbols import symbols_of

SOURCE = """
#include <ingot/ingot.hpp>
void square(ingot::tensor<float, 99, 99>& x) { x = cumsum<0>(tanh(matmul(x, x))); }
"""
KERNEL = re.compile(r"(multiply_tiles|blocked_product|loop_nest|run_opaque)<[^(]*\(")

slow, fast = (
    {name for name in symbols_of(SOURCE, [*sys.argv[1:], level]) if KERNEL.search(name)}
    for level in ("-O0", "-O2")
)
assert slow and fast and not slow & fast, "\n".join(slow & fast)
