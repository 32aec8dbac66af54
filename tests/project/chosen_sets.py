"""INGOT_ISAS chooses the instruction sets that are compiled: chosen_sets.py COMMAND..."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = """
#include <cstdio>
#include <ingot/ingot.hpp>
void NAME() try {
  ingot::tensor<float, 1000> x;
  x = 3.F;
  x = x * x;
  std::printf("%s %g\\n", ingot::cpu_isa().data(), x(999));
} catch (const ingot::error& failure) {
  std::puts(failure.what());
}
"""
MAIN = "void low(), high();\nint main() { low(), high(); }\n"


def compile_as(name, sets):
    command = [*sys.argv[1:], f"-DINGOT_ISAS={sets}", f"-DNAME={name}", "-c", "unit.cpp"]
    return subprocess.run([*command, "-o", f"{name}.o"], capture_output=True, text=True)


def sets_in(name):
    symbols = subprocess.check_output(["nm", "-C", f"{name}.o"], text=True)
    return set(re.findall(r"with_(\w+)::entries::sequence", symbols))


def printed_on(cpu):
    command = ["qemu-x86_64", "-cpu", cpu, "./a.out"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ.pop("INGOT_ISA", None)
    Path("unit.cpp").write_text(SOURCE)
    Path("main.cpp").write_text(MAIN)
    for name, sets in [("low", "sse2"), ("high", "avx2,avx512")]:
        assert compile_as(name, sets).returncode == 0
        assert sets_in(name) == set(sets.split(",")), sets_in(name)

    # Units that choose differently keep their choices in one program.
    subprocess.check_call([*sys.argv[1:], "main.cpp", "high.o", "low.o", "-pthread"])
    assert printed_on("Haswell") == ["sse2 9", "avx2 9"]
    low, high = printed_on("Nehalem")
    assert low == "sse2 9" and "this CPU lacks avx2" in high, high

    assert "INGOT_ISAS takes one or more of" in compile_as("wrong", "avx2,avx3").stderr
