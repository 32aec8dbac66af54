"""Translates the ONNX ops that work along whole axes."""

from collections.abc import Callable, Sequence

from ..errors import Obstacle
from ..ir.movement import along, arange, flip, pad, part, reshape
from ..ir.sizes import highest, product
from ..ir.value import DOUBLE, INT64, Value, cast, items, pointwise, reduced
from .node import Node, translates

Reduce = Callable[[str, Value], Value]
REDUCTIONS: dict[str, Callable[[Reduce, Value], Value]] = {
    "ReduceL1": lambda over, x: over("sum", pointwise("abs", x)),
    "ReduceL2": lambda over, x: pointwise("sqrt", over("sum", x * x)),
    "ReduceLogSum": lambda over, x: pointwise("log", over("sum", x)),
    "ReduceLogSumExp": lambda over, x: over("logsumexp", x),
    "ReduceMax": lambda over, x: over("max", x),
    "ReduceMean": lambda over, x: over("mean", x),
    "ReduceMin": lambda over, x: over("min", x),
    "ReduceProd": lambda over, x: over("prod", x),
    "ReduceSum": lambda over, x: over("sum", x),
    "ReduceSumSquare": lambda over, x: over("sum", x * x),
}
NEEDS_FLOATS = ("ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean")


@translates(*REDUCTIONS)
def reduction(n: Node) -> Value:
    x, axes, keep = n[0], n.numbers(1, "axes"), bool(n.get("keepdims", 1))
    if not n.get("noop_with_empty_axes") and not axes:
        axes = list(range(x.rank))
    if n.op in ("ReduceMax", "ReduceMin") and any(x.shape[axis] == 0 for axis in axes):
        raise Obstacle("an empty axis has no extreme")
    wide = cast(x, DOUBLE) if n.op in NEEDS_FLOATS and not x.is_float else x
    return cast(REDUCTIONS[n.op](lambda op, y: reduced(op, y, axes, keep), wide), x.dtype)


@translates("GlobalMaxPool", "GlobalAveragePool")
def global_pool(n: Node) -> Value:
    return reduced("max" if n.op == "GlobalMaxPool" else "mean", n[0], range(2, n[0].rank))


def p_norm(x: Value, p: int, total: Callable[[Value], Value]) -> Value:
    if p == 2:
        return pointwise("sqrt", total(x * x))
    return pointwise("pow", total(pointwise("pow", pointwise("abs", x), p)), 1 / p)


@translates("GlobalLpPool")
def global_norm(n: Node) -> Value:
    return p_norm(n[0], n.get("p", 2), lambda x: reduced("sum", x, range(2, x.rank)))


@translates("LpNormalization")
def unit_length(n: Node) -> Value:
    length = p_norm(n[0], n.get("p", 2), lambda x: reduced("sum", x, [n.get("axis", -1)]))
    return n[0] / (length + cast(pointwise("==", length, 0), length.dtype))


@translates("ArgMax", "ArgMin")
def position_of_extreme(n: Node) -> Value:
    x, axis, keep = n[0], n.get("axis", 0), bool(n.get("keepdims", 1))
    if n.get("select_last_index"):
        return pointwise("-", x.shape[axis] - 1, reduced(n.op.lower(), flip(x, axis), [axis], keep))
    return reduced(n.op.lower(), x, [axis], keep)


def softmax(op: str, x: Value, axis: int) -> Value:
    is_last = x.axis(axis) == x.rank - 1
    return Value(op, x.dtype, x.shape, (x,), () if is_last else (x.axis(axis),))


@translates("Softmax", "LogSoftmax", "Hardmax")
def over_one_axis(n: Node) -> Value:
    x = n[0]
    axis = x.axis(n.get("axis", -1 if n.opset >= 13 else 1))
    if n.opset < 13:
        x = reshape(x, (*x.shape[:axis], product(x.shape[axis:])))
    if n.op == "Hardmax":
        places = along(arange(x.shape[axis]), axis, x.rank)
        y = cast(pointwise("==", reduced("argmax", x, [axis]), places), x.dtype)
    else:
        y = softmax("softmax" if n.op == "Softmax" else "log_softmax", x, axis)
    return reshape(y, n[0].shape)


@translates("CumSum")
def running_sum(n: Node) -> Value:
    (axis,) = n.numbers(1, "axis")
    x = flip(n[0], axis) if n.get("reverse") else n[0]
    total = Value("cumsum", x.dtype if x.is_float else INT64, x.shape, (x,), (x.axis(axis),))
    total = pad(total, axis, 1, -1) if n.get("exclusive") else total
    return cast(flip(total, axis) if n.get("reverse") else total, x.dtype)


@translates("TopK")
def top_k(n: Node) -> Sequence[Value]:
    n.ignore("sorted")
    x, axis = n[0], n[0].axis(n.get("axis", -1))
    (k,), largest = n.sizes(1, "K") or [n.get("k")], bool(n.get("largest", 1))
    if isinstance(k, int) and k != x.shape[axis]:
        if k > highest(x.shape[axis]):
            raise Obstacle(f"an axis of size {x.shape[axis]} has no {k} largest elements")
        op, shape = "topk", x.resized(axis, k)
        options: tuple[object, ...] = (k, axis, {} if largest else {"largest": False})
    else:
        op, shape, options = "sort", x.shape, (axis, {"descending": True} if largest else {})
    results = items(Value(op, x.dtype, (), (x,), options), (x.dtype, shape), (INT64, shape))
    return [part(y, axis, 0, k) for y in results]
