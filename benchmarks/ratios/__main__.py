"""Builds the programs of the chosen workloads, and compares ingot with its peers on each."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import imported_models

from . import chart, image_counts, measure, report
from .table import IMPORTED, IMPORTED_MEAN_GOAL, ON_AVX2, WORKLOADS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/run bench",
        epilog="With INGOT_ISA=avx2, the peers are Eigen and OpenBLAS on AVX2, and only the "
        "kernels and the small networks run. JOBS limits the number of compilers.",
    )
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="run only the workloads whose names hold one"
    )
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the ratios as SVG")
    parser.add_argument("--rounds", type=int, default=41, help="by default 41")
    parser.add_argument("--peers", action="store_true", help="print the time of every peer")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.chart and not arguments.chart.parent.is_dir():
        parser.error(f"there is no folder {arguments.chart.parent}")
    return arguments


def build(folder: Path, targets: list[str]) -> None:
    cores = os.sched_getaffinity(0)
    command = ["ninja", "-C", str(folder), "-j", os.environ.get("JOBS", str(len(cores))), *targets]
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise SystemExit(1)


def main() -> None:
    arguments = parse_arguments()
    on_avx2 = os.environ.get("INGOT_ISA") == "avx2"
    offered = [each for each in WORKLOADS if not on_avx2 or each.program in ON_AVX2]
    chosen = [
        each for each in offered if any(word in each.name for word in arguments.words or [""])
    ]
    if not chosen:
        names = "".join(f"\n  {each.name}" for each in offered)
        raise SystemExit(f"no workload's name holds any of {arguments.words}; there are:{names}")
    targets = [f"benchmarks/{each.program}{'_avx2' if on_avx2 else ''}" for each in chosen]
    counters = ["benchmarks/image_counts"] if "benchmarks/opencl" in targets else []
    for model in dict.fromkeys(each.imported for each in chosen if each.imported):
        imported_models.generate(model)
    build(arguments.folder, targets + counters)
    sys.path.append(str(arguments.folder / "examples/python"))

    cores = sorted(os.sched_getaffinity(0))
    os.environ["THP_MEM_ALLOC_ENABLE"] = "1"  # PyTorch then puts large tensors in huge pages
    os.environ["POCL_MAX_PTHREAD_COUNT"] = "1"
    print(report.heading(arguments.rounds), flush=True)
    results = []
    for workload, target in zip(chosen, targets, strict=True):
        # The programs inherit this, so that every contender runs on the same cores.
        os.sched_setaffinity(0, cores[-workload.cores :])
        results.append(measure.compare(workload, arguments.folder / target, arguments.rounds))
        print(report.row(results[-1]), flush=True)
        if workload.cycle:
            print(report.steadiness(results[-1]), flush=True)
        if arguments.peers:
            print(report.each_peer(results[-1]), flush=True)
    imported = [result for result in results if result.workload in IMPORTED]
    if len(imported) == len(IMPORTED):
        print(f"\n{report.mean_of_imported(imported, IMPORTED_MEAN_GOAL)}")
    print(f"\n{report.versions(results)}")
    if arguments.chart:
        arguments.chart.write_text(chart.draw(results))
    for counter in counters:
        image_counts.report(arguments.folder / counter)


if __name__ == "__main__":
    main()
