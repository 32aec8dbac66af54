"""Looks up ops in the ONNX standard."""

from typing import Any

import onnx
from onnx import defs, helper

from .errors import Obstacle
from .translate.node import Entity


def schema_of(node: onnx.NodeProto, opset: int) -> defs.OpSchema | None:
    return defs.get_schema(node.op_type, opset) if defs.has(node.op_type, opset) else None


def has_body(schema: defs.OpSchema) -> bool:
    return any(getattr(schema, f"has_{kind}function") for kind in ("", "context_dependent_"))


def standard_body(
    node: onnx.NodeProto, given: list[Entity | None], opset: int
) -> onnx.FunctionProto:
    """The standard defines many of its ops in terms of others."""
    schema: Any = schema_of(node, opset)
    if schema.has_function:
        function: onnx.FunctionProto = onnx.FunctionProto.FromString(
            schema.function_body.SerializeToString()
        )
    else:
        types = [_type_of(x).SerializeToString() for x in given]
        function = onnx.FunctionProto.FromString(
            schema.get_context_dependent_function(node.SerializeToString(), types)
        )
    if not function.node:
        raise Obstacle("this form of it has no translation")
    function.attribute_proto.extend(
        a.default_value for a in schema.attributes.values() if a.default_value.name
    )
    return function


def _type_of(x: Entity | None) -> onnx.TypeProto:
    if isinstance(x, list):
        raise Obstacle("it has no translation for sequences")
    if x is None:
        return onnx.TypeProto()
    shape = [size if isinstance(size, int) else None for size in x.shape]
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(x.dtype), shape)
