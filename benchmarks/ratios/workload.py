"""The description of a workload, and what its contenders are given."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.generic]
Floats = NDArray[np.float32]


@dataclass
class Contender:
    """The functions take a number of calls, and start from the workload's first state."""

    name: str
    time: Callable[[int], float]  # the seconds for all the calls
    output: Callable[[int], Floats]  # that of the last call
    description: str = ""
    each_time: Callable[[int], list[float]] | None = None  # the seconds of each call


@dataclass
class Case:
    inputs: dict[str, Array]  # weights too, under their dotted names
    onnx: bytes = b""  # from "x" to "y", where ONNX Runtime is a peer
    peers: list[Contender] = field(default_factory=list)  # those that run in this process
    exact: Floats | None = None  # where the contenders round their weights, the unrounded output


@dataclass(frozen=True)
class Workload:
    name: str
    program: str  # its file in with_ingot/
    goal: float  # the least acceptable ratio of the fastest peer's time to ingot's
    make: Callable[[], Case]
    flops: float = 0  # of its matrix products and direct convolutions
    floats: int = 0  # how many it must read or write, each counted once
    copies: bool = False  # whether it writes half of those
    passes: float = 1  # how often it goes through them
    bandwidth_goal: float = 0  # the least acceptable share of the memory bandwidth
    fma_goal: float = 0  # the same for the FMA peak
    peer_fma_floor: float = 0  # below this share of the FMA peak, the fastest peer is too weak
    cycle: int = 0  # for a stream, so many calls hold the slowest one
    imported: str = ""  # the model of tests/importer/zoo.py whose header its program includes
    cores: int = 1
    tolerance: float = 1e-4  # as a fraction of the largest output
