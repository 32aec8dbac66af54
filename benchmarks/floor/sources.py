"""Writes the two C++ files of a batch of cases: the loops, and the program that races them."""

from floor.table import Case, Operand, Table

LOOP_PRELUDE = """\
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#define FOR(i, n) for (int i = 0; i < (n); ++i)
"""


def constants(table: Table) -> list[str]:
    return [f"constexpr int {name} = {size};" for name, size in table.sizes.items()]


def signature(number: int, case: Case) -> str:
    """Untyped, since the two files spell the 16-bit floats differently."""
    inputs = "".join(f", const void* __restrict {name}_" for name in case.inputs)
    return f"void loop_{number}(void* __restrict o_{inputs})"


def loops(table: Table, cases: list[Case]) -> str:
    lines = [LOOP_PRELUDE, *constants(table)]
    # The compiler cannot know what another file has done to these.
    lines += [f"int {name} = {size};" for name, size in table.dims.items()]
    lines.append(table.loop_helpers)
    for number, case in enumerate(cases):
        lines.append(signature(number, case) + " {")
        lines.append(f"auto* o = static_cast<{case.output.loop_element}*>(o_);")
        for name, operand in case.inputs.items():
            lines.append(f"auto* {name} = static_cast<const {operand.loop_element}*>({name}_);")
        lines += [case.loop, "}"]
    return "\n".join(lines)


def declaration(table: Table, name: str, operand: Operand) -> str:
    """A tensor of random numbers, or a strided view of one."""
    shape = "".join(f", {extent}" for extent in operand.extents)
    below = f", {operand.below}" if operand.below else ""
    if not operand.strides:
        sizes = ", ".join(f"{e}({table.dims[e]})" for e in operand.extents if e in table.dims)
        tensor = f"tensor<{operand.element}{shape}>({sizes})"
        return f"auto {name} = race::randomised({tensor}{below});"
    axes = zip(operand.extents, operand.strides, strict=True)
    span = "1" + "".join(f" + ({extent} - 1) * ({stride})" for extent, stride in axes)
    return (
        f"const auto under_{name} = race::randomised(tensor<{operand.element}, {span}>(){below});\n"
        f"strided_view<const {operand.element}{shape}> "
        f"{name}(under_{name}.data(), {{{', '.join(operand.strides)}}});"
    )


def race(table: Table, number: int, case: Case) -> str:
    parameters = ["auto& o"] * case.in_place + [f"const auto& {name}" for name in case.inputs]
    is_expression = ";" not in case.ingot
    body = f"return {case.ingot};" if is_expression else case.ingot
    operands = {"o": case.output, **case.inputs}
    return "\n".join(
        [
            signature(number, case) + ";",
            f"void race_{number}() {{",
            f"static constexpr function formula = []({', '.join(parameters)}) {{ {body} }};",
            *(declaration(table, name, operand) for name, operand in operands.items()),
            f"race::run<{str(case.in_place).lower()}>"
            f"(formula, loop_{number}, {case.slack}, {', '.join(operands)});",
            "}",
        ]
    )


def races(table: Table, cases: list[Case]) -> str:
    return "\n".join(
        [
            '#include "race.hpp"',
            "using namespace ingot;",
            *constants(table),
            *(f'constexpr auto {name} = dim<"{name}">;' for name in table.dims),
            table.ingot_helpers,
            *(race(table, number, case) for number, case in enumerate(cases)),
            "int main() {",
            *(f"race_{number}();" for number in range(len(cases))),
            "}",
        ]
    )
