"""Spells run-time shapes with ops that name no dim, so that a header takes its user's dims."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

import numpy as np

from ..errors import Obstacle
from ..ir.loops import open_parameters
from ..ir.movement import along, arange, concat, pad, zeros_like
from ..ir.shapes import NeedsFixedSize
from ..ir.sizes import (
    Atom,
    Floor,
    Formula,
    Least,
    Monomial,
    Shape,
    Size,
    formula,
    lowest,
    polynomial,
    product,
)
from ..ir.value import (
    DOUBLE,
    INT64,
    Value,
    cast,
    constant,
    place,
    pointwise,
    reachable,
    rewrite,
    where,
)
from ..report import Blocked, Finding

HELPERS = ("ruler", "outline", "stretch")


def _groups(old: Shape, new: Shape) -> list[tuple[Shape, Shape]]:
    """Cuts two shapes into the shortest runs of axes that hold equally many elements."""
    groups: list[tuple[Shape, Shape]] = []
    while old or new:
        lengths = [
            (1, 1),
            *sorted(((i, j) for i in range(len(old) + 1) for j in range(len(new) + 1)), key=sum)[
                1:
            ],
        ]
        fitting = (
            (i, j)
            for i, j in lengths
            if i <= len(old) and j <= len(new) and product(old[:i]) == product(new[:j])
        )
        i, j = next(fitting, (len(old), len(new)))
        groups.append((old[:i], new[:j]))
        old, new = old[i:], new[j:]
    return groups


def _spelled(shape: Shape) -> tuple[int, ...]:
    return tuple(size if isinstance(size, int) else -1 for size in shape)


class Lowering:
    def __init__(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> None:
        order = reachable([*inputs, *outputs])
        inside = open_parameters(order)
        self.having: dict[Size, list[Value]] = defaultdict(list)
        self.read_in: dict[Value, set[object]] = defaultdict(set)
        for x in order:
            for y in (x, *x.operands):
                self.read_in[y].add(x.scope)
            if not inside[x] and x.op not in HELPERS:
                for size in dict.fromkeys(x.shape):
                    self.having[size].append(x)
        self.findings: list[Finding] = []
        self.at = outputs[0]

    def source(self, *sizes: Size) -> Value | None:
        """A value with these sizes that is computed before, and if possible close at hand."""
        earlier = [
            x
            for x in self.having[sizes[0]]
            if x.serial < self.at.serial and set(sizes) <= set(x.shape)
        ]
        return max(
            earlier,
            default=None,
            key=lambda x: (self.at.scope in self.read_in[x], x.op == "input", x.serial),
        )

    def ruler(self, size: Size) -> Value:
        """0, 1, ... up to a size, from an axis that has it, or from axes that it is made of."""
        if isinstance(size, int):
            return arange(size)
        x = self.source(size) or self.any_of_length(size)
        return Value("arange_like", INT64, (size,), (x,), (x.shape.index(size),))

    def any_of_length(self, size: Formula) -> Value:
        *terms, (last, rest) = size.terms
        terms, rest = (terms, rest) if not last else (list(size.terms), Fraction(0))
        if any(k.denominator != 1 for _, k in size.terms):
            raise NeedsFixedSize(f"no tensor has an axis of size {size} to copy", size)
        if taken := polynomial((atoms, -k) for atoms, k in terms if k < 0):
            # No op but a convolution subtracts one run-time size from another.
            signal, kernel = (self.ruler(n + 1) for n in (size + taken, taken))
            operands = [
                self.reshaped(x, (1,) * (i + 1) + x.shape) for i, x in enumerate((signal, kernel))
            ]
            return pad(Value("conv1d", INT64, (1, size + 1), operands), 1, 0, -1)
        if rest:
            return pad(self.ruler(size - int(rest)), 0, 0, int(rest))
        if len(terms) > 1:
            return concat([self.ruler(polynomial([term])) for term in terms], 0)
        ((atoms, k),) = terms
        if k > 1 or len(atoms) > 1:
            grid = self.outline((*[int(k)] * (k > 1), *map(formula, atoms)))
            return Value("flatten", INT64, (size,), (grid,))
        ends: tuple[int, int | None, int]
        match atoms[0]:
            case Floor(dividend, divisor):
                whole, ends = dividend, (divisor - 1, None, divisor)
            case Least(Formula() as length, int(most)) | Least(int(most), Formula() as length):
                whole, ends = length, (0, most, 1)
            case _:
                raise NeedsFixedSize(f"no tensor has an axis of size {size} to copy", size)
        return Value("slice", INT64, (size,), (self.ruler(whole),), (0, *ends))

    def outline(self, shape: Shape) -> Value:
        """Any value of this shape."""
        rulers = [
            (self.ruler(size), axis) for axis, size in enumerate(shape) if size != 1 or not axis
        ]
        return reduce(
            Value.__add__,
            (self.reshaped(x, along(x, axis, len(shape)).shape) for x, axis in rulers),
        )

    def like(self, shape: Shape, whole: bool = True) -> Value:
        """A value whose shape is this one, or ends in it."""
        x = self.source(*(size for size in shape if isinstance(size, Formula)))
        if x and (x.shape if whole else x.shape[-len(shape) :]) == shape:
            return x
        return self.outline(shape)

    def reshaped(self, x: Value, shape: Shape) -> Value:
        groups = _groups(x.shape, shape)
        changes = [(old, new) for old, new in groups if old != new]
        is_fixed = all(isinstance(size, int) for size in shape)
        if is_fixed and (
            not x.is_fixed
            or 0 in shape
            or len(changes) > 1
            or any(min(map(len, c)) > 1 for c in changes)
        ):
            return Value("reshape_to", x.dtype, shape, (x,), shape)
        if any(_spelled(new).count(-1) > 1 for _, new in changes):
            return Value("reshape_as", x.dtype, shape, (x, self.like(shape)))
        axis = 0
        for old, new in groups:
            before, after = x.shape[:axis], x.shape[axis + len(old) :]
            if not old or not new:
                x = Value(
                    "unsqueeze" if new else "squeeze", x.dtype, before + new + after, (x,), (axis,)
                )
            if len(old) > 1:
                merged = new if len(new) == 1 else (product(old),)
                options = (axis, axis + len(old) - 1) if after else (axis,)
                x = Value("flatten", x.dtype, before + merged + after, (x,), options)
            if old and (len(new) > 1 or (len(new) == 1 and x.shape[axis] != new[0])):
                x = Value("unflatten", x.dtype, before + new + after, (x,), (axis, *_spelled(new)))
            axis += len(new)
        return x

    def size(self, size: Size) -> Value:
        """A size as a value of rank 0, which is a `double` if it may be a fraction."""
        if isinstance(size, int):
            return constant(np.int64(size))
        if x := self.source(size):
            return Value("size", INT64, (), (x,), (x.shape.index(size),))
        dtype = INT64 if all(k.denominator == 1 for _, k in size.terms) else DOUBLE
        (first, k), *rest = sorted(size.terms, key=lambda term: term[1] < 0)
        total = self.term(first, k, dtype)
        for atoms, k in rest:
            total = (
                total + self.term(atoms, k, dtype) if k > 0 else total - self.term(atoms, -k, dtype)
            )
        is_clamped = size.at_least >= 0 > lowest(Formula(size.terms))  # As the size of a slice is.
        return pointwise("maximum", total, 0) if is_clamped else total

    def term(self, atoms: Monomial, k: Fraction, dtype: np.dtype[np.generic]) -> Value:
        factors = [cast(self.atom(atom), dtype) for atom in atoms]
        return reduce(
            Value.__mul__,
            [
                *factors,
                constant(
                    np.array(k.numerator / k.denominator if dtype == DOUBLE else int(k), dtype)
                ),
            ],
        )

    def atom(self, atom: Atom) -> Value:
        match atom:
            case Floor(dividend, divisor):
                return pointwise("floor_div", self.size(dividend), divisor)
            case Least(int() | Formula() as one, int() | Formula() as other):
                return pointwise("minimum", self.size(one), self.size(other))
        if self.source(formula(atom)):
            return self.size(formula(atom))
        raise NeedsFixedSize(f"no tensor has an axis of size {atom}", formula(atom))

    def sizes_as_tensor(self, x: Value) -> Value:
        elements = [cast(self.size(size), x.dtype) for size in x.array.flat]
        if len(elements) > 1:
            elements = [Value("stack", x.dtype, (len(elements),), elements, (0,))]
        return self.reshaped(elements[0], x.shape)

    def stretched(self, x: Value, shape: Shape) -> Value:
        sizes = (1,) * (len(shape) - x.rank) + x.shape
        new = tuple(size if old == 1 else 1 for old, size in zip(sizes, shape, strict=True))
        fits = self.source(*(size for size in shape if isinstance(size, Formula)))
        zeros = zeros_like(
            cast(fits if fits and fits.shape == shape else self.outline(new), x.dtype)
        )
        # Adding zeros would lose the sign of -0.0.
        return (
            zeros
            if x.scalar == 0 and zeros.shape == shape
            else where(pointwise("==", zeros, 0), x, zeros)
        )

    def lowered(self, x: Value) -> Value | None:
        match x.op:
            case "reshape":
                return self.reshaped(x.operands[0], x.shape)
            case "ruler":
                return self.ruler(x.shape[0])
            case "outline":
                return self.like(x.shape, whole=False)
            case "stretch":
                return self.stretched(x.operands[0], x.shape)
        return self.sizes_as_tensor(x) if x.is_symbolic else None

    def lower_in_place(self, x: Value) -> None:
        """The value stays, since others may yet take a size from it."""
        self.at = x
        try:
            if result := self.lowered(x):
                place([result], x.scope or (), x.origin)
                result.name = result.name or (x.name if result.op != "constant" else "")
                x.op, x.operands, x.data = "same", [result], None
        except Obstacle as obstacle:
            op, _, name = x.origin.partition("\n")
            self.findings.append((op, name, obstacle))


def lower(inputs: Sequence[Value], outputs: Sequence[Value]) -> list[Value]:
    outputs = rewrite(
        outputs, lambda x, uses: x.operands[0] if x.op.startswith("rounded") else None
    )
    lowering = Lowering(inputs, outputs)
    for x in reachable(outputs):
        lowering.lower_in_place(x)
    if lowering.findings:
        raise Blocked(lowering.findings)
    return rewrite(outputs, lambda x, uses: x.operands[0] if x.op == "same" else None)
