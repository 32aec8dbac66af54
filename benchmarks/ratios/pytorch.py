"""Sets PyTorch up to be at its best on one thread, and makes contenders of its calls."""

import ctypes
import time
from collections.abc import Callable, Mapping

import numpy as np
import torch

from .workload import Array, Contender, Floats

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def set_up() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    # By default malloc returns large blocks to the system, and each call faults them in again.
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_MAX, 0)
    mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def arrays(tensors: Mapping[str, torch.Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().numpy() for name, tensor in tensors.items()}


def contender(
    mode: str, call: Callable[[], torch.Tensor], restart: Callable[[], None] | None = None
) -> Contender:
    """A call that has no state to restart runs in inference mode."""

    def seconds(calls: int) -> float:
        with torch.inference_mode(restart is None):
            if restart:
                restart()
            for _ in range(calls):  # refills the caches after the previous contender
                call()
            start = time.perf_counter()
            for _ in range(calls):
                call()
            return time.perf_counter() - start

    def output(calls: int) -> Floats:
        with torch.inference_mode(restart is None):
            if restart:
                restart()
            last = [call() for _ in range(calls)][-1]
            return np.array(last.detach().numpy(), np.float32).ravel()

    return Contender(f"PyTorch, {mode}", seconds, output, f"PyTorch: {torch.__version__}")
