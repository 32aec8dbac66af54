"""Runs the importer on the models of tests/importer/zoo.py that the benchmarks measure."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ZOO = ROOT / "build/zoo"
NAMES = (
    "minilm",
    "minilm_quantised",
    "silero",
    "mobilenet_v3_small",
    "efficientnet_b0",
    "lraspp_mobilenet_v3_large",
    "whisper_encoder",
    "unet",
    "lstm",
)


def folder(name: str) -> Path:
    """Where the model's net.hpp and net.safetensors go; meson.build names it too."""
    return ROOT / "build/imported" / name


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        raise SystemExit(f"{result.stdout}failed: {' '.join(map(str, command))}")
    return result.stdout


def generate(name: str) -> None:
    zoo, model = ROOT / "tests/importer/zoo.py", ZOO / f"{name}.onnx"
    printed = output_of(ROOT / "tools/python_with", "exporters", zoo, ZOO, name)
    options = printed.rpartition(model.name)[2].split()
    header = folder(name) / "net.hpp"
    before = (header.read_text(), header.stat().st_mtime_ns) if header.exists() else None
    options += ["--name", "net", "--out", str(header.parent), "--force"]
    output_of(ROOT / "tools/run", "import", model, *options)
    if before and before[0] == header.read_text():
        os.utime(header, ns=(before[1], before[1]))  # so that it is not compiled again
