"""Recovers what an exporter knew: the module that a node is from, and what is a parameter."""

import re
from collections.abc import Callable, Sequence

import onnx

from .errors import printable
from .ir.value import Scope, Value

DEEPEST = 16


def _levels(dotted: Sequence[str]) -> Scope:
    """A place in a list belongs to the list's name: `layer.0` is one level."""
    levels: list[str] = []
    for part in dotted:
        if part.isdigit() and levels:
            levels[-1] += "." + part
        elif part:
            levels.append(part)
    return tuple(levels[:DEEPEST])


def _from_node_name(name: str) -> Scope:
    """`/block/block.0/conv/Conv` repeats a list's name before each place in it."""
    parts: list[str] = []
    previous = ""
    for level in name.split("/")[:-1]:
        parts += level.removeprefix(previous + ".").split(".")
        previous = level
    return _levels(parts)


def scope_of(node: onnx.NodeProto, inputs: Sequence[Value]) -> Scope:
    for entry in node.metadata_props:
        if entry.key == "pkg.torch.onnx.name_scopes":
            paths = re.findall(r"'([^']*)'", printable(entry.value, 4096))[:-1]
            return _levels(paths[-1].split(".")) if paths else ()
    name = printable(node.name, 1024)
    if "/" in name:
        return _from_node_name(name)
    # Older exporters name only the weights, and converters add nodes with no name of a module.
    for x in inputs:
        if x.is_concrete and re.fullmatch(r"[\w.]+\.(weight|bias)", x.name):
            return _levels(x.name.split(".")[:-1])
    return next((x.scope for x in inputs if x.data is None and x.scope is not None), ())


def parameter_test(model: onnx.ModelProto) -> Callable[[str, Value], bool]:
    """Tells by its name whether an initializer is a parameter, or a constant of the code."""
    notes = " ".join(entry.value for entry in model.graph.metadata_props)
    declared = set(re.findall(r"PARAMETER target='([^']*)'", notes))
    is_traced = model.producer_name == "pytorch" and not notes

    def is_parameter(name: str, x: Value) -> bool:
        if name in declared or re.search(
            r"(weight|bias|gamma|scale|zero_point)$|ReadVariable", name
        ):
            return True
        return (
            is_traced and x.is_float and (x.array.size > 1 or not name.startswith(("onnx::", "/")))
        )

    return is_parameter
