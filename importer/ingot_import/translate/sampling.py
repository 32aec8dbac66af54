"""Translates GridSample, as a weighted sum of gathers."""

from functools import reduce
from itertools import product as combinations

from ..ir.movement import expand, gather, reshape, select
from ..ir.shapes import common
from ..ir.sizes import Size, product
from ..ir.value import INT64, Value, cast, pointwise, symbolic, where
from .elementwise import clamp
from .node import Node, translates


def _coordinate(place: Value, size: Size, aligns: bool, border: str) -> Value:
    """From -1 and 1 at the edges to pixels."""
    count = symbolic(size, place.dtype)
    at = (place + 1) / 2 * (count - 1) if aligns else ((place + 1) * count - 1) / 2
    if border == "reflection":
        margin = 0.0 if aligns else 0.5
        span = pointwise("maximum", count - 1 + 2 * margin, 1)
        phase = pointwise("remainder", at + margin, 2 * span)
        at = pointwise("minimum", phase, 2 * span - phase) - margin
    return at if border == "zeros" else clamp(at, 0, count - 1)


@translates("GridSample")
def grid_sample(n: Node) -> Value:
    x, grid = n[0], cast(n[1], n[0].dtype)
    is_nearest = n.choice("mode", "linear", "bilinear", "nearest") == "nearest"
    border = n.choice("padding_mode", "zeros", "border", "reflection")
    batch, channels, sizes = common(x.shape[0], grid.shape[0]), x.shape[1], x.shape[2:]
    points = product(grid.shape[1:-1])

    taps = []  # For each axis, the pixels beside each point, and their weights.
    for axis, size in enumerate(sizes):
        place = reshape(select(grid, -1, len(sizes) - 1 - axis), (batch, 1, points))
        at = _coordinate(place, size, bool(n.get("align_corners")), border)
        low = pointwise("round" if is_nearest else "floor", at)
        taps.append([(low, None)] if is_nearest else [(low, 1 - (at - low)), (low + 1, at - low)])

    pixels, terms = reshape(x, (batch, channels, product(sizes))), []
    for corner in combinations(*taps):
        ids: list[Value] = []
        tests = []
        for (at, _), size in zip(corner, sizes, strict=True):
            inside = clamp(cast(at, INT64), 0, size - 1)
            ids.append(ids[-1] * size + inside if ids else inside)
            tests.append(pointwise("==", cast(inside, at.dtype), at))
        term = gather(pixels, 2, expand(ids[-1], (batch, channels, points)))
        term = reduce(Value.__mul__, (weight for _, weight in corner if weight), term)
        terms.append(where(reduce(Value.__and__, tests), term, 0))
    return reshape(reduce(Value.__add__, terms), (batch, channels, *grid.shape[1:-1]))
