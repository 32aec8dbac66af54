"""Takes the rounding of activations out of a dynamically quantised model, for --check."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FLOAT_OPS = {"MatMulInteger": "MatMul", "ConvInteger": "Conv"}


def _as_float(name: str, result: str) -> onnx.NodeProto:
    return helper.make_node("Cast", [name], [result], to=TensorProto.FLOAT)


def _constant(array: np.ndarray, result: str) -> onnx.NodeProto:
    return helper.make_node("Constant", [], [result], value=numpy_helper.from_array(array))


def _float_product(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    x, stored, _, zero = [*node.input, "", ""][:4]
    weight, offset, spread, centred = (f"{node.output[0]} {part}" for part in "wosc")
    nodes = [_as_float(stored, weight)]
    nodes.append(_as_float(zero, offset) if zero else _constant(np.zeros((), np.float32), offset))
    # A convolution's outputs are its weights' first axis, and a matrix's its last.
    turn = "Transpose" if node.op_type == "ConvInteger" else "Identity"
    nodes += [
        helper.make_node(turn, [weight], [spread]),
        helper.make_node("Sub", [spread, offset], [centred + "'"]),
        helper.make_node(turn, [centred + "'"], [centred]),
        helper.make_node(FLOAT_OPS[node.op_type], [x, centred], list(node.output)),
    ]
    nodes[-1].attribute.extend(node.attribute)
    return nodes


def without_rounding(model: onnx.ModelProto) -> onnx.ModelProto:
    """Each activation stays as it is, with a scale of 1. The weights are still the file's."""
    nodes, floats = [], set()
    for node in model.graph.node:
        if node.op_type == "DynamicQuantizeLinear":
            floats.add(node.output[0])
            nodes.append(helper.make_node("Identity", list(node.input), [node.output[0]]))
            nodes.append(_constant(np.ones((), np.float32), node.output[1]))
        elif node.op_type in FLOAT_OPS and node.input[0] in floats:
            nodes += _float_product(node)
        else:
            nodes.append(node)
    graph = model.graph
    graph = helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    return helper.make_model(
        graph,
        ir_version=model.ir_version,
        opset_imports=model.opset_import,
        functions=model.functions,
    )
