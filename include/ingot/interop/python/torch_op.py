R"""(Registers an op with PyTorch: its two passes as custom ops, and autograd between them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from signature import Array, Given, Overloads, Pass
    from torch_rules import autocast_kernel, autograd_kernel, vmap_rule

TORCH_LIBRARIES: list[Any] = []  # A library's kernels last as long as it does.


def on_meta(inputs: Sequence[Any]) -> bool:
    """Whether only shapes are asked for. As in PyTorch, scalars of the CPU may take part."""
    tensors = [x for x in inputs if hasattr(x, "shape")]
    return any(x.is_meta for x in tensors) and all(
        x.is_meta or (x.is_cpu and x.ndim == 0) for x in tensors
    )


def describe_torch(inputs: Sequence[Any]) -> "list[Given | None]":
    meta = on_meta(inputs)
    return [
        None
        if not hasattr(x, "shape")
        else Given(str(x.dtype).removeprefix("torch."), x.shape, "cpu" if meta else x.device.type)
        for x in inputs
    ]


def check_torch(op: "Overloads", arguments: Sequence[Any]) -> None:
    """PyTorch would not name a sparse argument."""
    import torch

    for name, x in zip(op.names, arguments, strict=True):
        if isinstance(x, torch.Tensor) and (x.layout != torch.strided or x.is_nested):
            layout = "nested" if x.is_nested else x.layout
            raise TypeError(f"{op.name}: '{name}' is a {layout} tensor, but must be a dense one")


def gradient_count(op: "Overloads") -> int:
    """The most that any signature gives. A list of them would rule out batched gradients."""
    return op.kinds.count("Tensor")


def torch_outputs(
    op: "Overloads", inputs: Sequence[Any], backward: bool
) -> "tuple[Pass, list[Any]]":
    """The pass that takes these inputs, and its outputs; empty ones fill up `gradient_count`."""
    import torch

    chosen, dims = op.plan(describe_torch(inputs), backward)
    types = chosen.results(dims, torch.sym_min, torch.sym_max)
    if backward:
        types += [("float32", [0])] * (gradient_count(op) - len(types))
    device = "meta" if on_meta(inputs) else "cpu"
    return chosen, [
        torch.empty(shape, dtype=getattr(torch, dtype), device=device) for dtype, shape in types
    ]


def define_torch_pass(op: "Overloads", name: str, schema: str, backward: bool) -> "Array":
    import torch

    def packed(outputs: list[Any]) -> "Array":
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def compute(*inputs: "Array") -> "Array":
        chosen, outputs = torch_outputs(op, inputs, backward)
        lend = torch.utils.dlpack.to_dlpack
        given = (*inputs, *outputs[: len(chosen.outputs)])
        chosen.run([lend(x.contiguous()) if hasattr(x, "shape") else x for x in given])
        return packed(outputs)

    defined = torch.library.custom_op(name, compute, mutates_args=(), schema=schema)
    defined.register_fake(lambda *inputs: packed(torch_outputs(op, inputs, backward)[1]))
    defined.register_vmap(vmap_rule(op, defined, backward))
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
    returned, returned_back = (", ".join(["Tensor"] * n) for n in (count, gradient_count(op)))
    defined = define_torch_pass(op, name, f"({parameters}) -> ({returned})", backward=False)
    defined_back = define_torch_pass(
        op, f"{name}_ingot_backward", f"({parameters}{outputs}) -> ({returned_back})", backward=True
    )
    forward, backward = defined._opoverload, defined_back._opoverload

    def keep(ctx: "Array", inputs: Sequence[Any], output: "Array") -> None:
        given = (output,) if count == 1 else output
        saved = given[op.results :]
        ctx.numbers = [None if hasattr(x, "shape") else x for x in inputs]
        ctx.results = [(y.shape, y.dtype, y.device) for y in given[: op.results]]
        ctx.save_for_backward(*(x if hasattr(x, "shape") else None for x in inputs), *saved)
        ctx.mark_non_differentiable(*saved)

    def differentiate(ctx: "Array", *gradients: "Array") -> tuple[Any, ...]:
        kept = ctx.saved_tensors
        arguments = [n if x is None else x for n, x in zip(ctx.numbers, kept, strict=False)]
        wanted = op.takes_gradient(op.choose(describe_torch(arguments))[0])
        if not any(wanted):
            return (None,) * len(wanted)
        dys = [
            torch.zeros(shape, dtype=dtype, device=device) if dy is None else dy
            for dy, (shape, dtype, device) in zip(gradients, ctx.results, strict=False)
        ]
        found = backward(*arguments, *dys, *kept[len(arguments) :])
        each = iter(found if isinstance(found, tuple) else [found])
        return tuple(next(each) if takes else None for takes in wanted)

    def refuse(*_: "Array") -> None:
        raise NotImplementedError(
            f"{op.name}: an exported op has no second derivative: its backward pass has no "
            "autograd formula"
        )

    library = torch.library.Library(forward.namespace, "FRAGMENT")
    TORCH_LIBRARIES.append(library)
    library.impl(forward, autocast_kernel(op, forward), "AutocastCPU")
    for target, kernel in [
        (forward, autograd_kernel(op, forward, keep, differentiate)),
        (backward, autograd_kernel(op, backward, lambda *_: None, refuse)),
    ]:
        for key in ("AutogradCPU", "AutogradMeta"):
            library.impl(target, kernel, key, with_keyset=True)
    return defined


# )"""
