"""Writes small models in ONNX's text form, and runs the importer on them."""

import contextlib
import io
import re
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
from ingot_import.cli import main

HERE = Path(__file__).resolve().parent


def model(text, opset=18, functions="", **weights):
    """A weight is an array, or the shape of a random one. Its `__` stands for a dot."""
    head = f'<ir_version: 9, opset_import: ["": {opset}, "own": 1]>\n'
    result = onnx.parser.parse_model(head + text + functions)
    random = np.random.default_rng(0)
    for name, given in weights.items():
        array = (
            random.normal(0, 0.4, given).astype(np.float32) if isinstance(given, tuple) else given
        )
        result.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    for named in (*result.graph.initializer, *result.graph.node):
        named.name = named.name.replace("__", ".")
    for node in result.graph.node:
        node.input[:] = [name.replace("__", ".") for name in node.input]
    return result


def ints(*values):
    return np.array(values, np.int64)


class ImportTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file, self.out = self.folder / "model.onnx", self.folder / "out"
        self.header, self.weights = self.out / "net.hpp", self.out / "net.safetensors"

    def run_on(self, given, *options):
        """The exit status, and what was printed. `given` is a model, its bytes, or None."""
        if given is not None:
            self.file.write_bytes(given if isinstance(given, bytes) else given.SerializeToString())
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            status = main([str(self.file), "--name", "net", "--out", str(self.out), *options])
        return status, printed.getvalue()

    def imported(self, given, *options):
        status, printed = self.run_on(given, *options)
        self.assertEqual(status, 0, printed)
        return self.header.read_text()

    def refused(self, given, *options):
        status, printed = self.run_on(given, *options)
        self.assertEqual(status, 1, printed)
        self.assertFalse(self.out.exists(), "nothing may be written")
        return printed

    def assert_has(self, text, *parts):
        for part in parts:
            self.assertIn(part, re.sub(r"\s+", " ", text))
