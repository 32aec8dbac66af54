"""Matches values against patterns.

A pattern is a name, which stands for any value; a name that starts with #, for a literal; a float,
for a literal near it; a tuple of an op and its operands' patterns; or a list of alternatives.
"""

import math
from collections.abc import Iterator, Sequence

from ..ir.value import Value

Pattern = str | float | tuple["Pattern", ...] | list["Pattern"]
Bindings = dict[str, Value]

# Constants such as the root of 2 are rounded as their file's type is, which may be `half`.
NEAR = 5e-4


def is_near(x: float, wanted: float) -> bool:
    """Whether `x` is `wanted`, rounded to a float of 32 or 16 bits."""
    is_half = math.frexp(x)[0] * 2**11 % 1 == 0
    return math.isclose(x, wanted, rel_tol=NEAR if is_half else 2e-6)


def matches(pattern: Pattern, x: Value, bound: Bindings | None = None) -> Iterator[Bindings]:
    bound = bound or {}
    if isinstance(pattern, list):
        for each in pattern:
            yield from matches(each, x, bound)
    elif isinstance(pattern, str):
        if bound.get(pattern, x) is x and (x.op == "number" or not pattern.startswith("#")):
            yield bound | {pattern: x}
    elif isinstance(pattern, tuple):
        op, *parts = pattern
        operands = [y for y in x.operands if y.op != "word"]
        op, _, name = str(op).partition(" as ")
        if x.op == op and len(parts) == len(operands):
            bound = bound | {name: x} if name else bound
            for order in [operands, operands[::-1]][: 1 + (op in ("+", "*"))]:
                yield from _all_match(parts, order, bound)
    elif x.op == "number" and is_near(x.scalar, pattern):
        yield bound


def _all_match(
    patterns: Sequence[Pattern], values: Sequence[Value], bound: Bindings
) -> Iterator[Bindings]:
    if not patterns:
        yield bound
        return
    for more in matches(patterns[0], values[0], bound):
        yield from _all_match(patterns[1:], values[1:], more)


def scaled(pattern: Pattern, factor: float) -> Pattern:
    return [("*", pattern, factor), ("/", pattern, 1 / factor)]


def without_factor(x: Value) -> tuple[Value, float]:
    """Takes off the literals that `x` is multiplied or divided by."""
    for m in matches([("*", "x", "#k"), ("/", "x", "#k")], x):
        if m["#k"].scalar and math.isfinite(m["#k"].scalar):
            inner, factor = without_factor(m["x"])
            return inner, factor * (m["#k"].scalar if x.op == "*" else 1 / m["#k"].scalar)
    return x, 1
