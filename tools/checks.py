"""What every kind of check shares: running a command, and keeping the score."""

import os
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
JOBS = len(os.sched_getaffinity(0))

Outcome = Literal["passed", "failed", "skipped"]


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs a command in the repository's root; its stdout and stderr are captured together."""
    return subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )


def output_of(*command: str | Path) -> str:
    """The stdout of a command that must succeed."""
    return subprocess.check_output(command, cwd=ROOT, text=True)


@dataclass
class Score:
    """Knows which checks were asked for, and counts their outcomes."""

    words: Sequence[str]
    counts: Counter[Outcome] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        return not self.words or any(word in name for word in self.words)

    def record(self, name: str, outcome: Outcome, detail: str = "", cases: int = 1) -> None:
        """Counts a check as `cases` results, and prints it; `detail` is shown if it failed."""
        self.counts[outcome] += cases
        print(f"{outcome:8}{name}" + (f" ({cases} cases)" if cases > 1 else ""), flush=True)
        if outcome == "failed":
            self.failures.append(name)
            print(detail.rstrip(), flush=True)

    def record_run(self, name: str, result: subprocess.CompletedProcess[str]) -> None:
        self.record(name, "failed" if result.returncode else "passed", result.stdout)

    def summary(self) -> str:
        lines = [f"failed: {name}" for name in self.failures]
        if self.counts["skipped"]:
            lines.append(f"{self.counts['skipped']} skipped")
        lines.append(f"{self.counts['passed']} passed, {self.counts['failed']} failed")
        return "\n".join(lines)
