"""The inputs of the OpenCL workloads, and tinygrad as their peer."""

import os
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np

from . import small
from .workload import Array, Case, Contender, Floats


def with_tinygrad(inputs: dict[str, Array], op: Callable[[Any, Any], Any]) -> Case:
    """The operands stay on the device, and the launches are replayed by its JIT."""
    os.environ["DEV"] = "CL"
    from tinygrad import Device, Tensor, TinyJit  # type: ignore[import-not-found]

    operands = [Tensor(array).realize() for array in inputs.values()]
    replay = TinyJit(lambda a, b: op(a, b).realize())

    def seconds(calls: int) -> float:
        for _ in range(2):  # the first pass refills the caches after the previous contender
            start = time.perf_counter()
            for _ in range(calls):
                replay(*operands)
            Device["CL"].synchronize()
        return time.perf_counter() - start

    def output(calls: int) -> Floats:
        last = [replay(*operands) for _ in range(calls)][-1]
        return np.array(last.numpy(), np.float32).ravel()

    about = f"tinygrad: {version('tinygrad')}, on {Device['CL'].device_name}"
    return Case(inputs, peers=[Contender("tinygrad", seconds, output, about)])


def product(m: int, k: int, n: int) -> Case:
    return with_tinygrad(small.product(m, k, n).inputs, lambda a, b: a @ b)


def convolution(batch: int, inputs: int, outputs: int, window: int, groups: int) -> Case:
    shapes = {"x": (batch, inputs, 56, 56), "weight": (outputs, inputs // groups, window, window)}
    return with_tinygrad(
        small.uniform(dict(shapes)), lambda x, w: x.conv2d(w, groups=groups, padding=window // 2)
    )
