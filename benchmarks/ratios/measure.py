"""Checks that the contenders of a workload agree, then times them in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import worker
from .workload import Contender, Floats, Workload

SECONDS_PER_SAMPLE = 0.005
CHECKED_CALLS = (1, 3)  # a later output shows whether the state or the weights were updated alike
SLOWEST_CALL_GOAL = 2  # as a multiple of the median call
CYCLES = 15


@dataclass
class Result:
    workload: Workload
    seconds: dict[str, float]  # each contender's median for one call
    fastest_peer: str
    ratio: float
    quartiles: tuple[float, float]
    peaks: dict[str, float]  # for each limit, its operations or bytes a second
    shares: dict[str, float]  # how much of each ingot reaches
    descriptions: list[str]
    slowest_call: float  # ingot's, over its median call; 0 if the workload has no cycle

    @property
    def peer_fma_share(self) -> float:
        return self.shares["FMA"] / self.ratio

    @property
    def bound(self) -> str:
        return max(self.shares, key=self.shares.__getitem__)

    @property
    def met(self) -> bool:
        goals = self.workload
        return (
            self.ratio >= goals.goal
            and self.shares["memory"] >= goals.bandwidth_goal
            and self.shares["FMA"] >= goals.fma_goal
            and self.peer_fma_share >= goals.peer_fma_floor
            and self.slowest_call <= SLOWEST_CALL_GOAL
        )


def require_close(workload: Workload, calls: int, outputs: dict[str, Floats]) -> None:
    """`outputs` has the one to check, and then the one to trust, by where each comes from."""
    (name, found), (other, expected) = outputs.items()
    if found.shape != expected.shape:
        raise SystemExit(f"{workload.name}: {name}'s and {other}'s sizes differ")
    bound = workload.tolerance * np.abs(expected[np.isfinite(expected)]).max(initial=0)
    for i in np.flatnonzero(~(np.abs(found - expected) <= bound)):
        raise SystemExit(
            f"{workload.name}, call {calls}, element {i}: "
            f"{name} gives {found[i]}, and {other} gives {expected[i]}"
        )


def require_agreement(workload: Workload, everyone: list[Contender], exact: Floats | None) -> None:
    for calls in CHECKED_CALLS:
        outputs = [{each.name: each.output(calls)} for each in everyone]
        if exact is None:
            for theirs in outputs[1:]:
                require_close(workload, calls, outputs[0] | theirs)
        else:
            for output in outputs:
                require_close(workload, calls, output | {"the unrounded model": exact})


def calls_per_sample(time: Callable[[int], float]) -> int:
    calls = 1
    while min(time(calls), time(calls)) < SECONDS_PER_SAMPLE:
        calls *= 2
    return calls


def interleave(timers: list[Callable[[int], float]], rounds: int) -> NDArray[np.float64]:
    """Seconds per call, by timer and round. Each round has all, so a busy spell slows all alike."""
    calls = [calls_per_sample(time) for time in timers]
    seconds = np.empty((len(timers), rounds))
    order = np.random.default_rng(0)
    for turn in range(rounds):
        for i in order.permutation(len(timers)):
            seconds[i, turn] = timers[i](calls[i]) / calls[i]
    return seconds


def slowest_call(ours: Contender, cycle: int) -> float:
    """A call counts with its least time over the cycles, which leaves out interrupts."""
    assert ours.each_time
    least = np.min([ours.each_time(cycle) for _ in range(CYCLES)], axis=0)
    return float(least.max() / np.median(least))


def compare(workload: Workload, program: Path, rounds: int) -> Result:
    case = workload.make()
    with worker.start(program, workload, case) as native:
        everyone = sorted(native.contenders + case.peers, key=lambda each: each.name != "ingot")
        if len(everyone) < 2 or everyone[0].name != "ingot":
            raise SystemExit(f"{workload.name}: {program.name} lacks ingot or a peer for it")
        require_agreement(workload, everyone, case.exact)
        timers = [each.time for each in everyone] + [each.time for each in native.probes]
        seconds = interleave(timers, rounds)
        slowest = slowest_call(everyone[0], workload.cycle) if workload.cycle else 0

    medians = np.median(seconds, axis=1)
    fastest = 1 + int(medians[1 : len(everyone)].argmin())
    low, ratio, high = np.quantile(seconds[fastest] / seconds[0], [0.25, 0.5, 0.75])
    peaks: dict[str, float] = {}
    for probe, median in zip(native.probes, medians[len(everyone) :], strict=True):
        peaks[probe.limit] = max(peaks.get(probe.limit, 0), probe.amount / median)
    work = {"FMA": workload.flops / workload.cores, "memory": 4 * workload.floats * workload.passes}
    return Result(
        workload,
        {each.name: medians[i] for i, each in enumerate(everyone)},
        everyone[fastest].name,
        ratio,
        (low, high),
        peaks,
        {limit: work[limit] / medians[0] / peak for limit, peak in peaks.items()},
        [each.description for each in everyone if each.description],
        slowest,
    )
