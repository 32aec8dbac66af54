"""Causal attention in PyTorch's fused kernel."""

import torch
from torch.nn import functional

from . import pytorch
from .workload import Case


def causal() -> Case:
    pytorch.set_up()
    q, k, v = torch.randn(3, 1, 12, 2048, 64)  # it takes the fused kernel only with a batch axis
    peer = pytorch.contender(
        "fused", lambda: functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    )
    return Case(pytorch.arrays({"q": q, "k": k, "v": v}), peers=[peer])
