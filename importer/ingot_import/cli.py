"""The command line of `ingot-import`."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from .check import check
from .emit.names import RESERVED, identifier
from .errors import Refusal, printable
from .inputs import Choices
from .pipeline import import_model
from .reading import read_model
from .writing import write_files


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ingot-import",
        description="Turns an ONNX file into a C++ header for ingot, and a file of weights.",
    )
    parser.add_argument("model", type=Path, help="the .onnx file")
    parser.add_argument("--name", help="of the struct and the two files; by default the model's")
    parser.add_argument(
        "--out", type=Path, default=Path(), metavar="FOLDER", help="by default the current one"
    )
    for option, metavar, text in (
        ("--dim", "NAME=SIZE", "fix a dim, or with NAME=..SIZE bound it"),
        (
            "--input",
            "NAME=VALUE",
            "make an input a constant: numbers with commas between, or a .npy file",
        ),
        ("--sample", "NAME=VALUE", "what --check gives an input, in place of random numbers"),
    ):
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=text)
    parser.add_argument(
        "--check", action="store_true", help="build the result, and compare it with ONNX Runtime"
    )
    parser.add_argument("--force", action="store_true", help="replace files that were edited")
    return parser


def _run(given: argparse.Namespace) -> bool:
    name = given.name or identifier(given.model.stem, "net")
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) or name in RESERVED or "__" in name:
        raise Refusal(
            f"{printable(name)} cannot name a C++ struct; try --name {identifier(name, 'net')}"
        )
    if given.sample and not given.check:
        raise Refusal("--sample gives inputs to --check, which is not asked for")
    choices = Choices()
    for option in given.dim:
        choices.add_dim(option)
    for option in given.input:
        choices.add_input(option)
    chosen = dict(choices.dims)
    model = read_model(given.model)
    imported = import_model(model, given.model, name, choices)
    header, weights = write_files(imported.header, given.out, name, given.force)
    for dim, size in choices.dims.items():
        if chosen.get(dim) != size:
            print(f"the graph needs the dim {dim} to be {size}")
    print(f"wrote {header} and {weights}", flush=True)
    samples = dict(option.partition("=")[::2] for option in given.sample)
    return not given.check or check(given.model, model, imported, choices, samples, header)


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    try:
        return 0 if _run(given) else 1
    except (Refusal, OSError) as problem:
        print(f"{given.model}: {problem}", file=sys.stderr)
        return 1
