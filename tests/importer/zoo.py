"""Writes real models as ONNX files: tools/python_with exporters zoo.py FOLDER [NAME...]

Each model also has the importer's options for it, and inputs like those that it would be given.
A name that ends in _dynamo is from PyTorch's newer exporter.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module, resources
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
MINILM = "Xenova/all-MiniLM-L6-v2"
RATE = 16000

Inputs = dict[str, NDArray[np.generic]]


@dataclass(frozen=True)
class Model:
    write: Callable[[Path], object]
    inputs: Callable[[], Inputs]  # in the graph's order, without those that --input fixes
    options: tuple[str, ...] = ()


def images(batch=1, height=224, width=224, seed=0):
    """Patches of colour with noise. Noise alone would look alike to a network that pools it."""
    random = np.random.default_rng(seed)
    patches = random.normal(size=(batch, 3, 4, 4)) + random.normal(size=(batch, 3, 1, 1))
    rows, columns = np.arange(height) * 4 // height, np.arange(width) * 4 // width
    large = patches[:, :, rows][..., columns]
    return (0.7 * large + random.normal(0, 0.3, large.shape)).astype(np.float32, order="C")


def vowel(samples):
    """Harmonics of a rising pitch, under three formants."""
    time = np.arange(samples) / RATE
    harmonics = np.arange(1, 30)[:, None]
    loudness = (1 / (1 + ((120 * harmonics - [700, 1200, 2600]) / 100) ** 2)).sum(1, keepdims=True)
    signal = (loudness * np.sin(2 * np.pi * harmonics * (120 + 20 * time) * time)).sum(0)
    return (0.1 * signal + np.random.default_rng(0).normal(0, 0.003, samples)).astype(np.float32)


def features(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def published(file):
    return import_module("huggingface_hub").hf_hub_download(MINILM, file)


def sentence(tokens=128):
    """The start of this project's licence."""
    tokenizer = import_module("tokenizers").Tokenizer.from_file(published("tokenizer.json"))
    tokenizer.enable_truncation(tokens)
    tokenizer.no_padding()
    ids = np.array([tokenizer.encode((HERE.parents[1] / "LICENSE").read_text() * 3).ids], np.int64)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}


def spectrogram():
    extractor = import_module("transformers").WhisperFeatureExtractor()
    return {"x": extractor(vowel(5 * RATE), sampling_rate=RATE, return_tensors="np").input_features}


def download(file, path):
    shutil.copyfile(published(file), path)


def in_half(path):
    """Its weights and arithmetic are float16, and its output is float."""
    onnx, float16 = import_module("onnx"), import_module("onnxruntime.transformers.float16")
    model = onnx.load(published("onnx/model.onnx"))
    model = import_module("onnxruntime.transformers.onnx_model").OnnxModel(
        float16.convert_float_to_float16(model, keep_io_types=True)
    )
    model.save_model_to_file(str(path))  # which sorts the added casts among the nodes


def minilm(write):
    return Model(write, sentence, ("--dim", "batch_size=1", "--dim", "sequence_length=..512"))


def silero(path):
    path.write_bytes((resources.files("silero_vad") / "data/silero_vad.onnx").read_bytes())


def with_pytorch(function, *arguments):
    """Importing PyTorch takes seconds, so it waits until a file has to be written."""
    getattr(import_module("zoo_networks"), function)(*arguments)


def from_both_exporters(name, inputs, options=()):
    return {
        name + suffix: Model(partial(with_pytorch, "export", name, inputs, dynamo), inputs, options)
        for suffix, dynamo in [("", False), ("_dynamo", True)]
    }


def image():
    return {"x": images()}


def from_keras(name, *shape):
    write = partial(shutil.copyfile, HERE / f"data/{name}.onnx")
    return Model(write, lambda: {"x": features(*shape)})


MODELS: dict[str, Model] = {
    "minilm": minilm(partial(download, "onnx/model.onnx")),
    "minilm_quantised": minilm(partial(download, "onnx/model_quantized.onnx")),
    "minilm_half": minilm(in_half),
    "silero": Model(
        silero,
        lambda: {"input": vowel(576)[None], "state": 0.1 * features(2, 1, 128)},
        (
            "--input",
            f"sr={RATE}",
            "--dim",
            "input_0=1",
            "--dim",
            "input_1=576",
            "--dim",
            "state_1=1",
        ),
    ),
    **from_both_exporters("mobilenet_v3_small", image),
    **from_both_exporters("efficientnet_b0", image),
    **from_both_exporters("lraspp_mobilenet_v3_large", image),
    **from_both_exporters("unet", lambda: {"x": images(1, 192, 256)}),
    **from_both_exporters("lstm", lambda: {"x": features(1, 100, 40)}),
    **from_both_exporters("tcn", lambda: {"x": vowel(2048)[None, None]}),
    **from_both_exporters("whisper_encoder", spectrogram),
    "mobilenet_qdq": Model(partial(with_pytorch, "quantise", "mobilenet_v3_small"), image),
    "keras_cnn": from_keras("keras_cnn", 1, 30, 30, 3),
    "keras_rnn": from_keras("keras_rnn", 1, 20, 6),
}


def write(folder: Path, name: str) -> Path:
    """Returns the model's file, and first writes it unless it is there."""
    path = folder / f"{name}.onnx"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            MODELS[name].write(Path(scratch, path.name))
            # The graph goes last, after any external data.
            for file in sorted(Path(scratch).iterdir(), reverse=True):
                file.replace(folder / file.name)
    return path


if __name__ == "__main__":
    for name in sys.argv[2:] or MODELS:
        print(write(Path(sys.argv[1]), name), *MODELS[name].options, flush=True)
