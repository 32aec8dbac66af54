"""Translates LSTM, GRU and RNN: to ingot's layers where they mean the same, else to a scan."""

from collections.abc import Callable, Sequence

import numpy as np

from ..errors import Obstacle
from ..ir.loops import scan
from ..ir.movement import (
    arange,
    concat,
    flip,
    full,
    move_axis,
    part,
    permute,
    reshape,
    select,
    unsqueeze,
)
from ..ir.products import linear
from ..ir.shapes import common, fixed
from ..ir.value import INT64, Array, Value, cast, constant, items, pointwise, where
from .elementwise import clamp
from .indexing import reverse_prefixes
from .node import Node, translates

USUAL = {"LSTM": ["sigmoid", "tanh", "tanh"], "GRU": ["sigmoid", "tanh"], "RNN": ["tanh"]}
# PyTorch's gates, by their places among ONNX's.
GATES = {"LSTM": (0, 2, 3, 1), "GRU": (1, 0, 2)}
Activation = Callable[[Value], Value]


def _is_zero(x: Value | None) -> bool:
    while x and x.op in (
        "expand",
        "stretch",
        "full",
        "reshape",
        "slice",
        "select",
        "index_select",
        "concat",
    ):
        if x.op == "concat":
            return all(map(_is_zero, x.operands))
        x = x.operands[0]
    return x is None or (x.is_concrete and not x.is_weight and not x.array.any())


def _as_layer(n: Node, x: Value, first: Sequence[Value], directions: int) -> list[Value]:
    """Gives the outputs as [steps, batch, directions, hidden], and then the last state."""
    hidden, stored = fixed(n[2].shape[2], "the hidden size"), n[1].array.dtype
    bias = n[3].array if n.optional(3) else np.zeros((directions, 2 * n[1].array.shape[1]), stored)
    parts = {"weight_ih": n[1].array, "weight_hh": n[2].array}
    parts["bias_ih"], parts["bias_hh"] = np.split(bias, 2, axis=1)

    def reordered(gates: Array) -> Array:
        return np.concatenate([gates[i * hidden : (i + 1) * hidden] for i in GATES[n.op]])

    tensors = {
        f"{name}_l0{'_reverse' * direction}": reordered(weights[direction])
        for direction in range(directions)
        for name, weights in parts.items()
    }
    sizes = (x.shape[2], hidden, {"bidirectional": True} if directions == 2 else {})
    operands = (x,) if all(map(_is_zero, first)) else (x, *first)
    whole = Value("layer", x.dtype, (), operands, (n.op.lower(), sizes, tensors), name=n.op.lower())
    kinds = [(x.dtype, x.resized(2, directions * hidden)), *((x.dtype, h.shape) for h in first)]
    y, *last = items(whole, *kinds)
    return [reshape(y, x.resized(2, directions, hidden)), *last]


def _cell(
    n: Node, direction: int, activations: Sequence[Activation], x: Value, state: Sequence[Value]
) -> list[Value]:
    """One step. It gives the next state, whose first part is the output."""
    w, r, h = select(n[1], 0, direction), select(n[2], 0, direction), state[0]
    hidden, rows = r.shape[1], r.shape[0]
    bias = (
        select(n[3], 0, direction)
        if n.optional(3)
        else constant(np.zeros(2 * fixed(rows, "the hidden size"), x.dtype))
    )
    of_x, r_bias = linear(x, w, part(bias, 0, 0, rows)), part(bias, 0, rows, 2 * rows)

    def gate(y: Value, i: int, axis: int = -1) -> Value:
        return part(y, axis, i * hidden, (i + 1) * hidden)

    if n.op == "GRU":
        f, g = activations
        of_h = linear(h, r, r_bias)
        keep, reset = (f(gate(of_x, i) + gate(of_h, i)) for i in range(2))
        if n.get("linear_before_reset"):
            fresh = g(gate(of_x, 2) + reset * gate(of_h, 2))
        else:
            fresh = g(gate(of_x, 2) + linear(reset * h, gate(r, 2, 0), gate(r_bias, 2)))
        return [fresh + keep * (h - fresh)]
    gates = of_x + linear(h, r, r_bias)
    if n.op == "RNN":
        return [activations[0](gates)]
    (f, g, squash), c = activations, state[1]

    def opening(i: int, cell: Value) -> Value:
        if peepholes := n.optional(7):
            return f(gate(gates, i) + gate(select(peepholes, 0, direction), i) * cell)
        return f(gate(gates, i))

    c = opening(2, c) * c + opening(0, c) * g(gate(gates, 3))
    return [opening(1, c) * squash(c), c]


