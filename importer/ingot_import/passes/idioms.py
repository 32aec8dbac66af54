"""Puts back together the ops that exporters spell out."""

import math
from collections import Counter
from collections.abc import Callable

from ..ir.movement import reshape, transpose
from ..ir.products import linear
from ..ir.shapes import broadcast
from ..ir.value import BOOL, ROLES, Value, pointwise
from .patterns import Bindings, Pattern, matches, scaled, without_factor

Uses = Counter[Value]
Idiom = Callable[[Value, Bindings, Uses], Value | None]
IDIOMS: list[tuple[Pattern, Idiom]] = []


def idiom(pattern: Pattern) -> Callable[[Idiom], Idiom]:
    def register(build: Idiom) -> Idiom:
        IDIOMS.append((pattern, build))
        return build

    return register


def recognise(y: Value, uses: Uses) -> Value | None:
    for pattern, build in IDIOMS:
        for m in matches(pattern, y):
            better = build(y, m, uses)
            if better is not None and (better.shape, better.dtype) == (y.shape, y.dtype):
                return better
    return None


def activation(op: str, pattern: Pattern) -> None:
    IDIOMS.append((pattern, lambda y, m, uses: pointwise(op, m["x"])))


def half_of(bump: Pattern) -> Pattern:
    """`x * bump / 2`, in any order."""
    return [
        scaled(("*", "x", bump), 0.5),
        ("*", scaled("x", 0.5), bump),
        ("*", "x", scaled(bump, 0.5)),
    ]


CUBE: Pattern = [("pow", "x", 3.0), ("*", "x", ("*", "x", "x")), ("*", "x", ("pow", "x", 2.0))]
RAMP: Pattern = ("clamp", ("+", "x", 3.0), 0.0, 6.0)
activation("gelu", half_of(("+", ("erf", scaled("x", math.sqrt(0.5))), 1.0)))
activation(
    "gelu_tanh",
    half_of(
        ("+", ("tanh", scaled(("+", "x", ("*", CUBE, 0.044715)), math.sqrt(2 / math.pi))), 1.0)
    ),
)
activation("silu", ("*", "x", ("sigmoid", "x")))
activation("mish", ("*", "x", ("tanh", ("softplus", "x"))))
activation("hardsigmoid", scaled(RAMP, 1 / 6))
activation("hardswish", [("*", "x", ("hardsigmoid", "x")), scaled(("*", "x", RAMP), 1 / 6)])
activation("rsqrt", ("/", 1.0, ("sqrt", "x")))


@idiom(("reshape", ("reshape", "x")))
def reshape_twice(y: Value, m: Bindings, uses: Uses) -> Value | None:
    return reshape(m["x"], y.shape)


@idiom(("reshape", ("permute as turn", ("reshape as merged", "x"))))
def transpose_of_merged_batch(y: Value, m: Bindings, uses: Uses) -> Value | None:
    if m["turn"].options != (0, 2, 1) or y.rank < 4 or y.shape[-2:] != m["turn"].shape[1:]:
        return None
    return transpose(reshape(m["x"], y.shape[:-2] + m["merged"].shape[1:]))


@idiom(("&", "x", "#true"))
@idiom(("&", "#true", "x"))
def and_true(y: Value, m: Bindings, uses: Uses) -> Value | None:
    return m["x"] if m["#true"].scalar is True else None


@idiom(("reshape", ("permute as turn", "x")))
def turn_of_single_axes(y: Value, m: Bindings, uses: Uses) -> Value | None:
    order = [axis for axis in m["turn"].options if m["x"].shape[axis] != 1]
    return reshape(m["x"], y.shape) if order == sorted(order) else None


@idiom(("matmul", "x", "w"))
def product_with_weights(y: Value, m: Bindings, uses: Uses) -> Value | None:
    w = m["w"]
    if w.is_concrete and w.rank == 2 and uses[w] == 1 and not y.options:
        return linear(m["x"], transpose(w).but(name="weight"))
    return None


CONVOLUTIONS = ("conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d")


@idiom([("+", (f"{op} as product", "x", "w"), "b") for op in ("linear", *CONVOLUTIONS)])
def bias(y: Value, m: Bindings, uses: Uses) -> Value | None:
    product, b = m["product"], m["b"]
    axis = y.rank - 1 if product.op == "linear" else 1
    shape = (product.shape[axis], *[1] * (y.rank - 1 - axis))
    if b.op != "constant" or b.shape[-len(shape) :] != shape or b.array.size != shape[0]:
        return None
    if uses[product] > 1 or not b.is_concrete:
        return None
    return product.but(operands=[*product.operands, reshape(b, shape[:1]).but(name="bias")])


@idiom(("reshape", [("linear as product", ("reshape as rows", "x"), "w", *b) for b in ([], ["b"])]))
def product_of_merged_rows(y: Value, m: Bindings, uses: Uses) -> Value | None:
    x, product = m["x"], m["product"]
    if y.rank > product.rank and y.shape[-1] == product.shape[-1]:
        x = reshape(x, y.resized(-1, m["rows"].shape[-1]))
    if uses[product] > 1 or x.shape[-1:] != m["rows"].shape[-1:] or x.rank <= product.rank:
        return None
    return reshape(linear(x, *product.operands[1:]), y.shape)


