"""Exact arithmetic on sizes that depend on run-time dims."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from ..errors import Obstacle

# No axis is longer. Exporters write "to the end" as 2**31 - 1 or more.
LONGEST_AXIS = 2**31 - 1
# Real formulas are short, and arithmetic on a long one can take any time.
LONGEST_FORMULA = 2000


class Undecided(Exception):
    """The result is known only at run time."""


@dataclass(frozen=True)
class Dim:
    name: str
    bound: int | None = None
    may_be_empty: bool = True

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Floor:
    dividend: Formula
    divisor: int

    def __str__(self) -> str:
        return f"floor(({self.dividend}) / {self.divisor})"


@dataclass(frozen=True)
class Least:
    one: Number
    other: Number

    def __str__(self) -> str:
        return f"min({self.one}, {self.other})"


Atom = Dim | Floor | Least
Monomial = tuple[Atom, ...]


@dataclass(frozen=True)
class Formula:
    """A polynomial in a normal form, so that equal sizes mostly compare equal."""

    terms: tuple[tuple[Monomial, Fraction], ...]
    # What is known beyond the terms, such as that this is the size of an axis.
    at_least: float = field(default=-math.inf, compare=False)

    @cached_property
    def text(self) -> str:
        return (
            " + ".join(
                " * ".join([str(k)] * (k != 1 or not atoms) + [str(atom) for atom in atoms])
                for atoms, k in self.terms
            )
            .replace("+ -", "- ")
            .replace("- 1 * ", "- ")
        )

    def __str__(self) -> str:
        return self.text

    def __add__(self, other: Number) -> Size:
        total = polynomial([*self.terms, *terms_of(other)])
        return known_at_least(total, lowest(self) + lowest(other))

    def __mul__(self, other: Number) -> Size:
        product = polynomial((a + b, j * k) for a, j in self.terms for b, k in terms_of(other))
        lows = lowest(self), lowest(other)
        return known_at_least(product, lows[0] * lows[1]) if min(lows) >= 0 else product

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Number) -> Size:
        return self + -other

    def __rsub__(self, other: Number) -> Size:
        return self * -1 + other if not isinstance(other, Fraction) else -(self + -other)

    def __floordiv__(self, other: Size) -> Size:
        return floor(quotient(self, other))

    def __rfloordiv__(self, other: Size) -> Size:
        return floor(quotient(other, self))

    @cached_property
    def low(self) -> float:
        bound = sum(min(float(k) * end for end in _range(atoms)) for atoms, k in self.terms)
        bound = max(bound, self.at_least)
        if any(_is_floor(atoms) for atoms, _ in self.terms):
            # A quotient is within one of its fraction, which relates it to the other terms.
            relaxed = polynomial(t for atoms, k in self.terms for t in _relaxed(atoms, k))
            bound = max(bound, lowest(relaxed))
        is_whole = all(k.denominator == 1 for _, k in self.terms)
        return math.ceil(bound - 1e-6) if is_whole and math.isfinite(bound) else bound


Size = int | Formula
Shape = tuple[Size, ...]
Number = int | Fraction | Formula


def terms_of(x: Number) -> tuple[tuple[Monomial, Fraction], ...]:
    return x.terms if isinstance(x, Formula) else (((), Fraction(x)),)


def _order(atoms: Monomial) -> tuple[int, list[str]]:
    return -len(atoms), [str(atom) for atom in atoms]


def polynomial(terms: Iterable[tuple[Monomial, Fraction]]) -> Size:
    merged: dict[Monomial, Fraction] = defaultdict(Fraction)
    for atoms, k in terms:
        merged[tuple(sorted(atoms, key=str))] += k
    kept = sorted(((atoms, k) for atoms, k in merged.items() if k), key=lambda t: _order(t[0]))
    if not any(atoms for atoms, _ in kept) and merged[()].denominator == 1:
        return int(merged[()])
    result = Formula(tuple(kept))
    if len(result.text) > LONGEST_FORMULA:
        raise Obstacle("its size is too long a formula", "fix the run-time dims with --dim")
    return result


def formula(atom: Atom) -> Formula:
    return Formula((((atom,), Fraction(1)),))


def lone_atom(x: Size) -> Atom | None:
    atoms, k = terms_of(x)[0]
    return atoms[0] if len(terms_of(x)) == len(atoms) == k == 1 else None


def known_at_least(x: Size, bound: float) -> Size:
    return replace(x, at_least=max(bound, x.at_least)) if isinstance(x, Formula) else x


def _is_floor(atoms: Monomial) -> bool:
    return len(atoms) == 1 and isinstance(atoms[0], Floor)


def _relaxed(atoms: Monomial, k: Fraction) -> Iterator[tuple[Monomial, Fraction]]:
    match atoms:
        case (Floor(dividend, divisor),):
            yield from ((inner, j * k / divisor) for inner, j in dividend.terms)
            yield (), -max(k, Fraction(0)) * (divisor - 1) / divisor
        case _:
            yield atoms, k


def _range(atoms: Monomial) -> tuple[float, float]:
    low = high = 1.0
    for atom in atoms:
        match atom:
            case Dim():
                ends = (1.0, float(atom.bound or LONGEST_AXIS))
            case Floor(dividend, divisor):
                ends = (lowest(dividend) // divisor, highest(dividend) // divisor)
            case Least(a, b):
                ends = (min(lowest(a), lowest(b)), min(highest(a), highest(b)))
        products = [x * y for x in (low, high) for y in ends]
        low, high = min(products), max(products)
    return low, high


def lowest(x: Number) -> float:
    """A lower bound, given that no run-time dim is 0."""
    return x.low if isinstance(x, Formula) else float(x)


def highest(x: Number) -> float:
    return -lowest(-x)


def is_less(a: Size, b: Size) -> bool:
    if isinstance(a, int) and isinstance(b, int):
        return a < b
    if lowest(b - a) > 0 or highest(a) < lowest(b):
        return True
    if lowest(a - b) >= 0 or lowest(a) >= highest(b):
        return False
    raise Undecided


def is_equal(a: Size, b: Size) -> bool:
    return a == b or not (is_less(a, b) or is_less(b, a))


def least(a: Size, b: Size) -> Size:
    if lowest(b - a) >= 0 or highest(a) <= lowest(b):
        return a
    if lowest(a - b) >= 0 or highest(b) <= lowest(a):
        return b
    # Every atom is a whole number, which `floor` relies on.
    common = math.lcm(*(k.denominator for x in (a, b) for _, k in terms_of(x)))
    return quotient(
        formula(Least(*sorted((a * common, b * common), key=str, reverse=True))), common
    )


def greatest(a: Size, b: Size) -> Size:
    return a + b - least(a, b)


def floor(x: Size) -> Size:
    """Rounds down a formula whose coefficients may be fractions."""
    whole = polynomial((atoms, Fraction(math.floor(k))) for atoms, k in terms_of(x))
    rest = polynomial((atoms, k % 1) for atoms, k in terms_of(x))
    if isinstance(rest, int) or not rest.terms[0][0]:
        return whole
    divisor = math.lcm(*(k.denominator for atoms, k in rest.terms if atoms))
    dividend = polynomial((atoms, Fraction(math.floor(k * divisor))) for atoms, k in rest.terms)
    assert isinstance(dividend, Formula)
    if 2 * dividend.terms[0][1] > divisor:
        # Of two spellings, this has the smaller coefficient: w - 7 * w // 8 is (w + 7) // 8.
        return known_at_least(whole - (divisor - 1 - dividend) // divisor, lowest(x) // 1)
    match dividend.terms:
        case (((Floor(inner, by),), 1), *more) if not any(atoms for atoms, _ in more):
            part = (inner + by * sum(k for _, k in more)) // (by * divisor)
        case _:
            part = formula(Floor(dividend, divisor))
    return known_at_least(whole + part, lowest(x) // 1)


def quotient(a: Size, b: Size) -> Size:
    """The exact quotient, whose coefficients may be fractions."""
    if isinstance(b, int):
        exact = polynomial((atoms, k / b) for atoms, k in terms_of(a))
        return known_at_least(exact, lowest(a) / b) if b > 0 else exact
    result: Size = 0
    by_atoms, by = b.terms[0]
    while a != 0:
        atoms, k = terms_of(a)[0]
        if Counter(by_atoms) - Counter(atoms):
            raise Undecided
        step = polynomial([(tuple((Counter(atoms) - Counter(by_atoms)).elements()), k / by)])
        result, a = result + step, a - step * b
    return result


def truncated(x: Size) -> Size:
    return floor(x) if lowest(x) >= 0 else floor(greatest(x, 0)) - floor(greatest(-x, 0))


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result *= size
    return result


def dims_in(x: Number) -> set[Dim]:
    found = set()
    for atom in (atom for atoms, _ in terms_of(x) for atom in atoms):
        match atom:
            case Dim():
                found.add(atom)
            case Floor():
                found |= dims_in(atom.dividend)
            case Least():
                found |= dims_in(atom.one) | dims_in(atom.other)
    return found


def substituted(x: Number, dim: Dim, size: int) -> Size:
    def of(atom: Atom) -> Size:
        match atom:
            case Floor():
                return substituted(atom.dividend, dim, size) // atom.divisor
            case Least():
                return least(substituted(atom.one, dim, size), substituted(atom.other, dim, size))
        return size if atom == dim else formula(atom)

    return sum(polynomial([((), k)]) * product(map(of, atoms)) for atoms, k in terms_of(x))
