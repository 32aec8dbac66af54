"""Reads and writes expected.txt: on each line a key, then what PyTorch answered."""

import re

from case_table import FLOATS, FOLDER, Array, Number, Shape

PATH = FOLDER / "expected.txt"
RAISES = "raises"

# Two digits more than the comparison asks for.
DIGITS = {"f16": 5, "bf16": 4, "f32": 8, "f64": 12}


def read() -> dict[str, str]:
    lines = [line for line in PATH.read_text().splitlines() if not line.startswith("#")]
    return dict(line.split(" ", 1) for line in lines)


def write(version: str, answers: dict[str, str]) -> None:
    heading = f"# Written by `tools/run pytorch` with PyTorch {version}.\n"
    PATH.write_text(heading + "".join(f"{key} {text}\n" for key, text in answers.items()))


def spell_type(dtype: str, shape: Shape) -> str:
    return f"{dtype}[{','.join(map(str, shape))}]"


def parse_type(text: str) -> tuple[str, Shape]:
    dtype, *sizes = re.findall(r"\w+", text)
    return dtype, tuple(map(int, sizes))


def spell(arrays: list[Array]) -> str:
    def number(x: Number, dtype: str) -> str:
        return f"{x:.{DIGITS[dtype]}g}" if dtype in FLOATS else str(int(x))

    return "; ".join(
        " ".join([spell_type(a.dtype, a.shape), *(number(x, a.dtype) for x in a.values)])
        for a in arrays
    )


def parse(text: str) -> list[Array]:
    arrays = []
    for head, *words in map(str.split, text.split(";")):
        dtype, shape = parse_type(head)
        arrays.append(Array(dtype, shape, tuple(map(float if dtype in FLOATS else int, words))))
    return arrays
