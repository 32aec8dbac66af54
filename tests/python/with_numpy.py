"""Calls the exported ops on NumPy's arrays, in a process that loads no other framework."""

import copy
import pickle
import sys
import types
import unittest

import numpy as np
import test_ops
from fused_ops import snake

draw = np.random.default_rng(0).standard_normal


def snake_by_numpy(x, alpha, beta):
    return x + np.sin(x * alpha[:, None]) ** 2 / (beta[:, None] + 1e-9)


def mixed_arguments(**changed):
    given = {"table": draw((5, 3)), "scale": 0.5, "ids": np.array([3, 0]), "shift": 1}
    return given | {"x": draw((2, 3)), "negate": True} | changed


class Values(unittest.TestCase):
    def test_each_signature_takes_any_size(self):
        for dtype, tolerance in [(np.float32, 1e-5), (np.float64, 1e-13)]:
            for shape in [(2, 3, 37), (1, 1, 1), (0, 4, 2)]:
                x, alpha = draw(shape).astype(dtype), draw(shape[1]).astype(dtype)
                got, expected = (
                    snake(x, alpha, alpha**2 + 1),
                    snake_by_numpy(x, alpha, alpha**2 + 1),
                )
                np.testing.assert_allclose(got, expected, atol=tolerance, strict=True)
        self.assertFalse({"torch", "tensorflow"} & set(sys.modules))

    def test_waiting_for_pytorch_takes_one_finder_however_many_ops_there_are(self):
        self.assertEqual(sum("Ingot" in type(each).__name__ for each in sys.meta_path), 1)

    def test_numbers_keywords_and_several_results(self):
        given = mixed_arguments(scale=np.float32(2), shift=np.int8(1), negate=np.True_)
        picked, doubled, total = test_ops.mixed(given["table"], **dict(list(given.items())[1:]))
        np.testing.assert_allclose(picked, -2 * given["table"][[4, 1]] * given["x"])
        np.testing.assert_array_equal(doubled, np.array([6, 0]), strict=True)
        np.testing.assert_allclose(total, (given["x"] ** 2).sum())

    def test_a_computed_size(self):
        for n in (1, 2, 7, 8):
            x = draw(n)
            np.testing.assert_array_equal(test_ops.pooled(x), (x * x)[::2][:-1], strict=True)

    def test_saved_values_are_no_results(self):
        np.testing.assert_array_equal(test_ops.rounded(np.array([1.4]), np.float64(2)), [3.0])

    def test_contiguous_data_is_not_copied_and_the_gil_is_released(self):
        x = np.zeros(9, np.float32)[1:]
        x.flags.writeable = False
        self.assertEqual(list(test_ops.probe(x)), [x.ctypes.data, 0])

    def test_other_layouts(self):
        x, ones = draw((6, 4, 2)), np.ones(4)
        unaligned = np.frombuffer(b"?" + x.tobytes(), offset=1).reshape(x.shape)
        broadcast = np.broadcast_to(x[0], x.shape)
        for each in (np.asfortranarray(x), x[::-2], x.astype(">f8"), unaligned, broadcast):
            np.testing.assert_allclose(snake(each, ones, ones), snake_by_numpy(each, ones, ones))

    def test_an_op_can_be_copied_pickled_and_shown(self):
        self.assertIs(copy.deepcopy(snake), snake)
        self.assertIs(pickle.loads(pickle.dumps(snake)), snake)
        self.assertEqual(repr(test_ops.pooled), "pooled(x: float64[length])")


class Mistakes(unittest.TestCase):
    def test_each_names_its_argument(self):
        mistakes: list[tuple[dict[str, object], type[Exception], str]] = [
            ({"x": draw((2, 3), np.float32)}, TypeError, "'x' .* float32, but must be float64"),
            ({"x": draw((2, 4))}, ValueError, r"'x' .*\[2, 4\], but must be float64\[rows, 3\]"),
            ({"table": draw(5)}, ValueError, r"'table' has the shape \[5\]"),
            ({"x": draw((3, 3))}, ValueError, "\"rows\" is 3 in 'x', but 2 in 'ids'"),
            ({"ids": np.zeros(65, np.int64)}, ValueError, "65 in 'ids', over its bound of 64"),
            ({"ids": [3, 0]}, TypeError, "'ids' must be an array or a tensor, not list"),
            ({"scale": "2"}, TypeError, "'scale' must be a Python float, not str"),
            ({"shift": 1.5}, TypeError, "'shift' must be a Python int, not float"),
            ({"shift": 2**63}, OverflowError, "'shift'"),
            ({"negate": 1}, TypeError, "'negate' must be a Python bool"),
            ({"other": 1}, TypeError, "takes the arguments table, scale"),
            ({"shift": 2}, RuntimeError, "index 5 is out of range"),
        ]
        for changed, kind, words in mistakes:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                test_ops.mixed(**mixed_arguments(**changed))

    def test_the_first_tensor_chooses_the_signature(self):
        with self.assertRaisesRegex(TypeError, "'x' .* int64, but must be float32 or float64"):
            snake(np.ones((1, 1, 1), np.int64), np.ones(1), np.ones(1))
        with self.assertRaisesRegex(TypeError, "'beta' .* float32, but must be float64"):
            snake(np.ones((1, 1, 1)), np.ones(1), np.ones(1, np.float32))

    def test_a_size_that_makes_no_sense(self):
        with self.assertRaisesRegex(RuntimeError, 'dim "length"'):
            test_ops.pooled(np.zeros(0))

    def test_bad_exports(self):
        scope = sys.modules["scope"] = types.ModuleType("scope")
        test_ops.export_probe(scope, "first", "x")
        for name, parameter, words in [
            ("first", "y", "exists already"),
            ("__doc__", "x", "exists already"),
            ("two words", "x", "no Python name"),
            ("second", "lambda", "no Python name"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                test_ops.export_probe(scope, name, parameter)


if __name__ == "__main__":
    unittest.main()
