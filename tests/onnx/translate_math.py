"""Writes ONNX's pointwise ops and reductions in ingot's public API."""

from functools import reduce

from onnx_case import Case, Skip, element_type, listed
from translation import TRANSLATIONS, move_axis, per_channel, translates


def formula(op: str, text: str, **defaults: float) -> None:
    """`{0}` stands for the first input, and `{alpha}` for an attribute."""
    TRANSLATIONS[op] = lambda c: text.format(
        *c.inputs, **{name: c.get(name, default) for name, default in defaults.items()}
    )


SAME_NAME = "Abs Ceil Cos Erf Exp Floor IsNaN Log Relu Round Sigmoid Sign Sin Sqrt Tanh"
for name in SAME_NAME.split():
    formula(name, name.lower() + "({0})")

formula("Acos", "atan2(sqrt((1 - {0}) * (1 + {0})), {0})")
formula("Acosh", "log({0} + sqrt(({0} - 1) * ({0} + 1)))")
formula("Add", "{0} + {1}")
formula("And", "{0} & {1}")
formula("Asin", "atan2({0}, sqrt((1 - {0}) * (1 + {0})))")
formula("Asinh", "sign({0}) * log(abs({0}) + sqrt({0} * {0} + 1))")
formula("Atan", "atan2({0}, ones_like({0}))")
formula("Atanh", "(log1p({0}) - log1p(-{0})) / 2")
formula("Celu", "{alpha} * elu({0} / {alpha})", alpha=1.0)
formula("Cosh", "(exp({0}) + exp(-{0})) / 2")
formula("Elu", "elu({0}, {alpha})", alpha=1.0)
formula("Equal", "{0} == {1}")
formula("Greater", "{0} > {1}")
formula("GreaterOrEqual", "{0} >= {1}")
formula("HardSigmoid", "clamp({alpha} * {0} + {beta}, 0, 1)", alpha=0.2, beta=0.5)
formula("HardSwish", "{0} * clamp({0} / 6 + 0.5, 0, 1)")
formula("Identity", "{0}")
formula("LeakyRelu", "leaky_relu({0}, {alpha})", alpha=0.01)
formula("Less", "{0} < {1}")
formula("LessOrEqual", "{0} <= {1}")
formula("LogSoftmax", "log_softmax<{axis}>({0})", axis=-1)
formula("MatMul", "matmul({0}, {1})")
formula("Mul", "{0} * {1}")
formula("Neg", "-{0}")
formula("Not", "!{0}")
formula("Or", "{0} | {1}")
formula("Reciprocal", "1 / {0}")
formula("Selu", "{gamma} * elu({0}, {alpha})", alpha=1.6732632423543772, gamma=1.0507009873554805)
formula("Shrink", "where(abs({0}) > {lambd}, {0} - sign({0}) * {bias}, 0)", lambd=0.5, bias=0.0)
formula("Sinh", "(expm1({0}) - expm1(-{0})) / 2")
formula("Size", "sum(ones_like(cast<bool>({0})))")
formula("Softmax", "softmax<{axis}>({0})", axis=-1)
formula("Softplus", "softplus({0})")
formula("Softsign", "{0} / (1 + abs({0}))")
formula("Sub", "{0} - {1}")
formula("Tan", "sin({0}) / cos({0})")
formula("ThresholdedRelu", "where({0} > {alpha}, {0}, 0)", alpha=1.0)
formula("Where", "where({0}, {1}, {2})")
formula("Xor", "{0} ^ {1}")


@translates("PRelu")
def learned_leak(c: Case) -> str:
    slope = per_channel(c[1], c[0]) if c.opset < 7 else c[1]
    return f"where({c[0]} < 0, {slope} * {c[0]}, {c[0]})"


@translates("Div")
def divide(c: Case) -> str:
    return f"trunc_div({c[0]}, {c[1]})" if "int" in c[0].element else f"{c[0]} / {c[1]}"


@translates("Mod")
def modulo(c: Case) -> str:
    if c.get("fmod"):
        magnitude = f"remainder(abs({c[0]}), abs({c[1]}))"
        return f"sign({c[0]}) * {magnitude}"
    return f"remainder({c[0]}, {c[1]})"


