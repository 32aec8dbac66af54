"""Builds matrix products, and works out their shapes."""

from ..errors import Obstacle
from .shapes import broadcast, common
from .value import DType, Value


def matmul(a: Value, b: Value, dtype: DType | None = None) -> Value:
    if not a.rank or not b.rank:
        raise Obstacle("an operand of the product has no axes")
    common(a.shape[-1], b.shape[-min(b.rank, 2)])
    columns = b.shape[-1:] if b.rank > 1 else ()
    shape = (*broadcast(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], *columns)
    return Value("matmul", dtype or a.dtype, shape, (a, b), (dtype,) if dtype else ())


def linear(x: Value, weight: Value, *bias: Value) -> Value:
    outputs, inputs = weight.shape
    common(x.shape[-1], inputs)
    return Value("linear", x.dtype, x.resized(-1, outputs), (x, weight, *bias))
