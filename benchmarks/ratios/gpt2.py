"""One token of GPT-2 in PyTorch, with seeded weights, a preallocated cache and no modules."""

from collections.abc import Callable
from functools import partial

import torch
from torch.nn import functional

from . import pytorch
from .workload import Case

VOCABULARY, CONTEXT, LAYERS, HEADS, WIDTH = 50257, 1024, 12, 12, 768
TOKEN, POSITION = 1000, 128  # as in with_ingot/gpt2.cpp
PROJECTIONS = {
    "attn.c_attn": (1, 3),
    "attn.c_proj": (1, 1),
    "mlp.c_fc": (1, 4),
    "mlp.c_proj": (4, 1),
}

Tensors = dict[str, torch.Tensor]
Layer = Callable[[torch.Tensor], torch.Tensor]
Projection = Callable[[torch.Tensor, torch.Tensor | None], Layer]  # from an [in, out] weight


def random_tensors() -> Tensors:
    tensors = {
        "wte.weight": torch.randn(VOCABULARY, WIDTH) * 0.02,
        "wpe.weight": torch.randn(CONTEXT, WIDTH) * 0.02,
    }
    for name in ["ln_f", *(f"h.{i}.ln_{j}" for i in range(LAYERS) for j in (1, 2))]:
        tensors[f"{name}.weight"] = torch.rand(WIDTH) + 0.5
        tensors[f"{name}.bias"] = torch.randn(WIDTH) * 0.02
    for i in range(LAYERS):
        for name, (m, n) in PROJECTIONS.items():
            tensors[f"h.{i}.{name}.weight"] = torch.randn(m * WIDTH, n * WIDTH) * 0.02
            tensors[f"h.{i}.{name}.bias"] = torch.randn(n * WIDTH) * 0.02
        for name in ("keys", "values"):
            tensors[f"cache.{i}.{name}"] = torch.randn(HEADS, CONTEXT, WIDTH // HEADS)
    return tensors


def in_by_out(weight: torch.Tensor, bias: torch.Tensor | None) -> Layer:
    return partial(functional.linear, weight=weight.contiguous().T, bias=bias)


def out_by_in(weight: torch.Tensor, bias: torch.Tensor | None) -> Layer:
    return partial(functional.linear, weight=weight.T.contiguous(), bias=bias)


def packed(weight: torch.Tensor, bias: torch.Tensor | None) -> Layer:
    """What torch.compile makes of a frozen linear layer with oneDNN."""
    blocks = torch.ops.mkldnn._reorder_linear_weight(weight.T.contiguous(), 1)
    multiply = torch.ops.mkldnn._linear_pointwise.default
    return lambda x: multiply(x, blocks, bias, "none", [], "")


def decoder(tensors: Tensors, projection: Projection) -> Callable[[], torch.Tensor]:
    def norm(name: str) -> Layer:
        weight, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        return lambda x: torch.layer_norm(x, (WIDTH,), weight, bias)

    def block(i: int) -> Layer:
        ln_1, ln_2 = norm(f"h.{i}.ln_1"), norm(f"h.{i}.ln_2")
        c_attn, attn_out, c_fc, mlp_out = (
            projection(tensors[f"h.{i}.{name}.weight"], tensors[f"h.{i}.{name}.bias"])
            for name in PROJECTIONS
        )
        keys = tensors[f"cache.{i}.keys"][None, :, : POSITION + 1]
        values = tensors[f"cache.{i}.values"][None, :, : POSITION + 1]

        def call(x: torch.Tensor) -> torch.Tensor:
            q, keys[:, :, POSITION:], values[:, :, POSITION:] = c_attn(ln_1(x)).view(
                3, 1, HEADS, 1, -1
            )
            x = x + attn_out(functional.scaled_dot_product_attention(q, keys, values).view(1, -1))
            return x + mlp_out(functional.gelu(c_fc(ln_2(x)), approximate="tanh"))

        return call

    wte, wpe = tensors["wte.weight"], tensors["wpe.weight"]
    layers = [*map(block, range(LAYERS)), norm("ln_f"), projection(wte.T, None)]

    def step() -> torch.Tensor:
        x = (wte[TOKEN] + wpe[POSITION])[None]
        for layer in layers:
            x = layer(x)
        return x

    return step


def next_token() -> Case:
    pytorch.set_up()
    tensors = random_tensors()
    ways: dict[str, Projection] = {"[in, out]": in_by_out, "[out, in]": out_by_in, "packed": packed}
    peers = [
        pytorch.contender(f"{name} weights", decoder(tensors, way)) for name, way in ways.items()
    ]
    return Case(pytorch.arrays(tensors), peers=peers)
