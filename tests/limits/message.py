"""A graph past the compiler's limit gives one error: message.py PROGRAMS_DIR COMMAND...

One graph stops in its capture, and the other in a later pass. On g++, a lower limit stands in for
a larger graph.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS, COMMAND = Path(sys.argv[1]), sys.argv[2:]
CLANG = "clang" in subprocess.check_output([*COMMAND, "--version"], text=True)
ADVICE = (ROOT / "packaging/limits" / ("clang" if CLANG else "gcc")).read_text().strip()
# Each has a limit for clang, which is its default, and one for g++.
CASES = [
    ("long_chain.cpp", "-DOPS=3000", 1 << 20, 9_000_000),
    ("transformer_step.cpp", "-DLAYERS=5", 1 << 20, 12_000_000),
]

for source, size, steps, operations in CASES:
    limit = f"-fconstexpr-steps={steps}" if CLANG else f"-fconstexpr-ops-limit={operations}"
    command = [*COMMAND, "-fsyntax-only", size, limit, str(PROGRAMS / source)]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    errors = re.findall(r"error: (.*)", said)
    assert len(errors) == 1, said
    assert "ingot: the graph is too large" in errors[0] and errors[0].endswith(ADVICE), said
    assert len(said.splitlines()) <= 60, said
