"""A microkernel's sums stay in registers only if it has all of its tile inlined.

registers.py COMMAND...
"""

import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = """
#include <ingot/ingot.hpp>
using namespace ingot;

constexpr auto n = dim<"n">;
void layer(tensor<float, n, n>& y, const tensor<float, n, n>& x, const tensor<float, n>& bias) {
  y = relu(matmul(x, x) + bias);
}
"""

with tempfile.TemporaryDirectory() as folder:
    source, built = Path(folder, "layer.cpp"), Path(folder, "layer.o")
    source.write_text(SOURCE)
    subprocess.check_call([*sys.argv[1:], "-O2", "-c", source, "-o", built])
    symbols = subprocess.check_output(["nm", "-C", built], text=True).splitlines()
assert any("microkernel<" in name for name in symbols), "the statement has no microkernel"
outlined = [name for name in symbols if "register_tile<" in name]
assert not outlined, "\n".join(outlined)
