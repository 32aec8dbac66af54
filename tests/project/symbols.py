"""Lists what a compiler makes of a program."""

import subprocess
import tempfile
from pathlib import Path


def symbols_of(program, compiler):
    """The size of each symbol that the program's object file defines, by its demangled name."""
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(folder, "program.cpp"), Path(folder, "program.o")
        source.write_text(program)
        subprocess.check_call([*compiler, "-c", source, "-o", built])
        listing = subprocess.check_output(["nm", "-C", "-S", "--size-sort", built], text=True)
    rows = (line.split(maxsplit=3) for line in listing.splitlines())
    return {name: int(size, 16) for _, size, _, name in rows}
