"""Reads an ONNX file and its external data, within the limits that the manual states."""

from collections.abc import Iterator
from math import prod
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

from .errors import Refusal, printable
from .ir.value import Array

LARGEST_FILE = 2**31  # The limit of the format. Larger models have external data.
MOST_NODES = 100_000
DEEPEST_NESTING = 16


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    return (a.g for a in node.attribute if a.type == onnx.AttributeProto.GRAPH)


def _count_nodes(graph: onnx.GraphProto, depth: int) -> int:
    if depth > DEEPEST_NESTING:
        raise Refusal(f"its graphs are nested more than {DEEPEST_NESTING} deep")
    return sum(1 + sum(_count_nodes(g, depth + 1) for g in subgraphs(n)) for n in graph.node)


def read_model(path: Path) -> onnx.ModelProto:
    """The model, without its external data."""
    if not path.is_file():
        raise Refusal(
            "it is a folder; name the .onnx file" if path.is_dir() else "there is no such file"
        )
    if path.stat().st_size > LARGEST_FILE:
        raise Refusal("it is larger than 2 GiB, so it is no ONNX file")
    content = path.read_bytes()
    if content.startswith(b"version https://git-lfs"):
        raise Refusal("it is a pointer of Git LFS; run `git lfs pull` to get the model")
    if content.startswith((b"PK\x03\x04", b"\x80\x02")):
        raise Refusal("it is an archive or a pickle; export the model with torch.onnx.export")
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError as error:
        raise Refusal(
            "it is no ONNX file, or it is damaged, cut short or nested too deep"
        ) from error
    if not model.graph.output or not model.opset_import:
        raise Refusal("it has no graph or no opset, so it is no ONNX model or is cut short")
    if _count_nodes(model.graph, 0) > MOST_NODES:
        raise Refusal(f"it has more than {MOST_NODES:,} nodes")
    return model


def _external_bytes(tensor: onnx.TensorProto, model_path: Path) -> bytes:
    about = {entry.key: entry.value for entry in tensor.external_data}
    location = Path(about.get("location", ""))
    shown = printable(str(location))
    file = (model_path.parent / location).resolve()
    # In the cache of a model hub, the model and its data are both links into another folder.
    folders = model_path.parent.resolve(), model_path.resolve().parent
    if (
        location.is_absolute()
        or ".." in location.parts
        or not any(map(file.is_relative_to, folders))
    ):
        raise Refusal(f"its external data {shown} lies outside the model's folder")
    if not file.is_file():
        raise Refusal(f"its external data {shown} is missing; it belongs beside the model")
    offset = int(about.get("offset", 0))
    length = int(about.get("length", file.stat().st_size - offset))
    if min(offset, length) < 0 or offset + length > file.stat().st_size:
        raise Refusal(f"its external data {shown} is cut short")
    with file.open("rb") as stream:
        stream.seek(offset)
        return stream.read(length)


def read_tensor(tensor: onnx.TensorProto, model_path: Path) -> Array:
    try:
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            content = _external_bytes(tensor, model_path)
            tensor = onnx.TensorProto(
                name=tensor.name, data_type=tensor.data_type, dims=tensor.dims, raw_data=content
            )
        if min(tensor.dims, default=0) < 0 or prod(tensor.dims) > 8 * tensor.ByteSize():
            raise ValueError("its data does not fill its shape")
        return np.asarray(numpy_helper.to_array(tensor))
    except (ValueError, TypeError, KeyError) as error:
        reason = printable(str(error))
        raise Refusal(f"the tensor {printable(tensor.name)} is damaged: {reason}") from error
