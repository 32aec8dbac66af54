"""Checks that each folder of the library includes only itself and the folders below it, and keeps
to its own job."""

import re
import sys
import tempfile
import unittest
from pathlib import Path

LAYERS = [
    "core",
    "system",
    "storage",
    "rewrite",
    "graph",
    "rules",
    "schedule",
    "backend",
    "expression",
    "ops",
    "function",
    "stream",
    "nn",
    "io",
    "interop",
]
CPU = "ingot/backend/cpu/"
CPU_LAYERS = ["tuning.hpp", "abi", "compile", "kernels", "isa", "runtime"]
# Every symbol carries the build's settings, so this lies below all else. It includes nothing.
BASELINE = CPU + "isa/baseline.hpp"
COMPILER = "ingot/core/compiler.hpp"

# What each rule forbids in code, where it holds, and where not.
RULES = {
    "names an instruction set": (
        r"(?i)(?<![a-z])(s?sse\d|avx|neon|aarch64|x86)|\b_mm\d*_|\b__m\d|INGOT_DETAIL_SET\b|isa\.name",
        "ingot/",
        [CPU + "isa/"],
    ),
    "names an operating system": (
        r"_WIN(32|64)|__MINGW|__linux__|__APPLE__|__EMSCRIPTEN|pthread|<(unistd|fcntl|dlfcn|sys/\w+)\.h>",
        "ingot/",
        ["ingot/system/", COMPILER, CPU + "isa/"],
    ),
    "indexes a kernel's parameters": (
        r"(?i)\b(buffer_)?words_?\b|parameters\w*\[",
        CPU,
        [CPU + "abi/"],
    ),
    "has a compiler's own spelling": (
        r"\b(gnu|clang)::|__builtin_|__attribute__|__asm__|__clang__|__GNUC__|__OPTIMIZE__"
        r"|(#pragma |_Pragma\(.)(GCC|clang)",
        "ingot/",
        [COMPILER, CPU + "isa/"],
    ),
    "classifies an op by its place in the enum": (
        r"\s[<>]=? (op|opcode|kernel_kind)::|\b(op|opcode|kernel_kind)::\w+ [<>]=? ",
        "ingot/",
        [],
    ),
    "lists the CPU's passes": (
        r"(?<!void )\b(simplify|choose_cpu_layouts|keep_one_slice|choose_slices"
        r"|make_schedule)\(g\b",
        "ingot/",
        [CPU + "compile/pipeline.hpp", "ingot/backend/opencl/"],
    ),
}
COMMENT = re.compile(r"//.*")
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)


def read_includes(root):
    """Maps each file under root/ingot to what it includes; all paths are relative to root."""
    root = root.resolve()

    def resolve(file, name):
        found = (path.resolve() for path in (file.parent / name, root / name) if path.is_file())
        return next((path.relative_to(root).as_posix() for path in found), name)

    return {
        file.relative_to(root).as_posix(): [
            resolve(file, name) for name in INCLUDE.findall(file.read_text())
        ]
        for file in (root / "ingot").rglob("*")
        if file.is_file()
    }


def level(file):
    """A file's index in LAYERS; the top-level headers lie above them all."""
    if file == BASELINE:
        return 0
    _, *folders, _ = file.split("/")
    return LAYERS.index(folders[0]) if folders else len(LAYERS)


def is_upward(file, name):
    if name == BASELINE or not (file.startswith(CPU) and name.startswith(CPU)):
        return level(name) > level(file)
    own, other = (each.removeprefix(CPU).split("/")[0] for each in (file, name))
    # What runs at a call reaches the compiler's passes only through runtime/.
    skips = other == "compile" and own in ("kernels", "isa")
    return skips or CPU_LAYERS.index(other) > CPU_LAYERS.index(own)


def broken_rules(root):
    return sorted(
        f"{name} {rule}: {found[0].strip()}"
        for file in (root / "ingot").rglob("*")
        if file.suffix in (".hpp", ".inc")
        for name in [file.relative_to(root).as_posix()]
        for rule, (pattern, within, exempt) in RULES.items()
        if name.startswith(within) and not name.startswith(tuple(exempt))
        if (found := re.search(pattern, COMMENT.sub("", file.read_text())))
    )


