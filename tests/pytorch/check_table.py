"""Checks that the case table, PyTorch's answers, the public ops and docs/ops.md are in step."""

import re
import sys

import case_table
import recorded

ROOT = case_table.FOLDER.parents[1]

# No two libraries draw the same random numbers, and a custom kernel computes what its user wrote.
# The last two compute nothing.
EXEMPT = {"rand", "randn", "dropout", "custom_kernel", "print", "operator<<"}


def public_ops() -> set[str]:
    """The functions that include/ingot/ops defines outside the namespace `detail`."""
    names = set()
    for header in (ROOT / "include/ingot/ops").rglob("*.hpp"):
        scopes: list[str] = []
        for line in header.read_text().splitlines():
            if re.match(r"(inline )?namespace .*\{$", line):
                scopes.append(line)
            elif line.startswith("}  // namespace"):
                scopes.pop()
            elif not any("detail" in scope for scope in scopes):
                defined = re.match(
                    r"(?!template|static_assert)\w[^(=]* (operator[^\w(]+|\w+)\(", line
                )
                names |= {defined[1]} if defined else set()
    return names


def uses(op: str, code: str) -> bool:
    if op == "operator!":
        return re.search(r"!\w", code) is not None
    if op.startswith("operator"):
        return f" {op.removeprefix('operator')} " in code
    return re.search(rf"\b{op}[<(]", code) is not None


def main() -> int:
    variants = case_table.variants()
    wanted = {v.key(row, sample) for v in variants for row in v.rows for sample in v.samples}
    wanted |= {table.key() for table in case_table.signatures()}
    present = recorded.read().keys()
    problems = []
    if wanted != present:
        problems.append(
            f"expected.txt lacks {len(wanted - present)} answers and has {len(present - wanted)} "
            "to spare; run `tools/run pytorch`"
        )

    ops = public_ops()
    on_cpu = "\n".join(row.ingot for v in variants if v.is_main for row in v.rows)
    manual = " ".join(re.findall(r"`(.*?)`", (ROOT / "docs/ops.md").read_text()))
    words = set(re.findall(r"\w+|[^\w\s]+", manual.replace("\\|", "|")))
    problems += [f"{op} was not found in include/ingot/ops" for op in sorted(EXEMPT - ops)]
    problems += [f"{op} has no case" for op in sorted(ops - EXEMPT) if not uses(op, on_cpu)]
    problems += [
        f"{op} is not in docs/ops.md"
        for op in sorted(ops)
        if op.removeprefix("operator") not in words
    ]
    print("\n".join(problems) or f"{len(ops)} ops, {len(wanted)} answers")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
