"""Turns an op whose weights are its own into a call of one of ingot's layers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..ir.movement import take
from ..ir.value import Value, cast, reachable
from ..translate.windows import brief
from .idioms import CONVOLUTIONS

NORMS = ("layer_norm", "group_norm", "instance_norm", "batch_norm", "rms_norm")
KEYS = ("weight", "bias", "running_mean", "running_var")
USUAL_EPS = np.float32(1e-5)


def untie_vectors(outputs: Sequence[Value]) -> None:
    """Exporters merge biases and scales that happen to be equal. Each user gets its own again."""
    copies: dict[tuple[Value, object], Value] = {}
    for x in reachable(outputs):
        x.operands = [
            copies.setdefault((y, x if x.op in NORMS else x.scope), y.but())
            if y.is_concrete and sum(size != 1 for size in y.shape) <= 1
            else y
            for y in x.operands
        ]


def _sizes(
    x: Value, weight: Value, has_bias: bool
) -> tuple[tuple[Any, ...], dict[str, Any]] | None:
    """The layer's sizes, and its options."""
    no_bias = {} if has_bias else {"bias": False}
    if x.op == "linear":
        return weight.shape[::-1], no_bias
    if x.op in CONVOLUTIONS:
        settings = x.options[0] if x.options else {}
        return (x.operands[0].shape[1], x.shape[1], brief(weight.shape[2:])), settings | no_bias
    if x.op == "embedding":
        return weight.shape, {}
    if weight.rank != 1:
        return None
    eps = x.operands[-1].array
    settings = {} if eps == USUAL_EPS and x.op != "rms_norm" else {"eps": eps[()]}
    return (*x.options, *weight.shape), settings | (
        {"affine": True} if x.op == "instance_norm" else {}
    )


def as_layer(x: Value, uses: Counter[Value]) -> Value | None:
    if x.op == "matmul" and x.operands[1].is_concrete and x.operands[1].name.startswith("val_"):
        x.operands[1].name, x.operands[1].is_weight = "weight", True  # The exporter transposed it.
    if x.op not in ("linear", "embedding", *CONVOLUTIONS, *NORMS):
        return None
    weights = x.operands[1 : len(x.operands) - (x.op in NORMS)]
    is_own = weights and all(w.is_concrete and w.is_float and uses[w] == 1 for w in weights)
    about = _sizes(x, weights[0], len(weights) > 1) if is_own else None
    if about is None or (len({w.array.dtype for w in weights}) > 1 and x.op != "batch_norm"):
        if x.op != "embedding":
            for w, key in zip(weights, KEYS, strict=False):
                if w.is_concrete and not w.is_weight:
                    w.name, w.is_weight = key, True
            return None
        ids, table = x.operands
        return take(table, 0, ids)
    stored = weights[0].array.dtype
    tensors = {key: w.array for key, w in zip(KEYS, weights, strict=False)}
    sizes = about[0] if x.op == "embedding" else (*about[0], about[1])
    layer = Value("layer", x.dtype, x.shape, x.operands[:1], (x.op, sizes, tensors), name=x.op)
    return cast(layer.but(dtype=stored), x.dtype) if x.op == "embedding" else layer
