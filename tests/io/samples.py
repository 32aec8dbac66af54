"""Files as NumPy and safetensors write them, for every_type.hpp. As a script: samples.py FOLDER"""

import io
import json
import sys
from pathlib import Path

import numpy as np
import safetensors.numpy


def arrays(rows=3, columns=5):
    random = np.random.default_rng(0)
    return {
        "f64": random.normal(size=(2, 3, 4)),
        "f32": random.normal(size=(rows, columns)).astype("f4"),
        "f16": random.normal(size=5).astype("f2"),
        "i64": np.array(-(2**62) - 1),
        "i32": np.zeros((0, 2), "i4"),
        "i16": np.arange(-300, 300, 100, dtype="i2").reshape(3, 2),
        "i8": np.array([-128, 0, 127], "i1"),
        "u8": np.array([255], "u1"),
        "flags": np.array([[True, True], [False, True]]),
    }


def written(write, *arguments, **named):
    file = io.BytesIO()
    write(file, *arguments, **named)
    return file.getvalue()


def files(model):
    """The model in each format and layout, by file name."""
    foreign = {k: v.astype(v.dtype.newbyteorder(">"), order="F") for k, v in model.items()}
    result = {
        "plain.safetensors": safetensors.numpy.save(model, {"format": "pt", "tied": "f32"}),
        "stored.npz": written(np.savez, **model),
        "deflated.npz": written(np.savez_compressed, **model),
        "foreign.npz": written(np.savez_compressed, **foreign),
        "foreign.npy": written(np.save, foreign["f32"]),
    }
    for version in (1, 2, 3):
        result[f"{version}.npy"] = written(np.lib.format.write_array, model["f32"], (version, 0))
    return result


if __name__ == "__main__":
    seeds = files(arrays()) | {"index": b'{"metadata": {}, "weight_map": {"f32": "index"}}'}
    lists = {key: value.tolist() for key, value in arrays().items() if value.size}
    seeds["state_dict"] = json.dumps({"loss": float("nan"), "state_dict": lists}).encode()
    for name, content in seeds.items():
        Path(sys.argv[1], name).write_bytes(content)
