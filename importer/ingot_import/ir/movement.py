"""Builds the values that move, join and index tensors, and works out their shapes."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from ..errors import Obstacle
from .shapes import broadcast, common, fixed
from .sizes import LONGEST_AXIS, Formula, Shape, Size, least, lowest, product
from .value import INT64, DType, Value, cast, constant, number, symbolic, where, word


def reshape(x: Value, shape: Iterable[Size]) -> Value:
    wanted = tuple(shape)
    if x.op == "reshape":
        x = x.operands[0]
    if x.shape == wanted:
        return x
    if x.data is not None:
        return x.but(
            shape=wanted, data=x.data.reshape([fixed(n, "a constant's size") for n in wanted])
        )
    return Value("reshape", x.dtype, wanted, (x,))


def unsqueeze(x: Value, axis: int) -> Value:
    axis %= x.rank + 1
    return reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))


def along(x: Value, axis: int, rank: int) -> Value:
    """A vector, shaped to broadcast along one axis of a tensor of that rank."""
    return reshape(x, (*x.shape, *[1] * (rank - axis % rank - 1))) if x.rank else x


def permute(x: Value, axes: Iterable[int]) -> Value:
    order = [x.axis(axis) for axis in axes]
    if sorted(order) != list(range(x.rank)):
        raise Obstacle(f"{order} is no order of {x.rank} axes")
    if x.op == "permute":
        x, order = x.operands[0], [x.options[axis] for axis in order]
    shape = tuple(x.shape[axis] for axis in order)
    if order == sorted(order):
        return x
    if x.data is not None:
        return x.but(shape=shape, data=x.data.transpose(order))
    return Value("permute", x.dtype, shape, (x,), tuple(order))


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = [axis for axis in range(x.rank) if axis != x.axis(source)]
    order.insert(x.axis(destination), x.axis(source))
    return permute(x, order)


def transpose(x: Value) -> Value:
    return move_axis(x, -1, -2)


def flip(x: Value, axis: int) -> Value:
    return Value("flip", x.dtype, x.shape, (x,), (axis,))


def arange(size: Size, dtype: DType = INT64) -> Value:
    if isinstance(size, Formula):
        return cast(Value("ruler", INT64, (size,)), dtype)
    return Value("arange", dtype, (size,), (), (dtype, size))


def zeros_like(x: Value) -> Value:
    return Value("zeros_like", x.dtype, x.shape, (x,))


def expand(x: Value, to: Shape) -> Value:
    shape = broadcast(x.shape, to)
    if shape == x.shape:
        return x
    sizes = (1,) * (len(shape) - x.rank) + x.shape
    if all(isinstance(new, int) or old != 1 for old, new in zip(sizes, shape, strict=True)):
        wanted = tuple(size if isinstance(size, int) else -1 for size in shape)
        return Value("expand", x.dtype, shape, (x,), wanted)
    return Value("stretch", x.dtype, shape, (x,))


def full(shape: Shape, fill: float, dtype: DType) -> Value:
    if all(isinstance(size, int) for size in shape):
        return Value("full", dtype, shape, (number(fill, dtype),), (dtype, *shape))
    return expand(constant(np.array(fill, dtype)), shape)


def concat(parts: Sequence[Value], axis: int) -> Value:
    axis = parts[0].axis(axis)
    parts = [x for x in parts if 0 not in x.shape] or parts
    if len(parts) == 1:
        return parts[0]
    columns = enumerate(zip(*(x.shape for x in parts), strict=True))
    shape = tuple(sum(sizes) if i == axis else reduce(common, sizes) for i, sizes in columns)
    return Value("concat", parts[0].dtype, shape, parts, (axis,))


def select(x: Value, axis: int, index: int) -> Value:
    axis, size = x.axis(axis), x.shape[axis]
    if isinstance(size, int) and not -size <= index < size:
        raise Obstacle(f"an axis of size {size} has no index {index}")
    if x.data is not None:
        data = x.data[(slice(None),) * axis + (index, ...)]
        return symbolic(data, x.dtype) if x.is_symbolic else x.but(shape=data.shape, data=data)
    if size == 1:
        return reshape(x, x.resized(axis))
    return Value("select", x.dtype, x.resized(axis), (x,), (axis, index))


def take(x: Value, axis: int, ids: Value) -> Value:
    """`index_select` with indices of any rank."""
    count = product(ids.shape)
    operands = (x, reshape(ids, (count,)))
    picked = Value("index_select", x.dtype, x.resized(axis, count), operands, (x.axis(axis),))
    return reshape(picked, x.resized(axis, *ids.shape))


def gather(x: Value, axis: int, ids: Value) -> Value:
    return Value("gather", x.dtype, ids.shape, (x, ids), (x.axis(axis),))


def from_start(ids: Value, size: Size) -> Value:
    """ONNX counts a negative index from the end, where ingot reports it."""
    if ids.is_concrete and (isinstance(size, int) or ids.array.min(initial=0) >= 0):
        whole = ids.array.astype(INT64)
        return constant(whole + (whole < 0) * (size if isinstance(size, int) else 0), "indices")
    ids = cast(ids, INT64)
    return where(ids < 0, ids + size, ids)


def narrow(x: Value, axis: int, length: int, start: Value) -> Value:
    return Value("narrow", x.dtype, x.resized(axis, length), (x, start), (x.axis(axis), length))


def part(x: Value, axis: int, start: Size, stop: Size, step: int = 1) -> Value:
    """Python's `start:stop:step` along one axis."""
    axis, size = x.axis(axis), x.shape[axis]
    if isinstance(size, int) and isinstance(start, int) and isinstance(stop, int):
        kept = range(size)[start:stop:step]
        if kept == range(size):
            return x
        if x.is_concrete:
            data = x.array.take(np.array(kept, INT64), axis)
            return x.but(shape=data.shape, data=data)
        end = None if kept.stop in (-1, size) else kept.stop
        options = (axis, kept.start, end, step) if kept else (axis, 0, 0, 1)
        return Value("slice", x.dtype, x.resized(axis, len(kept)), (x,), options[: 3 + (step != 1)])
    if step < 0:
        return part(flip(x, axis), axis, -1 - start, -1 - stop, -step)
    return _run_time_part(x, axis, start, stop, step)


