"""An ONNX node as its translation sees it, and the table of translations."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx

from ..errors import Obstacle, printable
from ..ir.shapes import NeedsFixedSize, fixed
from ..ir.sizes import Size
from ..ir.value import Array, DType, Value, reachable

# Its type is the file's to choose. One that does not fit the op becomes an obstacle.
Attribute = Any
# ONNX's sequences are lists of a length that is known at import.
Entity = Value | list[Value]
# Translates a subgraph on its arguments. What it reads from around it is already bound.
Subgraph = Callable[[Sequence[Entity]], list[Entity]]


class NeedsConstant(Obstacle):
    """What ingot takes as a template argument is computed from these inputs of the model."""

    def __init__(self, what: str, x: Value) -> None:
        sources = reachable([x])
        inputs = [y for y in sources if y.op == "input"]
        self.inputs = [y.name for y in inputs]
        self.follows_another = any(y.op == "unknown" for y in sources)
        sizes = [size for y in sources if y.is_symbolic for size in y.array.flat]
        if inputs or not sizes:
            options = " ".join(f"--input {printable(name)}=VALUE" for name in self.inputs)
            advice = f"if that input never changes, try {options}" if inputs else ""
            super().__init__(f"{what} depends on data", advice)
        else:
            super().__init__(f"{what} depends on a run-time dim", NeedsFixedSize("", *sizes).advice)


def known(x: Value, what: str) -> Array:
    if not x.is_concrete:
        raise NeedsConstant(what, x)
    return x.array


def stored_type(code: int) -> DType:
    return np.dtype(onnx.helper.tensor_dtype_to_np_dtype(code))


@dataclass
class Node:
    op: str
    opset: int
    entities: Sequence[Entity | None]
    attributes: dict[str, Any]
    outputs: int
    # An attribute that no translation has read is an obstacle, so that none is ignored by mistake.
    read: set[str] = field(default_factory=set)

    def optional(self, slot: int) -> Value | None:
        given = self.entities[slot] if slot < len(self.entities) else None
        if isinstance(given, list):
            raise Obstacle(f"its input {slot} is a sequence")
        return given

    def __getitem__(self, slot: int) -> Value:
        given = self.optional(slot)
        if given is None:
            raise Obstacle(f"its input {slot} is missing")
        return given

    def sequence(self, slot: int) -> list[Value]:
        given = self.entities[slot]
        if not isinstance(given, list):
            raise Obstacle(f"its input {slot} is no sequence")
        return given

    @property
    def inputs(self) -> list[Value]:
        return [x for slot in range(len(self.entities)) if (x := self.optional(slot))]

    def get(self, name: str, default: object = None) -> Attribute:
        self.read.add(name)
        return self.attributes.get(name, default)

    def ignore(self, *names: str) -> None:
        self.read.update(names)

    def choice(self, name: str, *allowed: object) -> Attribute:
        """An attribute that must be one of these, of which the first is the default."""
        given = self.get(name, allowed[0])
        if given not in allowed:
            raise Obstacle(f"its {name} cannot be {printable(str(given))}")
        return given

    def sizes(self, slot: int, name: str, default: Iterable[Size] = ()) -> list[Size]:
        """A list that older opsets have as an attribute, and newer ones as an input."""
        given = self.optional(slot)
        if given is None:
            return list(self.get(name, default))
        if given.data is None:
            raise NeedsConstant(f"its input `{name}`", given)
        return list(given.data.ravel().tolist())

    def numbers(self, slot: int, name: str, default: Iterable[Any] = ()) -> list[Any]:
        return [fixed(x, f"its input `{name}`") for x in self.sizes(slot, name, default)]


Translation = Callable[[Node], Value | Sequence[Entity]]
TRANSLATIONS: dict[str, Translation] = {}


def translates(*ops: str) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        TRANSLATIONS.update(dict.fromkeys(ops, translation))
        return translation

    return register
