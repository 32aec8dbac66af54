"""Works out at import the nodes whose inputs are constants or run-time sizes."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from ..ir import sizes
from ..ir.shapes import fixed
from ..ir.sizes import Formula, Size, Undecided, is_equal, is_less, product
from ..ir.value import BOOL, Array, DType, Value, constant, symbolic
from .node import Node

# A result that is larger than this, and than the inputs, is cheaper as code than as stored data.
SMALL = 4096

# The ops that only move the elements of these inputs.
MOVES = {op: slice(1) for op in ("Gather", "Slice", "Split", "Expand", "Tile", "Transpose")}
MOVES |= {"Concat": slice(None)}


def _divide(a: Size, b: Size, is_float: bool) -> Size:
    exact = sizes.quotient(a, b)
    return exact if is_float else sizes.truncated(exact)


def _ceil(a: Size) -> Size:
    return -sizes.floor(-a)


ARITHMETIC: dict[str, Callable[..., Size | bool]] = {
    "Add": lambda a, b: a + b,
    "Sub": lambda a, b: a - b,
    "Mul": lambda a, b: a * b,
    "Neg": lambda a: -a,
    "Abs": lambda a: -a if is_less(a, 0) else a,
    "Floor": sizes.floor,
    "Ceil": _ceil,
    "Min": lambda *all_: reduce(sizes.least, all_),
    "Max": lambda *all_: reduce(sizes.greatest, all_),
    "Equal": is_equal,
    "Less": is_less,
    "Greater": lambda a, b: is_less(b, a),
    "LessOrEqual": lambda a, b: not is_less(b, a),
    "GreaterOrEqual": lambda a, b: not is_less(a, b),
    "Where": lambda chosen, a, b: a if chosen else b,
}


def evaluate(proto: onnx.NodeProto, opset: int, arrays: Sequence[Array | None]) -> list[Array]:
    """Runs one node with ONNX's own reference implementation."""
    node = onnx.NodeProto(op_type=proto.op_type, attribute=proto.attribute)
    node.input.extend("" if x is None else f"in{i}" for i, x in enumerate(arrays))
    node.output.extend(f"out{i}" for i in range(len(proto.output)))
    feeds = {name: x for name, x in zip(node.input, arrays, strict=True) if name}
    graph = onnx.GraphProto(node=[node])
    graph.input.extend(onnx.ValueInfoProto(name=name) for name in feeds)
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output)
    with np.errstate(all="ignore"):
        return [np.asarray(y) for y in ReferenceEvaluator(graph, {"": opset}).run(None, feeds)]


def as_fraction(x: float, dtype: DType) -> Fraction:
    """The simplest fraction that rounds to `x`."""
    simple = Fraction(x).limit_denominator(SMALL)
    return simple if dtype.type(float(simple)) == dtype.type(x) else Fraction(x)


def _exact(x: Value) -> Array:
    """The elements as Sizes."""

    def convert(element: float | Formula) -> Size:
        if isinstance(element, Formula | int):
            return element
        if not np.isfinite(element):
            raise Undecided
        return sizes.polynomial([((), as_fraction(element, x.dtype))])

    return np.array([convert(element) for element in x.array.ravel().tolist()], object).reshape(
        x.array.shape
    )


def _even_if_empty(rule: Callable[..., Size | bool], *operands: Size) -> Size | bool:
    """Formulas take dims for 1 or more, but a graph may be testing for an empty axis."""
    result = rule(*operands)
    for dim in {dim for x in operands for dim in sizes.dims_in(x) if dim.may_be_empty}:
        empty = [sizes.substituted(x, dim, 0) for x in operands]
        pairs = zip(operands, empty, strict=True)
        is_possible = all(sizes.lowest(x) < 0 or sizes.highest(y) >= 0 for x, y in pairs)
        if is_possible and rule(*empty) != sizes.substituted(result, dim, 0):
            raise Undecided
    return result


