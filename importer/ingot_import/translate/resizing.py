"""Translates Resize and Upsample: to `interpolate` where it means the same, else axis by axis."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..errors import Obstacle
from ..ir.movement import along, arange, expand, reshape, take, unsqueeze
from ..ir.sizes import Formula, Shape, Size, Undecided, floor, quotient
from ..ir.value import DOUBLE, FLOAT, INT64, Operand, Value, cast, pointwise, symbolic, where
from .elementwise import clamp
from .folding import as_fraction
from .node import Node, translates

PLACEMENTS = (
    "half_pixel",
    "pytorch_half_pixel",
    "half_pixel_symmetric",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
)


@dataclass
class Resizing:
    mode: str
    placement: str
    rounding: str
    cubic: float
    excludes_outside: bool
    outside: float

    @property
    def is_centred(self) -> bool:
        return self.placement in ("half_pixel", "pytorch_half_pixel")

    @property
    def repeats(self) -> bool:
        """Whether a whole factor repeats each element equally often."""
        if self.is_centred:
            return self.mode == "nearest" and self.rounding.startswith("round")
        is_plain = self.placement in ("asymmetric", "tf_half_pixel_for_nn")
        return self.mode == "nearest" and is_plain and self.rounding == "floor"


@dataclass
class Axis:
    position: int
    old: Size
    new: Size
    scale: float | None  # None if the node gives the new size.
    region: tuple[float, float]

    @property
    def factor(self) -> int | None:
        """The scale, if it is a whole number."""
        try:
            ratio = quotient(self.new, self.old)
        except Undecided:
            return None
        return ratio if isinstance(ratio, int) and self.scale in (None, ratio) else None


def _scaled(size: Size, scale: float) -> Size:
    """In `float`, as in ONNX Runtime, 0.7 times 10 is 7, though that 0.7 is a little less."""
    if isinstance(size, int):
        return int(np.float32(scale) * np.float32(size))
    return floor(size * as_fraction(scale, FLOAT))


def _axes(n: Node) -> list[Axis]:
    x = n[0]
    positions = [x.axis(axis) for axis in n.get("axes", range(x.rank))]
    is_old = n.op == "Upsample" or n.opset < 11
    scales = n.numbers(1 if is_old else 2, "scales")
    if scales:
        sizes = [_scaled(x.shape[axis], k) for k, axis in zip(scales, positions, strict=True)]
    else:
        sizes = n.sizes(3, "sizes")
    crops = n.get("coordinate_transformation_mode") == "tf_crop_and_resize"
    region = n.numbers(1, "roi") if crops else [0] * len(positions) + [1] * len(positions)
    return [
        Axis(
            axis,
            x.shape[axis],
            sizes[i],
            scales[i] if scales else None,
            (region[i], region[len(positions) + i]),
        )
        for i, axis in enumerate(positions)
    ]


def _as_interpolate(x: Value, axes: list[Axis], how: Resizing) -> Value | None:
    """PyTorch's op covers the modes that its exporters write."""
    changed = {axis.position: axis for axis in axes}
    if x.rank != 4 or not set(changed) <= {2, 3}:
        return None
    both = [changed.get(i, Axis(i, x.shape[i], x.shape[i], None, (0, 1))) for i in (2, 3)]
    factors = tuple(axis.factor for axis in both)
    if any(axis.scale is not None and not axis.factor for axis in both):
        return None
    if how.repeats and None not in factors:
        mode: dict[str, object] = {}
    elif (
        how.mode == "linear" and x.is_float and (how.is_centred or how.placement == "align_corners")
    ):
        if how.placement == "pytorch_half_pixel" and any(axis.new == 1 for axis in both):
            return None
        mode = {"mode": '"bilinear"'} | ({} if how.is_centred else {"align_corners": True})
    else:
        return None
    shape: Shape = (*x.shape[:2], *(axis.new for axis in both))
    if None not in factors:
        amount = {"scale_factor": factors[0] if factors[0] == factors[1] else factors}
    elif not any(isinstance(size, Formula) for size in shape[2:]):
        amount = {"size": shape[2:]}  # type: ignore[dict-item]
    else:
        return Value(
            "interpolate", x.dtype, shape, (x, Value("outline", x.dtype, shape[2:])), (mode,)
        )
    return Value("interpolate", x.dtype, shape, (x,), (amount | mode,))


