"""From an ONNX model to a header and its weights, without touching the disk."""

from dataclasses import dataclass
from pathlib import Path

import onnx

from .emit.header import Header, write_header
from .inputs import Choices, check_names
from .interpreter import Graph, interpret
from .ir.value import reachable, rewrite
from .passes.idioms import recognise
from .passes.layers import as_layer, untie_vectors
from .passes.lowering import lower
from .passes.quantisation import as_rounding, is_all_quantised


@dataclass
class Imported:
    graph: Graph
    header: Header


def import_model(model: onnx.ModelProto, path: Path, name: str, choices: Choices) -> Imported:
    check_names(model.graph, choices)
    graph = interpret(model, path, choices)
    is_dynamic = any(x.op == "rounded_product" for x in reachable(graph.outputs))
    outputs = rewrite(graph.outputs, recognise)
    untie_vectors(outputs)
    graph.outputs = lower(graph.inputs, rewrite(outputs, as_layer))
    graph.outputs = rewrite(graph.outputs, as_rounding)
    precision = "int8_dynamic" if is_dynamic and is_all_quantised(graph.outputs) else ""
    return Imported(graph, write_header(name, graph.inputs, graph.outputs, precision))
