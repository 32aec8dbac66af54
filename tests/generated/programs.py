"""Builds a random program in ingot's public language, one statement at a time."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

# Just below, at and just above the widths of vectors and of unrolled loops.
WIDTHS = [3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65]
SMALL = [1, 2, 3, 5, 6, 7, 13]
MOST_ELEMENTS = 30_000
RUN_TIME = -65  # stands for the run-time dim in a shape; its magnitude is the largest size it takes

Shape = list[int]


@dataclass
class Value:
    name: str
    shape: Shape
    # Whether both backends must get the very same bits. Only then may a comparison look at it.
    exact: bool = False


@dataclass
class Input:
    name: str
    element: str
    shape: Shape
    limit: int = 0  # integers lie below it
    frozen: bool = False


class DoesNotFitError(Exception):
    """The chosen step cannot follow this value."""


def need(condition: bool) -> None:
    if not condition:
        raise DoesNotFitError


def listed(numbers: Shape) -> str:
    return ", ".join("n" if number == RUN_TIME else str(number) for number in numbers)


def replaced(shape: Shape, axis: int, *sizes: int) -> Shape:
    return [*shape[:axis], *sizes, *shape[axis + 1 :]]


class Program:
    """Values stay near 1 in size, so that one tolerance serves every program."""

    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.element = self.dice.choice(["float", "float", "float", "double"])
        self.differentiates = seed % 3 == 0
        self.inputs: list[Input] = []
        self.statements: list[str] = []
        self.values: list[Value] = []

        shape = [self.dice.choice(sizes) for sizes in self.dice.choice(LAYOUTS)]
        if seed % 5 == 0:
            shape[self.dice.randrange(len(shape))] = RUN_TIME
        x = self.new_input(shape)
        # Each program has one of the costly steps, in turn, so that none is left out.
        steps = self.dice.choices(CHEAP_STEPS, k=self.dice.randint(2, 4))
        steps.insert(self.dice.randint(0, len(steps)), THEMES[seed % len(THEMES)])
        for step in steps:
            x = self.attempt(step, x)
        self.result = x
        if self.differentiates:
            body = " ".join(self.statements)
            reals = [each for each in self.inputs if each.element == self.element]
            by = self.dice.choice([each for each in reals if f"({each.name} >" not in body])
            self.result = Value(f"grad(sum({x.name} * {x.name}), {by.name})", by.shape)

    def attempt(self, step: "Step", x: Value) -> Value:
        for _ in range(20):
            counts = len(self.inputs), len(self.statements), len(self.values)
            try:
                return step(self, x, self.dice.randrange(len(x.shape)))
            except DoesNotFitError:
                del self.inputs[counts[0] :], self.statements[counts[1] :], self.values[counts[2] :]
        return x

    def let(self, expression: str, shape: Shape, exact: bool = False) -> Value:
        need(0 < len(shape) <= 4 and abs(math.prod(shape)) <= MOST_ELEMENTS)
        self.values.append(Value(f"v{len(self.statements)}", shape, exact))
        self.statements.append(f"const auto {self.values[-1].name} = {expression};")
        return self.values[-1]

    def new_input(
        self, shape: Shape, element: str = "", limit: int = 0, weights: bool = False
    ) -> Value:
        name = f"x{len(self.inputs)}"
        frozen = weights and RUN_TIME not in shape and self.dice.random() < 0.4
        self.inputs.append(Input(name, element or self.element, shape, limit, frozen))
        return Value(name, shape, exact=True)

    def partner(self, x: Value) -> Value:
        """An input that broadcasts to x."""
        shape = [1 if self.dice.random() < 0.4 else size for size in x.shape]
        shape = shape[self.dice.randrange(len(shape)) :]
        if self.dice.random() < 0.75:
            return self.new_input(shape)
        types = [
            ("half", 0),
            ("bfloat16", 0),
            ("bool", 2),
            ("std::uint8_t", 3),
            ("std::int16_t", 3),
        ]
        narrow = self.new_input(shape, *self.dice.choice(types))
        return Value(f"cast<{self.element}>({narrow.name})", shape, exact=True)

    def may_kink(self, x: Value) -> bool:
        """At a corner, the last bit of a value decides its gradient."""
        return x.exact or not self.differentiates

    def unary(self, x: Value, _: int) -> Value:
        forms = ["tanh({})", "sigmoid({})", "cos({})", "erf({})", "{} * 0.5 - 1", "exp({} * 0.25)"]
        forms += ["relu({})", "sqrt(abs({}) + 1)", "clamp({}, -1, 0.5)"] * self.may_kink(x)
        return self.let(self.dice.choice(forms).format(x.name), x.shape)

    def broadcast(self, x: Value, _: int) -> Value:
        alike = [y for y in self.values if y.shape == x.shape and y is not x]
        y = self.dice.choice(
            [self.partner, self.partner, lambda _: self.dice.choice(alike or [x])]
        )(x)
        forms = ["{0} + {1}", "{1} - {0}", "{0} * {1}", "{0} / ({1} * {1} + 1)"]
        forms += ["maximum({0}, {1})"] * (self.may_kink(x) and self.may_kink(y))
        return self.let(self.dice.choice(forms).format(x.name, y.name), x.shape)

    def mask(self, x: Value, axis: int) -> Value:
        kind = self.dice.randrange(3)
        if kind == 0:
            need(len(x.shape) > 1)
            form = f"{self.dice.choice(['tril', 'triu'])}<{self.dice.randint(-2, 2)}>({x.name})"
        elif kind == 1:
            form = f"where(remainder(arange_like<-1>({x.name}), {axis + 2}) == 0, -1, {x.name})"
        else:
            form = f"where({self.partner(x).name} > 0.25, {x.name}, {self.partner(x).name})"
        return self.let(form, x.shape, x.exact)

    def reorder(self, x: Value, axis: int) -> Value:
        if len(x.shape) == 1 or self.dice.random() < 0.3:
            return self.let(f"flip<{axis}>({x.name})", x.shape, x.exact)
        order = self.dice.sample(range(len(x.shape)), len(x.shape))
        need(order != sorted(order))
        return self.let(f"permute<{listed(order)}>({x.name})", [x.shape[i] for i in order], x.exact)

    def crop(self, x: Value, axis: int) -> Value:
        start, stop, step = self.dice.choice(
            [(1, None, 1), (0, -1, 1), (0, None, 2), (1, None, 3), (-2, None, -1), (-1, 0, -2)]
        )
        size = len(range(x.shape[axis])[start:stop:step])
        need(size > 0)
        form = f"slice<{axis}, {start}, {'none' if stop is None else stop}, {step}>({x.name})"
        return self.let(form, replaced(x.shape, axis, size), x.exact)

    def extend(self, x: Value, axis: int) -> Value:
        need(x.shape[axis] != RUN_TIME)
        before, after = self.dice.randint(0, 3), self.dice.randint(1, 4)
        if self.dice.random() < 0.6:
            form = f"pad<{axis}, {before}, {after}>({x.name}, {self.dice.choice([0, 0.5])})"
        else:
            front = self.new_input(replaced(x.shape, axis, before + after))
            form = f"concat<{axis}>({front.name}, {x.name})"
        return self.let(form, replaced(x.shape, axis, x.shape[axis] + before + after), x.exact)

    def regroup(self, x: Value, axis: int) -> Value:
        need(RUN_TIME not in x.shape)
        size = math.prod(x.shape[axis : axis + 2])
        factor = self.dice.choice([k for k in range(1, 18) if size % k == 0])
        parts = self.dice.choice([[size], [factor, size // factor], [size // factor, factor]])
        shape = [*x.shape[:axis], *parts, *x.shape[axis + 2 :]]
        need(shape != x.shape)
        return self.let(f"reshape<{listed(shape)}>({x.name})", shape, x.exact)

    def repeat(self, x: Value, axis: int) -> Value:
        need(RUN_TIME not in x.shape)
        shape = replaced(x.shape, axis, x.shape[axis], self.dice.choice([2, 3, 4, 9]))
        return self.let(f"expand<{listed(shape)}>(unsqueeze<{axis + 1}>({x.name}))", shape, x.exact)

    def reduce(self, x: Value, axis: int) -> Value:
        need(x.shape[axis] != 1)
        axes = sorted({axis, self.dice.randrange(len(x.shape))})
        op = self.dice.choice(["sum", "mean", "logsumexp"] + ["max", "min"] * self.may_kink(x))
        kept = [1 if i in axes else size for i, size in enumerate(x.shape)]
        scale = math.prod(abs(x.shape[i]) for i in axes) ** -0.75
        form = f"{op}<{listed(axes)}>({x.name}, keepdim)"
        rows = self.let(f"{form} * {scale:.3}" if op == "sum" else form, kept)
        return self.let(f"{x.name} - {rows.name}", x.shape) if self.dice.random() < 0.5 else rows

    def normalise(self, x: Value, axis: int) -> Value:
        need(x.shape[axis] != 1 and x.shape[-1] != 1)
        forms = [f"softmax<{axis}>({x.name}) * 4", f"log_softmax<{axis}>({x.name})"]
        return self.let(self.dice.choice([*forms, f"layer_norm({x.name}, 0.5)"]), x.shape)

    def contract(self, x: Value, _: int) -> Value:
        *front, depth = x.shape
        width = self.dice.choice(WIDTHS)
        forms = [("matmul", [depth, width]), ("linear", [width, depth])]
        if len(front) == 2:
            forms.append(('einsum<"bik,bjk->bij">', [front[0], width, depth]))
        op, shape = self.dice.choice(forms)
        weights = self.new_input(shape, weights=True)
        return self.let(
            f"{op}({x.name}, {weights.name}) * {abs(depth) ** -0.5:.3}", [*front, width]
        )

    def convolve(self, x: Value, _: int) -> Value:
        need(len(x.shape) in (2, 3))
        channels, *image = x.shape
        taps, stride, out = (
            self.dice.randint(2, 3),
            self.dice.randint(1, 2),
            self.dice.choice([4, 9, 17]),
        )
        need(RUN_TIME not in image or (taps, stride) == (3, 1))
        sizes = [size if size == RUN_TIME else (size + 2 - taps) // stride + 1 for size in image]
        weights = self.new_input([out, channels] + [taps] * len(image), weights=True)
        op = f"conv{len(image)}d<{{.stride = {stride}, .padding = 1}}>"
        scale = (abs(channels) * taps ** len(image)) ** -0.5
        return self.let(f"{op}({x.name}, {weights.name}) * {scale:.3}", [out, *sizes])

    def index(self, x: Value, axis: int) -> Value:
        count, kind = self.dice.choice(WIDTHS), self.dice.randrange(4)
        shape = replaced(x.shape, axis, count)
        if kind == 0:
            return self.let(f"cumsum<{axis}>({x.name}) * {abs(x.shape[axis]) ** -0.75:.3}", x.shape)
        need(abs(math.prod(shape)) <= MOST_ELEMENTS)
        element = self.dice.choice(["std::int32_t", "std::int64_t"])
        ids = self.new_input([count] if kind == 1 else shape, element, limit=x.shape[axis]).name
        if kind == 3:
            return self.let(
                f"scatter_add<{axis}>({x.name}, {ids}, {self.new_input(shape).name})", x.shape
            )
        op = "index_select" if kind == 1 else "gather"
        return self.let(f"{op}<{axis}>({x.name}, {ids})", shape, x.exact)


Step = Callable[[Program, Value, int], Value]

LAYOUTS = [
    [WIDTHS],
    *[[WIDTHS, WIDTHS], [SMALL, WIDTHS], [WIDTHS, SMALL], [SMALL, SMALL, WIDTHS]] * 2,
]
MOVES: list[Step] = [Program.reorder, Program.crop, Program.extend, Program.regroup, Program.repeat]
CHEAP_STEPS: list[Step] = [
    *MOVES,
    Program.reorder,
    Program.unary,
    Program.broadcast,
    Program.broadcast,
    Program.mask,
]
THEMES: list[Step] = [
    Program.reduce,
    Program.contract,
    Program.mask,
    Program.index,
    Program.reduce,
    Program.normalise,
    Program.contract,
    Program.convolve,
]
