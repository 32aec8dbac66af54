"""Translates ONNX's pointwise ops."""

import math
from collections.abc import Callable
from functools import partial, reduce

from ..ir.movement import along, reshape
from ..ir.value import DOUBLE, Operand, Value, cast, computed_as, pointwise, where
from .node import TRANSLATIONS, Node, stored_type, translates

SAME_NAME = (
    "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor HardSwish IsNaN Log Mish "
    "Relu Round Sigmoid Sign Sin Sinh Softplus Sqrt Tan Tanh"
)
UNARY = {op: op.lower() for op in SAME_NAME.split()} | {"Neg": "negate", "Not": "!"}
BINARY = {
    "Add": "+",
    "Sub": "-",
    "Mul": "*",
    "And": "&",
    "Or": "|",
    "Xor": "^",
    "BitwiseAnd": "&",
    "BitwiseOr": "|",
    "BitwiseXor": "^",
    "Equal": "==",
    "Greater": ">",
    "GreaterOrEqual": ">=",
    "Less": "<",
    "LessOrEqual": "<=",
}
SELU_ALPHA, SELU_GAMMA = 1.6732632423543772, 1.0507009873554805

FORMULAS: dict[str, Callable[[Node], Value]] = {
    "BitwiseNot": lambda n: pointwise("^", n[0], -1 if n[0].dtype.kind == "i" else 255),
    "Celu": lambda n: pointwise("elu", n[0] / n.get("alpha", 1.0)) * n.get("alpha", 1.0),
    "Elu": lambda n: pointwise("elu", n[0], n.get("alpha", 1.0)),
    "LeakyRelu": lambda n: pointwise("leaky_relu", n[0], n.get("alpha", 0.01)),
    "Reciprocal": lambda n: 1 / n[0],
    "Softsign": lambda n: n[0] / (1 + pointwise("abs", n[0])),
    "ThresholdedRelu": lambda n: where(n[0] > n.get("alpha", 1.0), n[0], 0),
    "Where": lambda n: where(n[0], n[1], n[2]),
}
TRANSLATIONS.update(FORMULAS)


@translates(*UNARY)
def unary(n: Node) -> Value:
    return pointwise(UNARY[n.op], n[0])


def pair(n: Node) -> tuple[Value, Value]:
    """Before opset 7, an attribute says at which axis the second operand starts."""
    n.ignore("broadcast")
    axis = n.get("axis")
    if axis is None:
        return n[0], n[1]
    return n[0], reshape(n[1], n[1].shape + (1,) * (n[0].rank - n[0].axis(axis) - n[1].rank))


@translates(*BINARY)
def binary(n: Node) -> Value:
    return pointwise(BINARY[n.op], *pair(n))


@translates("Div")
def divide(n: Node) -> Value:
    a, b = pair(n)
    return a / b


@translates("Mod")
def modulo(n: Node) -> Value:
    if n.get("fmod"):
        magnitude = pointwise("remainder", pointwise("abs", n[0]), pointwise("abs", n[1]))
        return pointwise("sign", n[0]) * magnitude
    return pointwise("remainder", n[0], n[1])


@translates("Pow")
def power(n: Node) -> Value:
    base, exponent = pair(n)
    if base.is_float and exponent.scalar is not None and exponent.rank <= base.rank:
        return pointwise("pow", base, exponent.scalar)
    dtype = DOUBLE if exponent.is_float and not base.is_float else base.dtype
    return cast(pointwise("pow", cast(base, dtype), cast(exponent, dtype)), base.dtype)


@translates("BitShift")
def shift(n: Node) -> Value:
    factor = pointwise("pow", 2, n[1])
    is_left = n.choice("direction", "LEFT", "RIGHT") == "LEFT"
    return n[0] * factor if is_left else pointwise("floor_div", n[0], factor)


@translates("Max", "Min", "Sum", "Mean")
def variadic(n: Node) -> Value:
    op = {"Max": "maximum", "Min": "minimum"}.get(n.op, "+")
    folded = reduce(partial(pointwise, op), n.inputs)
    return folded / len(n.inputs) if n.op == "Mean" else folded


def clamp(x: Value, low: Operand, high: Operand) -> Value:
    return pointwise("clamp", x, low, high)


@translates("Clip")
def clip(n: Node) -> Value:
    low, high = n.optional(1) or n.get("min"), n.optional(2) or n.get("max")
    if low is not None and high is not None:
        return clamp(n[0], low, high)
    if low is not None:
        return pointwise("maximum", n[0], low)
    return n[0] if high is None else pointwise("minimum", n[0], high)


@translates("HardSigmoid")
def hard_sigmoid(n: Node) -> Value:
    alpha, beta = n.get("alpha", 0.2), n.get("beta", 0.5)
    if math.isclose(alpha, 1 / 6, rel_tol=1e-6) and beta == 0.5:
        return pointwise("hardsigmoid", n[0])
    return clamp(n[0] * alpha + beta, 0, 1)


@translates("Selu")
def selu(n: Node) -> Value:
    alpha, gamma = n.get("alpha", SELU_ALPHA), n.get("gamma", SELU_GAMMA)
    if math.isclose(alpha, SELU_ALPHA, rel_tol=1e-7) and math.isclose(
        gamma, SELU_GAMMA, rel_tol=1e-7
    ):
        return pointwise("selu", n[0])
    return pointwise("elu", n[0], alpha) * float(gamma)


@translates("Gelu")
def gelu(n: Node) -> Value:
    is_exact = n.choice("approximate", "none", "tanh") == "none"
    return pointwise("gelu" if is_exact else "gelu_tanh", n[0])


@translates("Shrink")
def shrink(n: Node) -> Value:
    x, limit, bias = n[0], n.get("lambd", 0.5), n.get("bias", 0.0)
    return where(x < -limit, x + bias, where(x > limit, x - bias, 0))


@translates("PRelu")
def learned_leak(n: Node) -> Value:
    x, slope = n[0], n[1].but(is_weight=True) if n[1].is_concrete else n[1]
    if n.opset < 7 and slope.rank == 1 and x.rank > 1:
        slope = along(slope, 1, x.rank)
    return pointwise("leaky_relu", x, slope) if x.is_float else where(x < 0, slope * x, x)


@translates("IsInf")
def is_infinite(n: Node) -> Value:
    positive, negative = n.get("detect_positive", 1), n.get("detect_negative", 1)
    result = pointwise("isinf", n[0])
    result = result if positive else result & (n[0] < 0)
    return result if negative else result & (n[0] > 0)


@translates("Cast")
def convert(n: Node) -> Value:
    n.ignore("saturate", "round_mode")  # They are for 8-bit floats.
    stored = stored_type(n.get("to"))
    return cast(cast(n[0], stored), computed_as(stored))


@translates("CastLike")
def convert_like(n: Node) -> Value:
    n.ignore("saturate", "round_mode")
    return cast(n[0], n[1].dtype)
