"""Groups the values into nested modules, by their scopes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile

from ..ir.loops import open_parameters
from ..ir.value import Scope, Value, post_order, reachable
from ..passes.quantisation import ROUNDING

# Boost.PFR, which finds a struct's members, has a limit on their number.
MOST_MEMBERS = 64


@dataclass(eq=False)
class Module:
    name: str
    inputs: list[Value]
    steps: list[Value | Module]
    outputs: list[Value]


def is_literal(x: Value) -> bool:
    """Whether it is written where it is used, in no scope of its own."""
    if x.op != "constant":
        return x.op in ("number", "word")
    return not x.is_weight and bool((x.array.ravel() == x.array.ravel()[:1]).all())


def is_member(x: Value) -> bool:
    return x.op == "layer" or (x.op == "constant" and not is_literal(x))


def _shared(scopes: Sequence[Scope]) -> Scope:
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*scopes, strict=False))
    return tuple(names[0] for names in levels)


class Outliner:
    def __init__(self, outputs: Sequence[Value]) -> None:
        order = reachable(outputs)
        inside = open_parameters(order)
        # A scan and its step are one node here.
        self.step: dict[Value, list[Value]] = {}
        for x in (x for x in order if x.op == "scan"):
            own = set(x.options[0].parameters)
            nested = {y for inner in self.step.values() for y in inner}
            self.step[x] = [y for y in reachable(x.operands) if inside[y] & own and y not in nested]
        self.values = [x for x in order if not inside[x] and not is_literal(x) and x.op != "input"]
        self.reads = {
            x: list(
                dict.fromkeys(
                    z
                    for y in self.within(x)
                    for z in y.operands
                    if not inside[z] and not is_literal(z)
                )
            )
            for x in self.values
        }
        self.users: dict[Value, list[Value | None]] = defaultdict(list)
        for x in self.values:
            for y in self.reads[x]:
                self.users[y].append(x)
        for x in outputs:
            self.users[x].append(None)
        self.scope = {x: x.scope or () for x in self.values}
        self.settle()

    def within(self, x: Value) -> list[Value]:
        return [x, *(z for y in self.step.get(x, ()) for z in self.within(y))]

    def members(self, x: Value) -> list[Value]:
        return [y for y in self.within(x) if is_member(y)]

    def settle(self) -> None:
        """A weight lives where it is used, as does what comes from weights or inputs alone."""
        is_weights: dict[Value, bool] = {}
        is_inputs: dict[Value, bool] = {}
        for x in self.values:
            is_weights[x] = x.op != "layer" and all(is_weights.get(y, False) for y in self.reads[x])
            is_inputs[x] = x.op not in ("layer", "scan") and all(
                is_inputs.get(y, True) and not y.is_weight for y in self.reads[x]
            )
        for x in reversed(self.values):
            used = [self.scope[y] if y else () for y in self.users[x]]
            if is_weights[x] and x.op not in ("item", "scan"):
                self.scope[x] = _shared(used)
            elif is_inputs[x] and len(set(used)) > 1:
                self.scope[x] = _shared([self.scope[x], *used])
        for x in self.values:
            if x.op == "item":
                self.scope[x] = self.scope[x.operands[0]]
        around = _shared([self.scope[x] for x in self.values if self.members(x)] or [()])
        depth = len(around) - (sum(len(self.members(x)) for x in self.values) == 1 and bool(around))
        for x, scope in self.scope.items():
            self.scope[x] = scope[depth:] if scope[:depth] == around[:depth] else ()

    def children(self, values: Sequence[Value], depth: int) -> dict[str, list[Value]]:
        groups = defaultdict(list)
        for x in values:
            if len(self.scope[x]) > depth:
                groups[self.scope[x][depth]].append(x)
        return groups

    def dissolve(self, values: Sequence[Value], depth: int) -> None:
        """Moves a module's contents into its parent, under names that start with the module's."""
        for x in values:
            before, (name, *rest) = self.scope[x][:depth], self.scope[x][depth:]
            self.scope[x] = (*before, *(f"{name}_{inner}" for inner in rest[:1]), *rest[1:])
            if not rest:
                for member in self.members(x):
                    member.name = name if member.op == "layer" else f"{name}_{member.name}"

    def is_trivial(self, group: Sequence[Value], depth: int) -> bool:
        """Whether a module would have no weights, be one layer, or only wrap another module."""
        own = [x for x in group if ROUNDING not in "".join(self.scope[x][depth + 1 :])]
        held = [len(self.scope[x]) for x in own for _ in self.members(x)]
        inner = {self.scope[x][depth + 1 : depth + 2] for x in group}
        return held in ([], [depth + 1]) or (len(inner) == 1 and inner != {()})

    def order(self, values: Sequence[Value], depth: int) -> list[Value | str]:
        """The values of this level and the names of its modules, each after what it reads."""
        while True:
            groups = self.children(values, depth)
            for group in groups.values():
                if self.is_trivial(group, depth):
                    self.dissolve(group, depth)
            if groups.keys() != self.children(values, depth).keys():
                continue
            node: dict[Value, Value | str] = {x: x for x in values}
            node |= {x: name for name, group in groups.items() for x in group}
            before: dict[Value | str, dict[Value | str, None]] = {n: {} for n in node.values()}
            for x in values:
                before[node[x]] |= {
                    node[y]: None for y in self.reads[x] if node.get(y, node[x]) != node[x]
                }
            try:
                TopologicalSorter(before).prepare()
                return post_order(before, before.__getitem__)
            except CycleError as cycle:
                # A module that was called twice, or that the exporter mixed with another.
                tangled = (groups[n] for n in cycle.args[1] if isinstance(n, str))
                self.dissolve(min(tangled, key=len), depth)

    def divide(self, values: Sequence[Value], order: Sequence[Value | str], depth: int) -> None:
        """Wraps runs of steps in modules of their own, if there are too many members."""
        groups, count = self.children(values, depth), 0
        part: dict[Value, int] = {}
        for n in order:
            for x in groups[n] if isinstance(n, str) else [n]:
                part[x] = part[x.operands[0]] if x.op == "item" else count // (MOST_MEMBERS // 2)
            count += 1 if isinstance(n, str) else len(self.members(n))
        for x in values:
            self.scope[x] = (*self.scope[x][:depth], f"part.{part[x]}", *self.scope[x][depth:])

    def module(self, name: str, values: Sequence[Value], depth: int) -> Module:
        order = self.order(values, depth)
        while (
            sum(
                1 if isinstance(n, str) else len(self.members(n)[: MOST_MEMBERS // 2])
                for n in order
            )
            > MOST_MEMBERS
        ):
            self.divide(values, order, depth)
            order = self.order(values, depth)
        groups, own = self.children(values, depth), set(values)
        steps = [self.module(n, groups[n], depth + 1) if isinstance(n, str) else n for n in order]
        read = (y for s in steps for y in (s.inputs if isinstance(s, Module) else self.reads[s]))
        inputs = list(dict.fromkeys(y for y in read if y not in own))
        outputs = [x for x in values if any(y not in own for y in self.users[x])]
        return Module(name.partition("\0")[0], inputs, steps, outputs)
