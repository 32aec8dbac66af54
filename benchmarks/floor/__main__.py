"""Prints the time of each plain loop over ingot's, and fails if ingot is too slow or wrong.

$CXX is the compiler. $CXXFLAGS go to ingot's side, after -O2.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from floor import sources
from floor.table import Case, Table, read_table

FOLDER = Path(__file__).resolve().parent
LEAST_RATIO = 0.7
LEAST_MEAN = 1.2
# Enough to share the cost of the headers, and few enough to keep the compiler's memory small.
BATCH = 5
# Without the last flag, no loop with a square root is vectorised.
LOOP_FLAGS = ["-O3", "-march=native", "-fno-math-errno"]


@dataclass(frozen=True)
class Result:
    name: str
    ratio: float
    seconds: float
    wrong_elements: int

    def __str__(self) -> str:
        remark = "  slow" if self.ratio < LEAST_RATIO else ""
        if self.wrong_elements:
            remark += f"  {self.wrong_elements} elements are wrong"
        return f"{self.name:52}{self.seconds * 1e6:11.3f} µs{self.ratio:8.2f}{remark}"


def run_batch(table: Table, cases: list[Case], flags: list[str]) -> Iterator[Result]:
    compiler = [*shlex.split(os.environ.get("CXX", "g++")), "-std=c++20"]
    with tempfile.TemporaryDirectory() as name:
        loops, races, objects, program = (
            Path(name, file) for file in ("loops.cpp", "races.cpp", "loops.o", "races")
        )
        loops.write_text(sources.loops(table, cases))
        races.write_text(sources.races(table, cases))
        subprocess.run([*compiler, *LOOP_FLAGS, "-c", loops, "-o", objects], check=True)
        subprocess.run(
            [*compiler, "-O2", f"-I{FOLDER}", races, objects, *flags, "-o", program], check=True
        )
        lines = subprocess.check_output([program], text=True).splitlines()
    for case, line in zip(cases, lines, strict=True):
        ratio, seconds, wrong = line.split()
        yield Result(case.name, float(ratio), float(seconds), int(wrong))


def batches(words: list[str]) -> Iterator[tuple[Table, list[Case]]]:
    for table in map(read_table, sorted(FOLDER.glob("*.toml"))):
        cases = [
            case
            for case in table.cases
            if not words or table.name in words or any(word in case.name for word in words)
        ]
        for start in range(0, len(cases), BATCH):
            yield table, cases[start : start + BATCH]


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/run bench floor", description=__doc__)
    parser.add_argument("words", nargs="*", help="parts of cases' names, or tables' file names")
    parser.add_argument("--flags", required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    flags = shlex.split(arguments.flags) + shlex.split(os.environ.get("CXXFLAGS", ""))

    results: list[Result] = []
    broken = 0
    for table, cases in batches(arguments.words):
        try:
            for result in run_batch(table, cases, flags):
                results.append(result)
                print(result, flush=True)
        except subprocess.CalledProcessError:
            broken += len(cases)
            print("did not build or run:", "; ".join(case.name for case in cases), flush=True)
    if not results:
        sys.exit("no case ran")

    mean = statistics.geometric_mean(result.ratio for result in results)
    slow = sum(result.ratio < LEAST_RATIO for result in results)
    broken += sum(result.wrong_elements > 0 for result in results)
    print(
        f"\nGeometric mean {mean:.2f} of {len(results)} cases (goal {LEAST_MEAN}); "
        f"{slow} under {LEAST_RATIO}; {broken} wrong or broken"
    )
    return int(mean < LEAST_MEAN or slow > 0 or broken > 0)


if __name__ == "__main__":
    sys.exit(main())