CENTRED: Pattern = ("- as centred", "x", ("mean as centre", "x"))
VARIANCE: Pattern = (
    "+",
    ("mean as spread", [("pow", CENTRED, 2.0), ("*", CENTRED, CENTRED)]),
    "#eps",
)


@idiom([("/", CENTRED, ("sqrt", VARIANCE)), ("*", CENTRED, ("rsqrt", VARIANCE))])
def layer_norm(y: Value, m: Bindings, uses: Uses) -> Value | None:
    x = m["x"]
    if all(
        m[mean].options == (x.rank - 1,) and m[mean].rank == x.rank for mean in ("centre", "spread")
    ):
        return Value("layer_norm", x.dtype, x.shape, (x, m["#eps"]))
    return None


@idiom(("+", ("*", ("layer_norm", "x", "#eps"), "w"), "b"))
def affine_layer_norm(y: Value, m: Bindings, uses: Uses) -> Value | None:
    x, w, b = m["x"], m["w"], m["b"]
    fits = w.shape == b.shape == x.shape[-1:]
    return Value("layer_norm", x.dtype, x.shape, (x, w, b, m["#eps"])) if fits else None


SQUARES: Pattern = ("+", ("mean as spread", [("pow", "x", 2.0), ("*", "x", "x")]), "#eps")


@idiom(("*", [("*", "x", ("rsqrt", SQUARES)), ("/", "x", ("sqrt", SQUARES))], "w"))
def rms_norm(y: Value, m: Bindings, uses: Uses) -> Value | None:
    x, w, spread = m["x"], m["w"], m["spread"]
    is_plain = spread.options == (x.rank - 1,) and spread.rank == x.rank and w.is_concrete
    if not is_plain or w.shape != x.shape[-1:]:
        return None
    return Value("rms_norm", x.dtype, x.shape, (x, w, m["#eps"]))


@idiom(("instance_norm", "x", "w", "b", "#eps"))
def plain_instance_norm(y: Value, m: Bindings, uses: Uses) -> Value | None:
    w, b = m["w"], m["b"]
    if not (w.is_concrete and b.is_concrete) or w.is_weight:
        return None
    is_plain = (w.array == 1).all() and not b.array.any()
    return y.but(operands=[m["x"], m["#eps"]]) if is_plain else None


@idiom(("reshape", ("instance_norm as norm", ("reshape", "x"), "#eps")))
def group_norm(y: Value, m: Bindings, uses: Uses) -> Value | None:
    x, (batch, groups, *_) = m["x"], m["norm"].shape
    if x.rank < 2 or batch != x.shape[0]:
        return None
    if not isinstance(x.shape[1], int) or not isinstance(groups, int) or x.shape[1] % groups:
        return None
    return Value("group_norm", x.dtype, x.shape, (x, m["#eps"]), (groups,))


@idiom(
    ("+", ("*", [(f"{op}_norm as norm", "x", "#eps") for op in ("group", "instance")], "w"), "b")
)
def affine_group_norm(y: Value, m: Bindings, uses: Uses) -> Value | None:
    x, each = m["x"], (m["x"].shape[1], *[1] * (m["x"].rank - 2))
    if m["w"].shape != each or m["b"].shape != each:
        return None
    return m["norm"].but(
        operands=[x, reshape(m["w"], each[:1]), reshape(m["b"], each[:1]), m["#eps"]]
    )


def _unscaled(x: Value, uses: Uses) -> tuple[Value, float]:
    """Takes a literal factor off `x`, also from before it was moved."""
    x, factor = without_factor(x)
    if x.op in ("permute", "reshape") and uses[x] <= 1:
        inner, more = _unscaled(x.operands[0], uses)
        if more != 1:
            return x.but(operands=[inner]), factor * more
    return x, factor


def _as_bools(mask: Value) -> Value:
    """The condition of a mask that hides with minus infinity."""
    is_plain = mask.op == "where" and [x.scalar for x in mask.operands[1:]] == [0, -math.inf]
    return mask.operands[0] if is_plain else mask


SOFTMAX: Pattern = ("softmax as weights", "scores")


@idiom(("matmul", [SOFTMAX, ("where", ("isnan", "weights"), 0.0, "weights")], "v"))
def attention(y: Value, m: Bindings, uses: Uses) -> Value | None:
    weights, v = m["weights"], m["v"]
    if (
        weights.op != "softmax"
        or weights.options
        or uses[weights] > 1 + (y.operands[0] is not weights)
    ):
        return None
    for n in matches([("+", "product", "mask"), "product"], weights.operands[0]):
        product, factor = without_factor(n["product"])
        if product.op != "matmul" or min(x.rank for x in (*product.operands, v)) < 2:
            continue
        mask = [n["mask"]] if "mask" in n else []
        if any(
            x.op == "number"
            or x.dtype == BOOL
            or broadcast(x.shape, product.shape) != product.shape
            for x in mask
        ):
            continue
        mask = [_as_bools(x) for x in mask]
        (q, of_q), (keys, of_keys) = (_unscaled(x, uses) for x in product.operands)
        if not isinstance(q.shape[-1], int):
            continue
        factor *= of_q * of_keys * math.sqrt(q.shape[-1])
        operands = [
            q if math.isclose(factor, 1, rel_tol=2e-6) else q * factor,
            transpose(keys),
            v,
            *mask,
        ]
        for x, name in zip(operands, ROLES, strict=False):
            x.name = x.name or name
        return Value("attention", y.dtype, y.shape, operands)
    return None