def upward_includes(includes):
    return sorted(
        f"{file} includes {name}"
        for file, names in includes.items()
        for name in names
        if name in includes and is_upward(file, name)
    )


def heavy_includes(includes, start):
    """What `start` reaches, at any depth, of xsimd, Boost and the folders above storage/."""
    reached, pending = set(), list(includes[start])
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending += includes.get(name, [])
    return sorted(
        name
        for name in reached
        if name.startswith(("xsimd/", "boost/"))
        or (name in includes and level(name) > LAYERS.index("storage"))
    )


class Library(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.includes = read_includes(Path(sys.argv[1]))

    def test_every_folder_has_a_place_in_the_order(self):
        folders = {file.split("/")[1] for file in self.includes if file.count("/") > 1}
        self.assertEqual(folders - set(LAYERS), set())

    def test_no_folder_includes_a_later_one(self):
        self.assertEqual(upward_includes(self.includes), [])

    def test_each_folder_keeps_to_its_job(self):
        self.assertEqual(broken_rules(Path(sys.argv[1])), [])

    def test_the_baseline_includes_nothing(self):
        self.assertEqual(self.includes[BASELINE], [])

    def test_explain_and_the_compiler_share_their_passes(self):
        for file in ["ingot/function/explain.hpp", CPU + "compile/passes.hpp"]:
            self.assertIn(CPU + "compile/pipeline.hpp", self.includes[file])

    def test_tensor_hpp_is_cheap(self):
        self.assertEqual(heavy_includes(self.includes, "ingot/tensor.hpp"), [])


def found_in(files, check):
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            path = Path(root, "ingot", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return check(Path(root))


class Checker(unittest.TestCase):
    def test_each_rule_finds_its_mistake_and_spares_its_home(self):
        cases = [
            ("#ifdef __AVX2__", "backend/cpu/kernels/a.inc", "backend/cpu/isa/a.inc"),
            ("with_avx512::entries", "backend/cpu/runtime/a.hpp", "backend/cpu/isa/a.inc"),
            ("p.words[3] = 0;", "backend/cpu/kernels/a.hpp", "backend/cpu/abi/a.hpp"),
            ("#ifdef _WIN32", "io/a.hpp", "system/a.hpp"),
            ("[[gnu::cold]]", "io/a.hpp", "core/compiler.hpp"),
            ("simplify(g, log);", "function/explain.hpp", "backend/cpu/compile/pipeline.hpp"),
            ("n.op >= op::exp", "rules/a.hpp", "rules/a.txt"),
        ]
        for text, wrong, right in cases:
            self.assertEqual(len(found_in({wrong: text}, broken_rules)), 1, text)
            self.assertEqual(found_in({right: text}, broken_rules), [], text)

    def test_the_folders_of_the_cpu_backend_have_an_order(self):
        self.assertTrue(is_upward(CPU + "abi/a.hpp", CPU + "kernels/b.hpp"))
        self.assertTrue(is_upward(CPU + "kernels/b.hpp", CPU + "compile/a.hpp"))
        self.assertFalse(is_upward(CPU + "runtime/a.hpp", CPU + "compile/b.hpp"))

    def test_mistakes_are_found_however_the_include_is_spelled(self):
        files = {
            "tensor.hpp": '#include "storage/a.hpp"',
            "storage/a.hpp": '#include <ingot/core/b.hpp>\n#  include "../graph/c.inc"',
            "core/b.hpp": "#include <boost/pfr.hpp>\n#include <array>",
            "graph/c.inc": '#include "ingot/core/b.hpp"',
            "nn/d.hpp": "#include <ingot/tensor.hpp>",
        }
        includes = found_in(files, read_includes)
        self.assertEqual(
            upward_includes(includes),
            [
                "ingot/nn/d.hpp includes ingot/tensor.hpp",
                "ingot/storage/a.hpp includes ingot/graph/c.inc",
            ],
        )
        self.assertEqual(
            heavy_includes(includes, "ingot/tensor.hpp"), ["boost/pfr.hpp", "ingot/graph/c.inc"]
        )


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
