"""Writes random loops with barriers, maps and derivatives: write_loops.py FIRST COUNT OUTPUT"""

import random
import sys
from pathlib import Path

OPENING = """// Written by tests/generated/write_loops.py.
#include "generated/loops.hpp"

using namespace ingot;
using namespace support;
"""

# In a step, P and Q are its carries or its slice, in any order.
VALUES = [
    "P",
    "flip<0>(P)",
    "tanh(matmul(w, P) + Q)",
    "sigmoid(matmul(P, w)) * Q",
    "softmax(P) - Q * 0.5",
    "sin(P + start) * 0.5 + mean(Q)",
    "how.template map<WIDTH>([&](const auto& row) { return tanh(sum(row * P)); }, w) * Q",
    "how.call([](const auto& m, const auto& v) { return cos(matmul(m, v)); }, w, P)",
]
AFTERWARDS = [
    "a = first, b = second;",
    "a = second, b = first;",
    "a = first;",
    "b = first, a = first;",
    "how.call([](auto& s, auto& t, const auto& v) { s = s * 0.5 + v, t = flip<0>(s); },"
    " a, b, first);",
    "how.call([](auto& s, const auto& v) { s = flip<0>(s) * v; }, b, second);",
]
RESULTS = [
    "ys",
    "grad(sum(sin(ys)) + sum(first), w)",
    "grad(sum(ys * ys) + sum(second), xs)",
    "jvp(ys, start, cos(start))",
    "jacobian(sum<1>(ys), start)",
]


def test_case(seed: int) -> str:
    dice = random.Random(seed)
    width = dice.choice([2, 3, 8, 12, 20, 33, 48])
    steps = dice.choice([1, 2, 3] if width < 8 else [2, 3, 17])

    def value() -> str:
        p, q = dice.sample(["p", "q", "x"], 2)
        form = dice.choice([form for form in VALUES if width <= 8 or "map" not in form])
        return f"let({form.replace('P', p).replace('Q', q).replace('WIDTH', str(width))})"

    reverse = dice.choice(["true", "false"])
    return f"""
TEST_CASE("loop {seed}") {{
  check_loop<{steps}, {width}>([](auto how, auto& a, auto& b, const auto& w, const auto& xs) {{
    [[maybe_unused]] const auto start = a + 0;
    const auto step = [&](const auto& carry, const auto& x) {{
      const auto &p = std::get<0>(carry), &q = std::get<1>(carry);
      return std::tuple{{std::tuple{{{value()}, {value()}}}, {value()} + p * q}};
    }};
    const auto [last, ys] = how.template loop<{reverse}, {steps}>(
        step, std::tuple{{let({"start" if seed % len(RESULTS) > 2 else "a"}), let(b)}}, xs);
    [[maybe_unused]] const auto &first = std::get<0>(last), &second = std::get<1>(last);
    const auto result = {RESULTS[seed % len(RESULTS)]};
    {dice.choice(AFTERWARDS)}
    return result;
  }});
}}
"""


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    Path(sys.argv[3]).write_text(OPENING + "".join(map(test_case, range(first, first + count))))
