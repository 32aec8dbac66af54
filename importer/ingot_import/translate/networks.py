"""Translates ONNX's products, norms and losses."""

import re
from collections.abc import Sequence

from ..errors import Obstacle
from ..ir.movement import along, full, gather, reshape, select, take, transpose, unsqueeze
from ..ir.products import linear, matmul
from ..ir.shapes import broadcast, fixed
from ..ir.sizes import Size, product
from ..ir.value import FLOAT, Value, cast, number, pointwise, reduced, where
from .node import Node, translates
from .reductions import softmax


@translates("MatMul")
def matrix_product(n: Node) -> Value:
    return matmul(n[0], n[1])


@translates("Gemm")
def gemm(n: Node) -> Value:
    n.ignore("broadcast")
    a = transpose(n[0]) if n.get("transA") else n[0]
    y: Value = (linear(a, n[1]) if n.get("transB") else matmul(a, n[1])) * n.get("alpha", 1.0)
    beta, bias = n.get("beta", 1.0), n.optional(2)
    if bias is None or not beta:
        return y
    return y + (bias.but(is_weight=True) if bias.is_concrete and bias.rank else bias) * float(beta)


@translates("Einsum")
def einsum(n: Node) -> Value:
    equation = n.get("equation").replace(" ", "")
    if not re.fullmatch(r"([A-Za-z,]|\.\.\.)*(->([A-Za-z]|\.\.\.)*)?", equation):
        raise Obstacle("its equation is not valid")
    left, arrow, right = equation.replace("...", ".").partition("->")
    sizes: dict[str, tuple[Size, ...]] = {}
    for labels, x in zip(left.split(","), n.inputs, strict=True):
        rest = x.shape
        for label in labels:
            count = x.rank - len(labels) + 1 if label == "." else 1
            sizes[label], rest = broadcast(sizes.get(label, ()), rest[:count]), rest[count:]
    if not arrow:
        right = "".join(sorted(label for label in sizes if label == "." or left.count(label) == 1))
    shape = tuple(size for label in right for size in sizes[label])
    return Value("einsum", n[0].dtype, shape, n.inputs, (f'"{equation}"',))


@translates("Det")
def determinant(n: Node) -> Value:
    if fixed(n[0].shape[-1], "the size of the matrix") > 32:
        raise Obstacle("ingot's determinants have at most 32 rows")
    return Value("det", n[0].dtype, n[0].shape[:-2], (n[0],))


def epsilon(n: Node) -> Value:
    return number(n.get("epsilon", 1e-5), FLOAT)


def moments(x: Value, axes: Sequence[int]) -> tuple[Value, Value]:
    """The mean and the biased variance."""
    centre = reduced("mean", x, axes)
    return centre, reduced("mean", pointwise("pow", x - centre, 2), axes)


def normalised(x: Value, weight: Value, bias: Value, mean: Value, var: Value, eps: float) -> Value:
    """A batch norm, whose operands have one element for each channel."""
    weight, bias, mean, var = (
        along(cast(y, x.dtype), 1, x.rank) for y in (weight, bias, mean, var)
    )
    return (x - mean) * (weight * pointwise("rsqrt", var + eps)) + bias


@translates("BatchNormalization")
def batch_norm(n: Node) -> Sequence[Value]:
    n.ignore("is_test")
    n.choice("spatial", 1)
    (x, weight, bias, mean, var), eps, kept = n.inputs, epsilon(n), n.get("momentum", 0.9)
    if n.get("training_mode"):
        now = [reshape(y, mean.shape) for y in moments(x, [0, *range(2, x.rank)])]
        running = [old * kept + new * (1 - kept) for old, new in zip((mean, var), now, strict=True)]
        return [normalised(x, weight, bias, now[0], now[1], eps.scalar), *running]
    if all(y.is_concrete and y.dtype == x.dtype for y in n.inputs[1:]):
        return [Value("batch_norm", x.dtype, x.shape, (x, *(y.but() for y in n.inputs[1:]), eps))]
    return [normalised(x, weight, bias, mean, var, eps.scalar)]


@translates("InstanceNormalization")
def instance_norm(n: Node) -> Value:
    return Value("instance_norm", n[0].dtype, n[0].shape, (*n.inputs, epsilon(n)))


@translates("GroupNormalization")
def group_norm(n: Node) -> Value:
    n.ignore("stash_type")
    x, groups = n[0], n.get("num_groups")
    if n[1].shape != (fixed(x.shape[1], "the number of channels"),):
        raise Obstacle("its scale is not one for each channel", "export with opset 21 or later")
    return Value("group_norm", x.dtype, x.shape, (*n.inputs, epsilon(n)), (groups,))


@translates("LayerNormalization")
def layer_norm(n: Node) -> Sequence[Value]:
    n.ignore("stash_type")
    x, weight, bias, eps = n[0], n[1], n.optional(2), epsilon(n)
    axis = x.axis(n.get("axis", -1))
    if bias and weight.shape == bias.shape == x.shape[axis:]:
        y = Value("layer_norm", x.dtype, x.shape, (x, weight, bias, eps))
    else:
        rows = reshape(x, (*x.shape[:axis], product(x.shape[axis:])))
        y = reshape(Value("layer_norm", x.dtype, rows.shape, (rows, eps)), x.shape) * weight
        y = y + bias if bias else y
    centre, variance = moments(x, range(axis, x.rank))
    return [y, centre, pointwise("rsqrt", variance + eps.scalar)]


@translates("MeanVarianceNormalization")
def mean_variance_norm(n: Node) -> Value:
    centre, variance = moments(n[0], n.get("axes", [0, 2, 3]))
    return (n[0] - centre) / (pointwise("sqrt", variance) + 1e-9)


@translates("LRN")
def local_response_norm(n: Node) -> Value:
    x, size = n[0], n.get("size")
    squares = reshape(x * x, (x.shape[0], 1, x.shape[1], product(x.shape[2:])))
    settings = {"kernel": (size, 1), "stride": 1, "padding": (((size - 1) // 2, size // 2), 0)}
    nearby = reshape(Value("avg_pool2d", x.dtype, squares.shape, (squares,), (settings,)), x.shape)
    scale = n.get("bias", 1.0) + n.get("alpha", 1e-4) * nearby
    return x / pointwise("pow", scale, n.get("beta", 0.75))


@translates("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
def loss(n: Node) -> Sequence[Value]:
    logs = softmax("log_softmax", n[0], 1) if n.op == "SoftmaxCrossEntropyLoss" else n[0]
    labels, ignored = n[1], n.get("ignore_index")
    counts = None if ignored is None else pointwise("!=", labels, ignored)
    labels = where(counts, labels, 0) if counts else labels
    weights = take(n[2], 0, labels) if n.optional(2) else full(labels.shape, 1, logs.dtype)
    each = -select(gather(logs, 1, unsqueeze(labels, 1)), 1, 0) * weights
    if counts:
        each, weights = where(counts, each, 0), where(counts, weights, 0)
    total, count = (reduced("sum", y, range(y.rank), keep=False) for y in (each, weights))
    how = n.choice("reduction", "mean", "sum", "none")
    return [{"mean": total / count, "sum": total, "none": each}[how], logs]
