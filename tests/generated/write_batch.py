"""Writes random programs as a test that runs each on the `cpu` and on the `eigen` backend."""

import argparse
import math
from pathlib import Path

from programs import RUN_TIME, Input, Program, Shape, listed

OPENING = """// Written by tests/generated/write_batch.py.
#include "generated/agree.hpp"

using namespace ingot;
using namespace support;
"""


def count(shape: Shape) -> str:
    fixed = math.prod(size for size in shape if size != RUN_TIME)
    return " * ".join([str(fixed), *["length"] * shape.count(RUN_TIME)])


def view(name: str, element: str, shape: Shape, pointer: str) -> str:
    size = ", n(length)" * shape.count(RUN_TIME)
    return f"view<{element}, {listed(shape)}> {name}({pointer}{size});"


def declaration(x: Input) -> str:
    limit = "length" if x.limit == RUN_TIME else x.limit
    pointer = f"memory.input<{x.element}>({count(x.shape)}, {limit})"
    return view(x.name, f"const {x.element}", x.shape, pointer)


def test_case(seed: int) -> str:
    program = Program(seed)
    inputs, element, shape = program.inputs, program.element, program.result.shape
    parameters = ", ".join(f"const auto& {x.name}" for x in inputs)
    examples = ", ".join(f"frozen({x.name})" if x.frozen else x.name for x in inputs)
    passed = ", ".join(x.name for x in inputs if not x.frozen)
    dynamic = RUN_TIME in inputs[0].shape
    call = ["call_memory memory;", *map(declaration, inputs)]
    for backend in ["cpu", "eigen"]:
        call += [
            view(f"on_{backend}", element, shape, f"memory.result<{element}>({count(shape)})"),
            f"prepare({backend}{{}}, f, {examples}).into(on_{backend}, {passed});",
        ]
    length = "length" if dynamic else 0
    call.append(f"check_close(on_cpu.data(), on_eigen.data(), {count(shape)}, {length});")
    if dynamic:
        call = ["for (const int length : lengths) {", *(f"  {line}" for line in call), "}"]
    lines = [
        f"static constexpr function f = []({parameters}) {{",
        *(f"  {statement}" for statement in program.statements),
        f"  return {program.result.name};",
        "};",
        *call,
    ]
    return f'\nTEST_CASE("program {seed}") {{\n' + "".join(f"  {line}\n" for line in lines) + "}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="the number of programs")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    arguments.output.write_text(OPENING + "".join(map(test_case, seeds)))


if __name__ == "__main__":
    main()
