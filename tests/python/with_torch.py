"""Calls the exported ops on PyTorch's tensors, with PyTorch's own ops and checks as references."""

import subprocess
import sys
import tempfile
import types
import unittest

# They come first, so that they register with PyTorch when that is imported.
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


class Snaking(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, snake):
        super().__init__()
        self.snake, self.linear = snake, torch.nn.Linear(4, 4)
        self.alpha = torch.nn.Parameter(torch.rand(3) + 0.5)

    def forward(self, x):
        return self.snake(self.linear(x), self.alpha, self.alpha + 1)


def both_models():
    ours, theirs = Snaking(snake), Snaking(snake_by_torch)
    theirs.load_state_dict(ours.state_dict())
    return ours, theirs


class Compiled(unittest.TestCase):
    def test_one_graph_serves_every_size(self):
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

    def test_inductor(self):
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


class Loaded(unittest.TestCase):
    def test_a_fresh_process_needs_only_the_import_in_either_order(self):
        (ours, theirs), x = both_models(), torch.randn(2, 3, 4)
        folder = self.enterContext(tempfile.TemporaryDirectory())
        torch.export.save(torch.export.export(ours, (x,)), f"{folder}/model.pt2")
        expected = theirs(x), torch.func.grad(lambda x: theirs(x).sum())(x)
        torch.save((x, expected), f"{folder}/expected.pt")
        program = (
            f"model = torch.export.load('{folder}/model.pt2').module()\n"
            f"x, expected = torch.load('{folder}/expected.pt')\n"
            "got = model(x), torch.func.grad(lambda x: model(x).sum())(x)\n"
            "torch.testing.assert_close(got, expected)\n"
            "assert torch.ops.test_ops.pooled(torch.ones(3).double()).tolist() == [1]\n"
        )
        for imports in [
            "import torch, fused_ops, test_ops",
            "import fused_ops, test_ops, importlib.util, sys\n"
            "assert importlib.util.find_spec('torch') and 'torch' not in sys.modules\n"
            "import torch.nn",
        ]:
            command = [sys.executable, "-c", f"{imports}\n{program}"]
            result = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertNotIn("leaked", result.stderr)

    def test_an_op_that_pytorch_refuses_still_serves_numpy(self):
        scope = types.ModuleType("scope")
        sys.modules["scope"] = scope
        test_ops.export_probe(scope, "probe", "größe")
        x = torch.zeros(3)
        self.assertEqual(scope.probe(x.numpy())[0], x.data_ptr())
        self.assertRaises((RuntimeError, ValueError), scope.probe, x)


