"""Checks that each folder of the library includes only itself and the folders below it."""

import re
import sys
import tempfile
import unittest
from pathlib import Path

LAYERS = [
    "core",
    "storage",
    "rewrite",
    "graph",
    "rules",
    "schedule",
    "backend",
    "expression",
    "ops",
    "function",
    "nn",
    "io",
    "interop",
]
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
    _, *folders, _ = file.split("/")
    return LAYERS.index(folders[0]) if folders else len(LAYERS)


def upward_includes(includes):
    return sorted(
        f"{file} includes {name}"
        for file, names in includes.items()
        for name in names
        if name in includes and level(name) > level(file)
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

    def test_tensor_hpp_is_cheap(self):
        self.assertEqual(heavy_includes(self.includes, "ingot/tensor.hpp"), [])


class Checker(unittest.TestCase):
    def test_mistakes_are_found_however_the_include_is_spelled(self):
        files = {
            "tensor.hpp": '#include "storage/a.hpp"',
            "storage/a.hpp": '#include <ingot/core/b.hpp>\n#  include "../graph/c.inc"',
            "core/b.hpp": "#include <boost/pfr.hpp>\n#include <array>",
            "graph/c.inc": '#include "ingot/core/b.hpp"',
            "nn/d.hpp": "#include <ingot/tensor.hpp>",
        }
        with tempfile.TemporaryDirectory() as root:
            for name, text in files.items():
                path = Path(root, "ingot", name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            includes = read_includes(Path(root))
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
