"""Writes the statements of one module's call operator."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..ir.value import ROLES, Value
from .layout import WIDTH
from .modules import is_literal
from .names import Names
from .spelling import listed, literal, template

ATOM, PREFIX = 0, 1
# As in C++, but with parentheses wherever compilers suggest them.
PRECEDENCE = {"*": 2, "/": 2, "+": 3, "-": 3}
LOOSEST = 4
INFIX = ("*", "/", "+", "-", "<", "<=", ">", ">=", "==", "!=", "&", "|", "^")
# A statement is cut so that this fits before it.
DECLARATION = len("const auto h10 = ;")


@dataclass(eq=False)
class Call:
    """Of a member that is a module, or of each of an array of them, which passes on `carried`."""

    member: str
    inputs: Sequence[Value]
    outputs: Sequence[Value]
    carried: Value | None = None


@dataclass
class Text:
    code: str
    precedence: int = ATOM
    is_name: bool = False

    def beside(self, precedence: int) -> str:
        return self.code if self.precedence <= precedence else f"({self.code})"


class Body:
    def __init__(
        self, members: Mapping[Value, str], names: Names, steps_of: Mapping[Value, list[Value]]
    ) -> None:
        self.members, self.names, self.steps_of = members, names, steps_of
        self.lines: list[str] = []
        self.texts: dict[Value, Text] = {}
        self.uses: Counter[Value] = Counter()
        self.items: dict[tuple[Value, int], Value] = {}
        self.indent = 4
        self.count = 0

    def write(self, steps: Sequence[Value | Call], results: Sequence[Value]) -> None:
        self.count_uses(steps)
        self.uses.update(results)
        self.write_steps(steps)
        if len(results) == 1:
            self.fit(results, lambda: self.text(results[0]).code)
            self.line(f"return {self.text(results[0]).code};")
        else:
            self.fit(results, lambda: self.tuple_of(results))
            self.line(f"return {self.tuple_of(results)};")

    def count_uses(self, steps: Sequence[Value | Call]) -> None:
        for step in steps:
            if isinstance(step, Call):
                self.uses.update(step.inputs)
                # What a loop reads in each round is computed before it.
                self.uses.update(x for x in step.inputs if step.carried and x is not step.carried)
                continue
            self.uses.update(step.operands)
            if step.op == "item":
                self.items[step.operands[0], step.options[0]] = step
            self.count_uses(self.steps_of.get(step, ()))

    def line(self, code: str) -> None:
        self.lines.append(" " * self.indent + code)

    def variable(self, x: Value | None) -> str:
        if x and x.name in ROLES:
            return self.names.fresh(x.name)
        self.count += 1
        return self.names.fresh(f"h{self.count}")

    def bind(self, x: Value, name: str) -> None:
        self.texts[x] = Text(name, is_name=True)

    def declare(self, x: Value) -> None:
        if not self.texts[x].is_name:
            name = self.variable(x)
            self.line(f"const auto {name} = {self.texts[x].code};")
            self.bind(x, name)

    def op(self, name: str) -> str:
        return f"ingot::{name}" if name in self.names.taken else name

    def text(self, x: Value) -> Text:
        if x.op == "word":
            return Text(x.options[0], is_name=True)
        if x.op == "number":
            return Text(code := literal(x.array), PREFIX if code[0] == "-" else ATOM, True)
        if is_literal(x) and x not in self.texts:
            fill = literal(x.array.ravel()[0]) if x.array.size else "0"
            return Text(self.filled(x, fill))
        return self.texts[x]

    def filled(self, x: Value, fill: str) -> str:
        op = {"0": "zeros", "1": "ones"}.get(fill, "full")
        return f"{template(self.op(op), (x.dtype, *x.shape))}({fill * (op == 'full')})"

    def arguments(self, values: Sequence[Value]) -> str:
        return listed(self.text(x).code for x in values)

    def tuple_of(self, values: Sequence[Value]) -> str:
        return f"std::tuple{{{self.arguments(values)}}}"

    def expression(self, x: Value) -> Text:
        operands = [self.text(y) for y in x.operands]
        if x.op in INFIX:
            level = PRECEDENCE.get(x.op, LOOSEST)
            left, right = operands[0].beside(min(level, LOOSEST - 1)), operands[1].beside(level - 1)
            if x.op in ("&", "|", "^"):
                left, right = (y.beside(PREFIX) for y in operands)
            return Text(f"{left} {x.op} {right}", level)
        if x.op in ("negate", "!"):
            return Text(("!" if x.op == "!" else "-") + operands[0].beside(ATOM), PREFIX)
        if x.op == "full":
            return Text(self.filled(x, operands[0].code))
        op, options = x.op, x.options
        if op == "permute" and len(moved := [a for i, a in enumerate(options) if a != i]) == 2:
            op, options = "transpose", tuple(sorted(moved))
        name = (
            self.members[x] if op == "layer" else template(self.op(op.removesuffix("_to")), options)
        )
        return Text(
            f"{name}{'<>' * (op == 'reshape_to' and not options)}({self.arguments(x.operands)})"
        )

    def fit(self, operands: Sequence[Value], code: Callable[[], str]) -> None:
        """Gives names to operands, the longest first, until the statement fits in a line."""
        inlined = [
            x for x in dict.fromkeys(operands) if x in self.texts and not self.texts[x].is_name
        ]
        for x in sorted(inlined, key=lambda x: -len(self.texts[x].code)):
            if self.indent + DECLARATION + len(code()) > WIDTH:
                self.declare(x)

    def define(self, x: Value, text: Text) -> None:
        self.texts[x] = text
        if self.uses[x] > 1 or x.name in ROLES:
            self.declare(x)

    def unpack(self, results: Sequence[Value | None], code: str) -> None:
        names = [self.variable(x) if x else self.names.fresh("unused") for x in results]
        self.line(f"const auto [{listed(names)}] = {code};")
        for x, name in zip(results, names, strict=True):
            if x:
                self.bind(x, name)

    def results_of(self, x: Value) -> list[Value | None]:
        count = next((y.options[1] for (whole, _), y in self.items.items() if whole is x), 0)
        return [self.items.get((x, i)) for i in range(count)]

    def write_steps(self, steps: Sequence[Value | Call]) -> None:
        for step in steps:
            if isinstance(step, Call):
                self.write_call(step)
            elif step.op == "scan":
                self.write_scan(step)
            elif step.op == "constant":
                name = self.members[step]
                is_narrow = step.array.dtype != step.dtype
                self.texts[step] = Text(
                    f"{self.op('cast')}<float>({name})" if is_narrow else name, is_name=True
                )
            elif step.op not in ("item", "parameter"):
                self.write_value(step)

    def write_value(self, x: Value) -> None:
        self.fit(x.operands, lambda: self.expression(x).code)
        if results := self.results_of(x):
            self.unpack(results, self.expression(x).code)
        else:
            self.define(x, self.expression(x))

    def write_call(self, call: Call) -> None:
        if call.carried:
            name = self.variable(None)
            self.line(f"auto {name} = {self.op('let')}({self.text(call.carried).code});")
            given = listed(name if x is call.carried else self.text(x).code for x in call.inputs)
            loop, step = f"for (const auto& each : {call.member})", f"{name} = each({given});"
            self.line(f"{loop} {step}")
            self.bind(call.outputs[0], name)
            return
        self.fit(call.inputs, lambda: f"{call.member}({self.arguments(call.inputs)})")
        code = f"{call.member}({self.arguments(call.inputs)})"
        if len(call.outputs) == 1:
            self.define(call.outputs[0], Text(code))
        else:
            self.unpack(call.outputs, code)

    def packed(self, values: Sequence[Value]) -> str:
        return (
            "none"
            if not values
            else self.arguments(values)
            if len(values) == 1
            else self.tuple_of(values)
        )

    def write_scan(self, x: Value) -> None:
        loop, inner = x.options[0], self.steps_of[x]
        carried, given = len(loop.carry), len(loop.parameters)
        first, xs = x.operands[:carried], x.operands[carried:given]
        following, outputs = x.operands[given:][:carried], x.operands[given + carried :]
        for y in (y for user in (x, *inner) for y in user.operands):
            if y in self.texts:
                self.declare(y)
        step, state, now = (self.names.fresh(name) for name in ("step", "state", "now"))
        header = len(self.lines)
        self.line("")
        self.indent += 2
        shown = []
        for name, parameters in (state, loop.carry), (now, loop.slices):
            is_used = any(self.uses[p] for p in parameters)
            shown.append(f"const auto& {name}" if is_used else "const auto&")
            if len(parameters) == 1:
                self.bind(parameters[0], name)
            elif is_used:
                self.unpack(parameters, name)
        self.lines[header] += f"const auto {step} = [&]({listed(shown)}) {{"
        self.write_steps(inner)
        for y in (*following, *outputs):
            if y in self.texts:
                self.declare(y)
        self.line(f"return std::make_tuple({self.packed(following)}, {self.packed(outputs)});")
        self.indent -= 2
        self.line("};")
        names = [self.names.fresh(name) for name in ("last", "all")]
        given_to = listed([step, self.packed(first), self.packed(xs)])
        self.line(f"const auto [{listed(names)}] = {self.op('scan')}({given_to});")
        results = self.results_of(x)
        for name, group in zip(names, (results[:carried], results[carried:]), strict=True):
            for i, result in enumerate(group):
                if result:
                    self.bind(result, name if len(group) == 1 else f"std::get<{i}>({name})")
