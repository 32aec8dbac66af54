"""Imports real models, builds them, and compares them with ONNX Runtime."""

import subprocess

import numpy as np
import onnxruntime
import zoo
from support import HERE
from test_programs import Programs

FOLDER = HERE.parents[1] / "build/zoo"


class Zoo(Programs):
    def test_each_model_agrees(self):
        for name, about in zoo.MODELS.items():
            with self.subTest(name):
                self.file = zoo.write(FOLDER, name)
                status, printed = self.run_on(None, "--check", *about.options)
                print(name, printed, flush=True)
                self.assertEqual(status, 0, printed)
                header = self.header.read_text()
                command = ["clang-format-19", f"--assume-filename={HERE}/net.hpp"]
                self.assertEqual(subprocess.check_output(command, input=header, text=True), header)
                self.assertTrue(name != "minilm" or header.count("\n") <= 150)

    def test_quantised_minilm_is_as_close_to_float_as_in_onnx_runtime(self):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        exact, rounded = (
            onnxruntime.InferenceSession(zoo.write(FOLDER, name), options)
            for name in ("minilm", "minilm_quantised")
        )
        self.file = zoo.write(FOLDER, "minilm_quantised")
        self.imported(None, *zoo.MODELS["minilm_quantised"].options)
        texts = {
            self.folder / f"{tokens}.npy": zoo.sentence(tokens) for tokens in (4, 12, 40, 128, 256)
        }
        for path, inputs in texts.items():
            np.save(path, inputs["input_ids"])
        self.run_program("encode", *texts)
        for path, inputs in texts.items():
            (wanted,), (theirs,) = exact.run(None, inputs), rounded.run(None, inputs)
            errors = [
                np.linalg.norm(y - wanted) / np.linalg.norm(wanted) for y in (np.load(path), theirs)
            ]
            print(f"{path.stem} tokens: ingot {errors[0]:.3f}, ONNX Runtime {errors[1]:.3f}")
            self.assertLessEqual(*errors)
