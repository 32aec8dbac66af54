"""Counts what OpenCL's image kernels do, on Oclgrind: images on a CPU say nothing of speed."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

DRIVER = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
COLUMNS = "{:<26} {:>12} {:>12} {:>17}  {}"
# For each workload of with_ingot/image_counts.cpp, tinygrad's kernels and reads for each output.
GOALS = {
    "3x3 32-32": (3, 36.0),
    "3x3 32-32, batch 2": (3, 36.0),
    "depthwise 3x3 32": (3, 1.69),
    "1x1 32-64": (3, 4.0),
    "matmul 256": (3, 32.0),
    "block 24-144-24": (7, 47.0),
}


def row(program: Path, name: str) -> str:
    with tempfile.TemporaryDirectory() as vendors:
        Path(vendors, "oclgrind.icd").write_text(f"{DRIVER}\n")
        settings = {"OCL_ICD_VENDORS": vendors, "OCLGRIND_INST_COUNTS": "1", "INGOT_CACHE_DIR": ""}
        printed = subprocess.check_output(
            [program, name], env=os.environ | settings | {"LC_ALL": "C"}, text=True
        )
    [(planned, gated, outputs)] = re.findall(r"^counts (\d+) (\d+) (\d+)$", printed, re.MULTILINE)
    kernels = printed.count("Instructions executed for kernel")
    reads = sum(map(int, re.findall(r"(\d+) - call \w*read_image", printed))) / int(outputs)
    if kernels != int(planned) or not reads:
        raise SystemExit(f"{name}: Oclgrind saw {kernels} of {planned} kernels, and {reads} reads")
    most_kernels, most_reads = GOALS[name]
    met = kernels <= most_kernels and gated == "0" and reads <= most_reads
    return COLUMNS.format(
        name,
        f"{kernels} ({most_kernels})",
        f"{gated} (0)",
        f"{reads:.2f} ({most_reads:.2f})",
        "met" if met else "missed",
    )


def report(program: Path) -> None:
    print("\nOpenCL images, packing included; the goals are in brackets\n")
    print(COLUMNS.format("workload", "kernels", "gated reads", "reads per output", ""))
    for name in GOALS:
        print(row(program, name), flush=True)
