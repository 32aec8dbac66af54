"""Builds a `scan`, and finds the values that belong to its step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

from ..errors import Obstacle
from .shapes import common
from .value import Value, items

Step = Callable[[list[Value], list[Value]], tuple[Sequence[Value], Sequence[Value]]]


@dataclass(frozen=True)
class Loop:
    """The option of a scan, whose operands are the first carry, xs, next carry and outputs."""

    carry: tuple[Value, ...]
    slices: tuple[Value, ...]

    @property
    def parameters(self) -> tuple[Value, ...]:
        return self.carry + self.slices


def scan(
    step: Step, first: Sequence[Value], xs: Sequence[Value]
) -> tuple[list[Value], list[Value]]:
    """The last carry, and the outputs stacked along axis 0."""
    steps = reduce(common, (x.shape[0] for x in xs))
    carry = [Value("parameter", x.dtype, x.shape) for x in first]
    slices = [Value("parameter", x.dtype, x.shape[1:]) for x in xs]
    following, outputs = step(carry, slices)
    for old, new in zip(carry, following, strict=True):
        if old.dtype != new.dtype or old.rank != new.rank:
            raise Obstacle(f"its state changes from {old} to {new}")
        for sizes in zip(old.shape, new.shape, strict=True):
            if sizes[0] != sizes[1]:
                raise Obstacle("the shape of its state changes from step to step")
    operands = (*first, *xs, *following, *outputs)
    whole = Value("scan", xs[0].dtype, (), operands, (Loop(tuple(carry), tuple(slices)),))
    kinds = [(x.dtype, x.shape) for x in carry] + [(y.dtype, (steps, *y.shape)) for y in outputs]
    results = items(whole, *kinds)
    return results[: len(carry)], results[len(carry) :]


def open_parameters(order: Sequence[Value]) -> dict[Value, frozenset[Value]]:
    """For each value, the parameters of steps that it depends on. It is inside those steps."""
    found: dict[Value, frozenset[Value]] = {}
    for x in order:
        own = {x} if x.op == "parameter" else set()
        closed = x.options[0].parameters if x.op == "scan" else ()
        found[x] = frozenset(own.union(*(found[y] for y in x.operands)).difference(closed))
    return found
