"""The imported models, with the files that they came from and the zoo's inputs for them."""

import io
import itertools

import imported_models
import numpy as np
import onnx
import onnxruntime
import transformers
import zoo

from . import minilm, pretrained, pytorch
from .workload import Array, Case


def graph(name: str) -> bytes:
    """An input that is a constant for the importer is one for ONNX Runtime too."""
    model = onnx.load(zoo.write(imported_models.ZOO, name))
    for option, setting in itertools.pairwise(zoo.MODELS[name].options):
        if option == "--input":
            key, number = setting.split("=")
            (fixed,) = (each for each in model.graph.input if each.name == key)
            kind = onnx.helper.tensor_dtype_to_np_dtype(fixed.type.tensor_type.elem_type)
            model.graph.initializer.append(
                onnx.numpy_helper.from_array(np.array(number, kind), key)
            )
            model.graph.input.remove(fixed)
    serialised: bytes = model.SerializeToString()
    return serialised


def files(name: str) -> dict[str, Array]:
    """The weights, and each input both as a .npy file and as its elements and shape."""
    weights = imported_models.folder(name) / "net.safetensors"
    made: dict[str, Array] = {weights.name: np.fromfile(weights, np.uint8)}
    for index, array in enumerate(zoo.MODELS[name].inputs().values()):
        np.save(npy := io.BytesIO(), array)
        made[f"input{index}.npy"] = np.frombuffer(npy.getvalue(), np.uint8)
        made[f"input{index}"] = array
        made[f"input{index}.shape"] = np.array(array.shape, np.int64)
    return made


def model(name: str) -> Case:
    return Case(files(name), graph(name))


def quantised(name: str, unrounded: str) -> Case:
    (exact,) = onnxruntime.InferenceSession(graph(unrounded)).run(None, zoo.MODELS[name].inputs())
    return Case(files(name), graph(name), exact=exact.ravel())


def with_checkpoint(name: str) -> Case:
    """The hand-written MiniLM reads the weights from which the ONNX file was made."""
    weights = pretrained.load(minilm.NAME, transformers.BertModel).state_dict()
    return Case(files(name) | pytorch.arrays(weights))
