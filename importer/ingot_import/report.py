"""Gathers a model's obstacles into one message."""

from collections import defaultdict
from collections.abc import Sequence

from .errors import Obstacle, Refusal

# A finding is the op, or "input" or "output"; the node's name; and what is wrong.
Finding = tuple[str, str, Obstacle]
NAMES_SHOWN = 8


class Blocked(Refusal):
    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings = findings
        alike: dict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
        for op, name, obstacle in findings:
            alike[op, obstacle.reason, obstacle.advice][name] = None
        lines = [f"{len(alike)} obstacle{'s' * (len(alike) > 1)}"]
        for (op, reason, advice), names in alike.items():
            more = f" and {len(names) - NAMES_SHOWN} more" * (len(names) > NAMES_SHOWN)
            lines += [f"  {op}: {reason}", f"    at {', '.join(list(names)[:NAMES_SHOWN])}{more}"]
            lines += [f"    {advice}"] * bool(advice)
        super().__init__("\n".join(lines))
