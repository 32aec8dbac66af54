"""Turns a model's inputs into arguments and constants, as --dim and --input say."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx

from .errors import Obstacle, Refusal, printable
from .ir.movement import expand
from .ir.shapes import common
from .ir.sizes import LONGEST_AXIS, Dim, Shape, Size, formula
from .ir.value import Array, DType, Value, computed_as, constant
from .translate.node import stored_type


@dataclass
class Choices:
    """What the user says about a model's inputs."""

    dims: dict[str, Size] = field(default_factory=dict)
    constants: dict[str, str | Array] = field(default_factory=dict)

    def add_dim(self, option: str) -> None:
        parts = re.fullmatch(r"(.+)=(\.\.)?([0-9]{1,10})", option)
        if not parts or not 0 < int(parts[3]) <= LONGEST_AXIS:
            raise Refusal(
                f"--dim takes NAME=SIZE or NAME=..BOUND, from 1 up, not {printable(option)}"
            )
        name, size = parts[1], int(parts[3])
        if name in self.dims:
            raise Refusal(f"--dim names {printable(name)} twice")
        self.dims[name] = formula(Dim(name, size)) if parts[2] else size

    def add_input(self, option: str) -> None:
        name, equals, value = option.partition("=")
        if not equals:
            raise Refusal(f"--input takes NAME=VALUE or NAME=FILE.npy, not {printable(option)}")
        self.constants[name] = value


def declared_type(info: onnx.ValueInfoProto) -> DType:
    if not info.type.HasField("tensor_type") or not info.type.tensor_type.elem_type:
        raise Obstacle("it is a sequence, a map or an optional value, and not a tensor")
    if info.type.tensor_type.elem_type not in onnx.helper.get_all_tensor_dtypes():
        raise Obstacle("its element type is not known")
    return stored_type(info.type.tensor_type.elem_type)


def declared_axes(info: onnx.ValueInfoProto) -> list[int | str]:
    """Each axis's size, or else its name. One with neither is named for the input."""
    return [
        axis.dim_value
        if axis.HasField("dim_value") and axis.dim_value >= 0
        else printable(axis.dim_param)
        if axis.dim_param not in ("", "?")
        else f"{printable(info.name)}_{i}"
        for i, axis in enumerate(info.type.tensor_type.shape.dim)
    ]


def declared_shape(info: onnx.ValueInfoProto, dims: Mapping[str, Size]) -> Shape:
    if not info.type.tensor_type.HasField("shape"):
        raise Obstacle("the file does not give its rank")
    axes = declared_axes(info)
    return tuple(dims.get(a, formula(Dim(a))) if isinstance(a, str) else a for a in axes)


def given_array(
    info: onnx.ValueInfoProto, given: str | Array, option: str, dims: Mapping[str, Size]
) -> Array:
    """An option's value, with the input's type. One number fills the shape that `dims` give."""
    dtype, axes = declared_type(info), declared_axes(info)
    where = f"{option} {printable(info.name)}"
    try:
        if not isinstance(given, str):
            array = given
        elif given.endswith(".npy"):
            array = np.load(Path(given), allow_pickle=False)
        else:
            words = given.lower().replace("true", "1").replace("false", "0").split(",")
            array = np.array(
                [int(w) if w.strip().lstrip("-").isdigit() else float(w) for w in words]
            )
            sizes = [a if isinstance(a, int) else 1 for a in declared_shape(info, dims)]
            array = (
                np.full(sizes, array[0]) if array.size == 1 else array.reshape([*sizes[:-1], -1])
            )
        with np.errstate(all="ignore"):
            converted = array.astype(dtype)
    except (OSError, ValueError, EOFError, OverflowError, MemoryError) as error:
        raise Refusal(f"{where}: {printable(str(error))}") from error
    if dtype.kind in "iub" and not np.array_equal(converted, array):
        raise Refusal(f"{where}: the input is {dtype}, which cannot hold that")
    if len(axes) != array.ndim or any(
        a != n for a, n in zip(axes, array.shape, strict=True) if isinstance(a, int)
    ):
        raise Refusal(f"{where}: the input has the shape {axes}, not {list(array.shape)}")
    return converted


def input_value(info: onnx.ValueInfoProto, graph: onnx.GraphProto, choices: Choices) -> Value:
    dtype, shape = declared_type(info), declared_shape(info, choices.dims)
    computed_as(dtype)
    if (given := choices.constants.get(info.name)) is not None:
        x = constant(given_array(info, given, "--input", choices.dims), printable(info.name))
        others = [other for other in free_inputs(graph) if other.name not in choices.constants]
        live = {size for other in others for size in declared_shape(other, choices.dims)}
        if isinstance(given, str) and not re.search(r",|\.npy$", given):
            return expand(x, tuple(size if size in live else 1 for size in shape))
        for declared, size in zip(shape, x.shape, strict=True):
            common(declared, size)
        return x
    return Value("input", dtype, shape, name=printable(info.name), scope=())


def free_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """Old files list their weights among the inputs too."""
    weights = {tensor.name for tensor in graph.initializer}
    return [info for info in graph.input if info.name not in weights]


def check_names(graph: onnx.GraphProto, choices: Choices) -> None:
    inputs = free_inputs(graph)
    dims = [a for info in inputs for a in declared_axes(info) if isinstance(a, str)]
    for kind, given, names in (
        ("dim", choices.dims, dims),
        ("input", choices.constants, [info.name for info in inputs]),
    ):
        for name in given:
            if name not in names:
                known = ", ".join(map(printable, dict.fromkeys(names))) or "none"
                raise Refusal(f"it has no {kind} named {printable(name)}; its {kind}s are: {known}")
