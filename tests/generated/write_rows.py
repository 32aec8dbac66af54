"""Writes random programs on interleaved rows of every element type, as a test.

They reach the kernels for short axes, narrow lanes and pieces, with every kind of tail.
"""

import argparse
import math
import random
from dataclasses import dataclass
from pathlib import Path

OPENING = """// Written by tests/generated/write_rows.py.
#include "generated/rows.hpp"

using namespace ingot;
using namespace support;
"""
RUN_TIME = -1
ROWS = [RUN_TIME, RUN_TIME, 1, 7, 12, 24, 37, 64, 100, 531]
COLUMNS = [2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 8, 10, 16]
NARROW = ["std::uint8_t", "std::uint8_t", "std::int8_t", "std::int16_t"]
INTEGERS = [*NARROW, "int", "int", "std::int64_t"]
REALS = ["float", "float", "float", "double"]


@dataclass(frozen=True)
class Value:
    name: str
    element: str
    rows: int
    columns: int
    exact: bool = True  # only then may a comparison, or a cast to an integer, look at it


def spelled(element: str, shape: list[int]) -> str:
    return ", ".join([element, *("n" if size == RUN_TIME else str(size) for size in shape)])


class RowProgram:
    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.inputs: list[tuple[str, list[int]]] = []
        self.statements: list[str] = []
        element = self.dice.choice([*NARROW, "int", *REALS, "half", "bfloat16"])
        rows, columns = self.dice.choice(ROWS), self.dice.choice(COLUMNS)
        x = Value(self.new_input(element, [rows, columns]), element, rows, columns)
        steps = [self.combine, self.combine, self.combine, self.convert, self.restack]
        steps += [self.recolumn, self.rerow, self.reduce, self.transform]
        for step in self.dice.choices(steps, k=self.dice.randint(1, 4)):
            x = step(x)
        if x.element in INTEGERS and self.dice.random() < 0.6:
            x = self.let(x.name, x, element=self.dice.choice(NARROW))
        self.result, self.element, self.shape = x.name, x.element, [x.rows, x.columns]
        if not self.statements or self.dice.random() < 0.15:
            self.result, self.shape = f"transpose({x.name})", [x.columns, x.rows]

    def new_input(self, element: str, shape: list[int]) -> str:
        self.inputs.append((element, shape))
        return f"x{len(self.inputs) - 1}"

    def let(
        self,
        form: str,
        like: Value,
        element: str = "",
        rows: int = 0,
        columns: int = 0,
        exact: bool = True,
    ) -> Value:
        name, element = f"v{len(self.statements)}", element or like.element
        self.statements.append(f"const auto {name} = cast<{element}>({form});")
        return Value(
            name, element, rows or like.rows, columns or like.columns, exact and like.exact
        )

    def binary(self, x: Value, a: str, b: str) -> str:
        forms = ["{0} + {1}", "{0} - {1}", "maximum({0}, {1})", "minimum({0}, {1})"]
        forms += ["where({0} < {1}, {1}, -{0})", "abs({0} - {1})"] * x.exact
        if x.element in INTEGERS:
            by = self.dice.choice([2, 3, 4, 16, 100])
            forms += ["{0} * {1}", "({0} ^ {1})", f"floor_div({{0}} + {{1}}, {by})"]
            forms += [f"remainder({{0}}, {by}) + floor_div({{0}}, {by}) * {{1}}"]
            forms += [
                "clamp(cast<int>({0}) + {1}, 0, 255)",
                "floor_div(cast<int>({0}) * 77 + {1}, 64)",
            ]
        return self.dice.choice(forms).format(a, b)

    def combine(self, x: Value) -> Value:
        shape = self.dice.choice([[x.columns], [x.columns], [x.rows, 1], [x.rows, x.columns]])
        return self.let(self.binary(x, x.name, self.new_input(x.element, shape)), x)

    def convert(self, x: Value) -> Value:
        if x.element in INTEGERS:
            element = self.dice.choice([*INTEGERS, "float"])
            small = f"remainder({x.name}, 64)" if element == "float" else x.name
            return self.let(small, x, element=element)
        if not x.exact or self.dice.random() < 0.4:
            return self.let(x.name, x, element=self.dice.choice(REALS) if x.exact else "")
        scaled = f"cast<float>({x.name}) * 256"
        form = self.dice.choice([scaled, f"clamp({scaled}, -100, 255)"])
        return self.let(form, x, element=self.dice.choice(INTEGERS))

    def restack(self, x: Value) -> Value:
        def column() -> str:
            return f"select<1, {self.dice.randrange(x.columns)}>({x.name})"

        count = self.dice.choice([1, 2, 3, 4, 4, 5])
        parts = [self.dice.choice([column(), self.binary(x, column(), column())]) for _ in range(5)]
        joined = ", ".join(f"cast<{x.element}>({part})" for part in parts[:count])
        return self.let(f"stack<1>({joined})", x, columns=count)

    def along(self, x: Value, axis: int) -> tuple[str, int]:
        """A move along one axis, and the size that it leaves there."""
        shape = [x.rows, x.columns]
        size, more = shape[axis], self.dice.choice([1, 2, 4, 20, abs(shape[axis])])
        kind = 0 if size == RUN_TIME else self.dice.randrange(4)
        if kind == 0:
            return f"flip<{axis}>({x.name})", size
        if kind == 1:
            start, step = self.dice.randrange(min(size, 3)), self.dice.randint(1, 3)
            return f"slice<{axis}, {start}, none, {step}>({x.name})", len(range(start, size, step))
        if kind == 2:
            after, fill = self.dice.randint(0, 2), self.dice.randint(0, 1)
            return f"pad<{axis}, {more}, {after}>({x.name}, {fill})", size + more + after
        shape[axis] = more
        return f"concat<{axis}>({x.name}, {self.new_input(x.element, shape)})", size + more

    def recolumn(self, x: Value) -> Value:
        form, columns = self.along(x, 1)
        return self.let(form, x, columns=columns)

    def rerow(self, x: Value) -> Value:
        form, rows = self.along(x, 0)
        return self.let(form, x, rows=rows)

    def reduce(self, x: Value) -> Value:
        op = self.dice.choice(["sum", "max", "min", *["argmax", "argmin"] * x.exact])
        axis = int(self.dice.random() < 0.8 or op == "sum")
        form = f"cast<{x.element}>({op}<{axis}>({x.name}, keepdim))"
        if axis == 0 or self.dice.random() < 0.5:
            return self.let(self.binary(x, x.name, form), x)
        return self.let(form, x, columns=1)

    def transform(self, x: Value) -> Value:
        if x.element not in REALS:
            return self.combine(x)
        if x.columns in (4, 16) and x.rows != RUN_TIME:
            side = math.isqrt(x.columns)
            other = self.new_input(x.element, [*self.dice.choice([[x.rows], []]), side, side])
            product = f"matmul(reshape<{x.rows}, {side}, {side}>({x.name}), {other})"
            return self.let(f"flatten<1>({product})", x, exact=False)
        columns = self.dice.choice([2, 3, 4])
        if self.dice.random() < 0.3:
            return self.let(f"sin({x.name}) - cos({x.name}) * 2", x, exact=False)
        matrix = self.new_input(x.element, [x.columns, columns])
        return self.let(f"matmul({x.name}, {matrix})", x, columns=columns, exact=False)


def test_case(seed: int) -> str:
    program = RowProgram(seed)
    parameters = ", ".join(f"const auto& x{i}" for i in range(len(program.inputs)))
    views = [f"view<{spelled(program.element, program.shape)}>"]
    views += [f"view<const {spelled(*each)}>" for each in program.inputs]
    lines = [
        f"static constexpr function f = []({parameters}) {{",
        *(f"  {statement}" for statement in program.statements),
        f"  return {program.result};",
        "};",
        f"check_rows<{', '.join(views)}>(f);",
    ]
    return f'\nTEST_CASE("rows {seed}") {{\n' + "".join(f"  {line}\n" for line in lines) + "}\n"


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
