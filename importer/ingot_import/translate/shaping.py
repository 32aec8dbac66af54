"""Translates the ONNX ops that make, reshape, cut or join tensors."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from ..errors import Obstacle
from ..ir import movement
from ..ir.movement import along, arange, full, part, permute, reshape, take, unsqueeze
from ..ir.shapes import Implied, common, fixed
from ..ir.sizes import Formula, Size, Undecided, greatest, known_at_least, lowest, product
from ..ir.value import (
    BOOL,
    FLOAT,
    INT64,
    Value,
    cast,
    computed_as,
    constant,
    pointwise,
    symbolic,
    where,
)
from .elementwise import clamp
from .node import Entity, NeedsConstant, Node, stored_type, translates


@translates("Constant")
def literal(n: Node) -> Value:
    (name,) = n.attributes
    dtype = FLOAT if "float" in name else INT64 if "int" in name else None
    if name == "sparse_value":
        raise Obstacle("ingot has no sparse tensors")
    return constant(np.asarray(n.get(name), dtype))


@translates("Identity")
def identity(n: Node) -> Sequence[Entity]:
    """PyTorch merges weights that happen to be equal, and marks each copy so."""
    x = n.entities[0]
    assert x is not None
    return [x.but() if isinstance(x, Value) and x.is_concrete else x]


@translates("Dropout")
def dropout(n: Node) -> Sequence[Value]:
    n.ignore("ratio", "seed", "is_test")
    if n.numbers(2, "training_mode", [False])[0] and n.numbers(1, "ratio", [0.5])[0]:
        raise Obstacle("its result is random", "export the model in eval mode")
    return [n[0], full(n[0].shape, True, BOOL)]


@translates("Shape")
def shape_of(n: Node) -> Value:
    return symbolic([known_at_least(size, 1) for size in n[0].shape[n.get("start") : n.get("end")]])


@translates("Size")
def size_of(n: Node) -> Value:
    return symbolic(known_at_least(product(n[0].shape), 1))


@translates("ConstantOfShape")
def constant_of_shape(n: Node) -> Value:
    fill = constant(n.get("value", np.zeros(1, FLOAT)))
    return full(tuple(n.sizes(0, "shape")), fill.scalar, fill.dtype)


@translates("EyeLike")
def eye_like(n: Node) -> Value:
    dtype = computed_as(stored_type(n.get("dtype"))) if n.get("dtype") else n[0].dtype
    rows, columns = map(arange, n[0].shape)
    return cast(pointwise("==", unsqueeze(rows, 1) + n.get("k", 0), columns), dtype)


@translates("Range")
def count(n: Node) -> Value:
    n.ignore("stash_type")
    (start,), (limit,), (step,) = n.sizes(0, "start"), n.sizes(1, "limit"), n.numbers(2, "delta")
    if all(x.is_concrete for x in n.inputs):
        length: Size = max(math.ceil(fixed(limit - start, "the length") / step), 0)
    elif step % 1 or any(isinstance(end, float) and end % 1 for end in (start, limit)):
        raise NeedsConstant("its length", n[1] - n[0])
    else:
        first, last = (end if isinstance(end, Formula) else int(end) for end in (start, limit))
        length = -((first - last) // int(step))
        length = greatest(length, 0) if isinstance(length, int) else length
    steps: Value = arange(length, n[0].dtype) * step
    return steps if start == 0 else steps + reshape(n[0], ())


@translates("Reshape")
def reshape_op(n: Node) -> Value:
    x, copies = n[0], not n.get("allowzero")
    shape = [x.shape[i] if copies and s == 0 else s for i, s in enumerate(n.sizes(1, "shape"))]
    if -1 in shape:
        left, over = list(x.shape), []
        for size in shape:
            if size in left:
                left.remove(size)
            elif size != -1:
                over.append(size)
        try:
            shape[shape.index(-1)] = product(left) // product(over)
        except Undecided:
            raise NeedsConstant("the size that -1 stands for", n[1]) from None
    if x.is_fixed and product(shape) != product(x.shape):
        raise Obstacle(
            f"{x} cannot take the shape [{', '.join(map(str, shape))}]", "check each --dim"
        )
    if isinstance(total := product(shape), int) and not x.is_fixed:
        (*_, size) = (size for size in x.shape if isinstance(size, Formula))
        if isinstance(others := product(s for s in x.shape if s is not size), int) and others:
            common(size, total // others)
    return reshape(x, shape)


@translates("Flatten")
def flatten(n: Node) -> Value:
    axis = n.get("axis", 1)
    return reshape(n[0], (product(n[0].shape[:axis]), product(n[0].shape[axis:])))


@translates("Squeeze")
def squeeze(n: Node) -> Value:
    x = n[0]
    axes = {x.axis(axis) for axis in n.numbers(1, "axes")}
    for axis in sorted(axes, reverse=True):
        if isinstance(x.shape[axis], int):
            common(x.shape[axis], 1)
        x = movement.select(x, axis, 0) if x.shape[axis] == 1 else _only_element(x, axis)
    if not axes:
        for size in x.shape:
            if lowest(size) < 2:
                fixed(size, "without `axes`, an axis that may have size 1")
    return x if axes else reshape(x, [size for size in x.shape if size != 1])


def _only_element(x: Value, axis: int) -> Value:
    try:
        common(x.shape[axis], 1)
    except Implied:
        raise
    except Obstacle:
        pass  # The reshape checks the size at each call.
    return reshape(x, x.resized(axis))


@translates("Unsqueeze")
def unsqueeze_op(n: Node) -> Value:
    x, axes = n[0], n.numbers(1, "axes")
    for axis in sorted(axis % (x.rank + len(axes)) for axis in axes):
        x = unsqueeze(x, axis)
    return x


@translates("Transpose")
def transpose(n: Node) -> Value:
    return permute(n[0], n.get("perm", range(n[0].rank)[::-1]))


@translates("Expand")
def expand(n: Node) -> Value:
    return movement.expand(n[0], tuple(n.sizes(1, "shape")))


@translates("Tile")
def tile(n: Node) -> Value:
    x = n[0]
    for axis, times in enumerate(n.sizes(1, "repeats")):
        size = x.shape[axis]
        spaced = movement.expand(unsqueeze(x, axis), x.resized(axis, times, size))
        x = reshape(spaced, x.resized(axis, times * size))
    return x


@translates("Concat")
def concat(n: Node) -> Value:
    return movement.concat(n.inputs, n.get("axis", 1))


def pieces(x: Value, axis: int, sizes: Sequence[Size]) -> list[Value]:
    return [part(x, axis, *ends) for ends in pairwise(accumulate(sizes, initial=0))]


@translates("Split")
def split(n: Node) -> Sequence[Value]:
    n.ignore("num_outputs")
    axis, sizes = n.get("axis", 0), n.sizes(1, "split")
    if not sizes:
        each = (n[0].shape[axis] + n.outputs - 1) // n.outputs
        sizes = [each] * (n.outputs - 1) + [n[0].shape[axis] - each * (n.outputs - 1)]
    return pieces(n[0], axis, sizes)


def _distance(start: Value, end: Value) -> int | None:
    """The length of a slice that starts where the data says, if that is fixed."""

    def bare(x: Value) -> Value:
        return (
            bare(x.operands[0]) if x.op in ("reshape", "cast") and not x.operands[0].is_float else x
        )

    start, end = bare(start), bare(end)
    is_offset = end.op == "+" and bare(end.operands[0]) is start
    return end.operands[1].scalar if is_offset else None


@translates("Slice")
def slice_op(n: Node) -> Value:
    if n.optional(1) and n[1].data is None and n[1].shape == (1,):
        length = _distance(n[1], n[2])
        if length is not None and n.numbers(4, "steps", [1]) == [1]:
            ids = arange(length) + cast(n[1], INT64)
            return take(n[0], n.numbers(3, "axes", [0])[0], ids)
    x, starts, ends = n[0], n.sizes(1, "starts"), n.sizes(2, "ends")
    axes = n.numbers(3, "axes", range(len(starts)))
    steps = n.numbers(4, "steps", [1] * len(starts))
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        x = part(x, axis, start, end, step)
    return x


PAD_MODES = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}


@translates("Pad")
def pad(n: Node) -> Value:
    x, amounts, mode = n[0], n.sizes(1, "pads"), n.choice("mode", "constant", *PAD_MODES)
    axes = n.numbers(3, "axes", range(x.rank))
    fill = n.optional(2) or n.get("value", 0)
    for axis, before, after in zip(axes, amounts[: len(axes)], amounts[len(axes) :], strict=True):
        size = x.shape[axis]
        if isinstance(before, int) and isinstance(after, int):
            most = {"reflect": size - 1, "wrap": size}.get(mode)
            if not isinstance(most, int) or max(before, after, 0) <= most:
                x = movement.pad(x, axis, before, after, PAD_MODES.get(mode, fill))
                continue
        x = pad_by_index(x, axis, arange(before + size + after) - before, mode, fill)
    return x


def pad_by_index(x: Value, axis: int, at: Value, mode: str, fill: Value | float) -> Value:
    last = x.shape[axis] - 1
    if mode == "wrap":
        return take(x, axis, pointwise("remainder", at, last + 1))
    if mode == "reflect":
        phase = pointwise("remainder", at, 2 * last)
        return take(x, axis, pointwise("minimum", phase, pointwise("-", 2 * last, phase)))
    nearest = clamp(at, 0, last)
    y = take(x, axis, nearest)
    return (
        y if mode == "edge" else where(along(pointwise("==", at, nearest), axis, x.rank), y, fill)
    )


@translates("DepthToSpace")
def depth_to_space(n: Node) -> Value:
    (batch, depth, height, width), b = n[0].shape, n.get("blocksize")
    channels = fixed(depth, "the depth") // b // b
    shape = (batch, channels, height * b, width * b)
    if n.choice("mode", "DCR", "CRD") == "CRD":
        return Value("pixel_shuffle", n[0].dtype, shape, (n[0],), (b,))
    blocks = reshape(n[0], (batch, b, b, channels, height, width))
    return reshape(permute(blocks, (0, 3, 4, 1, 5, 2)), shape)


@translates("SpaceToDepth")
def space_to_depth(n: Node) -> Value:
    (batch, depth, height, width), b = n[0].shape, n.get("blocksize")
    rows = reshape(n[0], (batch, depth, height // b, b, width))
    blocks = reshape(rows, (batch, depth, height // b, b, width // b, b))
    order = (0, 3, 5, 1, 2, 4) if n.choice("mode", "DCR", "CRD") == "DCR" else (0, 1, 3, 5, 2, 4)
    return reshape(permute(blocks, order), (batch, depth * b * b, height // b, width // b))


@translates("Trilu")
def triangle(n: Node) -> Value:
    x, upper, k = n[0], n.get("upper", 1), n.optional(1)
    if k is None or k.is_concrete:
        return Value("triu" if upper else "tril", x.dtype, x.shape, (x,), (k.scalar,) if k else ())
    diagonal = arange(x.shape[-1]) - unsqueeze(arange(x.shape[-2]), 1)
    return where(pointwise(">=" if upper else "<=", diagonal, reshape(k, ())), x, 0)
