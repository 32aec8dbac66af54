"""Measures the time and memory it takes to compile ingot programs, against an Eigen yardstick."""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import imported_models

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

# Each program's source, and its budget as a multiple of the yardstick at -O2.
PROGRAMS = {
    "one eager statement": (HERE / "eager_statement.cpp", 2),
    "the demo": (ROOT / "examples/fashion_mnist.cpp", 4),
    "ResNet-18": (HERE / "resnet18.cpp", 7),
    "ResNet-18, with load": (HERE / "resnet18_loaded.cpp", 7),
    "GPT-2, with load": (HERE / "gpt2.cpp", 9),
    "LSTM, training": (HERE / "lstm_step.cpp", 6),
    "Llama, precompiled": (HERE / "llama_precompiled.cpp", 12),
}
MODES = ["-O2", "-O0 -g"]
MOST_MEGABYTES = 1500
MOST_BINARY_MEGABYTES = 1.5
# Each large program's source, the macro that sets its size, and a small and a large size.
LARGE = {
    "plain ops": ("long_chain.cpp", "OPS", 300, 3000),
    "layers, training": ("transformer_step.cpp", "LAYERS", 1, 12),
    "layers, Llama": ("llama.cpp", "LAYERS", 3, 30),
    "steps, LSTM": ("lstm_step.cpp", "STEPS", 1024, 10240),
}
MOST_LARGE_MEGABYTES = 4000
MOST_GROWTH = 1.2  # of the time for each op
IMPORTED_BUDGET = 15


@dataclass
class Build:
    name: str
    mode: str
    source: Path
    flags: list[str]
    budget: int | None = None
    seconds: float = float("inf")  # the least so far
    megabytes: float = 0  # the most so far

    def measure(self, compiler: str) -> None:
        """Compiles once. CPU time, unlike wall time, leaves out waiting on a busy machine."""
        command = [compiler, "-std=c++20", *self.mode.split(), *self.flags]
        command += ["-c", str(self.source), "-o", os.devnull]
        _, status, usage = os.wait4(os.posix_spawnp(compiler, command, os.environ), 0)
        if status:
            sys.exit(f"failed: {' '.join(command)}")
        self.seconds = min(self.seconds, usage.ru_utime + usage.ru_stime)
        self.megabytes = max(self.megabytes, usage.ru_maxrss * 1024 / 1e6)

    def row(self, compiler: str, multiple: float) -> str:
        figures = f"{self.seconds:7.2f}{multiple:10.2f}{self.megabytes:9.0f}"
        return f"{compiler:12}{self.name:26}{self.mode:8}{figures}"


def programs(ingot: list[str]) -> list[Build]:
    return [
        Build(name, mode, source, ingot, budget)
        for name, (source, budget) in PROGRAMS.items()
        for mode in MODES
    ]


def imported(name: str, ingot: list[str]) -> Build:
    flags = [*ingot, f"-I{imported_models.folder(name)}"]
    return Build(name, "-O2", HERE / "imported.cpp", flags, IMPORTED_BUDGET)


def report(compiler: str, rounds: int, chosen: list[Build], eigen: list[str]) -> None:
    yardstick = Build("yardstick (Eigen)", "-O2", HERE / "yardstick.cpp", eigen)
    builds = [yardstick, *chosen]
    for _ in range(rounds):
        for build in builds:
            build.measure(compiler)
    for build in builds:
        multiple = build.seconds / yardstick.seconds
        line = build.row(compiler, multiple)
        if build.budget is not None:
            met = multiple <= build.budget and build.megabytes < MOST_MEGABYTES
            line += f"  {build.budget}x, {MOST_MEGABYTES} MB: {'met' if met else 'missed'}"
        print(line, flush=True)


def report_large(compiler: str, rounds: int, ingot: list[str]) -> None:
    """The multiple is that of the small program's time."""
    for what, (source, macro, *sizes) in LARGE.items():
        builds = [
            Build(f"{n} {what}", "-O2", HERE / source, [*ingot, f"-D{macro}={n}"]) for n in sizes
        ]
        for build in builds * rounds:
            build.measure(compiler)
        for build in builds:
            multiple, budget = build.seconds / builds[0].seconds, MOST_GROWTH * sizes[1] / sizes[0]
            met = multiple <= budget and build.megabytes < MOST_LARGE_MEGABYTES
            verdict = f"{budget:.0f}x, {MOST_LARGE_MEGABYTES} MB: {'met' if met else 'missed'}"
            print(f"{build.row(compiler, multiple)}  {verdict}", flush=True)


def report_size(compiler: str, ingot: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder) / "resnet18"
        command = [compiler, "-std=c++20", "-O2", "-s", str(HERE / "resnet18_loaded.cpp"), *ingot]
        subprocess.run([*command, "-lz", "-o", str(binary)], check=True)
        megabytes = binary.stat().st_size / 1e6
    verdict = "met" if megabytes < MOST_BINARY_MEGABYTES else "missed"
    print(f"{compiler:12}ResNet-18, with load, stripped: {megabytes:.2f} MB", end="")
    print(f"  {MOST_BINARY_MEGABYTES} MB: {verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/run bench build", description=__doc__)
    parser.add_argument("compilers", nargs="*", default=["g++", "clang++-19"])
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 10))
    parser.add_argument("--large", action="store_true", help="build large graphs and their tenths")
    parser.add_argument(
        "--imported",
        nargs="*",
        choices=imported_models.NAMES,
        metavar="NAME",
        help=f"build these imported models, or all of them: {', '.join(imported_models.NAMES)}",
    )
    arguments = parser.parse_args()
    models = imported_models.NAMES if arguments.imported == [] else arguments.imported or ()
    for name in models:
        imported_models.generate(name)
    eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()

    print(f"Build time: CPU seconds to compile, the best of {arguments.rounds} interleaved runs\n")
    print(f"{'compiler':12}{'program':26}{'mode':8}seconds  multiple  peak MB  budget", flush=True)
    for compiler in arguments.compilers:
        command, settings = [str(ROOT / "tools/run"), "flags"], os.environ | {"CXX": compiler}
        ingot = subprocess.check_output(command, text=True, env=settings).split()
        ingot.remove("-lz")  # nothing is linked
        if arguments.large:
            report_large(compiler, arguments.rounds, ingot)
        elif models:
            report(compiler, arguments.rounds, [imported(name, ingot) for name in models], eigen)
        else:
            report(compiler, arguments.rounds, programs(ingot), eigen)
            report_size(compiler, ingot)


if __name__ == "__main__":
    main()
