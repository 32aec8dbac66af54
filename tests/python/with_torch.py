"""Calls the exported ops on PyTorch's tensors, with PyTorch's own ops and checks as references."""

import unittest

# They come first, so that they cannot register with PyTorch as they load.
import test_ops
from fused_ops import snake

# isort: split
import torch
import train
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.autograd import forward_ad
from torch.testing import assert_close


def leaf(*shape, dtype=torch.float64):
    return (torch.rand(shape, dtype=dtype) + 0.5).requires_grad_()


def snake_by_torch(x, alpha, beta):
    return x + torch.sin(x * alpha[:, None]) ** 2 / (beta[:, None] + 1e-9)


def mixed_by_torch(table, scale, ids, shift, x, negate):
    picked = table[ids + shift] * x * scale
    return -picked if negate else picked, ids * 2, (x * x).sum()


def samples(rows=4):
    """Each op with arguments, and the same in PyTorch."""
    ids = torch.arange(rows) % 3
    return [
        (snake, (leaf(rows, 5, 3), leaf(5), leaf(5)), snake_by_torch),
        (snake, (leaf(2, rows, 5).mT, leaf(10)[::2], leaf(5)), snake_by_torch),
        (test_ops.mixed, (leaf(5, 3), 1.5, ids, 2, leaf(rows, 3), True), mixed_by_torch),
        (test_ops.pooled, (leaf(rows + 3),), lambda x: (x * x)[::2][:-1]),
    ]


def with_gradients(function, arguments):
    results = function(*arguments)
    results = results if isinstance(results, tuple) else (results,)
    loss = sum((y * y).sum() for y in results)
    inputs = [x for x in arguments if getattr(x, "requires_grad", False)]
    return results, torch.autograd.grad(loss, inputs)


class ACompiled(unittest.TestCase):
    """Runs first, so that torch.compile meets each op before any eager call has registered it."""

    def test_1_one_graph_serves_every_size(self):
        for i, (op, _, _) in enumerate(samples()):
            torch.compiler.reset()
            compiled = torch.compile(
                lambda *x, op=op: op(*x), backend="aot_eager", fullgraph=True, dynamic=True
            )
            for rows, stance in [(7, "default"), (12, "fail_on_recompile")]:
                _, arguments, expected = samples(rows)[i]
                with torch.compiler.set_stance(stance):
                    got = with_gradients(compiled, arguments)
                assert_close(got, with_gradients(expected, arguments))

    def test_2_inductor(self):
        compiled = torch.compile(lambda x, a, b: snake(x.cos(), a, b) * 2, fullgraph=True)
        arguments = [leaf(*shape, dtype=torch.float32) for shape in [(2, 9, 33), (9,), (9,)]]
        assert_close(
            with_gradients(compiled, arguments),
            with_gradients(lambda x, a, b: snake_by_torch(x.cos(), a, b) * 2, arguments),
        )


class Autograd(unittest.TestCase):
    def test_values_and_gradients_are_pytorchs(self):
        for op, arguments, expected in samples() + samples(rows=0):
            assert_close(with_gradients(op, arguments), with_gradients(expected, arguments))

    def test_a_broadcast_argument_and_a_broadcast_gradient(self):
        x, one = leaf(3, 4, 2), leaf(1)
        got, expected = (f(x, one.expand(4), one.expand(4)).sum() for f in (snake, snake_by_torch))
        assert_close(torch.autograd.grad(got, one), torch.autograd.grad(expected, one))

    def test_gradcheck(self):
        def integers_last(results):  # which gradcheck needs, with PyTorch's own ops too
            if isinstance(results, torch.Tensor):
                return results
            return tuple(sorted(results, key=lambda y: not y.is_floating_point()))

        for op, arguments, _ in samples():
            checked = torch.autograd.gradcheck(lambda *x, op=op: integers_last(op(*x)), arguments)
            self.assertTrue(checked)

    def test_opcheck(self):
        for op, arguments, _ in samples():
            outcome = torch.library.opcheck(op.torch_op, arguments)
            self.assertEqual(set(outcome.values()), {"SUCCESS"})

    def test_the_functions_own_backward_gets_what_the_forward_pass_saved(self):
        x, offset = torch.tensor([0.4, -1.6, 3.0], dtype=torch.float64, requires_grad=True), leaf()
        y = test_ops.rounded(x, offset)
        run = test_ops.forward_runs()
        assert_close(y, x.round() + offset)
        dx, doffset = torch.autograd.grad(y, (x, offset), torch.tensor([1.0, 2, 3]).double())
        self.assertEqual((dx.tolist(), doffset.item()), ([run, 2 * run, 0], 0))
        self.assertEqual(test_ops.forward_runs(), run)

    def test_the_functions_own_backward_gets_the_inputs(self):
        x = torch.tensor([2, 3], dtype=torch.bfloat16, requires_grad=True)
        test_ops.reversed(x).sum().backward()
        assert_close(x.grad, -x.detach())

    def test_a_second_derivative_is_an_error(self):
        for op, x in [(test_ops.pooled, leaf(5)), (lambda x: test_ops.rounded(x, leaf()), leaf(5))]:
            [dx] = torch.autograd.grad(op(x).sum(), x, create_graph=True)
            with self.assertRaisesRegex(RuntimeError, "no autograd formula"):
                (dx * x).sum().backward()

    def test_forward_mode_is_an_error_and_not_a_zero(self):
        x, row = leaf(2, 3, 2), leaf(3)
        with self.assertRaisesRegex(NotImplementedError, "'alpha' has a tangent"):
            torch.func.jvp(lambda alpha: snake(x, alpha, row), (row,), (row,))
        with forward_ad.dual_level(), self.assertRaisesRegex(NotImplementedError, "'x' has a"):
            snake(forward_ad.make_dual(x, x), row, row)

    def test_a_model_trains_as_it_does_with_pytorchs_ops(self):
        class ByTorch(train.Snake):
            def forward(self, x):
                return snake_by_torch(x, self.alpha, self.beta)

        losses = train.train(train.Snake(32), steps=300)
        assert_close(losses[:20], train.train(ByTorch(32), steps=20), rtol=1e-3, atol=0)
        self.assertLess(losses[-1], losses[0] / 100)


class Calls(unittest.TestCase):
    def test_contiguous_data_is_not_copied_and_the_gil_is_released(self):
        x = leaf(9, dtype=torch.float32)[1:]
        self.assertEqual(test_ops.probe(x).tolist(), [x.data_ptr(), 0])

    def test_mistakes_name_their_argument(self):
        x, row = leaf(2, 3, 2), leaf(3)
        for beta, kind, words in [
            (row.half(), TypeError, "'beta' has the dtype float16"),
            (leaf(4), ValueError, "4 in 'beta', but 3 in 'x'"),
            (row.to("meta"), ValueError, "'beta' is on the device meta"),
            (row.to_sparse(), TypeError, "'beta' is a torch.sparse_coo tensor"),
            (row.detach().numpy(), TypeError, "'beta' must be a torch.Tensor"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                snake(x, row, beta)
        with FakeTensorMode(), self.assertRaisesRegex(ValueError, "'x' is on the device cuda"):
            test_ops.probe(torch.empty(3, device="cuda"))


if __name__ == "__main__":
    torch.manual_seed(0)
    unittest.main()
