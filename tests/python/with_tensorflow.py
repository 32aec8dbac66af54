"""Calls the exported ops on TensorFlow's tensors, with its own ops and checks as references."""

import unittest

import numpy as np
import tensorflow as tf
import test_ops
from fused_ops import snake

generator = np.random.default_rng(0)


def draw(*shape):
    return tf.constant(generator.random(shape) + 0.5, tf.float64)


def snake_by_tensorflow(x, alpha, beta):
    return x + tf.sin(x * alpha[:, None]) ** 2 / (beta[:, None] + 1e-9)


def mixed(table, x):
    picked, doubled, total = test_ops.mixed(table, 1.5, np.array([2, 0, 2]), 2, x, True)
    return picked * total + tf.cast(doubled, tf.float64)


def mixed_by_tensorflow(table, x):
    return -1.5 * tf.gather(table, [4, 2, 4]) * x * tf.reduce_sum(x * x) + [4, 0, 4]


SAMPLES = [
    (snake, [draw(4, 5, 2), draw(5), draw(5)], snake_by_tensorflow),
    (mixed, [draw(5, 3), draw(3, 3)], mixed_by_tensorflow),
    (test_ops.pooled, [draw(7)], lambda x: (x * x)[::2][:-1]),
]


def with_gradients(function, *arguments):
    with tf.GradientTape() as tape:
        tape.watch(arguments)
        y = function(*arguments)
        loss = tf.reduce_sum(tf.gather(y, [0, 0, 1]) ** 2)  # whose gradient is sparse
    return [y, *map(tf.convert_to_tensor, tape.gradient(loss, arguments))]


class Gradients(tf.test.TestCase):
    def test_compute_gradient(self):
        for op, arguments, _ in SAMPLES:
            for function in (op, tf.function(op)):
                self.assertAllClose(*tf.test.compute_gradient(function, arguments), atol=1e-4)

    def test_a_tape_gives_tensorflows_values_eagerly_and_inside_a_function(self):
        for op, arguments, reference in SAMPLES:
            expected = with_gradients(reference, *arguments)
            self.assertAllClose(with_gradients(op, *arguments), expected)
            for shape in (lambda x: x.shape, lambda x: [None] * x.shape.rank, lambda _: None):
                specs = [tf.TensorSpec(shape(x), x.dtype) for x in arguments]
                graph = tf.function(lambda *x, op=op: with_gradients(op, *x), input_signature=specs)
                self.assertAllClose(graph(*arguments), expected)

    def test_variables(self):
        x, alpha = np.ones((2, 3, 2), np.float32), tf.Variable([1.0, 2.0, 3.0])
        expected = with_gradients(lambda a: snake_by_tensorflow(x, a, a), alpha)
        self.assertAllClose(with_gradients(lambda a: snake(x, a, a), alpha), expected)

    def test_the_functions_own_backward_gets_what_the_forward_pass_saved(self):
        x = tf.constant([0.4, 3.0], tf.float64)
        for gradients in (with_gradients, tf.function(with_gradients)):
            run = test_ops.forward_runs() + 1
            y, dx, doffset = gradients(test_ops.rounded, x, tf.constant(1, tf.float64))
            self.assertAllEqual([*y, *dx, doffset], [1, 4, 4 * run, 0, 0])
            self.assertEqual(test_ops.forward_runs(), run)

    def test_bfloat16(self):
        y, dx = with_gradients(test_ops.reversed, tf.constant([2, 3], tf.bfloat16))
        self.assertAllEqual(tf.cast([y, dx], tf.float32), [[2, 3], [-16, -18]])

    def test_a_second_derivative_is_an_error(self):
        with self.assertRaisesRegex(NotImplementedError, "second derivative"):
            with_gradients(lambda x: with_gradients(test_ops.pooled, x)[1], draw(7))


class Calls(tf.test.TestCase):
    def test_a_graph_knows_the_shapes(self):
        graph = tf.function(test_ops.pooled).get_concrete_function(tf.TensorSpec([9], tf.float64))
        self.assertEqual(graph.output_shapes, [4])

    def test_data_is_not_copied_and_the_gil_is_released(self):
        x = tf.range(1000.0)
        for probe in (test_ops.probe, tf.function(test_ops.probe)):
            self.assertAllEqual(probe(x), [np.from_dlpack(x).ctypes.data, 0])

    def test_mistakes_name_their_argument(self):
        for op in (snake, tf.function(snake)):
            with self.assertRaisesRegex(TypeError, "'alpha' has the dtype float32"):
                op(draw(2, 3, 2), tf.ones(3), draw(3))
            with self.assertRaisesRegex(ValueError, "4 in 'beta', but 3 in 'x'"):
                op(draw(2, 3, 2), draw(3), draw(4))
        late = tf.function(test_ops.pooled, input_signature=[tf.TensorSpec(None, tf.float64)])
        with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "'x' has the shape"):
            late(draw(2, 2))


if __name__ == "__main__":
    unittest.main()