def _position(index: Size, size: Size) -> Size:
    """Where an end of a slice lies."""
    if isinstance(index, int) and abs(index) >= LONGEST_AXIS - 1:
        return size if index > 0 else 0
    if lowest(index) < 0 <= lowest(-index - 1):
        return size + index
    if lowest(index) < 0 <= lowest(-index):
        return size * least(-index, 1) + index  # -0 is the start.
    return size if lowest(index - size) >= 0 else index


def _run_time_part(x: Value, axis: int, start: Size, stop: Size, step: int) -> Value:
    size = x.shape[axis]
    first, last = _position(start, size), _position(stop, size)
    if (first, last, step) == (0, size, 1):
        return x
    # An end that is a formula may still lie a fixed distance from an end of the axis.
    begin, end = (at if isinstance(at, int) else at - size for at in (first, last))
    count = last - first
    if isinstance(count, int) and step == 1 and count > 0:
        reach = last if isinstance(last, int) else -begin
        is_inside = count == 1 or isinstance(reach, Formula) or reach <= lowest(size)
        if is_inside or not isinstance(start, int):
            return narrow(
                x, axis, count, number(begin, INT64) if isinstance(begin, int) else symbolic(first)
            )
    # An end such as `size - 8` changes its meaning if it is negative, so these throw then.
    may_turn = any(isinstance(at, Formula) and lowest(at) < 0 for at in (start, stop))
    if may_turn and (first, step) == (0, 1) and isinstance(end, int) and isinstance(last, Formula):
        return pad(x, axis, 0, end)
    if (
        isinstance(begin, int)
        and isinstance(end, int)
        and isinstance(size, Formula)
        and not may_turn
    ):
        if isinstance(last, int):
            last = least(last, size)
        if begin < 0:
            first = size - least(-begin, size)
        options = (axis, begin, None if last == size else end, step)[: 3 + (step != 1)]
        length = (last - first + step - 1) // step
        if isinstance(length, Formula):
            return Value("slice", x.dtype, x.resized(axis, length), (x,), options)
    # Where ONNX would cut this slice short, the index check throws.
    ids = arange((count + step - 1) // step) * step
    return take(x, axis, ids if first == 0 else ids + first)


def pad(x: Value, axis: int, before: int, after: int, fill: Value | float | str = 0) -> Value:
    if before == after == 0:
        return x
    if isinstance(fill, str):
        extra = [word(fill)]
    elif isinstance(fill, Value) and fill.scalar is None:
        extra = [reshape(fill, ())]
    else:
        plain = fill.scalar if isinstance(fill, Value) else fill
        extra = [number(plain, x.dtype)] if plain else []
    shape = x.resized(axis, x.shape[axis] + before + after)
    return Value("pad", x.dtype, shape, (x, *extra), (x.axis(axis), before, after))
