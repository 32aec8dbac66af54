"""Races builds for Windows and WebAssembly against their peers: race_platforms.py FOLDER

Each program is timed by its main thread's CPU clock, read from outside since WebAssembly has none.
"""

import math
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ROUNDS, SECONDS = 15, 0.2
WEB = "em++ -fwasm-exceptions -sALLOW_MEMORY_GROWTH -sNODERAWFS"


@dataclass(frozen=True)
class Build:
    name: str
    compiler: str
    ending: str = ""
    runner: tuple[str, ...] = ()


LINUX = Build("Linux", "g++")
WINE = Build("Wine", "x86_64-w64-mingw32-g++-posix -static", ".exe", ("wine",))
# Node would otherwise stay in the code of its quick compiler for the first calls.
SCALAR = Build("Node without SIMD", WEB, ".js", ("node", "--no-liftoff"))
SIMD = Build("Node with SIMD", f"{WEB} -msimd128", ".js", SCALAR.runner)
# The workload, a build, its peer, and the goal for the peer's time over the build's.
RACES = [
    ("MATMUL", WINE, LINUX, 0.9),
    ("MATMUL", SIMD, SCALAR, 2.0),
    ("MOBILENET", SIMD, SCALAR, 2.0),
]


def built(workload: str, build: Build, folder: Path) -> list[str]:
    program = folder / f"{workload}_{build.name.replace(' ', '_')}{build.ending}".lower()
    environment = os.environ | {"CXX": build.compiler}
    flags = subprocess.check_output(
        [ROOT / "tools/run", "flags", "core"], env=environment, text=True
    )
    source = Path(__file__).with_name("timed.cpp")
    command = [*build.compiler.split(), "-std=c++20", "-O2", f"-D{workload}", *flags.split()]
    subprocess.run([*command, source, "-o", program], check=True)
    return [*build.runner, str(program)]


class Contender:
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        os.sched_setaffinity(self.process.pid, {max(os.sched_getaffinity(0))})
        self.isa, self.squares = self.call(1)
        self.calls = math.ceil(SECONDS / max(self.time(3), 1e-4))

    def call(self, count: int) -> tuple[str, float]:
        assert self.process.stdin and self.process.stdout
        print(count, file=self.process.stdin, flush=True)
        isa, squares = self.process.stdout.readline().split()
        return isa, float(squares)

    def clock(self) -> float:
        """The kernel brings it up to date when the thread waits."""
        files = Path(f"/proc/{self.process.pid}")
        while (files / "stat").read_text().rpartition(") ")[2].startswith("R"):
            os.sched_yield()
        return int((files / "schedstat").read_text().split()[0]) / 1e9

    def time(self, calls: int) -> float:
        start = self.clock()
        self.call(calls)
        return (self.clock() - start) / calls


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for workload, build, peer, goal in RACES:
        ours, theirs = both = [Contender(built(workload, each, folder)) for each in (build, peer)]
        if not math.isclose(ours.squares, theirs.squares, rel_tol=1e-4):
            sys.exit(f"{workload}: the results differ: {ours.squares} and {theirs.squares}")
        rounds = [[each.time(each.calls) for each in both] for _ in range(ROUNDS)]
        own, other = (1e3 * statistics.median(times) for times in zip(*rounds, strict=True))
        ratio = statistics.median(second / first for first, second in rounds)
        print(
            f"{workload.lower():10}{build.name} ({ours.isa}) {own:.2f} ms, "
            f"{peer.name} ({theirs.isa}) {other:.2f} ms: {ratio:.2f} (goal {goal})",
            flush=True,
        )
        for each in both:
            each.process.communicate()


if __name__ == "__main__":
    main()
