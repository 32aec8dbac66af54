"""Translates ONNX's control flow, and sequences whose length is known at import."""

from collections.abc import Sequence

import numpy as np

from ..errors import Obstacle
from ..ir.loops import scan
from ..ir.movement import arange, concat, flip, move_axis, select, unsqueeze
from ..ir.shapes import fixed
from ..ir.sizes import LONGEST_AXIS, Dim, Size, formula
from ..ir.value import INT64, Value, cast, constant, symbolic
from .node import Entity, NeedsConstant, Node, Subgraph, translates
from .shaping import pieces

LONGEST_SEQUENCE = 4096


def _tensors(entities: Sequence[Entity]) -> list[Value]:
    tensors = [x for x in entities if isinstance(x, Value)]
    if len(tensors) != len(entities):
        raise Obstacle(
            "a sequence cannot pass through a loop, or a branch that is taken at run time"
        )
    return tensors


@translates("If")
def branch(n: Node) -> Sequence[Entity]:
    yes: Subgraph = n.get("then_branch")
    no: Subgraph = n.get("else_branch")
    if n[0].scalar is None:
        raise NeedsConstant("its condition", n[0])
    return (yes if n[0].scalar else no)([])


@translates("Scan")
def scan_op(n: Node) -> Sequence[Value]:
    if n.opset < 9:
        raise Obstacle("its form before opset 9 has no translation", "export with a newer opset")
    body: Subgraph = n.get("body")
    carried = len(n.inputs) - n.get("num_scan_inputs")

    def ways(kind: str, count: int) -> list[tuple[int, int]]:
        axes, turns = (n.get(f"scan_{kind}_{name}", [0] * count) for name in ("axes", "directions"))
        return list(zip(axes, turns, strict=True))

    def step(state: list[Value], now: list[Value]) -> tuple[list[Value], list[Value]]:
        results = _tensors(body([*state, *now]))
        return results[:carried], results[carried:]

    given = zip(n.inputs[carried:], ways("input", len(n.inputs) - carried), strict=True)
    xs = [move_axis(flip(x, axis) if turn else x, axis, 0) for x, (axis, turn) in given]
    last, ys = scan(step, n.inputs[:carried], xs)
    made = zip(ys, ways("output", len(ys)), strict=True)
    return [*last, *(move_axis(flip(y, 0) if turn else y, 0, axis) for y, (axis, turn) in made)]


def _increment(old: Value, new: Value) -> int | None:
    """What a step adds to a part of the state: 0 if it passes it on, None if it is no counter."""
    if new is old:
        return 0
    counts = new.op == "+" and new.operands[0] is old and not old.is_float
    return new.operands[1].scalar if counts else None


def _is_any(test: Value, steps: Size) -> bool:
    """Whether a condition only says that there are steps to take."""
    if test.op == "&":
        return all(x.scalar is True or _is_any(x, steps) for x in test.operands)
    return test.op == "<" and [x.data is not None and x.data.item() for x in test.operands] == [
        0,
        steps,
    ]


@translates("Loop")
def loop(n: Node) -> Sequence[Value]:
    """Converters pass weights and counters as state, and test those in the condition."""
    body: Subgraph = n.get("body")
    endless = Obstacle("its number of steps depends on data", "export it as a fixed loop or a Scan")
    (steps,) = n.sizes(0, "M", [LONGEST_AXIS])
    if isinstance(steps, int) and steps >= LONGEST_AXIS:
        raise endless
    if n.optional(1) and not _is_any(n[1], steps) and not n.numbers(1, "cond")[0]:
        steps = 0
    first = _tensors([x for x in n.entities[2:] if x is not None])

    def run(i: Value, state: Sequence[Value]) -> list[Value]:
        return _tensors(body([i, constant(np.True_), *state]))

    trial = [Value("parameter", x.dtype, x.shape) for x in first]
    results = run(Value("parameter", INT64, ()), trial)[1:]
    increments = [_increment(old, new) for old, new in zip(trial, results, strict=False)]
    carried = [k for k, increment in enumerate(increments) if increment is None]

    def state_at(i: Value, others: Sequence[Value]) -> list[Value]:
        state = dict(zip(carried, others, strict=True))
        for k, (x, increment) in enumerate(zip(first, increments, strict=True)):
            if increment and i.data is not None and x.data is not None:
                state[k] = symbolic(x.data.astype(object) + i.data.item() * increment, x.dtype)
            elif increment is not None:
                state[k] = x + cast(i, x.dtype) * increment if increment else x
        return [state[k] for k in range(len(first))]

    if n.optional(1) and steps not in (0, 1):
        left = formula(Dim("steps left", steps - 1 if isinstance(steps, int) else None, False))
        any_but_last = symbolic(steps - 1 - left)
        if not run(any_but_last, state_at(any_but_last, [trial[k] for k in carried]))[0].scalar:
            raise endless

    def step(state: list[Value], now: list[Value]) -> tuple[list[Value], list[Value]]:
        results = run(now[0], state_at(now[0], state))[1:]
        return [results[k] for k in carried], results[len(first) :]

    last, ys = scan(step, [first[k] for k in carried], [arange(steps)])
    return [*state_at(symbolic(steps), last), *ys]


@translates("SequenceEmpty", "SequenceConstruct")
def make_sequence(n: Node) -> Sequence[Entity]:
    n.ignore("dtype")
    return [n.inputs]


@translates("SequenceInsert")
def insert(n: Node) -> Sequence[Entity]:
    parts = list(n.sequence(0))
    parts.insert(n.numbers(2, "position", [len(parts)])[0], n[1])
    return [parts]


@translates("SequenceErase")
def erase(n: Node) -> Sequence[Entity]:
    parts = list(n.sequence(0))
    del parts[n.numbers(1, "position", [-1])[0]]
    return [parts]


@translates("SequenceAt")
def element(n: Node) -> Value:
    position: int = n.numbers(1, "position")[0]
    return n.sequence(0)[position]


@translates("SequenceLength")
def length(n: Node) -> Value:
    return constant(np.int64(len(n.sequence(0))))


@translates("SplitToSequence")
def split_to_sequence(n: Node) -> Sequence[Entity]:
    x, axis, sizes, keeps = n[0], n.get("axis", 0), n.sizes(1, "split", [1]), n.get("keepdims", 1)
    if not n.optional(1) or n[1].rank == 0:
        size, each = (
            fixed(x.shape[axis], "the axis that it splits"),
            fixed(sizes[0], "a piece's size"),
        )
        if size > each * LONGEST_SEQUENCE:
            raise Obstacle(f"a sequence has at most {LONGEST_SEQUENCE} tensors")
        sizes = [min(each, size - start) for start in range(0, size, each)]
    parts = pieces(x, axis, sizes)
    return [parts if keeps or n.optional(1) else [select(y, axis, 0) for y in parts]]


@translates("ConcatFromSequence")
def join(n: Node) -> Value:
    axis = n.get("axis")
    return concat([unsqueeze(x, axis) if n.get("new_axis") else x for x in n.sequence(0)], axis)
