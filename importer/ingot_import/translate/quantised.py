"""Translates ONNX's quantisation. Weights keep their 8 bits."""

from collections.abc import Sequence

import numpy as np

from ..errors import Obstacle
from ..ir.movement import along, arange, reshape, take, transpose
from ..ir.products import linear, matmul
from ..ir.value import FLOAT, INT32, DType, Value, cast, computed_as, pointwise, reduced
from .elementwise import clamp
from .node import Node, stored_type, translates
from .windows import convolve

UINT8, INT8 = np.dtype("uint8"), np.dtype("int8")


def _named(x: Value, name: str) -> Value:
    """As literals, scales would keep equal blocks from sharing a struct."""
    return x.but(name=name, is_weight=True, is_buffer=True) if x.is_concrete else x


def _spread(n: Node, x: Value, values: Value, name: str) -> Value:
    """A scale or a zero point, shaped to broadcast against `x`."""
    axis, block = n.get("axis", 1), n.get("block_size")
    values = _named(values, name)
    if block:
        return take(values, axis, arange(x.shape[axis]) / block)
    return (
        reshape(values, ()) if values.shape in ((), (1,)) else along(values, x.axis(axis), x.rank)
    )


def _centred(x: Value, zero: Value | None, dtype: DType) -> Value:
    """`x - zero`. Where weights can lose their zero point and still fit in 8 bits, they do."""
    if zero is None or (zero.is_concrete and not zero.array.any()):
        return cast(x, dtype)
    if x.is_concrete and zero.is_concrete:
        shifted = x.array.astype(np.int64) - zero.array
        if (shifted == shifted.astype(INT8)).all():
            return cast(x.but(dtype=INT8, data=shifted.astype(INT8)), dtype)
    return cast(x, dtype) - cast(zero, dtype)


def _rounded(steps: Value, zero: Value | None, dtype: DType) -> Value:
    whole = pointwise("round", steps)
    if zero and not (zero.is_concrete and not zero.array.any()):
        whole += cast(zero, steps.dtype)
    if dtype.kind not in "iu":
        raise Obstacle(f"ingot does not quantise to {dtype}")
    return cast(clamp(whole, np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)


@translates("QuantizeLinear")
def quantise(n: Node) -> Value:
    n.ignore("saturate")  # It is for 8-bit floats.
    zero, code = n.optional(2), n.get("output_dtype")
    dtype = zero.dtype if zero else computed_as(stored_type(code)) if code else UINT8
    scale = _spread(n, n[0], n[1], "scale")
    return _rounded(
        cast(n[0], scale.dtype) / scale, zero and _spread(n, n[0], zero, "zero_point"), dtype
    )


@translates("DequantizeLinear")
def dequantise(n: Node) -> Value:
    n.ignore("output_dtype")
    x, zero = _named(n[0], "weight"), n.optional(2)
    if x.op == "cast" and x.operands[0].op == "clamp" and x.operands[0].dtype == FLOAT:
        limits = [limit.scalar for limit in x.operands[0].operands[1:]]
        is_rounded = limits == [np.iinfo(x.dtype).min, np.iinfo(x.dtype).max]
        sources = [x.operands[0].operands[0], *x.operands[0].operands[0].operands[:1]]
        x = x.operands[0] if is_rounded and any(y.op == "round" for y in sources) else x
    return _centred(x, zero and _spread(n, x, zero, "zero_point"), FLOAT) * _spread(
        n, x, n[1], "scale"
    )


@translates("DynamicQuantizeLinear")
def quantise_to_fit(n: Node) -> Sequence[Value]:
    x = n[0]
    low, high = (reduced(op, x, range(x.rank), keep=False) for op in ("min", "max"))
    low = pointwise("minimum", low, 0)
    span = pointwise("maximum", high, 0) - low
    scale = span / 255 + cast(pointwise("==", span, 0), FLOAT)
    zero = _rounded(-low / scale, None, UINT8)
    bytes_ = _rounded(x / scale, zero, UINT8)
    return [Value("rounded", UINT8, x.shape, (bytes_, x, scale, zero)), scale, zero]


def _product(n: Node, a: Value, a_zero: Value | None, b: Value, b_zero: Value | None) -> Value:
    """The exact product of two quantised tensors, in 32 bits."""
    is_conv, b = "Conv" in n.op, _named(b, "weight")
    is_linear = not is_conv and b.is_concrete and b.rank == 2
    b = transpose(b) if is_linear else b

    def multiply(x: Value, w: Value) -> Value:
        return convolve(n, x, w) if is_conv else linear(x, w) if is_linear else matmul(x, w)

    if b_zero and b_zero.rank == 1 and (is_conv or is_linear):
        b_zero = along(b_zero, 0, b.rank)
    b_zero = b_zero and _named(b_zero, "zero_point")
    rows = along(a_zero, -2, a.rank) if a_zero and a_zero.rank == 1 and a.rank > 1 else a_zero
    exact = multiply(_centred(a, rows, INT32), _centred(b, b_zero, INT32))
    if a.op == "rounded" and a.operands[3] is a_zero and b.is_concrete:
        _, x, scale, _ = a.operands
        return Value(
            "rounded_product",
            INT32,
            exact.shape,
            (exact, multiply(x, _centred(b, b_zero, FLOAT)), scale),
        )
    return exact


@translates("MatMulInteger", "ConvInteger")
def integer_product(n: Node) -> Value:
    return _product(n, n[0], n.optional(2), n[1], n.optional(3))


@translates("QLinearMatMul", "QLinearConv")
def scaled_product(n: Node) -> Value:
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero, *bias = n.inputs
    total = _product(n, a, a_zero, b, b_zero)
    if n.op == "QLinearConv":
        b_scale = along(b_scale, 1, total.rank)
        total = total + along(bias[0], 1, total.rank) if bias else total
    elif a_scale.shape not in ((), (1,)) or scale.shape not in ((), (1,)):
        raise Obstacle("ingot takes one scale for its first operand, and one for its result")
    return _rounded(cast(total, FLOAT) * (a_scale * b_scale / scale), zero, zero.dtype)
