"""The op of examples/python, forward and backward through PyTorch's autograd."""

from collections.abc import Callable
from dataclasses import replace

import fused_ops
import torch

from . import pytorch
from .workload import Case, Contender


def eager_snake(x: torch.Tensor, alpha: torch.Tensor, beta: torch.Tensor) -> torch.Tensor:
    gain = (beta + 1e-9).reciprocal()
    return torch.addcmul(x, torch.sin(x * alpha[:, None]).square(), gain[:, None])


def snake() -> Case:
    pytorch.set_up()
    x, dy = torch.randn(4, 192, 1024), torch.randn(4, 192, 1024)
    inputs = [each.requires_grad_() for each in (x, torch.rand(192) + 0.5, torch.rand(192) + 0.5)]

    def contender(op: Callable[..., torch.Tensor]) -> Contender:
        def both_passes() -> tuple[torch.Tensor, ...]:
            y = op(*inputs)
            return y, *torch.autograd.grad(y, inputs, dy)

        def joined() -> torch.Tensor:
            return torch.cat([each.ravel() for each in both_passes()])

        timed = pytorch.contender("eager", lambda: both_passes()[0], restart=lambda: None)
        return replace(timed, output=pytorch.contender("", joined, restart=lambda: None).output)

    return Case(
        {}, peers=[replace(contender(fused_ops.snake), name="ingot"), contender(eager_snake)]
    )
