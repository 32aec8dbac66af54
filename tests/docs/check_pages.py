"""Compiles the C++ of the README and of docs/, and follows their links: check_pages.py COMMAND...

A block that quotes the library or an example, which other tests compile, must match it. Any other
goes into the namespace of its page, after tests/docs/<page>.inc, which declares what the page takes
for granted. Its declarations stay there, and its statements go into a function.
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DECLARATION = re.compile(
    r"(struct|class|template|inline|constexpr|using|void|int main|(\w+)::\2)\b"
)


def bare(code):
    return re.sub(r"//.*|\s", "", code)


def quotable():
    files = [file for top in ("include", "examples") for file in (ROOT / top).rglob("*.?pp")]
    return "\n".join(bare(file.read_text()) for file in files)


def pieces(block, line):
    """Each declaration or statement at the block's top level, with the number of its first line."""
    piece = ""
    for text in block.splitlines(keepends=True):
        piece += text
        code = bare(piece)
        closed = sum(map(code.count, "({")) == sum(map(code.count, ")}"))
        if not code or code.startswith("#") or (closed and code.endswith((";", "}", ","))):
            yield line, piece
            line, piece = line + piece.count("\n"), ""
    yield line, piece


def translate(page, sources):
    """The page's includes, and the rest of its code."""
    text, includes = page.read_text(), ""
    context = HERE / f"{page.stem}.inc"
    code = f'#include "{context}"\n' if context.exists() else ""
    for found in re.finditer(r"^```cpp\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        first = text.count("\n", 0, found.start(1)) + 1
        parts = list(pieces(found[1], first))
        if all(bare(part) in sources for _, part in parts):
            continue
        statements = ""
        for line, piece in parts:
            placed = f'#line {line} "{page}"\n{piece}\n'
            if piece.startswith("#include"):
                includes += placed
            elif DECLARATION.match(piece):
                code += placed
            else:
                statements += placed
        code += f"void line_{first}() {{\n{statements}}}\n"
    return includes, f"namespace page_{re.sub(r'[^a-zA-Z]', '_', page.stem)} {{\n{code}}}\n"


def compile_pages(pages, prelude):
    sources = quotable()
    includes, code = map("".join, zip(*(translate(page, sources) for page in pages), strict=True))
    unit = f"{prelude}{includes}using namespace ingot;\n{code}"
    command = [*sys.argv[1:], "-fsyntax-only", "-w", "-xc++", "-"]
    return subprocess.run(command, input=unit, capture_output=True, text=True)


def broken_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        headings = (
            re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.is_file() else []
        )
        anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        if not target.exists() or (anchor and anchor not in anchors):
            yield f"{page.name}: {name}#{anchor}"


class Manual(unittest.TestCase):
    def test_the_code_compiles(self):
        result = compile_pages(PAGES, f'#include "{HERE}/headers.hpp"\n')
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_the_links_lead_somewhere(self):
        self.assertEqual([link for page in PAGES for link in broken_links(page)], [])

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text()
        self.assertEqual([page for page in PAGES[1:] if f"(docs/{page.name})" not in readme], [])


class Checker(unittest.TestCase):
    def test_mistakes_are_found_with_their_lines(self):
        page = Path(self.enterContext(tempfile.TemporaryDirectory()), "page.md")
        page.write_text(
            "# A b\n```cpp\nstruct s {\n};\nnot_declared(s{});\n```\n[x](#a-b) [y](#c) [z](gone)"
        )
        self.assertRegex(
            compile_pages([page], "namespace ingot {}\n").stderr, "page.md:5:.*not_declared"
        )
        self.assertEqual(list(broken_links(page)), ["page.md: #c", "page.md: gone#"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
