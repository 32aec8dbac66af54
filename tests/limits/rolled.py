"""A graph that only unrolling takes past the limit still builds: rolled.py PROGRAM COMMAND..."""

import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM, COMMAND = sys.argv[1], sys.argv[2:]
CLANG = "clang" in subprocess.check_output([*COMMAND, "--version"], text=True)
OPTION = "-fconstexpr-steps=" if CLANG else "-fconstexpr-ops-limit="

for limit, unrolls in [(300_000 if CLANG else 2_000_000, False), (100_000_000, True)]:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "rolled")
        subprocess.run([*COMMAND, f"{OPTION}{limit}", PROGRAM, "-o", program], check=True)
        said = subprocess.check_output([program], text=True)
    assert ("= pick[" in said) == unrolls, said
    assert ("short axes are not unrolled" in said) != unrolls, said