class Transforms(unittest.TestCase):
    def test_grad_vjp_and_jacobians(self):
        def each_way(function, arguments):
            def first(x):
                y = function(x, *arguments[1:])
                return y[0] if isinstance(y, tuple) else y

            x = arguments[0].detach()
            y, pull_back = torch.func.vjp(first, x)
            return (
                torch.func.grad(lambda x: first(x).square().sum())(x),
                pull_back(y),
                torch.func.jacrev(first)(x),
                torch.autograd.functional.jacobian(first, x, vectorize=True),
            )

        for op, arguments, expected in samples():
            assert_close(each_way(op, arguments), each_way(expected, arguments))

    def test_the_functions_own_backward(self):
        x = torch.tensor([0.4, 3.0], dtype=torch.float64)
        dx = torch.func.grad(lambda x: test_ops.rounded(x, x[0]).sum())(x)
        self.assertEqual(dx.tolist(), [test_ops.forward_runs(), 0])

    def test_vmap_along_any_axis_with_gradients(self):
        ids = torch.arange(4) % 3
        for op, expected, axes, arguments in [
            (snake, snake_by_torch, (2, None, 1), (leaf(2, 3, 5, 4), leaf(3), leaf(3, 5))),
            (
                test_ops.mixed,
                mixed_by_torch,
                (None, None, None, None, 0, None),
                (leaf(5, 3), 1.5, ids, 2, leaf(6, 4, 3), True),
            ),
        ]:
            assert_close(*(with_gradients(torch.vmap(f, axes), arguments) for f in (op, expected)))

    def test_vmap_nested_and_over_nothing(self):
        for x in (leaf(2, 3, 7), leaf(0, 3, 7), leaf(2, 0, 7)):
            assert_close(torch.vmap(torch.vmap(test_ops.pooled))(x), (x * x)[..., :-1:2])

    def test_gradients_per_sample(self):
        def per_sample(model, xs):
            def loss(parameters, x):
                return torch.func.functional_call(model, parameters, x).square().sum()

            return torch.vmap(torch.func.grad(loss), (None, 0))(dict(model.named_parameters()), xs)

        (ours, theirs), xs = both_models(), torch.randn(5, 2, 3, 4)
        assert_close(per_sample(ours, xs), per_sample(theirs, xs))

    def test_an_outer_level_records_what_an_inner_one_does_not_differentiate(self):
        def outer(function, x):
            return torch.func.grad(lambda w: (w * function(x)).sum())(x[:3].detach()).sum()

        x = leaf(7).detach()
        expected = 2 * x * torch.tensor([1, 0, 1, 0, 1, 0, 0])
        assert_close(torch.func.grad(lambda x: outer(test_ops.pooled, x))(x), expected)

    def test_what_is_lacking_is_an_error_at_every_level(self):
        def total(x):
            return test_ops.pooled(x).sum()

        x, func = leaf(5).detach(), torch.func
        for function, words in [
            (func.jacrev(func.grad(total)), "no second derivative"),
            (func.jacfwd(total), "no forward mode"),
            (func.hessian(total), "no forward mode"),
            (func.jacfwd(lambda x: torch.vmap(total)(x[None])), "no forward mode"),
            (func.jacfwd(torch.ops.test_ops.pooled), "no forward mode"),
        ]:
            with self.subTest(words), self.assertRaisesRegex(NotImplementedError, words):
                function(x)

    def test_compiled_grad(self):
        def gradient(model):
            return torch.func.grad(lambda x: model(x).square().sum())

        (ours, theirs), x = both_models(), torch.randn(2, 3, 4)
        compiled = torch.compile(gradient(ours), backend="aot_eager", fullgraph=True)
        with torch.no_grad():
            assert_close(compiled(x), gradient(theirs)(x))


class Autocast(unittest.TestCase):
    def test_narrow_tensors_are_widened_as_for_pytorchs_pointwise_ops(self):
        def step(model, x, dtype):
            with torch.autocast("cpu", dtype):
                y = model(x)
            return y, torch.autograd.grad(y.sum(), model.alpha)

        (ours, theirs), x = both_models(), torch.randn(2, 3, 4)
        compiled = torch.compile(ours, backend="aot_eager", fullgraph=True)
        for dtype in (torch.bfloat16, torch.float16):
            assert_close(step(ours, x, dtype), step(theirs, x, dtype))
            assert_close(step(compiled, x, dtype), step(theirs, x, dtype))

    def test_the_signatures_decide_and_double_is_left_alone(self):
        x, row = leaf(2, 3, 2), leaf(3)
        pair = torch.tensor([2.0, 3.0], requires_grad=True)
        with torch.autocast("cpu"):
            assert_close(snake(x, row, row), snake_by_torch(x, row, row))
            for each in (pair, pair.bfloat16()):
                assert_close(test_ops.reversed(each), pair.bfloat16())
            assert_close(torch.autograd.grad(test_ops.reversed(pair).sum(), pair)[0], -pair)
            with self.assertRaisesRegex(TypeError, "'x' has the dtype float32"):
                test_ops.pooled(pair)
            with self.assertRaisesRegex(ValueError, "4 in 'beta', but 3 in 'x'"):
                snake(x.bfloat16(), row.float(), torch.ones(4))


class Meta(unittest.TestCase):
    def test_results_and_gradients_have_the_shapes_and_types_of_pytorchs(self):
        for op, arguments, expected in samples():
            on_meta = [x.to("meta") if isinstance(x, torch.Tensor) else x for x in arguments]
            assert_close(with_gradients(op, on_meta), with_gradients(expected, on_meta))

    def test_an_unused_result_and_a_scalar_of_the_cpu(self):
        table, x = leaf(5, 3).to("meta"), leaf(4, 3).to("meta")
        total = test_ops.mixed(table, 1.5, torch.arange(4, device="meta"), 0, x, True)[2]
        assert_close(torch.autograd.grad(total, x)[0], x)
        assert_close(test_ops.rounded(x[0], leaf()), x[0])

    def test_shapes_are_checked(self):
        with torch.device("meta"), self.assertRaisesRegex(ValueError, "4 in 'beta', but 3 in 'x'"):
            snake(torch.ones(2, 3, 2), torch.ones(3), torch.ones(4))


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
