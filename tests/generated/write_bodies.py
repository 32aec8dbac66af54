"""Writes random bodies of helpers, copies, views and state: write_bodies.py COUNT OUTPUT"""

import random
import sys
from pathlib import Path

OPENING = """// Written by tests/generated/write_bodies.py.
#include "generated/bodies.hpp"

using namespace ingot;
using namespace support;
"""

# Each capital is a name in scope: V a view, W a view or a tensor that can be written, R any value,
# and S a struct. A statement that declares N says what that is.
STATEMENTS = [
    ("auto N = V;", "V"),
    ("auto& N = W;", "W"),
    ("auto N = let(R);", "W"),
    ("auto N = S;", "S"),
    ("const auto N = R + R;", "R"),
    ("const auto N = R * 2;", "R"),
    ("auto N = passed_on(V);", "V"),
    ("W = R - R;", ""),
    ("W = flip<0>(R);", ""),
    ("W += R;", ""),
    ("W = 3;", ""),
    ("copy(V, V);", ""),
    ("double_by_value(W);", ""),
    ("add_by_reference(W, R);", ""),
    ("advance_by_value(S);", ""),
    ("advance_by_reference(S);", ""),
    ("negate_as_function(V);", ""),
    ("std::apply([](auto... each) { ((each += 1), ...); }, std::tuple{V, V});", ""),
    ("{ auto [first, second] = std::pair{V, W}; first += 1, second *= 2; }", ""),
    ("[held = V]() mutable { held -= 1; }();", ""),
]


def test_case(seed: int) -> str:
    dice = random.Random(seed)
    names: dict[str, list[str]] = {"V": [], "W": [], "R": [], "S": []}

    def declare(name: str, kind: str) -> None:
        if kind == "S":
            names["S"].append(name)
            declare(f"{name}.audio", "V")
            declare(f"{name}.total", "W")
        elif kind:
            for each in "VWR"["VWR".index(kind) :]:
                names[each].append(name)

    declare("out", "V")
    declare("state", "S")
    declare("x", "R")
    lines = []
    for index in range(12):
        form, kind = dice.choice(STATEMENTS)
        name = f"n{index}"
        lines.append("".join(dice.choice(names[c]) if c in names else c for c in form))
        lines[-1] = lines[-1].replace("N", name)
        declare(name, kind)
    lines.append("auto result = let(x);")
    lines += [f"result = result * 2 + {name};" for name in names["R"]]
    body = "".join(f"    {line}\n" for line in lines)
    opening = "  check_body([](auto out, auto& state, const auto& x) {\n"
    return f'\nTEST_CASE("body {seed}") {{\n{opening}{body}    return result;\n  }});\n}}\n'


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(OPENING + "".join(map(test_case, range(int(sys.argv[1])))))
