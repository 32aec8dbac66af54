"""A debug build must not hold the compiler's passes, of megabytes each: debug_size.py COMMAND..."""

import subprocess
import sys
import tempfile
from pathlib import Path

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

with tempfile.TemporaryDirectory() as folder:
    source, built = Path(folder, "use.cpp"), Path(folder, "use.o")
    source.write_text(SOURCE)
    subprocess.check_call([*sys.argv[1:], "-O0", "-g", "-c", source, "-o", built])
    symbols = subprocess.check_output(["nm", "-C", "-S", "--size-sort", built], text=True)
_, size, _, name = symbols.splitlines()[-1].split(maxsplit=3)
assert int(size, 16) < 200_000, f"{name} takes {int(size, 16)} bytes"