def _on_sizes(proto: onnx.NodeProto, n: Node, like: Sequence[Value]) -> list[Array]:
    inputs, y = n.inputs, like[0]
    if n.op in MOVES:
        moved = inputs[MOVES[n.op]]
        if any(x.is_symbolic for x in inputs[len(moved) :]):
            raise Undecided
        elements = np.concatenate([_exact(x).ravel() for x in moved])
        starts = np.cumsum([0, *(x.array.size for x in moved)])
        places = [
            np.arange(x.array.size).reshape(x.array.shape) + starts[i] for i, x in enumerate(moved)
        ]
        rest = [x.array if isinstance(x, Value) else None for x in n.entities[len(moved) :]]
        return [
            np.array(elements[ids], object) for ids in evaluate(proto, n.opset, [*places, *rest])
        ]
    if n.op in ("ReduceProd", "ReduceSum") and product(y.shape) == 1:
        total = (product if n.op == "ReduceProd" else sum)(_exact(inputs[0]).flat)
        return [np.array(total, object).reshape(tuple(1 for _ in y.shape))]
    rule: Callable[..., Size | bool] | None = ARITHMETIC.get(n.op)
    if n.op == "Div":
        rule = lambda a, b: _divide(a, b, y.is_float)  # noqa: E731
    elif n.op == "Mod" and not n.get("fmod"):
        rule = lambda a, b: a - a // b * b  # noqa: E731
    elif n.op in ("Cast", "CastLike"):
        inputs = inputs[:1]
        if y.dtype == BOOL:
            rule = lambda a: not is_equal(a, 0)  # noqa: E731
        elif y.dtype.itemsize >= 4:
            rule = (lambda a: a) if y.is_float else sizes.truncated
    if rule is None:
        raise Undecided
    if y.dtype == BOOL or n.op in ("Min", "Max"):
        rule = partial(_even_if_empty, rule)
    return [np.array(np.frompyfunc(rule, len(inputs), 1)(*map(_exact, inputs)), object)]


def folded(proto: onnx.NodeProto, n: Node, results: Sequence[Value]) -> Sequence[Value]:
    """The results of a translation as constants, if they can and should be."""
    given = [x for x in n.entities if x is not None]
    needed = given[:1] if n.op == "CastLike" else given
    if all(y.data is not None for y in results) or not all(y.is_fixed for y in results):
        return results
    if not all(isinstance(x, Value) and x.data is not None for x in needed) or n.op in (
        "Scan",
        "Loop",
        "If",
    ):
        return results
    inputs = [x for x in needed if isinstance(x, Value)]
    count = sum(fixed(product(y.shape), "its size") for y in results)
    if any(x.is_symbolic for x in inputs):
        try:
            arrays = _on_sizes(proto, n, results) if count <= SMALL else []
        except (Undecided, ZeroDivisionError):
            return results
        return [symbolic(x, y.dtype) for x, y in zip(arrays, results, strict=False)] or results
    if n.op == "CastLike":
        return [constant(inputs[0].array.astype(results[0].dtype), inputs[0].name)]
    grows = count * results[0].dtype.itemsize > sum(x.array.size * x.dtype.itemsize for x in inputs)
    is_narrow = (
        n.op in ("DequantizeLinear", "Cast")
        and inputs[0].array.itemsize < results[0].dtype.itemsize
    )
    if (count > SMALL and (grows or is_narrow or n.op.startswith(("Conv", "Einsum")))) or (
        is_narrow and n.op != "Cast"
    ):
        return results
    try:
        arrays = evaluate(
            proto, n.opset, [x.array if isinstance(x, Value) else None for x in n.entities]
        )
    except (RuntimeError, TypeError, ValueError):
        return results  # The reference lacks some old forms of ops, which then run in the program.
    source = max(inputs, key=lambda x: x.array.size, default=results[0])
    constants = [
        constant(x, source.name).but(is_weight=source.is_weight, is_buffer=source.is_buffer)
        for x in arrays
    ]
    agree = all(
        (x.dtype, x.shape) == (y.dtype, y.shape) for x, y in zip(constants, results, strict=False)
    )
    return constants if agree else results
