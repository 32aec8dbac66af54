"""ONNX's ops in terms of ingot's. Each module adds its translations to the table."""

from . import (
    control,
    elementwise,
    indexing,
    networks,
    quantised,
    recurrent,
    reductions,
    resizing,
    sampling,
    shaping,
    spectra,
    windows,
)

__all__ = [
    "control",
    "elementwise",
    "indexing",
    "networks",
    "quantised",
    "recurrent",
    "reductions",
    "resizing",
    "sampling",
    "shaping",
    "spectra",
    "windows",
]
