R"""(What an op does under PyTorch's autograd, vmap and autocast, as kernels of its dispatcher.

There they also serve a traced or loaded graph, which calls the op directly.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from signature import Array, Overloads
    from torch_op import describe_torch, torch_outputs


def autograd_kernel(
    op: "Overloads", target: "Array", keep: Callable[..., None], differentiate: Callable[..., Any]
) -> Callable[..., Any]:
    """torch.library's own is refused by torch.func, and drops a tangent in silence.

    This one records a single level of differentiation, as a built-in op's kernel does.
    """
    import torch
    from torch._functorch.utils import enable_single_level_autograd_function

    def forward(*given: "Array") -> "Array":
        *inputs, keys = given
        # Autograd has turned both modes off, but the levels around this one must still record.
        with (
            torch.enable_grad(),
            torch.autograd.forward_ad._set_fwd_grad_enabled(True),
            torch._C._AutoDispatchBelowAutograd(),
        ):
            return target.redispatch(keys & torch._C._after_autograd_keyset, *inputs)

    def setup_context(ctx: "Array", given: Sequence[Any], output: "Array") -> None:
        ctx.set_materialize_grads(False)
        keep(ctx, given[:-1], output)

    def backward(ctx: "Array", *gradients: "Array") -> tuple[Any, ...]:
        return (*differentiate(ctx, *gradients), None)

    def jvp(_: "Array", *tangents: "Array") -> None:
        names = [f"'{n}'" for n, t in zip(op.names, tangents, strict=False) if t is not None]
        raise NotImplementedError(
            f"{op.name}: {names[0] if names else 'a gradient'} has a tangent, "
            "but an exported op has no forward mode"
        )

    steps: list[Callable[..., Any]] = [forward, setup_context, backward, jvp]
    methods = {each.__name__: staticmethod(each) for each in steps}
    node: Any = type(target.__name__, (torch.autograd.function._SingleLevelFunction,), methods)

    def kernel(keys: "Array", *inputs: "Array") -> "Array":
        with enable_single_level_autograd_function():
            return node.apply(*inputs, keys)

    return kernel


def vmap_rule(op: "Overloads", target: "Array", backward: bool) -> Callable[..., Any]:
    """An op's ranks are fixed, so it is called once for each sample."""
    import torch

    def rule(info: "Array", axes: Sequence[int | None], *inputs: "Array") -> tuple[Any, int]:
        given = list(zip(inputs, axes, strict=True))
        if info.batch_size == 0:
            sample = [x if axis is None else x.sum(axis, dtype=x.dtype) for x, axis in given]
            outputs = [y.new_empty((0, *y.shape)) for y in torch_outputs(op, sample, backward)[1]]
        else:
            columns = [
                [x] * info.batch_size if axis is None else x.unbind(axis) for x, axis in given
            ]
            rows = [target(*sample) for sample in zip(*columns, strict=True)]
            each_output = zip(*rows, strict=True) if isinstance(rows[0], tuple) else [rows]
            outputs = [torch.stack(each) for each in each_output]
        return outputs[0] if len(outputs) == 1 else tuple(outputs), 0

    return rule


def autocast_kernel(op: "Overloads", target: "Array") -> Callable[..., Any]:
    """Casts only if no signature takes the arguments, and widens rather than narrows."""
    import torch

    castable = ("float16", "bfloat16", "float32")  # Autocast leaves float64 alone.

    def cast(inputs: Sequence[Any]) -> Sequence[Any]:
        given = describe_torch(inputs)
        lower = str(torch.get_autocast_dtype("cpu")).removeprefix("torch.")
        fitting = [
            each.forward
            for allowed in [(), ("float32",), ("float32", lower)]
            for each in op.signatures
            if all(
                x is None or x.dtype == dtype or (x.dtype in castable and dtype in allowed)
                for x, (dtype, _) in zip(given, each.forward.inputs, strict=True)
            )
        ]
        if not fitting:
            return inputs
        chosen = min(fitting, key=lambda each: isinstance(each.bind(given, op.names), str))
        return [
            x.to(getattr(torch, dtype)) if isinstance(x, torch.Tensor) else x
            for x, (dtype, _) in zip(inputs, chosen.inputs, strict=True)
        ]

    def kernel(*inputs: "Array") -> "Array":
        autocast = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCPU)
        with torch._C._ExcludeDispatchKeyGuard(autocast):
            return target(*cast(inputs))

    return kernel


# )"""
