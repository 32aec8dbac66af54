"""Runs a short example and checks what it prints: examples.py NAME PROGRAM"""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

DOCS = Path(__file__).resolve().parents[2] / "docs"
EXPECTED = {
    "custom_op": "pole: 0.600\n",
    "custom_rule": "as written: -inf\nrewritten: -150\n",
}


def output_of(*command, given=None):
    return subprocess.run(command, input=given, check=True, capture_output=True, text=True).stdout


def check_control(program):
    """The pole hangs in the first pose that is drawn, and stands over the origin in the last."""
    with tempfile.NamedTemporaryFile(suffix=".svg") as drawing:
        output_of(program, drawing.name)
        _, *poses = ElementTree.parse(drawing.name).getroot()
    first, last = (re.findall(r"-?\d[\d.]*", poses[i].attrib["d"]) for i in (0, -1))
    assert len(poses) == 50 and float(first[-1]) > 0.99, first
    assert float(last[-1]) < -0.99 and abs(float(last[0]) + 0.1) < 0.1, last


def main():
    name, program = sys.argv[1:]
    if name == "control":
        check_control(program)
        return
    printed = output_of(program)
    if name in EXPECTED:
        assert printed == EXPECTED[name], printed
        return
    if name == "tutorial":
        # Its data lie on sin(2x), so a trained model must come close to that.
        pairs = [map(float, line.split()) for line in printed.splitlines()[-3:]]
        assert all(abs(y - math.sin(2 * x)) < 0.05 for x, y in pairs), printed
        assert printed.startswith("b(1, 2) = 13\nslope = 6\n"), printed
        return
    manual = (DOCS / "functions.md").read_text()
    assert f"```text\n{printed}```" in manual, f"docs/functions.md must show:\n{printed}"
    drawn = output_of("dot", "-Tsvg", given=output_of(program, "dot"))
    assert drawn.count('class="cluster"') == printed.count("\n  kernel ") + 1, drawn


if __name__ == "__main__":
    main()
