"""Runs clang-tidy on the library and on the other C++ files that changed.

All of include/ is checked as one unit, which costs about as much as any one header would. Any
other file is a unit of its own, and each costs as much again, so only a few are checked unless all
are asked for. A unit that passed is not checked again until it or a header changes.
"""

import hashlib
from concurrent.futures import ThreadPoolExecutor

from checks import BUILD, JOBS, ROOT, Score, output_of, run
from lint import sources

MOST_CHANGED_FILES = 4
FOLDER = BUILD / "tidy"
# Only `tools/run bench` installs the headers that these files need; until then they are skipped.
PEER_HEADERS = {
    "benchmarks/build_time/imported.cpp": "build/imported/silero",
    "benchmarks/peers/llama_cpp.cpp": ".deps/peers-venv/llama_cpp/include",
    "benchmarks/peers/onednn.cpp": ".deps/onednn-*/include",
    "benchmarks/peers/onnxruntime.cpp": ".deps/peers-venv/onnxruntime/include",
    "benchmarks/with_ingot/imported.cpp": "build/imported/silero",
}


def changed_files() -> list[str]:
    """The files that differ from upstream's main, the uncommitted ones first.

    Where HEAD is not ahead of upstream, as in a fresh clone, its last commit counts as the change.
    """
    base = run("git", "merge-base", "HEAD", "origin/main")
    ahead = base.returncode == 0 and base.stdout != output_of("git", "rev-parse", "HEAD")
    listings = [
        run("git", "ls-files", "--others", "--exclude-standard"),
        run("git", "diff", "--name-only", "HEAD"),
        run("git", "diff", "--name-only", base.stdout.strip() if ahead else "HEAD~", "HEAD"),
    ]
    names = [name for git in listings if git.returncode == 0 for name in git.stdout.splitlines()]
    return list(dict.fromkeys(names))


def library_unit() -> str:
    unit = FOLDER / "library.cpp"
    unit.write_text("".join(f'#include "{ROOT / name}"\n' for name in sources("include/*.hpp")))
    return str(unit)


def choose_files(score: Score, everything: bool) -> list[str]:
    files = sources("*.cpp", "*.hpp", ":!include", ":!tests/must_fail")
    files = [name for name in files if score.wants(f"tidy/{name}")]
    if everything:
        return files
    changed = [name for name in changed_files() if name in files]
    if len(changed) > MOST_CHANGED_FILES:
        print("left for `tools/run test --full tidy`:", *changed[MOST_CHANGED_FILES:])
    return changed[:MOST_CHANGED_FILES]


def check(score: Score, everything: bool) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    units = {"tidy/include": library_unit()} if score.wants("tidy/include") else {}
    units |= {f"tidy/{name}": name for name in choose_files(score, everything)}
    own_flags = {
        name: [f"-isystem{folder}" for folder in ROOT.glob(pattern)]
        for name, pattern in PEER_HEADERS.items()
    }
    for name in units.values():
        if "/windows_" in name:
            run(ROOT / "tools/with_target", "windows", "true")
            own_flags[name] = [
                "--target=x86_64-w64-mingw32",
                "-idirafter/usr/include",
                "-fms-extensions",
            ]
    for name, headers in own_flags.items():
        if not headers and f"tidy/{name}" in units:
            del units[f"tidy/{name}"]
            score.record(f"tidy/{name}", "skipped", "`tools/run bench` installs its headers")
    if not units:
        return

    peers = output_of("pkg-config", "--cflags", "openblas", "ompi-c").replace("-I/", "-isystem/")
    flags = ["-xc++", "-std=c++20", "-Wno-pragma-once-outside-header", f"-I{ROOT / 'tests'}"]
    # In place of the numbers that the build writes for examples/amp.cpp.
    (FOLDER / "amp_weights.inc").write_text("0,\n")
    flags += [f"-I{FOLDER}", f"-I{ROOT / 'examples'}"]
    ours = output_of("env", "CXX=clang++-19", ROOT / "tools/run", "flags", "python").split()
    flags += peers.split() + [
        word for word in ours if word.startswith(("-I", "-isystem", "-D", "-fconstexpr"))
    ]
    shared = b"".join(
        (ROOT / name).read_bytes() for name in sources("*.hpp", "*.inc", ".clang-tidy")
    )

    def findings(unit: str) -> str:
        all_flags = flags + own_flags.get(unit, [])
        inputs = repr((unit, all_flags)).encode() + (ROOT / unit).read_bytes() + shared
        passed = FOLDER / f"{hashlib.sha256(inputs).hexdigest()}.passed"
        if not passed.exists():
            result = run(
                "clang-tidy-19", "--quiet", "--config-file=.clang-tidy", unit, "--", *all_flags
            )
            if result.returncode:
                return f"{result.stdout}clang-tidy's exit status: {result.returncode}"
            passed.touch()
        return ""

    with ThreadPoolExecutor(JOBS) as pool:
        for name, found in zip(units, pool.map(findings, units.values()), strict=True):
            score.record(name, "failed" if found else "passed", found)
