"""Reads the tables of cases. README.md has their format."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Each element type as ingot spells it, and as a loop does.
ELEMENTS = {
    "u8": ("std::uint8_t", "std::uint8_t"),
    "i8": ("std::int8_t", "std::int8_t"),
    "i16": ("std::int16_t", "std::int16_t"),
    "i32": ("std::int32_t", "std::int32_t"),
    "i64": ("std::int64_t", "std::int64_t"),
    "f16": ("half", "_Float16"),
    "bf16": ("bfloat16", "std::uint16_t"),
    "f32": ("float", "float"),
    "f64": ("double", "double"),
}
OPERAND = re.compile(
    r"(?P<element>\w+)\[(?P<extents>[^]]*)\](?:@\[(?P<strides>[^]]*)\])?(?:<(?P<below>.+))?"
)
INPUT_NAMES = "abcdef"


@dataclass(frozen=True)
class Operand:
    """Its extents, strides and bound are C++ expressions."""

    element: str
    loop_element: str
    extents: list[str]
    strides: list[str]
    below: str | None


@dataclass(frozen=True)
class Case:
    name: str
    inputs: dict[str, Operand]
    output: Operand
    ingot: str
    loop: str
    in_place: bool
    slack: int


@dataclass(frozen=True)
class Table:
    name: str
    sizes: dict[str, int]
    dims: dict[str, int]
    ingot_helpers: str
    loop_helpers: str
    cases: list[Case]


def read_operand(text: str) -> Operand:
    found = OPERAND.fullmatch(text.replace(" ", ""))
    if not found or found["element"] not in ELEMENTS:
        raise ValueError(f"expected an operand such as f32[N,3], found {text!r}")
    extents, strides = (re.findall("[^,]+", found[part] or "") for part in ("extents", "strides"))
    return Operand(*ELEMENTS[found["element"]], extents, strides, found["below"])


def read_case(fields: dict[str, Any]) -> Case:
    return Case(
        name=fields["name"],
        inputs={INPUT_NAMES[i]: read_operand(text) for i, text in enumerate(fields["in"])},
        output=read_operand(fields["out"]),
        ingot=fields["ingot"],
        loop=fields["loop"],
        in_place=fields.get("in_place", False),
        slack=fields.get("slack", 0),
    )


def read_table(path: Path) -> Table:
    fields = tomllib.loads(path.read_text())
    return Table(
        name=path.name,
        sizes=fields.get("sizes", {}),
        dims=fields.get("dims", {}),
        ingot_helpers=fields.get("ingot_helpers", ""),
        loop_helpers=fields.get("loop_helpers", ""),
        cases=[read_case(case) for case in fields["case"]],
    )
