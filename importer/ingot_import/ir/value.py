"""A node of the importer's graph, and walks over such nodes."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from ..errors import Obstacle
from .shapes import broadcast
from .sizes import Formula, Shape, Size, lowest, product

Array = npt.NDArray[Any]
DType = np.dtype[Any]
Element = Any  # A bool, an int or a float, as the type of its value says.
Scope = tuple[str, ...]

BOOL, INT32, INT64, FLOAT, DOUBLE = map(np.dtype, ("bool", "int32", "int64", "float32", "float64"))
ELEMENT_TYPES = {
    "bool": "bool",
    "uint8": "std::uint8_t",
    "int8": "std::int8_t",
    "int16": "std::int16_t",
    "int32": "std::int32_t",
    "int64": "std::int64_t",
    "float16": "half",
    "bfloat16": "bfloat16",
    "float32": "float",
    "float64": "double",
}
HIGHEST_RANK = 8
MOST_ELEMENTS = 2**40
# What attention names its operands. A value with such a name becomes a variable of that name.
ROLES = ("q", "k", "v", "mask")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def computed_as(stored: DType) -> DType:
    """Weights keep 16-bit floats, but arithmetic is in `float`, as in ONNX Runtime on a CPU."""
    if stored.name not in ELEMENT_TYPES:
        name = "string" if stored.kind in "OSU" else stored.name
        raise Obstacle(f"ingot has no element type {name}")
    return FLOAT if "float16" in stored.name else stored


@dataclass(eq=False)
class Value:
    """The result of `op<options...>(operands...)`, or one of the leaves and helpers below.

    input, parameter   An argument of the model, or of a scan's step
    constant           Has `data`, whose elements are Sizes if it comes from a run-time shape
    number, word       An operand that is written as a literal, or as it stands in `options`
    ruler              0, 1, ... along an axis of run-time size
    item               One result of an op that has several
    layer              A call of a member, whose type is in `options`
    """

    op: str
    dtype: DType
    shape: Shape
    operands: Sequence[Value] = ()
    options: tuple[Any, ...] = ()
    data: Array | None = None
    name: str = ""
    is_weight: bool = False  # A constant that stays a member, even if a literal could replace it.
    is_buffer: bool = False  # Such a member that is not to be trained.
    scope: Scope | None = None
    origin: str = ""  # The ONNX node, for messages.
    serial: int = field(default_factory=itertools.count().__next__)

    def __post_init__(self) -> None:
        self.shape = tuple(self.shape)
        if self.rank > HIGHEST_RANK:
            raise Obstacle(f"it needs {self.rank} axes, and a tensor has at most {HIGHEST_RANK}")
        known = [size for size in self.shape if isinstance(size, int)]
        if min(known, default=0) < 0 or lowest(product(known)) > MOST_ELEMENTS:
            raise Obstacle(f"no tensor can have the shape [{', '.join(map(str, self.shape))}]")

    def __repr__(self) -> str:
        return f"{self.op} {self.dtype}[{', '.join(map(str, self.shape))}]"

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def is_fixed(self) -> bool:
        return all(isinstance(size, int) for size in self.shape)

    @property
    def is_symbolic(self) -> bool:
        return self.data is not None and self.data.dtype == object

    @property
    def is_concrete(self) -> bool:
        return self.data is not None and not self.is_symbolic

    @property
    def array(self) -> Array:
        assert self.data is not None
        return self.data

    @property
    def scalar(self) -> Element:
        """The only element of a constant, or else None."""
        return self.array.item() if self.is_concrete and self.array.size == 1 else None

    def axis(self, position: int) -> int:
        if not -self.rank <= position < self.rank:
            raise Obstacle(f"a tensor of rank {self.rank} has no axis {position}")
        return position % self.rank

    def resized(self, axis: int, *sizes: Size) -> Shape:
        """This shape, with `sizes` in place of one axis."""
        return (*self.shape[: self.axis(axis)], *sizes, *self.shape[self.axis(axis) + 1 :])

    def but(self, **changes: object) -> Value:
        return replace(self, **changes)  # type: ignore[arg-type]

    def __add__(self, other: Operand) -> Value:
        return pointwise("+", self, other)

    def __radd__(self, other: Operand) -> Value:
        return pointwise("+", other, self)

    def __sub__(self, other: Operand) -> Value:
        return pointwise("-", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return pointwise("-", other, self)

    def __mul__(self, other: Operand) -> Value:
        return pointwise("*", self, other)

    def __rmul__(self, other: Operand) -> Value:
        return pointwise("*", other, self)

    def __truediv__(self, other: Operand) -> Value:
        return pointwise("/" if self.is_float else "trunc_div", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return pointwise("/" if self.is_float else "trunc_div", other, self)

    def __neg__(self) -> Value:
        return pointwise("negate", self)

    def __and__(self, other: Value) -> Value:
        return pointwise("&", self, other)

    def __lt__(self, other: Operand) -> Value:
        return pointwise("<", self, other)

    def __gt__(self, other: Operand) -> Value:
        return pointwise(">", self, other)

    def __ge__(self, other: Operand) -> Value:
        return pointwise(">=", self, other)


Operand = Value | float | Formula


def constant(data: npt.ArrayLike, name: str = "") -> Value:
    array = np.asarray(data)
    return Value("constant", computed_as(array.dtype), array.shape, data=array, name=name)


def symbolic(elements: object, dtype: DType = INT64) -> Value:
    """A constant whose elements may depend on run-time dims."""
    array = np.array(elements, dtype=object)
    if any(isinstance(x, Formula) and x.terms[0][0] for x in array.flat):
        return Value("constant", dtype, array.shape, data=array)
    plain = [float(x.terms[0][1]) if isinstance(x, Formula) else x for x in array.flat]
    return constant(np.array(plain, dtype).reshape(array.shape))


def number(x: float, dtype: DType = DOUBLE) -> Value:
    return Value("number", dtype, (), data=np.array(x, dtype))


def word(text: str) -> Value:
    return Value("word", BOOL, (), options=(text,))


def items(whole: Value, *kinds: tuple[DType, Shape]) -> list[Value]:
    """The results of an op that returns a tuple."""
    return [Value("item", *kind, (whole,), (i, len(kinds))) for i, kind in enumerate(kinds)]


def _operands(given: Sequence[Operand], beside: Shape = ()) -> tuple[list[Value], Shape]:
    """Broadcasts, and writes as literals the constants of one element, but never all operands."""
    dtype = next((x.dtype for x in given if isinstance(x, Value)), FLOAT)
    values = [x if isinstance(x, Value) else symbolic(x, dtype) for x in given]
    if other := next((x.dtype for x in values if x.dtype != dtype), None):
        raise Obstacle(f"its operands have the types {dtype} and {other}")
    shape = broadcast(beside, *(x.shape for x in values))
    for i in reversed(range(len(values))):
        others = [x.rank for x in values[:i] + values[i + 1 :] if x.op != "number"]
        x = values[i]
        if x.scalar is not None and not x.is_weight and x.rank <= max(others, default=-1):
            values[i] = number(x.scalar, dtype)
    return values, shape


def pointwise(op: str, *given: Operand) -> Value:
    values, shape = _operands(given)
    if values[-1].op == "number" and (op, values[-1].scalar) in (("*", 1), ("/", 1), ("-", 0)):
        return values[0]
    is_test = op in (*COMPARISONS, "isnan", "isinf", "!")
    return Value(op, BOOL if is_test else values[0].dtype, shape, values)


def where(condition: Value, a: Operand, b: Operand) -> Value:
    values, shape = _operands((a, b), condition.shape)
    return Value("where", values[0].dtype, shape, (condition, *values))


def cast(x: Value, dtype: DType) -> Value:
    return x if x.dtype == dtype else Value("cast", dtype, x.shape, (x,), (dtype,))


def reduced(op: str, x: Value, axes: Iterable[int], keep: bool = True) -> Value:
    over = sorted({x.axis(axis) for axis in axes})
    if not over:
        return x
    shape = [1 if i in over else n for i, n in enumerate(x.shape) if keep or i not in over]
    widens = op in ("sum", "prod") and not x.is_float
    operands = (x, word("keepdim")) if keep else (x,)
    result = Value(op, INT64 if widens else x.dtype, tuple(shape), operands, tuple(over))
    return result.but(dtype=INT64) if op.startswith("arg") else cast(result, x.dtype)


T = TypeVar("T", bound=Hashable)


def post_order(roots: Iterable[T], before: Callable[[T], Iterable[T]]) -> list[T]:
    """What the roots lead to, each after all that comes before it."""
    order: list[T] = []
    seen: set[T] = set()
    path: list[T] = []
    pending: list[Iterator[T]] = [iter(roots)]
    while pending:
        for x in pending[-1]:
            if x not in seen:
                seen.add(x)
                path.append(x)
                pending.append(iter(before(x)))
                break
        else:
            pending.pop()
            order += path[-1:]
            del path[-1:]
    return order


def reachable(roots: Iterable[Value]) -> list[Value]:
    return post_order(roots, lambda x: x.operands)


def place(results: Iterable[Value], scope: Scope, origin: str) -> list[Value]:
    """Gives a scope to the values that have none yet, and returns them."""
    fresh = post_order(
        (x for x in results if x.scope is None),
        lambda x: (y for y in x.operands if y.scope is None),
    )
    for x in fresh:
        x.scope, x.origin = scope, origin
    return fresh


Rule = Callable[[Value, Counter[Value]], Value | None]


def rewrite(roots: Sequence[Value], rule: Rule) -> list[Value]:
    """Replaces each value, operands first, by what the rule makes of it and of the use counts."""
    order = reachable(roots)
    uses = Counter([*roots, *(y for x in order for y in x.operands)])
    replaced: dict[Value, Value] = {}
    for x in order:
        x.operands = [replaced[y] for y in x.operands]
        now = x
        while (better := rule(now, uses)) is not None:
            for fresh in place([better], x.scope or (), x.origin):
                fresh.serial = x.serial
            uses[better] += uses[now]
            now = better
        replaced[x] = now
    return [replaced[x] for x in roots]
