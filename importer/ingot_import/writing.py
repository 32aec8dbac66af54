"""Writes the header and the weights, but never over a file that someone has changed."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from .emit.header import Header
from .errors import Refusal
from .ir.value import Array

FIRST_LINE = "// Written by ingot-import, which replaces it only while its checksum is {}.\n"
CHECKSUM_KEY = "ingot-import"


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _checksum_of_weights(weights: Mapping[str, bytes]) -> str:
    return _checksum(
        str(sorted((key, hashlib.sha256(data).hexdigest()) for key, data in weights.items()))
    )


def _is_untouched_header(path: Path) -> bool:
    """Line ends do not count, since version control may change them."""
    first, _, rest = path.read_text("utf-8-sig", "replace").partition("\n")
    return first + "\n" == FIRST_LINE.format(_checksum(rest))


def _is_untouched_weights(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, "np") as file:
            recorded = (file.metadata() or {}).get(CHECKSUM_KEY)
        tensors = safetensors.deserialize(path.read_bytes())
    except safetensors.SafetensorError:
        return False
    return bool(recorded == _checksum_of_weights({key: about["data"] for key, about in tensors}))


def weights_file(weights: Mapping[str, Array]) -> bytes:
    tensors = {key: np.require(data, requirements="C") for key, data in weights.items()}
    checksum = _checksum_of_weights({key: data.tobytes() for key, data in tensors.items()})
    return safetensors.numpy.save(tensors, {CHECKSUM_KEY: checksum})


def write_files(header: Header, folder: Path, name: str, force: bool) -> tuple[Path, Path]:
    code, weights = folder / f"{name}.hpp", folder / f"{name}.safetensors"
    for path, is_untouched in (code, _is_untouched_header), (weights, _is_untouched_weights):
        if path.exists() and not force and not is_untouched(path):
            raise Refusal(
                f"{path} has changed since it was imported, or is another file; --force replaces it"
            )
    contents = {
        weights: weights_file(header.weights),
        code: (FIRST_LINE.format(_checksum(header.text)) + header.text).encode(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".ingot-", dir=folder) as scratch:
        for path, content in contents.items():
            (Path(scratch) / path.name).write_bytes(content)
        for path in contents:
            (Path(scratch) / path.name).replace(path)
    return code, weights
