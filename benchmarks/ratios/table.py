"""Every workload, with its goal and the work that it cannot avoid."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

from . import on_opencl, small
from .workload import Case, Workload


def with_pytorch(module: str, function: str, *arguments: object) -> Callable[[], Case]:
    """Importing PyTorch takes seconds, so it waits until a workload needs it."""
    return lambda: getattr(import_module(f"{__package__}.{module}"), function)(*arguments)


def product(name: str, program: str, goal: float, m: int, k: int, n: int) -> Workload:
    make = partial(small.product, m, k, n)
    return Workload(name, program, goal, make, 2 * m * k * n, m * k + k * n + m * n)


def on_rows(name: str, goal: float, make: Callable[[int, int], Case]) -> list[Workload]:
    return [
        Workload(f"{name} {m}x{n}", "rows", goal, partial(make, m, n), 0, 2 * m * n, copies=True)
        for m, n in [(128, 768), (4096, 1024)]
    ]


def each_weight_once(
    name: str, program: str, goal: float, make: Callable[[], Case], weights: int, share: float = 0
) -> Workload:
    return Workload(name, program, goal, make, 2 * weights, weights, bandwidth_goal=share)


def training(name: str, goal: float, layers: list[int], weights: int) -> Workload:
    """`layers` has the multiplications for one of 64 samples. The first needs no input gradient."""
    model = name.split()[1]
    flops = 2 * 64 * (3 * sum(layers) - layers[0])
    floats = 3 * weights + 64 * 784
    return Workload(name, f"train_{model}", goal, with_pytorch("training", model), flops, floats)


def cart_pole(name: str, goal: float, function: str, doubles: int) -> Workload:
    return Workload(name, "cart_pole", goal, with_pytorch("cart_pole", function), 0, 2 * doubles)


def recurrent(cell: str, gates: int, hidden: int) -> Workload:
    make = partial(small.recurrent, gates, hidden)
    flops = 2 * 64 * hidden * (gates * (hidden + 1) + 1)
    return Workload(f"{cell} {hidden}, 64 samples", "recurrent", 1.3, make, flops)


def wavenet(block: int, goal: float) -> Workload:
    return Workload(
        f"wavenet, block of {block}",
        "wavenet",
        goal,
        small.wavenet,
        2 * 13_320 * block,
        fma_goal=0.25 if block >= 64 else 0,
        peer_fma_floor=0.1 if block == 64 else 0,
        cycle=16_384 // block,  # four times the samples that the network remembers
    )


def minilm(tokens: int) -> Workload:
    weights = 6 * 12 * 384 * 384
    return Workload(
        f"minilm int8, {tokens} tokens",
        "minilm",
        1.15,
        with_pytorch("minilm", "sentence", tokens),
        2 * tokens * (weights + 6 * 2 * tokens * 384),
        weights // 4,
        tolerance=0.25,  # ONNX Runtime has one scale for all the tokens, and is off by 0.15
    )


def imported(model: str, flops: float, floats: int, label: str = "") -> Workload:
    make = with_pytorch("imported", "model", model)
    name = f"imported {label or model}"
    return Workload(name, f"imported_{model}", 1, make, flops, floats, imported=model)


def smollm2(
    precision: str, goal: float, file_type: str, bytes_each: int, tolerance: float
) -> Workload:
    weights = 134_479_872
    make = with_pytorch("smollm2", "next_token", file_type)
    name, floats = f"smollm2 {precision}, one token", weights * bytes_each // 4
    return Workload(name, "smollm2", goal, make, 2 * weights, floats, tolerance=tolerance)


def on_two_threads(alone: Workload, program: str, goal: float) -> Workload:
    return replace(alone, name=f"{alone.name}, two threads", program=program, goal=goal, cores=2)


def strided(name: str, columns: int) -> Workload:
    make = partial(small.inputs, {"a": (500, columns), "b": (500, 500)})
    floats = 500 * (columns + 1000)
    return Workload(f"{name} sum 500x500", "strided", 1 / 1.5, make, 0, floats, copies=True)


def opencl_product(name: str, m: int, k: int, n: int) -> Workload:
    on_cpu = product(f"opencl matmul {name}", "opencl", 1, m, k, n)
    return replace(on_cpu, make=partial(on_opencl.product, m, k, n))


def opencl_convolution(
    name: str, batch: int, inputs: int, outputs: int, window: int, groups: int = 1
) -> Workload:
    make = partial(on_opencl.convolution, batch, inputs, outputs, window, groups)
    pixels, weights = batch * 56 * 56, outputs * inputs // groups * window**2
    floats = pixels * (inputs + outputs) + weights
    return Workload(f"opencl {name}", "opencl", 1, make, 2 * pixels * weights, floats)


CNN_LAYERS = [784 * 9 * 16, 196 * 144 * 32, 1568 * 10]
POLICY_WEIGHTS = 48 * 512 + 512 * 256 + 256 * 128 + 128 * 12
RESNET = Workload(
    "resnet18", "resnet18", 1, with_pytorch("vision", "resnet18"), 3.628e9, 11_680_000
)
IMPORTED_MINILM = imported("minilm", 2.869e9, 10_617_000)
IMPORTED = [
    IMPORTED_MINILM,
    replace(
        imported("minilm_quantised", IMPORTED_MINILM.flops, IMPORTED_MINILM.floats // 4),
        make=with_pytorch("imported", "quantised", "minilm_quantised", "minilm"),
        tolerance=0.15,  # ONNX Runtime is off by 0.07
    ),
    imported("silero", 1.36e6, 309_000),
    imported("mobilenet_v3_small", 0.113e9, 2_543_000),
    imported("efficientnet_b0", 0.772e9, 5_289_000),
    imported("lraspp_mobilenet_v3_large", 0.759e9, 4_275_000, label="lraspp"),
    imported("whisper_encoder", 37.03e9, 8_208_000),
    imported("unet", 3.833e9, 730_000),
    imported("lstm", 43.9e6, 220_000),
]
IMPORTED_MEAN_GOAL = 1.25  # for the geometric mean of their ratios
WORKLOADS = [
    *(product(f"eager matmul {n}", "eager", 0.9, n, n, n) for n in (4, 16)),
    *(product(f"matmul {n}", "matmul", 0.95, n, n, n) for n in (64, 256, 1024)),
    product("matmul 200x500x330", "matmul", 0.95, 200, 500, 330),
    each_weight_once("frozen matmul 1x768x3072", "matmul", 1, small.frozen_product, 768 * 3072),
    *on_rows("softmax", 1.15, small.softmax),
    *on_rows("layer_norm", 1.15, small.layer_norm),
    Workload("rms norm 200x500", "rows", 1, small.rms_norm, 0, 2 * 200 * 500, copies=True),
    *on_rows("bias + gelu", 0.95, small.bias_gelu),
    *on_rows("bias + gelu_tanh", 0.95, small.bias_gelu),
    each_weight_once("network 16-64-64-4", "networks", 1.4, small.network, (16 + 64 + 4) * 64),
    each_weight_once("network 48-512-256-128-12", "networks", 1, small.policy, POLICY_WEIGHTS),
    each_weight_once("lstm step 1-32-1", "networks", 1.2, small.lstm, 128 * 33 + 32),
    *(recurrent("lstm", 4, hidden) for hidden in (12, 20, 40)),
    *(recurrent("gru", 3, hidden) for hidden in (12, 20, 40)),
    *(wavenet(block, goal) for block, goal in [(1, 1), (16, 1.2), (64, 1.5), (256, 1.5)]),
    cart_pole("cart-pole step's jacobian", 0.9, "step_jacobian", 4 + 1 + 20),
    cart_pole("cart-pole rollout's gradient", 1, "rollout_gradient", 4 + 50 + 50),
    cart_pole("cart-pole, 1024 rollouts", 1, "many_rollouts", 1024 * (4 + 50 + 1)),
    Workload("kalman step 12x6", "kalman", 1, small.kalman),
    Workload("rfft 512", "fourier", 1 / 1.5, partial(small.inputs, {"x": (512,)})),
    RESNET,
    Workload(
        "mobilenet_v2", "mobilenet_v2", 1.1, with_pytorch("vision", "mobilenet"), 0.602e9, 3_470_000
    ),
    Workload("unet 256x256", "unet", 1.2, with_pytorch("unet", "segmenter"), 5.346e9, 814_000),
    each_weight_once(
        "gpt2, one token",
        "gpt2",
        1.6,
        with_pytorch("gpt2", "next_token"),
        (12 * 12 * 768 + 50257) * 768,
        share=0.8,
    ),
    *map(minilm, (16, 128, 256)),
    *IMPORTED,
    replace(
        IMPORTED_MINILM,
        name="imported minilm, or by hand",
        program="minilm_by_hand",
        goal=1 / 1.05,
        make=with_pytorch("imported", "with_checkpoint", "minilm"),
    ),
    smollm2("int8", 1.2, "Q8_0", bytes_each=1, tolerance=0.1),
    smollm2("bfloat16", 1.1, "F16", bytes_each=2, tolerance=0.005),
    Workload(
        "causal attention 12x2048x64",
        "attention",
        1.1,
        with_pytorch("attention", "causal"),
        2 * 12 * 2048 * 2049 * 64,
        4 * 12 * 2048 * 64,
    ),
    training("train mlp 784-128-10", 2, [784 * 128, 128 * 10], weights=101_770),
    training("train cnn 16-32", 1.5, CNN_LAYERS, weights=20_490),
    Workload(
        "train lstm 20, 1024 steps",
        "train_lstm",
        2,
        with_pytorch("training", "lstm"),
        2 * 1024 * 32 * (3 * 80 * 20 + 2 * 80 + 3 * 20),
    ),
    Workload(
        "python snake 4x192x1024",
        "python_op",
        2,
        with_pytorch("python_op", "snake"),
        floats=5 * 4 * 192 * 1024,
        copies=True,
    ),
    Workload(
        "plan cache, 16 hits",
        "plan_cache",
        1 / 1.05,
        partial(small.softmax, 71, 768),
        floats=2 * 71 * 768,
        copies=True,
        passes=sum(range(56, 72)) / 71,
    ),
    replace(
        product("matmul 16x16x64 on narrow", "offsets", 0.8, 16, 16, 64),
        make=partial(small.inputs, {"a": (16, 16), "b": (256, 64)}),
    ),
    Workload("llama 30 layers, precompiled", "barriers", 1 / 1.05, partial(small.inputs, {})),
    on_two_threads(RESNET, "resnet18", 1.7),
    on_two_threads(product("matmul 1024", "", 0, 1024, 1024, 1024), "matmul", 1.7),
    on_two_threads(product("matmul 64", "", 0, 64, 64, 64), "matmul", 0.95),
    Workload(
        "cnn, batch 320",
        "scaling",
        10 / 11,
        partial(small.inputs, {"x": (320, 784)}),
        2 * 320 * sum(CNN_LAYERS),
        320 * 784,
    ),
    strided("transposed", 500),
    strided("sliced", 1000),
    opencl_product("256", 256, 256, 256),
    opencl_product("200x500x330", 200, 500, 330),
    opencl_convolution("3x3 32-32", 1, 32, 32, 3),
    opencl_convolution("3x3 32-32, batch 2", 2, 32, 32, 3),
    opencl_convolution("depthwise 3x3 32", 1, 32, 32, 3, groups=32),
    opencl_convolution("1x1 32-64", 1, 32, 64, 1),
]

# The programs that are also built with peers that keep to AVX2.
ON_AVX2 = ("eager", "matmul", "rows", "networks", "recurrent", "wavenet", "kalman")