def _activations(n: Node, names: Sequence[str]) -> list[Activation]:
    alphas, betas = iter(n.get("activation_alpha", [])), iter(n.get("activation_beta", []))
    limit = n.get("clip")

    def activation(name: str, clips: bool) -> Activation:
        if name not in ("sigmoid", "tanh", "relu", "hardsigmoid"):
            raise Obstacle("its activations must be Sigmoid, Tanh, Relu or HardSigmoid")
        alpha, beta = (next(alphas, 0.2), next(betas, 0.5)) if name == "hardsigmoid" else (1, 0)

        def apply(x: Value) -> Value:
            x = clamp(x, -limit, limit) if limit and clips else x
            return clamp(x * alpha + beta, 0, 1) if name == "hardsigmoid" else pointwise(name, x)

        return apply

    return [activation(name, n.op != "LSTM" or i % 3 < 2) for i, name in enumerate(names)]


def _one_way(
    n: Node,
    direction: int,
    activations: Sequence[Activation],
    x: Value,
    first: Sequence[Value],
    lengths: Value | None,
    reverse: bool,
) -> list[Value]:
    def turned(y: Value) -> Value:
        return y if not reverse else reverse_prefixes(y, lengths, 0) if lengths else flip(y, 0)

    def step(state: list[Value], now: list[Value]) -> tuple[list[Value], list[Value]]:
        following = _cell(n, direction, activations, now[0], state)
        if lengths is None:
            return following, following[:1]
        is_live = now[1] < unsqueeze(cast(lengths, INT64), 1)
        kept = [where(is_live, new, old) for new, old in zip(following, state, strict=True)]
        return kept, [where(is_live, following[0], 0)]

    xs = [turned(x), arange(x.shape[0])] if lengths else [turned(x)]
    last, (y,) = scan(step, [select(h, 0, direction) for h in first], xs)
    return [unsqueeze(turned(y), 2), *(unsqueeze(h, 0) for h in last)]


@translates("LSTM", "GRU", "RNN")
def recurrent(n: Node) -> Sequence[Value]:
    n.ignore("hidden_size", "output_sequence")
    way, batch_first = n.choice("direction", "forward", "reverse", "bidirectional"), n.get("layout")
    directions, usual = 1 + (way == "bidirectional"), USUAL[n.op]
    x = move_axis(n[0], 0, 1) if batch_first else n[0]
    common(x.shape[2], n[1].shape[2])
    shape = (directions, x.shape[1], n[2].shape[2])
    given = [n.optional(slot) for slot in ((5, 6) if n.op == "LSTM" else (5,))]
    first = [
        full(shape, 0, x.dtype) if h is None else move_axis(h, 0, 1) if batch_first else h
        for h in given
    ]
    for h in first:
        common(h.shape[1], x.shape[1])
    lengths = n.optional(4)
    if lengths and _all_equal(lengths, x.shape[0]):
        lengths = None

    names = [name.lower() for name in n.get("activations", usual * directions)]
    activations = _activations(n, names)
    is_pytorch = not n.optional(7) if n.op == "LSTM" else n.get("linear_before_reset")
    is_plain = names == usual * directions and not (n.get("clip") or lengths or way == "reverse")
    if is_pytorch and is_plain and all(w.is_concrete for w in (n[1], n[2], n.optional(3) or n[1])):
        y, *last = _as_layer(n, x, first, directions)
    else:
        ways = [
            _one_way(
                n,
                i,
                activations[i * len(usual) :][: len(usual)],
                x,
                first,
                lengths,
                bool(i) or way == "reverse",
            )
            for i in range(directions)
        ]
        y, *last = (concat(parts, 0 if i else 2) for i, parts in enumerate(zip(*ways, strict=True)))
    if batch_first:
        return [move_axis(h, 0, 1) for h in (y, *last)]
    return [permute(y, (0, 2, 1, 3)), *last]


def _all_equal(lengths: Value, steps: object) -> bool:
    while lengths.op in ("expand", "stretch", "full", "reshape", "cast"):
        lengths = lengths.operands[0]
    return lengths.data is not None and all(size == steps for size in lengths.data.flat)
