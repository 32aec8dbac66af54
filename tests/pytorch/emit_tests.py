"""Turns one topic of the case table into a C++ test program, and the data that it reads."""

import argparse
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import case_table
import recorded
from case_table import Array, Row, Sample, Variant

# Each function has a cost of its own, but compilers limit the size of one.
ROWS_WITH_GRADIENTS = 6
ROWS_WITHOUT = 16
BOUNDED_DIMS = ("m", "w")


@dataclass(frozen=True)
class Case:
    row: Row
    answers: list[list[Array]]  # for each sample the value and its gradients; none if it raises

    def first_answer(self) -> list[Array]:
        return next(answer for answer in self.answers if answer)


@dataclass(frozen=True)
class Function:
    variant: Variant
    cases: list[Case]

    def inputs(self) -> list[str]:
        return [x for x in self.variant.inputs if any(c.row.mentions(x) for c in self.cases)]

    def has_gradients(self) -> bool:
        return len(self.cases[0].first_answer()) > 1

    def has_slopes(self) -> bool:
        """Whether finite differences should agree with the gradients."""
        exact = all(x.dtype == "f64" for case in self.cases for x in case.first_answer())
        return self.has_gradients() and exact and "no_slopes" not in self.cases[0].row.flags


def functions_of(variant: Variant, answers: dict[str, str]) -> Iterator[Function]:
    alike: dict[object, list[Case]] = {}
    for row in variant.rows:
        if any(variant.key(row, sample) not in answers for sample in variant.samples):
            sys.exit(f"{variant.name}: {row.ingot} has no answer; run `tools/run pytorch`")
        texts = [answers[variant.key(row, sample)] for sample in variant.samples]
        case = Case(row, [[] if t == recorded.RAISES else recorded.parse(t) for t in texts])
        # What PyTorch refuses for every sample is a matter of types, and does not compile.
        if any(case.answers):
            alone = Function(variant, [case])
            apart = row if not all(case.answers) else None
            alike.setdefault((alone.has_gradients(), alone.has_slopes(), apart), []).append(case)
    for cases in alike.values():
        most = ROWS_WITH_GRADIENTS if Function(variant, cases).has_gradients() else ROWS_WITHOUT
        for start in range(0, len(cases), most):
            yield Function(variant, cases[start : start + most])


def tensor_type(dtype: str, dims: tuple[object, ...]) -> str:
    return f"tensor<{', '.join(map(str, (dtype, *dims)))}>"


def declare_dims(samples: list[Sample]) -> Iterator[str]:
    for name in samples[0].sizes:
        sizes = {sample.sizes[name] for sample in samples}
        bound = max(sizes) if name in BOUNDED_DIMS else 0
        value = f'dim<"{name}", {bound}>' if len(sizes) > 1 else sizes.pop()
        yield f"[[maybe_unused]] constexpr auto {name} = {value};"


def parameters(names: list[str]) -> str:
    return ", ".join(f"const auto& {name}" for name in names)


def body(name: str, arguments: list[str], lines: list[str], results: list[str]) -> list[str]:
    return [
        f"constexpr auto {name} = []({parameters(arguments)}) {{",
        *(f"  {line}" for line in lines),
        f"  return std::tuple{{{', '.join(results)}}};",
        "};",
    ]


def source_of(f: Function, number: int) -> list[str]:
    variant, inputs = f.variant, f.inputs()
    types = {x: tensor_type(variant.inputs[x].dtype, variant.inputs[x].dims) for x in inputs}
    directions = {f"along_{x}": types[x] for x in inputs if variant.inputs[x].dtype == "f64"}
    lines = [f"namespace function_{number} {{", *declare_dims(variant.samples)]
    steps, results, second_steps, second_results = [], [], [], []
    for i, case in enumerate(f.cases):
        used = [x for x in inputs if case.row.mentions(x)]
        lines.append(f"constexpr auto op{i}({parameters(used)}) {{ return {case.row.ingot}; }}")
        steps.append(f"const auto y{i} = let(op{i}({', '.join(used)}));")
        results.append(f"y{i}")
        if f.has_gradients():
            stand_ins = ", ".join(f"stand_in<{types[x]}>()" for x in used)
            types[f"dy{i}"] = f"tensor_for<decltype(op{i}({stand_ins}))>"
            variables = variant.differentiated(case.row)
            steps.append(f"const auto loss{i} = sum(y{i} * dy{i});")
            results += [f"grad(loss{i}, {x})" for x in variables]
            terms = " + ".join(f"sum(grad(loss{i}, {x}) * along_{x})" for x in variables)
            second_steps.append(f"const auto slope{i} = {terms};")
            second_results += [f"grad(slope{i}, {x})" for x in (f"dy{i}", *variables)]

    lines += body("first", list(types), steps, results)
    first, is_eager = ", ".join(["decltype(first)", *types.values()]), variant.backend == "eager"
    runners = ["nullptr" if is_eager else f"graph_of<{first}>", f"run<{variant.backend}, {first}>"]
    if variant.is_main and f.has_slopes():
        types |= directions
        lines += body("second", list(types), steps + second_steps, second_results)
        runners.append(f"run<eigen, decltype(second), {', '.join(types.values())}>")
    name = f"{variant.name}: {f.cases[0].row.ingot}".replace('"', "'")
    call = f"check(data, {number}, {', '.join(runners)});"
    suite = ' * doctest::test_suite("eager")' if is_eager else ""
    return [*lines, f'TEST_CASE("{name}"{suite}) {{ {call} }}', "}", ""]


