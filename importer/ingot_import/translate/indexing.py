"""Translates the ONNX ops that index by data."""

import re

from ..errors import Obstacle
from ..ir.movement import (
    along,
    arange,
    expand,
    from_start,
    gather,
    move_axis,
    narrow,
    pad,
    reshape,
    select,
    take,
    unsqueeze,
    zeros_like,
)
from ..ir.shapes import fixed
from ..ir.sizes import product
from ..ir.value import INT64, Value, cast, items, pointwise, where
from .node import Node, translates


@translates("Gather")
def gather_op(n: Node) -> Value:
    x, ids, axis = n[0], n[1], n[0].axis(n.get("axis", 0))
    if ids.scalar is not None:
        return reshape(select(x, axis, ids.scalar), x.resized(axis, *ids.shape))
    if ids.rank == 0 and ids.is_symbolic:
        from_end = ids.array.item() - x.shape[axis]
        if isinstance(from_end, int):
            return select(x, axis, from_end)
    if ids.rank == 0:
        return reshape(narrow(x, axis, 1, ids), x.resized(axis))
    is_table = x.is_concrete and x.rank == 2 and re.search("weight|embed", x.name, re.IGNORECASE)
    if is_table and axis == 0 and not ids.is_concrete:
        return Value("embedding", x.dtype, x.resized(0, *ids.shape), (ids, x))
    return take(x, axis, from_start(ids, x.shape[axis]))


@translates("GatherElements")
def gather_elements(n: Node) -> Value:
    axis = n.get("axis", 0)
    return gather(n[0], axis, from_start(n[1], n[0].shape[axis]))


def flat_index(x: Value, ids: Value, batch: int = 0) -> tuple[Value, Value]:
    """`x` with the axes that `ids` indexes merged into one, and the positions along that."""
    depth = ids.shape[-1]
    if not isinstance(depth, int) or batch + depth > x.rank:
        raise Obstacle(f"its indices cannot have {depth} coordinates")
    position = None
    if batch:
        ones = (1,) * (ids.rank - 1 - batch)
        position = reshape(arange(product(x.shape[:batch])), x.shape[:batch] + ones)
    for i, size in enumerate(x.shape[batch : batch + depth]):
        # A coordinate past its own axis must not reach the next row.
        coordinate = take(arange(size), 0, from_start(select(ids, -1, i), size))
        position = coordinate if position is None else position * size + coordinate
    assert position is not None
    return reshape(x, (product(x.shape[: batch + depth]), *x.shape[batch + depth :])), position


@translates("GatherND")
def gather_nd(n: Node) -> Value:
    rows, position = flat_index(n[0], n[1], n.get("batch_dims", 0))
    return take(rows, 0, position)


def scatter_add(x: Value, axis: int, ids: Value, source: Value) -> Value:
    return Value("scatter_add", x.dtype, x.shape, (x, ids, source), (x.axis(axis),))


def scatter(n: Node, x: Value, axis: int, ids: Value, source: Value) -> Value:
    if n.choice("reduction", "none", "add") == "add":
        return scatter_add(x, axis, ids, source)
    # ONNX forbids an index that repeats, but files have them. Each place takes its last update,
    # as in ONNX Runtime, which a stable sort puts at the end of its run.
    kinds = (ids.dtype, ids.shape), (INT64, ids.shape)
    places, order = items(Value("sort", ids.dtype, (), (ids,), (x.axis(axis),)), *kinds)
    is_last = pointwise("!=", places, pad(places, axis, -1, 1, -1))
    winner = where(is_last, order + 1, 0)
    chosen = scatter_add(zeros_like(cast(x, INT64)), axis, places, winner)
    for other, size in enumerate(x.shape):
        if other != x.axis(axis):
            source = pad(source, other, 0, fixed(size - source.shape[other], "the difference"))
    return where(chosen > 0, gather(source, axis, pointwise("maximum", chosen - 1, 0)), x)


@translates("Scatter", "ScatterElements")
def scatter_elements(n: Node) -> Value:
    axis = n.get("axis", 0)
    return scatter(n, n[0], axis, from_start(n[1], n[0].shape[axis]), n[2])


@translates("ScatterND")
def scatter_nd(n: Node) -> Value:
    rows, position = flat_index(n[0], n[1])
    count = product(position.shape)
    source = reshape(n[2], (count, *rows.shape[1:]))
    ids = expand(along(reshape(position, (count,)), 0, rows.rank), source.shape)
    return reshape(scatter(n, rows, 0, ids, source), n[0].shape)


def reverse_prefixes(x: Value, lengths: Value, axis: int) -> Value:
    time = along(arange(x.shape[axis]), axis, x.rank)
    length = along(cast(lengths, INT64), 1 - axis, x.rank)
    return gather(x, axis, expand(where(time < length, length - 1 - time, time), x.shape))


@translates("ReverseSequence")
def reverse_sequence(n: Node) -> Value:
    n.ignore("batch_axis")
    return reverse_prefixes(n[0], n[1], n.choice("time_axis", 0, 1))


@translates("OneHot")
def one_hot(n: Node) -> Value:
    (depth,) = (int(size) if isinstance(size, float) else size for size in n.sizes(1, "depth"))
    hot = pointwise("==", unsqueeze(from_start(n[0], depth), -1), arange(depth))
    return where(move_axis(hot, -1, n.get("axis", -1)), select(n[2], 0, 1), select(n[2], 0, 0))
