"""The manual's recipe for a precompiled header works: precompiled.py COMMAND..."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/installation.md").read_text()
[RECIPE] = [code for code in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL) if ".gch" in code]
MAIN = """
#include <ingot/ingot.hpp>
int main() {
  ingot::tensor<float, 100> x;
  x = 3.F;
  return item(sum(x * x)) != 900;
}
"""

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    Path("main.cpp").write_text(MAIN)
    compiler = next(word for word in sys.argv[1:] if Path(word).name != "ccache")
    recipe = RECIPE.replace("g++", compiler).replace("tools/run", str(ROOT / "tools/run"))
    # With the header's text spoiled, only the compiled one can serve.
    *before, last = recipe.splitlines()
    spoil = ["echo '#error' > pch.hpp"] if "clang" not in compiler else []
    script = "\n".join([*before, *spoil, last])
    subprocess.check_call(["bash", "-ec", script], env=os.environ | {"CXX": compiler})
    subprocess.check_call(["./a.out"])
