"""MiniLM with its published weights, as a graph that ONNX Runtime's own tool quantises."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import transformers
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from onnxruntime import quantization

from . import pretrained, pytorch
from .workload import Array, Case

NAME = "sentence-transformers/all-MiniLM-L6-v2"


class Encoder:
    """Attention and GELU are fused ops, as from ONNX Runtime's optimiser for transformers."""

    def __init__(self, model: transformers.BertModel) -> None:
        self.config = model.config
        self.weights = pytorch.arrays(model.state_dict())
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, op: str, *operands: str | Array, fused: bool = False, **options: object) -> str:
        inputs = []
        for operand in operands:
            if not isinstance(operand, str):
                self.constants.append(numpy_helper.from_array(operand, f"w{len(self.constants)}"))
            inputs.append(operand if isinstance(operand, str) else self.constants[-1].name)
        name = f"t{len(self.nodes)}"
        node = helper.make_node(op, inputs, [name], name, domain="com.microsoft" if fused else "")
        node.attribute.extend(helper.make_attribute(*option) for option in options.items())
        self.nodes.append(node)
        return name

    def parameters(self, layer: str) -> tuple[Array, Array]:
        return self.weights[f"{layer}.weight"].T, self.weights[f"{layer}.bias"]

    def linear(self, layer: str, x: str) -> str:
        weight, bias = self.parameters(layer)
        return self.add("Add", self.add("MatMul", x, weight), bias)

    def normalised_sum(self, layer: str, x: str, y: str | Array) -> str:
        scale, shift = self.parameters(f"{layer}.LayerNorm")
        eps = self.config.layer_norm_eps
        return self.add("LayerNormalization", self.add("Add", x, y), scale, shift, epsilon=eps)

    def attention(self, layer: str, x: str) -> str:
        parts = [self.parameters(f"{layer}.{name}") for name in ("query", "key", "value")]
        weight, bias = (np.concatenate(each, -1) for each in zip(*parts, strict=True))
        heads = self.config.num_attention_heads
        return self.add("Attention", x, weight, bias, fused=True, num_heads=heads)

    def graph(self, tokens: int) -> ModelProto:
        words, places, kinds = (
            self.weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        looked_up = self.add("Gather", words, self.add("Cast", "x", to=TensorProto.INT64))
        x = self.normalised_sum("embeddings", looked_up, np.add(places[None, :tokens], kinds[0]))
        for i in range(self.config.num_hidden_layers):
            block = f"encoder.layer.{i}"
            mixed = self.attention(f"{block}.attention.self", x)
            mixed = self.linear(f"{block}.attention.output.dense", mixed)
            x = self.normalised_sum(f"{block}.attention.output", mixed, x)
            inner = self.add("Gelu", self.linear(f"{block}.intermediate.dense", x), fused=True)
            x = self.normalised_sum(
                f"{block}.output", self.linear(f"{block}.output.dense", inner), x
            )
        self.add("LpNormalization", self.add("ReduceMean", x, axes=[1], keepdims=0))
        self.nodes[-1].output[0] = "y"
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size])]
            for name, size in [("x", tokens), ("y", self.config.hidden_size)]
        ]
        graph = helper.make_graph(self.nodes, "minilm", ends[0], ends[1], self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def quantised(graph: ModelProto) -> bytes:
    logging.getLogger().setLevel(logging.ERROR)  # it advises making the fusions that are made
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        quantization.quantize_dynamic(
            graph,
            path,
            per_channel=True,
            reduce_range=True,  # or its sums saturate on a CPU without VNNI
            op_types_to_quantize=["MatMul", "Attention"],
            extra_options={"DefaultTensorType": TensorProto.FLOAT},
        )
        return path.read_bytes()


def sentence(tokens: int) -> Case:
    model = pretrained.load(NAME, transformers.BertModel)
    ids = pretrained.token_ids(NAME, tokens)
    mean = model(ids).last_hidden_state[0].mean(0)
    inputs = pytorch.arrays({"x": ids.float(), **model.state_dict()})
    graph = quantised(Encoder(model).graph(tokens))
    return Case(inputs, graph, exact=(mean / mean.norm()).numpy())