@translates("Pow")
def power(c: Case) -> str:
    return f"cast<{c[0].element}>(pow({c[0]}, {c[1]}))"


@translates("BitShift")
def shift(c: Case) -> str:
    factor = f"pow(2, {c[1]})"
    return f"{c[0]} * {factor}" if c.get("direction") == "LEFT" else f"floor_div({c[0]}, {factor})"


@translates("Max", "Min", "Sum", "Mean")
def variadic(c: Case) -> str:
    step = {"Max": "maximum({}, {})", "Min": "minimum({}, {})"}.get(c.op, "({} + {})")
    folded = reduce(step.format, map(str, c.inputs))
    return f"{folded} / {len(c.inputs)}" if c.op == "Mean" else folded


@translates("Clip")
def clip(c: Case) -> str:
    low, high = c.optional(1) or c.get("min"), c.optional(2) or c.get("max")
    if low and high:
        return f"clamp({c[0]}, {low}, {high})"
    return f"maximum({c[0]}, {low})" if low else f"minimum({c[0]}, {high})" if high else str(c[0])


@translates("IsInf")
def is_infinite(c: Case) -> str:
    side = "<" if not c.get("detect_positive", 1) else "" if c.get("detect_negative", 1) else ">"
    return f"isinf({c[0]})" + (f" & ({c[0]} {side} 0)" if side else "")


@translates("Cast", "CastLike")
def convert(c: Case) -> str:
    to = element_type(c.get("to")) if c.op == "Cast" else c[1].element
    if to == "bfloat16":
        raise Skip("Casts to `bfloat16` whose data is truncated, where ingot and PyTorch round")
    return f"cast<{to}>({c[0]})"


# `{over}` stands for the axes, and `{keep}` for the keepdim argument.
REDUCTIONS = {
    "ReduceL1": "sum{over}(abs({x}){keep})",
    "ReduceL2": "sqrt(sum{over}({x} * {x}{keep}))",
    "ReduceLogSum": "log(sum{over}({x}{keep}))",
    "ReduceLogSumExp": "logsumexp{over}({x}{keep})",
    "ReduceMax": "max{over}({x}{keep})",
    "ReduceMean": "mean{over}({x}{keep})",
    "ReduceMin": "min{over}({x}{keep})",
    "ReduceProd": "prod{over}({x}{keep})",
    "ReduceSum": "sum{over}({x}{keep})",
    "ReduceSumSquare": "sum{over}({x} * {x}{keep})",
}


def keepdim(c: Case) -> str:
    return ", keepdim" if c.get("keepdims", 1) else ""


@translates(*REDUCTIONS)
def reduction(c: Case) -> str:
    axes = c.values(1, c.get("axes", []))
    if not axes and c.get("noop_with_empty_axes"):
        return str(c[0])
    return REDUCTIONS[c.op].format(x=c[0], over=f"<{listed(axes)}>", keep=keepdim(c))


@translates("ArgMax", "ArgMin")
def position_of_extreme(c: Case) -> str:
    axis = c.get("axis", 0)
    search = f"{c.op.lower()}<{axis}>"
    if c.get("select_last_index"):
        return f"{c[0].shape[axis] - 1} - {search}(flip<{axis}>({c[0]}){keepdim(c)})"
    return f"{search}({c[0]}{keepdim(c)})"


@translates("Hardmax")
def hardmax(c: Case) -> str:
    axis = c.get("axis", -1)
    hot = f"one_hot<{c[0].shape[axis]}>(argmax<{axis}>({c[0]}))"
    return f"cast<float>({move_axis(hot, c[0].rank, -1, axis)})"


@translates("CumSum")
def running_sum(c: Case) -> str:
    (axis,) = c.values(1)
    turn = f"flip<{axis}>" if c.get("reverse") else ""
    total = f"cumsum<{axis}>({turn}({c[0]}))"
    return f"{turn}(pad<{axis}, 1, -1>({total}))" if c.get("exclusive") else f"{turn}({total})"


@translates("Einsum")
def einsum(c: Case) -> str:
    return f'einsum<"{c.get("equation")}">({listed(c.inputs)})'