def spell(array: Array, only_finite: bool = False) -> str:
    values = ["any" if only_finite and not math.isfinite(x) else x for x in array.values]
    return " ".join(map(str, [array.dtype, len(array.shape), *array.shape, *values]))


def data_of(f: Function) -> Iterator[str]:
    """What `read_function` in check.cpp reads."""
    inputs = f.inputs()
    yield str(len(f.variant.samples))
    for at, sample in enumerate(f.variant.samples):
        arrays = [sample.arrays[x] for x in inputs]
        outputs: list[str] = []
        for case in f.cases:
            answer, flags = case.answers[at], case.row.flags
            if f.has_gradients():
                # A call that throws still needs a cotangent of the right type.
                y = (answer or case.first_answer())[0]
                arrays.append(case_table.cotangent(y.dtype, y.shape))
            value = len(outputs)
            for x, array in zip(["", *f.variant.differentiated(case.row)], answer, strict=False):
                label = f"the gradient by {x} of {case.row.ingot}" if x else case.row.ingot
                places = [value, inputs.index(x) if x else -1, len(arrays) - 1]
                strict = [not x and "any_zero" not in flags, not x and "relative" in flags]
                rules = " ".join(str(int(n)) for n in places + strict)
                loose = x != "" and "loose_gradient" in flags
                outputs.append(f"{label}\n{rules} {spell(array, loose)}")
        yield sample.label
        yield f"{int(sample.flavour == 'smooth' and f.has_slopes())} {len(inputs)} {len(arrays)}"
        yield from map(spell, arrays)
        yield str(len(outputs))
        yield from outputs


def type_checks(answers: dict[str, str]) -> Iterator[str]:
    def operand(text: str) -> str:
        return f"stand_in<{tensor_type(*recorded.parse_type(text))}>()" if "[" in text else text

    for i, table in enumerate(case_table.signatures()):
        if table.key() not in answers:
            sys.exit(f"types: {table.row.ingot} has no answer; run `tools/run pytorch`")
        names = [x for x in table.operands[0] if table.row.mentions(x)]
        yield f"constexpr auto op{i}({parameters(names)}) {{ return {table.row.ingot}; }}"
        for operands, result in zip(table.operands, answers[table.key()].split(), strict=True):
            if result != "-":
                given = [operand(operands[x]) for x in names]
                wanted = tensor_type(*recorded.parse_type(result))
                got = f"tensor_for<decltype(op{i}({', '.join(given)}))>"
                where = f"{table.row.ingot} of {', '.join(operands.values())}".replace('"', "'")
                yield f'static_assert(std::same_as<{got}, {wanted}>, "{where} is {result}");'


def write_unit(path: Path, header: str, lines: list[str]) -> None:
    start = [f'#include "pytorch/{header}"', "using namespace ingot;", "namespace pytorch {"]
    text = "\n".join(start + lines) + "\n"
    # An unchanged source keeps its date, and is not compiled again.
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topic")
    parser.add_argument("data", type=Path)
    parser.add_argument("units", type=Path, nargs="+", help="they share the test cases evenly")
    arguments = parser.parse_args()

    answers = recorded.read()
    functions = [
        f
        for variant in case_table.variants(arguments.topic)
        for f in functions_of(variant, answers)
    ]
    arguments.data.write_text("".join(f"{line}\n" for f in functions for line in data_of(f)))
    if arguments.topic == "types":
        [unit] = arguments.units
        write_unit(unit, "names.hpp", [*type_checks(answers), "}", "int main() {}"])
        return
    for place, unit in enumerate(arguments.units):
        lines = ["namespace {", f'const char* const data = R"({arguments.data.resolve()})";']
        for number, f in enumerate(functions):
            if number * len(arguments.units) // len(functions) == place:
                lines += source_of(f, number)
        write_unit(unit, "run.hpp", [*lines, "}", "}"])


if __name__ == "__main__":
    main()
