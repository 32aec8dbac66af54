"""Builds and runs the tests that tests/meson.build declares, in one configuration."""

import json
import re
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from checks import BUILD, JOBS, ROOT, Score, run

SANITIZED = [
    "-Doptimization=0",
    "-Ddebug=true",
    "-Db_sanitize=address,undefined",
    "-Db_lundef=false",
    "-Dcpp_args=-fno-sanitize-recover=all",
]


def crossing(*targets: str) -> list[str]:
    """Each cross file amends those before it, and names the compiler."""
    return ["g++", *(f"--cross-file={ROOT}/tools/targets/{name}.ini" for name in targets)]


# These have only the tests that need no other program.
PLATFORMS = {
    "aarch64": crossing("aarch64"),
    "armv7": crossing("armv7"),
    "windows": crossing("windows"),
    "windows-clang": crossing("windows-clang"),
    "wasm": crossing("wasm", "node-tests"),
    "scalar": crossing("wasm", "scalar", "node-tests"),
    "libc++": ["clang++-19 -stdlib=libc++"],
}
# Each configuration's compiler and Meson options; it builds in build/<name>.
CONFIGURATIONS = {
    "quick": ["g++"],
    "gcc": ["g++"],
    "clang": ["clang++-19"],
    "gcc-sanitized": ["g++", *SANITIZED],
    "clang-sanitized": ["clang++-19", *SANITIZED],
    "newest": [f"{ROOT}/tools/newest-g++"],
    **PLATFORMS,
}


def introspect(folder: Path, topic: str) -> Any:  # noqa: ANN401
    return json.loads((folder / "meson-info" / f"intro-{topic}.json").read_text())


def build(folder: Path, files: list[str]) -> set[str]:
    """Builds as many of the files as it can, and returns the rest."""
    ninja = ["ninja", "-C", str(folder)]
    if not files or subprocess.call([*ninja, f"-j{JOBS}", "-k0", *files]) == 0:
        return set()
    return {file for file in files if "no work to do" not in run(*ninja, "-n", file).stdout}


def record(score: Score, name: str, entry: dict[str, Any]) -> None:
    """Counts one entry of Meson's test log; a doctest program counts as its test cases."""
    # Under Node doctest takes its output for a terminal.
    output = re.sub(r"\x1b\[[0-9;]*m", "", entry["stdout"] + entry.get("stderr", ""))
    cases = re.search(r"\[doctest\] test cases: +\d+ \| +(\d+) passed \| +(\d+) failed", output)
    passed, failed = map(int, cases.groups()) if cases else (1, 1)
    if entry["result"] == "SKIP":
        score.record(f"{name}: {output.strip()}", "skipped")
    elif entry["result"] == "OK" and passed:
        score.record(name, "passed", cases=passed)
    else:
        command = shlex.join(entry["command"])
        ending = f"{entry['result']}, exit status {entry['returncode']}: {command}"
        if entry["result"] == "OK":
            ending = "It has no test case."
        score.record(name, "failed", output + ending, cases=max(failed, 1))


def check(score: Score, configuration: str, wanted: Callable[[str], bool]) -> list[str]:
    """Runs the wanted tests, and returns the names of all the tests that there are."""
    folder = BUILD / configuration
    compiler, *options = CONFIGURATIONS[configuration]
    tier = "quick" if configuration == "quick" else "core" if configuration in PLATFORMS else "all"
    options = [f"ccache {compiler}", *options, f"-Dtests={tier}", "-Dwerror=true"]
    # Its output is not captured, since it may take minutes to install what it names.
    if subprocess.call([ROOT / "tools/configure", folder, *options]):
        score.record(f"configure [{configuration}]", "failed", "See above.")
        return []

    outputs = {
        target["id"]: [str(Path(file).relative_to(folder)) for file in target["filename"]]
        for target in introspect(folder, "targets")
    }
    tests = introspect(folder, "tests")
    needs = {
        test["name"]: {file for target in test["depends"] for file in outputs[target]}
        for test in tests
        if wanted(test["name"]) and score.wants(test["name"])
    }
    unbuilt = build(folder, sorted(set().union(*needs.values())))
    runnable = [name for name in needs if not needs[name] & unbuilt]
    for name in needs:
        if name not in runnable:
            score.record(f"{name} [{configuration}]", "failed", "It does not build: see above.")

    if runnable:
        log = folder / "meson-logs/testlog.json"
        log.unlink(missing_ok=True)
        ran = run(
            "meson", "test", "-C", folder, "--no-rebuild", f"--num-processes={JOBS}", *runnable
        )
        entries = (
            [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
        )
        for entry in sorted(entries, key=lambda entry: entry["name"]):
            record(score, f"{entry['name']} [{configuration}]", entry)
        if len(entries) != len(runnable):
            score.record(f"meson test [{configuration}]", "failed", ran.stdout)
    return [test["name"] for test in tests]
