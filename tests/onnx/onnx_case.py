"""One case of ONNX's test data, as the translations to C++ see it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx  # type: ignore[import-not-found]
from onnx import helper, numpy_helper

ELEMENT_TYPES = {
    "BOOL": "bool",
    "UINT8": "std::uint8_t",
    "INT8": "std::int8_t",
    "INT16": "std::int16_t",
    "INT32": "std::int32_t",
    "INT64": "std::int64_t",
    "FLOAT16": "half",
    "BFLOAT16": "bfloat16",
    "FLOAT": "float",
    "DOUBLE": "double",
}


class Skip(Exception):
    """Raised with the reason why a case is not run; docs/verification.md lists each reason."""


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def element_type(code: int) -> str:
    name = onnx.TensorProto.DataType.Name(code)
    if name == "UNDEFINED":
        raise Skip("Sequences, optional values and control flow")
    if name not in ELEMENT_TYPES:
        raise Skip("Strings, and unsigned integers wider than 8 bits")
    return ELEMENT_TYPES[name]


@dataclass(frozen=True)
class Input:
    """Prints as the C++ that reads it from its file at run time."""

    position: int
    element: str
    shape: Sequence[int]
    file: Path

    def __str__(self) -> str:
        return f"data.input<{listed([self.element, *self.shape])}>({self.position})"

    @property
    def rank(self) -> int:
        return len(self.shape)

    def values(self) -> list[Any]:
        """For what ONNX passes as data and ingot as a template argument, such as axes."""
        return list(numpy_helper.to_array(onnx.load_tensor(str(self.file))).ravel().tolist())


class Case:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        model = onnx.load(str(folder / "model.onnx"))
        self.graph = model.graph
        self.opset: int = model.opset_import[0].version
        if len(self.graph.node) != 1:
            raise Skip("More than one node")
        self.node = self.graph.node[0]
        self.op: str = self.node.op_type
        self.outputs = len(self.graph.output)

    def check_types(self) -> None:
        for value in [*self.graph.input, *self.graph.output]:
            element_type(value.type.tensor_type.elem_type)

    def optional(self, slot: int) -> Input | None:
        """The node's input in this slot. Those that are omitted have no file."""
        if slot >= len(self.node.input) or not self.node.input[slot]:
            return None
        name = self.node.input[slot]
        weights = [tensor.name for tensor in self.graph.initializer]
        files = [value.name for value in self.graph.input if value.name not in weights]
        position = [*files, *weights].index(name)
        declared = next(v for v in self.graph.input if v.name == name).type.tensor_type
        return Input(
            position,
            element_type(declared.elem_type),
            [axis.dim_value for axis in declared.shape.dim],
            self.folder / "test_data_set_0" / f"input_{position}.pb",
        )

    def __getitem__(self, slot: int) -> Input:
        given = self.optional(slot)
        assert given, f"{self.folder.name} has no input {slot}"
        return given

    @property
    def inputs(self) -> list[Input]:
        return [self[slot] for slot in range(len(self.node.input))]

    def values(self, slot: int, default: Iterable[Any] = ()) -> list[Any]:
        given = self.optional(slot)
        return given.values() if given else list(default)

    def get(self, name: str, default: Any = None) -> Any:
        """An attribute. A tensor comes as a NumPy array."""
        for attribute in self.node.attribute:
            if attribute.name == name:
                value = helper.get_attribute_value(attribute)
                if attribute.type == onnx.AttributeProto.TENSOR:
                    return numpy_helper.to_array(value)
                return value.decode() if isinstance(value, bytes) else value
        return default
