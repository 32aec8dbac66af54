"""Builds and runs a program with the public headers, by `tools/run flags`: flags.py COMPILER..."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOR_COMPILER = os.environ | {"CXX": " ".join(sys.argv[1:])}
MAIN = """
int main(int, char** argv) {
  ingot::tensor<float> x = 3.F, y;
  ingot::save(x, argv[1]), ingot::load(y, argv[1]);
  return y() != 3;
}
"""

[line] = subprocess.check_output(
    [ROOT / "tools/run", "flags"], text=True, env=FOR_COMPILER
).splitlines()
headers = [path.name for path in ROOT.glob("include/ingot/*.hpp") if path.name != "python.hpp"]
includes = "".join(f"#include <ingot/{name}>\n" for name in headers)
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "main.cpp").write_text(includes + MAIN)
    subprocess.check_call([*sys.argv[1:], "-std=c++20", "main.cpp", *line.split()], cwd=folder)
    subprocess.check_call(["./a.out", "x.npz"], cwd=folder)
