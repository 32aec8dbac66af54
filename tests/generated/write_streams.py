"""Writes random models of the ops that `stream` takes: write_streams.py FIRST COUNT OUTPUT."""

import random
import sys
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

OPENING = """#include "generated/streams.hpp"

using namespace ingot;
using namespace support;
"""
CHANNELS = [1, 2, 3, 5, 8, 12, 16]


class Model:
    """A chain of steps on a signal of [channels, time]."""

    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.inputs = self.channels = self.dice.choice([1, 1, 2, 3])
        self.rate = Fraction(1)
        self.members: list[str] = []
        self.statements: list[str] = []
        self.x = "x"
        steps = [STEPS[(2 * seed + i) % len(STEPS)] for i in range(2)]
        steps += self.dice.choices(STEPS, k=self.dice.randint(0, 2))
        self.dice.shuffle(steps)
        for step in steps:
            step(self)

    def let(self, form: str) -> None:
        name = f"v{len(self.statements)}"
        self.statements.append(f"const auto {name} = {form.replace('X', self.x)};")
        self.x = name

    def layer(self, kind: str) -> str:
        self.members.append(f"{kind} m{len(self.members)};")
        return f"m{len(self.members) - 1}"

    def factor(self, rises: bool) -> int:
        allowed = [k for k in (1, 2, 3) if (self.rate * k if rises else k / self.rate) <= 6]
        chosen = self.dice.choice(allowed)
        self.rate *= chosen if rises else Fraction(1, chosen)
        return chosen

    def convolve(self) -> None:
        out, taps = self.dice.choice(CHANNELS), self.dice.randint(1, 4)
        groups = self.channels if self.dice.random() < 0.2 else 1
        out = out if groups == 1 else groups
        padding = f"{{{self.dice.randint(0, 6)}, {self.dice.randint(0, 3)}}}"
        options = f".stride = {self.factor(False)}, .padding = {padding}"
        options += f", .dilation = {self.dice.randint(1, 3)}, .groups = {groups}"
        conv = self.layer(f"nn::conv1d<{self.channels}, {out}, {taps}, {{{options}}}>")
        self.channels = out
        self.let(f"tanh({conv}(X))")

    def residual(self) -> None:
        dilation = self.dice.choice([1, 2, 7])
        before = self.dice.choice([dilation, 2 * dilation])
        options = f".padding = {{{before}, {2 * dilation - before}}}, .dilation = {dilation}"
        conv = self.layer(f"nn::conv1d<{self.channels}, {self.channels}, 3, {{{options}}}>")
        self.let(f"X + sigmoid({conv}(X)) * knob")

    def transposed(self) -> None:
        out, stride = self.dice.choice(CHANNELS), self.factor(True)
        options = f".stride = {stride}, .padding = {self.dice.randint(0, 2)}"
        options += f", .dilation = {self.dice.choice([1, 1, 2])}"
        taps = self.dice.randint(1, 5)
        conv = self.layer(f"nn::conv_transpose1d<{self.channels}, {out}, {taps}, {{{options}}}>")
        self.channels = out
        self.let(f"{conv}(X)")

    def pool(self) -> None:
        taps = self.dice.randint(2, 4)
        options = f".kernel = {taps}, .stride = {self.factor(False)}"
        options += f", .padding = {self.dice.randint(0, taps // 2)}"
        options += self.dice.choice(["", ", .ceil_mode = true"])
        forms = [f"max_pool1d<{{{options}}}>(X)", f"avg_pool1d<{{{options}}}>(X)"]
        forms.append(f"avg_pool1d<{{{options}, .count_include_pad = false}}>(X)")
        self.let(self.dice.choice(forms))

    def extend(self) -> None:
        mode = self.dice.choice(["", ", 0.5", ", reflect", ", replicate"])
        self.let(f"pad<1, {self.dice.randint(0, 5)}, {self.dice.randint(0, 3)}>(X{mode})")

    def prefix(self) -> None:
        front = f"expand<{self.channels}, {self.dice.randint(1, 4)}>(knob)"
        self.let(f"concat<1>({front}, X)")

    def crop(self) -> None:
        stop = self.dice.choice(["none", "-2"])
        self.let(f"slice<1, {self.dice.randint(0, 4)}, {stop}, {self.factor(False)}>(X)")

    def difference(self) -> None:
        k = self.dice.randint(1, 9)
        ahead = f"slice<1, {k}, none>(X) - slice<1, 0, -{k}>(X)"
        self.let(self.dice.choice([ahead, f"X * cos(pad<1, {k}, -{k}>(X))"]))

    def recur(self) -> None:
        out = self.dice.choice(CHANNELS)
        layer = self.layer(f"nn::{self.dice.choice(['gru', 'lstm'])}<{self.channels}, {out}>")
        self.channels = out
        self.let(f"transpose(std::get<0>({layer}(transpose(X))))")

    def smooth(self) -> None:
        step = "[&](const auto& s, const auto& u) { return std::tuple{s * knob + u, s + u}; }"
        start = f"expand<{self.channels}>(knob)"
        self.let(f"std::get<1>(scan<{{.axis = 1}}>({step}, {start}, X)) * 0.25")

    def accumulate(self) -> None:
        self.let("sin(cumsum<1>(X * 0.125))")

    def count(self) -> None:
        self.let("X * cos(cast<float>(arange_like<1>(X)) * 0.125)")

    def across(self) -> None:
        step = "[](const auto& s, const auto& u) { return std::tuple{tanh(s + u), s - u}; }"
        forms = ["softmax<0>(X) + X", "X - mean<0>(X, keepdim) * knob", "cumsum<0>(X) * 0.5"]
        forms += ["flip<0>(X) * knob", f"std::get<1>(scan({step}, select<0, 0>(X) * 0.5, X))"]
        self.let(self.dice.choice(forms))

    def shuffle(self) -> None:
        k = self.factor(True)
        spread = f"stack<2>({', '.join(f'X * {i + 1}' for i in range(k))})"
        self.let(f"flatten<1, 2>({spread})")


STEPS: list[Callable[[Model], None]] = [
    Model.convolve,
    Model.extend,
    Model.transposed,
    Model.residual,
    Model.pool,
    Model.recur,
    Model.crop,
    Model.prefix,
    Model.difference,
    Model.smooth,
    Model.accumulate,
    Model.shuffle,
    Model.count,
    Model.across,
]


def test_case(seed: int) -> str:
    model = Model(seed)
    lines = "\n    ".join(model.statements)
    return f"""
struct model_{seed} {{
  {" ".join(model.members)}
  constexpr auto operator()(const auto& x, [[maybe_unused]] const auto& knob) const {{
    {lines}
    return {model.x};
  }}
}};
TEST_CASE("stream {seed}") {{
  check_stream<model_{seed}, {model.inputs}, {model.channels}, BACKEND>(
      {model.rate.numerator}, {model.rate.denominator});
}}
"""


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    cases = "".join(map(test_case, range(first, first + count)))
    Path(sys.argv[3]).write_text(OPENING + cases.replace("BACKEND", "cpu"))
