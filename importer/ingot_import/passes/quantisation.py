"""Simplifies what a quantised file spells out, so that its weights stay in 8 bits."""

from collections.abc import Sequence

import numpy as np

from ..ir.value import FLOAT, Value, cast, constant, place, pointwise, reachable, reduced
from .idioms import CONVOLUTIONS, Uses, idiom
from .layers import NORMS
from .patterns import Bindings, Pattern, matches

# Each place where activations are rounded is a module of its own. A scope's name ends at a NUL.
ROUNDING = "rounding\0"


def _member(data: object, name: str, dtype: np.dtype[np.generic] = FLOAT) -> Value:
    return constant(np.array(data, dtype), name).but(is_weight=True, is_buffer=True)


@idiom(("*", ("cast", ("rounded_product", "exact", "product", "step")), ("*", "step", "scale")))
def dynamic_quantisation(y: Value, m: Bindings, uses: Uses) -> Value | None:
    """The file rounds activations only to be fast, which `precision::int8_dynamic` does better."""
    product, scale = m["product"], m["scale"]
    x, weight = product.operands
    if scale.data is None or scale.array.size not in (1, weight.shape[0]):
        return None
    shape = (scale.array.size, *[1] * (weight.rank - 1)) if scale.array.size > 1 else ()
    scaled = weight * _member(scale.array.reshape(shape), "scale")
    return product.but(operands=[x, scaled])


OFFSET_WEIGHTS: Pattern = ("*", ("-", ("cast", "w"), ("cast", "zero")), "scale")


@idiom([(op, "x", OFFSET_WEIGHTS, *bias) for op in ("linear", "matmul") for bias in ([], ["b"])])
def zero_point_of_weights(y: Value, m: Bindings, uses: Uses) -> Value | None:
    """A zero point comes out of the product, as a multiple of each row's sum."""
    x, w, zero, scale = m["x"], m["w"], m["zero"], m["scale"]
    each = ((), (y.shape[-1], 1) if y.op == "linear" else y.shape[-1:])
    if w.rank != 2 or w.dtype.itemsize > 1 or zero.shape not in each or scale.shape not in each:
        return None
    if not (w.is_concrete and zero.is_concrete and scale.is_concrete):
        return None
    middle = 128 * (w.dtype.kind == "u")
    signed = _member(w.array.astype(int) - middle, "weight", np.dtype("int8"))
    offset = np.squeeze((middle - zero.array.astype(int)) * scale.array.astype(float))
    product = y.but(operands=[x, cast(signed, FLOAT) * scale, *y.operands[2:]])
    return product + reduced("sum", x, [-1]) * _member(offset, "offset")


STEPS: Pattern = ("round", ("/", "x", "scale"))
ROUNDED: Pattern = [
    ("*", ("clamp", STEPS, "#low", "#high"), "again"),
    (
        "*",
        ("-", ("clamp", ("+", STEPS, ("cast", "zero")), "#low", "#high"), ("cast", "back")),
        "again",
    ),
]


def as_rounding(y: Value, uses: Uses) -> Value | None:
    """A QuantizeLinear and its DequantizeLinear, as a module that is the same everywhere."""
    for m in matches(ROUNDED, y):
        zero, back = (m[name].scalar if name in m else 0 for name in ("zero", "back"))
        scale = m["scale"].scalar
        if None in (zero, scale) or (zero, scale) != (back, m["again"].scalar):
            continue
        step = _member(scale, "scale")
        low, high = (_member(m[f"#{end}"].scalar - zero, end) for end in ("low", "high"))
        result = pointwise("clamp", pointwise("round", m["x"] / step), low, high) * step
        place([result], (*(y.scope or ()), f"{ROUNDING}{result.serial}"), y.origin)
        return result
    return None


def is_all_quantised(outputs: Sequence[Value]) -> bool:
    """Whether `precision::int8_dynamic` would round no weights that the file has as floats."""
    for x in reachable(outputs):
        if x.op == "layer" and x.options[0] not in NORMS:
            return False
        is_rounded = x.op in ("linear", "matmul", "einsum", "index_select", *CONVOLUTIONS)
        if is_rounded and any(y.is_concrete and y.is_float and y.rank > 1 for y in x.operands):
            return False
    return True
