"""Formulas of run-time dims, against Python's integers."""

import math
import operator
import random
import unittest

from ingot_import.ir import sizes
from ingot_import.ir.sizes import Dim, Floor, Least, formula


def evaluate(x, values):
    def of(atom):
        match atom:
            case Dim(name):
                return values[name]
            case Floor(dividend, divisor):
                return evaluate(dividend, values) // divisor
            case Least(a, b):
                return min(evaluate(a, values), evaluate(b, values))

    return sum(k * math.prod(map(of, atoms)) for atoms, k in sizes.terms_of(x))


def random_size(draw, values, depth):
    """A formula, and its value in plain arithmetic."""
    if not depth:
        name, n = draw.choice("abc"), draw.randint(-5, 9)
        return draw.choice(
            [(formula(Dim(name, 40 if name == "c" else None)), values[name]), (n, n)]
        )
    (a, i), (b, j) = (random_size(draw, values, draw.randrange(depth)) for _ in range(2))
    k, op = draw.choice([2, 3, 4, -2]), draw.choice([operator.add, operator.sub, operator.mul])
    return draw.choice(
        [
            (op(a, b), op(i, j)),
            (a // k, i // k),
            (sizes.least(a, b), min(i, j)),
            (sizes.truncated(sizes.quotient(a, k)), int(i / k)),
        ]
    )


class Sizes(unittest.TestCase):
    def test_values_and_bounds(self):
        draw = random.Random(0)
        for _ in range(600):
            values = {name: draw.choice([1, 2, draw.randint(1, 40)]) for name in "abc"}
            x, expected = random_size(draw, values, 4)
            self.assertEqual(evaluate(x, values), expected, f"{x} at {values}")
            self.assertTrue(sizes.lowest(x) <= expected <= sizes.highest(x), f"{x} at {values}")

    def test_equal_sizes_have_one_form(self):
        h, w = formula(Dim("h")), formula(Dim("w"))
        self.assertEqual(h // 2 // 2, h // 4)
        self.assertEqual((h - 2) // 2 + 1, h // 2)
        self.assertEqual((h + 1) * w * 6 // (2 * h + 2), 3 * w)
        self.assertEqual(sizes.lowest(h // 2 - 2 * (h // 4)), 0)