def _coordinates(axis: Axis, how: Resizing) -> Value:
    """Where each new element lies on the old axis. `float` rounds as in ONNX Runtime."""
    at, old, new = arange(axis.new, FLOAT), symbolic(axis.old, FLOAT), symbolic(axis.new, FLOAT)
    scale: Operand = new / old if axis.scale is None else axis.scale
    steps = pointwise("maximum", new - 1, 1)
    match how.placement:
        case "asymmetric":
            return at / scale
        case "tf_half_pixel_for_nn":
            return (at + 0.5) / scale
        case "align_corners":
            return at * (old - 1) / steps
        case "tf_crop_and_resize":
            start, end = axis.region
            share = where(new > 1, at / steps, 0.5)
            return (share * (end - start) + start) * (old - 1)
    centred = (at + 0.5) / scale - 0.5
    if how.placement == "half_pixel_symmetric":
        return centred + old / 2 * (1 - new / (old * scale))
    return where(new > 1, centred, 0) if how.placement == "pytorch_half_pixel" else centred


def _cubic_weight(distance: Value, a: float) -> Value:
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    return where(distance > 1, ((distance - 5) * distance + 8) * distance * a - 4 * a, near)


def _resample(x: Value, axis: Axis, how: Resizing) -> Value:
    if how.repeats and axis.factor:
        copies = expand(
            unsqueeze(x, axis.position + 1), x.resized(axis.position, axis.old, axis.factor)
        )
        return reshape(copies, x.resized(axis.position, axis.new))
    at, last = _coordinates(axis, how), axis.old - 1

    def pick(position: Value) -> Value:
        return take(x, axis.position, clamp(cast(position, INT64), 0, last))

    if how.mode == "nearest":
        shift = {"round_prefer_floor": 0.5, "round_prefer_ceil": -0.5}.get(how.rounding, 0)
        is_up = how.rounding in ("ceil", "round_prefer_floor")
        y = pick(pointwise("ceil" if is_up else "floor", at - shift))
    else:
        taps = [
            pointwise("floor", at) - i
            for i in ((0, -1) if how.mode == "linear" else (1, 0, -1, -2))
        ]
        distances = [pointwise("abs", at - tap) for tap in taps]
        weights = [
            1 - d if how.mode == "linear" else _cubic_weight(d, how.cubic) for d in distances
        ]
        if how.excludes_outside:
            inside = [(tap >= 0) & (tap < axis.old) for tap in taps]
            weights = [where(kept, w, 0) for kept, w in zip(inside, weights, strict=True)]
            total = reduce(Value.__add__, weights)
            weights = [w / total for w in weights]
        wide = DOUBLE if x.dtype == DOUBLE else FLOAT
        terms = (
            cast(pick(tap), wide) * along(cast(w, wide), axis.position, x.rank)
            for tap, w in zip(taps, weights, strict=True)
        )
        y = cast(reduce(Value.__add__, terms), x.dtype)
    if how.placement == "tf_crop_and_resize":
        is_inside = (at >= 0) & pointwise("<=", at, last)
        return where(along(is_inside, axis.position, x.rank), y, how.outside)
    return y


@translates("Resize", "Upsample")
def resize(n: Node) -> Value:
    is_old = n.op == "Upsample" or n.opset < 11
    how = Resizing(
        n.choice("mode", "nearest", "linear", "bilinear", "cubic").removeprefix("bi"),
        "asymmetric" if is_old else n.choice("coordinate_transformation_mode", *PLACEMENTS),
        n.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        n.get("cubic_coeff_a", -0.75),
        bool(n.get("exclude_outside")),
        n.get("extrapolation_value", 0.0),
    )
    axes = [a for a in _axes(n) if a.factor != 1 or a.region != (0, 1)]
    if is_old:
        if (
            any(axis.scale is not None and axis.scale < 1 for axis in axes)
            and how.mode == "nearest"
        ):
            raise Obstacle(
                "before opset 11, shrinking has no defined rounding", "export with a newer opset"
            )
        how.rounding = "floor"
    if not axes:
        return n[0]
    return _as_interpolate(n[0], axes, how) or reduce(lambda x, a: _resample(x, a, how), axes, n[0])
