"""Checks the layout of C++ and the layout, style and types of Python; as a script, mends them."""

import sys

from checks import ROOT, Score, output_of, run

CPP = ("*.cpp", "*.cpp.in", "*.hpp", "*.inc")


def sources(*patterns: str) -> list[str]:
    """The repository's files that match a pattern, committed or not, relative to its root."""
    listed = output_of("git", "ls-files", "-z", "-co", "--exclude-standard", "--", *patterns)
    return sorted({name for name in listed.split("\0") if (ROOT / name).is_file()})


def check(score: Score) -> None:
    python = sources("*.py")
    commands = {
        "lint/clang-format": ["clang-format-19", "--dry-run", "--Werror", *sources(*CPP)],
        "lint/ruff-format": ["ruff", "format", "--diff", *python],
        "lint/ruff": ["ruff", "check", *python],
        "lint/mypy": ["mypy", *python],
    }
    for name, command in commands.items():
        if score.wants(name):
            score.record_run(name, run(*command))


def mend() -> int:
    python = sources("*.py")
    results = [
        run("clang-format-19", "-i", *sources(*CPP)),
        run("ruff", "check", "--quiet", "--select", "I", "--fix", *python),
        run("ruff", "format", "--quiet", *python),
    ]
    print("".join(result.stdout for result in results), end="")
    return int(any(result.returncode for result in results))


if __name__ == "__main__":
    sys.exit(mend())
