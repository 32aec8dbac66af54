R"""(Registers an op with PyTorch: its two passes as custom ops, and autograd between them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from signature import Array, Given, Overloads


def describe_torch(inputs: Sequence[Any]) -> "list[Given | None]":
    return [
        None
        if not hasattr(x, "shape")
        else Given(str(x.dtype).removeprefix("torch."), x.shape, x.device.type)
        for x in inputs
    ]


def check_torch(op: "Overloads", arguments: Sequence[Any]) -> None:
    """PyTorch would not name a sparse argument, and would drop a tangent in silence."""
    import torch

    for name, x in zip(op.names, arguments, strict=True):
        if not isinstance(x, torch.Tensor):
            continue
        if x.layout != torch.strided or x.is_nested:
            layout = "nested" if x.is_nested else x.layout
            raise TypeError(f"{op.name}: '{name}' is a {layout} tensor, but must be a dense one")
        if torch.autograd.forward_ad.unpack_dual(x).tangent is not None:
            raise NotImplementedError(
                f"{op.name}: '{name}' has a tangent, but an exported op has no forward mode"
            )


def define_torch_pass(op: "Overloads", name: str, schema: str, backward: bool) -> "Array":
    import torch

    def allocate(inputs: Sequence[Any]) -> tuple[Callable[[list[Any]], None], list[Any]]:
        chosen, dims = op.plan(describe_torch(inputs), backward)
        return chosen.run, [
            torch.empty(shape, dtype=getattr(torch, dtype), device="cpu")
            for dtype, shape in chosen.results(dims, torch.sym_min, torch.sym_max)
        ]

    def packed(outputs: list[Any]) -> "Array":
        return outputs if backward else outputs[0] if len(outputs) == 1 else tuple(outputs)

    def compute(*inputs: "Array") -> "Array":
        run, outputs = allocate(inputs)
        lend = torch.utils.dlpack.to_dlpack
        run([lend(x.contiguous()) if hasattr(x, "shape") else x for x in (*inputs, *outputs)])
        return packed(outputs)

    defined = torch.library.custom_op(name, compute, mutates_args=(), schema=schema)
    defined.register_fake(lambda *inputs: packed(allocate(inputs)[1]))
    return defined


def define_torch_op(op: "Overloads", name: str) -> "Array":
    """Its outputs are the results, and then what the body saves."""
    import torch

    count = len(op.signatures[0].forward.outputs)
    parameters = ", ".join(
        f"{'SymInt' if kind == 'int' else kind} {each}"
        for kind, each in zip(op.kinds, op.names, strict=True)
    )
    outputs = "".join(f", Tensor _output{i}" for i in range(count))
    returned = ", ".join(["Tensor"] * count)
    forward = define_torch_pass(op, name, f"({parameters}) -> ({returned})", backward=False)
    backward = define_torch_pass(
        op, f"{name}_ingot_backward", f"({parameters}{outputs}) -> Tensor[]", backward=True
    )

    def keep(ctx: "Array", inputs: Sequence[Any], output: "Array") -> None:
        given = (output,) if count == 1 else output
        saved = given[op.results :]
        ctx.numbers = [None if hasattr(x, "shape") else x for x in inputs]
        ctx.results = [(y.shape, y.dtype) for y in given[: op.results]]
        ctx.save_for_backward(*(x if hasattr(x, "shape") else None for x in inputs), *saved)
        ctx.mark_non_differentiable(*saved)
        ctx.set_materialize_grads(False)

    def differentiate(ctx: "Array", *gradients: "Array") -> tuple[Any, ...]:
        kept = ctx.saved_tensors
        arguments = [n if x is None else x for n, x in zip(ctx.numbers, kept, strict=False)]
        wanted = op.takes_gradient(op.choose(describe_torch(arguments))[0])
        if not any(wanted):
            return (None,) * len(wanted)
        dys = [
            torch.zeros(shape, dtype=dtype, device="cpu") if dy is None else dy
            for dy, (shape, dtype) in zip(gradients, ctx.results, strict=False)
        ]
        found = iter(backward(*arguments, *dys, *kept[len(arguments) :]))
        return tuple(next(found) if each else None for each in wanted)

    forward.register_autograd(differentiate, setup_context=keep)
    return forward


# )"""
