"""The inputs of the kernels and the small networks, and their graphs for ONNX Runtime."""

import zlib

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from .workload import Array, Case


def uniform(shapes: dict[str, tuple[int, ...]], bound: float = 1) -> dict[str, Array]:
    """Values between -bound and bound, seeded by their names."""
    return {
        name: np.random.default_rng(zlib.crc32(name.encode()))
        .uniform(-bound, bound, shape)
        .astype(np.float32)
        for name, shape in shapes.items()
    }


def one_node(op: str, inputs: dict[str, Array], result: tuple[int, ...]) -> Case:
    """All inputs but "x" are constants of the graph, so that they can be packed."""
    graph = helper.make_graph(
        [helper.make_node(op, list(inputs), ["y"])],
        op,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, inputs["x"].shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, result)],
        [numpy_helper.from_array(array, name) for name, array in inputs.items() if name != "x"],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    return Case(inputs, model.SerializeToString())


def inputs(shapes: dict[str, tuple[int, ...]]) -> Case:
    return Case(uniform(shapes))


def product(m: int, k: int, n: int) -> Case:
    return inputs({"a": (m, k), "b": (k, n)})


def frozen_product() -> Case:
    return one_node("MatMul", uniform({"x": (1, 768), "weight": (768, 3072)}), (1, 3072))


def softmax(m: int, n: int) -> Case:
    return one_node("Softmax", uniform({"x": (m, n)}, 4), (m, n))


def layer_norm(m: int, n: int) -> Case:
    return one_node(
        "LayerNormalization", uniform({"x": (m, n), "gain": (n,), "bias": (n,)}), (m, n)
    )


def rms_norm() -> Case:
    return inputs({"x": (200, 500), "gain": (500,)})


def bias_gelu(m: int, n: int) -> Case:
    return Case(uniform({"x": (m, n)}, 4) | uniform({"bias": (n,)}))


def dense(name: str, inputs: int, outputs: int, suffix: str = "") -> dict[str, Array]:
    shapes = {f"{name}.weight{suffix}": (outputs, inputs), f"{name}.bias{suffix}": (outputs,)}
    return uniform(shapes, inputs**-0.5)


def network() -> Case:
    layers = dense("fc1", 16, 64) | dense("fc2", 64, 64) | dense("fc3", 64, 4)
    return Case(uniform({"x": (16,)}) | layers)


def policy() -> Case:
    layers = dense("fc1", 48, 512) | dense("fc2", 512, 256) | dense("fc3", 256, 128)
    return Case(uniform({"x": (48,)}) | layers | dense("fc4", 128, 12))


def lstm() -> Case:
    layers = dense("lstm", 1, 128, "_ih") | dense("lstm", 32, 128, "_hh") | dense("out", 32, 1)
    return Case(uniform({"x": (1,)}) | layers)


def recurrent(gates: int, hidden: int) -> Case:
    rows = gates * hidden
    layers = dense("rec", 1, rows, "_ih_l0") | dense("rec", hidden, rows, "_hh_l0")
    return Case(uniform({"x": (64,)}) | layers | dense("out", hidden, 1))


def wavenet() -> Case:
    """The weights are those of a .nam file, in one list."""
    return Case(uniform({"x": (4096,)}, 0.5) | uniform({"weights": (13802,)}, 0.25))


def kalman() -> Case:
    """The three covariances are symmetric and positive definite."""
    roots = uniform({"p": (12, 12), "q": (12, 12), "r": (6, 6)}, 0.3)
    covariances = {
        name: np.matmul(root, root.T) + np.eye(len(root), dtype=np.float32)
        for name, root in roots.items()
    }
    return Case(uniform({"f": (12, 12), "h": (6, 12), "x": (12,), "z": (6,)}, 0.5) | covariances)
