"""Writes the whole header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..ir.sizes import Dim, Formula, Size, dims_in, highest, lone_atom
from ..ir.value import Array, Value, reachable
from .layout import wrapped
from .modules import Outliner
from .names import STRUCT_SUFFIX, Names, identifier
from .spelling import listed, template
from .structs import Structs, constant_name

LONGEST_DIM_NAME = 20


@dataclass
class Header:
    text: str
    weights: dict[str, Array]


def _qualified(kind: str, namespace: str) -> str:
    """A member's type, as written outside the namespace of the modules."""
    kind = re.sub(r"\b(nn::|tensor<|view<|half\b|bfloat16\b)", r"ingot::\1", kind)
    return re.sub(rf"\b\w+{STRUCT_SUFFIX}\b", rf"{namespace}::\g<0>", kind)


def _run_time_dims(
    inputs: Sequence[Value], outputs: Sequence[Value], names: Names
) -> dict[Size, str]:
    """A name for each run-time size in the signature, also for one that is computed from others."""
    dims: dict[Size, str] = {}
    for x in (*inputs, *outputs):
        for axis, size in enumerate(x.shape):
            if isinstance(size, Formula) and size not in dims:
                dim = lone_atom(size)
                wanted = dim.name if isinstance(dim, Dim) else f"output_{axis}"
                dims[size] = names.fresh(identifier(wanted, "dim", LONGEST_DIM_NAME))
    return dims


def _declarations(
    inputs: Sequence[Value], outputs: Sequence[Value], dims: dict[Size, str]
) -> list[str]:
    lines = []
    for size, name in dims.items():
        is_bounded = all(dim.bound for dim in dims_in(size))
        options = [f'"{name}"', *[int(highest(size))] * is_bounded]
        lines.append(f"  static constexpr auto {name} = ingot::{template('dim', options)};")

    def spelled(kind: str, x: Value) -> str:
        extents = (dims.get(size, size) for size in x.shape)
        return _qualified(template(kind, (x.dtype, *extents)), "").replace("view<", "view<const ")

    kinds = {
        "input": [spelled("view", x) for x in inputs],
        "output": [spelled("tensor", x) for x in outputs],
    }
    for role, types in kinds.items():
        distinct = list(dict.fromkeys(types))
        aliases = {
            kind: f"{role}{i + 1 if len(distinct) > 1 else ''}_type"
            for i, kind in enumerate(distinct)
        }
        lines += [f"  using {alias} = {kind};" for kind, alias in aliases.items()]
        kinds[role] = [aliases[kind] for kind in types]
    result = kinds["output"][0]
    if len(outputs) > 1:
        result = "results_type"
        lines.append(f"  using {result} = {template('std::tuple', kinds['output'])};")
    return [*lines, f"  using signature = {result}({listed(kinds['input'])});"]


def write_header(
    name: str, inputs: Sequence[Value], outputs: Sequence[Value], precision: str
) -> Header:
    for x in reachable(outputs):
        if x.op == "constant":
            x.name = constant_name(x)
    names = Names([name])
    dims = _run_time_dims(inputs, outputs, names)

    outliner = Outliner(outputs)
    top = outliner.module(name, outliner.values, 0)
    top.inputs, top.outputs = list(inputs), list(outputs)
    structs, namespace = Structs(outliner), f"{name.rstrip('_')}_modules"
    net = structs.struct(top, sorted(names.taken), is_top=True)
    net.members = [(_qualified(kind, namespace), member) for kind, member in net.members]

    lines = ["#pragma once", "", "#include <ingot/ingot.hpp>", ""]
    if structs.types:
        lines += [f"namespace {namespace} {{", "", "using namespace ingot;", ""]
        for text, kind in structs.types.items():
            lines += [f"struct {kind} {{", *text, "};", ""]
        lines += [f"}}  // namespace {namespace}", ""]
    lines.append(f"struct {name} {{")
    if precision:
        lines.append(f"  static constexpr auto default_precision = ingot::precision::{precision};")
    for part in _declarations(inputs, outputs, dims), net.declarations():
        lines += [*part, ""] if part else []
    lines += [*net.operator("    using namespace ingot;"), "};"]
    return Header("".join(f"{piece}\n" for line in lines for piece in wrapped(line)), net.weights)
