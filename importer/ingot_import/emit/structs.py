"""Writes modules as structs: equal ones once, and a chain of equal ones as an array and a loop."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..ir.value import Array, Value
from .body import Body, Call
from .modules import Module, Outliner
from .names import STRUCT_SUFFIX, Names, identifier
from .spelling import listed, member_type


@dataclass
class Struct:
    members: list[tuple[str, str]] = field(default_factory=list)  # Each a type and a name.
    weights: dict[str, Array] = field(default_factory=dict)
    parameters: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)

    def declarations(self) -> list[str]:
        lines: list[str] = []
        for i, (kind, name) in enumerate(self.members):
            if i and self.members[i - 1][0] == kind and len(lines[-1] + name) < 80:
                lines[-1] = f"{lines[-1][:-1]}, {name};"
            else:
                lines.append(f"  {kind} {name};")
        return lines

    def operator(self, *first: str) -> list[str]:
        head = f"  constexpr auto operator()({listed(self.parameters)}) const {{"
        body = [*first, *self.body]
        if len(body) == 1 and len(short := f"{head} {body[0].strip()} }}") <= 100:
            return [short]
        return [head, *body, "  }"]


@dataclass
class Run:
    """Calls of modules of one type, each on the result of the one before."""

    kind: str
    modules: list[Module]
    structs: list[Struct]
    carried: int | None = None


def _numbered(name: str) -> tuple[str, str]:
    parts = re.fullmatch(r"(.*?)[._]?([0-9]*)", name, re.DOTALL)
    assert parts
    return parts[1], parts[2]


def constant_name(x: Value) -> str:
    """The end of a weight's name. What an exporter made up says nothing."""
    text = re.sub(r"/ReadVariableOp|/resource|:\d+|__\d+|_quantized", "", x.name)
    *_, owner, last = "", *re.split(r"[./]", text)
    if re.match(r"(onnx::|val_|const|\d|$)|.*_output_", last, re.IGNORECASE):
        return "constant"
    is_elsewhere = owner.isidentifier() and owner not in "".join(x.scope or ())
    return f"{owner}_{last}" if is_elsewhere and last in ("weight", "bias") else last


class Structs:
    def __init__(self, outliner: Outliner) -> None:
        self.outliner = outliner
        self.types: dict[tuple[str, ...], str] = {}  # By their text.
        self.names = Names()

    def type_of(self, module: Module, struct: Struct) -> str:
        operator = struct.operator()
        text = (*struct.declarations(), *[""] * (len(operator) > 1), *operator)
        if text not in self.types:
            base = identifier(re.sub(r"(\.[0-9]+)+$", "", module.name), "layer").rstrip("_")
            self.types[text] = self.names.fresh(base.lower(), STRUCT_SUFFIX)
        return self.types[text]

    def continues(self, run: Run, kind: str, module: Module) -> bool:
        last = run.modules[-1]
        if (
            kind != run.kind
            or len(last.outputs) != 1
            or _numbered(last.name)[0] != _numbered(module.name)[0]
        ):
            return False
        differing = [
            i for i, (a, b) in enumerate(zip(last.inputs, module.inputs, strict=True)) if a is not b
        ]
        if len(differing) != 1 or run.carried not in (None, differing[0]):
            return False
        old, new = last.inputs[differing[0]], module.inputs[differing[0]]
        is_only_user = all(y in self.values_in(module) for y in self.outliner.users[new])
        kinds = {(x.dtype, x.shape) for x in (old, new, module.outputs[0])}
        if new is not last.outputs[0] or not is_only_user or len(kinds) > 1:
            return False
        run.carried = differing[0]
        return True

    def values_in(self, module: Module) -> set[Value]:
        return {
            x for s in module.steps for x in (self.values_in(s) if isinstance(s, Module) else [s])
        }

    def runs(self, module: Module) -> list[Value | Run]:
        steps: list[Value | Run] = []
        for step in module.steps:
            if isinstance(step, Value):
                steps.append(step)
                continue
            struct = self.struct(step)
            kind = self.type_of(step, struct)
            if steps and isinstance(run := steps[-1], Run) and self.continues(run, kind, step):
                run.modules.append(step)
                run.structs.append(struct)
            else:
                steps.append(Run(kind, [step], [struct]))
        return steps

    def struct(self, module: Module, taken: Sequence[str] = (), is_top: bool = False) -> Struct:
        struct, names, runs = Struct(), Names(taken), self.runs(module)
        bases = Counter(_numbered(r.modules[0].name)[0] for r in runs if isinstance(r, Run))
        members: dict[Value, str] = {}
        steps: list[Value | Call] = []
        for step in runs:
            if isinstance(step, Run):
                steps.append(self.add_run(struct, step, names, bases))
                continue
            steps.append(step)
            for x in self.outliner.members(step):
                members[x] = name = names.fresh(identifier(x.name, "layer"))
                struct.members.append((member_type(x), name))
                tensors = x.options[2] if x.op == "layer" else {"": x.array}
                struct.weights |= {
                    f"{name}.{key}".rstrip("."): data for key, data in tensors.items()
                }
        body = Body(members, names, self.outliner.step)
        for x in module.inputs:
            wanted = identifier(x.name, "input") if is_top or x.name == "mask" else "x"
            body.bind(x, names.fresh(wanted))
        parameters = {x: body.text(x).code for x in module.inputs}
        body.write(steps, module.outputs)
        struct.parameters = [
            f"const auto& {name if body.uses[x] else f'/*{name}*/'}"
            for x, name in parameters.items()
        ]
        struct.body = body.lines
        return struct

    def add_run(self, struct: Struct, run: Run, names: Names, bases: Counter[str]) -> Call:
        first, last, count = run.modules[0], run.modules[-1], len(run.modules)
        base, start = _numbered(first.name)
        wanted = first.name
        if count > 1:
            is_whole = bases[base] == 1 and start in ("0", "")
            wanted = base if is_whole else f"{first.name}_to_{_numbered(last.name)[1]}"
        name = names.fresh(identifier(wanted, "layer"))
        struct.members.append((f"std::array<{run.kind}, {count}>" if count > 1 else run.kind, name))
        for i, inner in enumerate(run.structs):
            prefix = f"{name}.{i}" if count > 1 else name
            struct.weights |= {f"{prefix}.{key}": data for key, data in inner.weights.items()}
        return Call(
            name,
            first.inputs,
            last.outputs,
            None if run.carried is None else first.inputs[run.carried],
        )
