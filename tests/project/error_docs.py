"""Checks docs/errors.md against the library's messages: error_docs.py INCLUDE_DIR ERRORS.md

An entry is a phrase in backquotes in the first column of a table.
"""

import re
import sys
import unittest
from pathlib import Path

STRING = r'"(?:[^"\\\n]|\\.)*"'
STRINGS = rf"(?:{STRING}\s*)+"
RAW_STRING = r'R"\(.*?\)"'
TOKEN = re.compile(rf"//[^\n]*|{RAW_STRING}|{STRINGS}|'(?:[^'\\\n]|\\.)'|\w+|[(),]")
NAMED_FAILURE = re.compile(r"\[\[noreturn\]\] inline void (\w+)\(")


def joined(literals: str) -> str:
    return "".join(part[1:-1] for part in re.findall(STRING, literals)).replace('\\"', '"')


def messages(source: str, call: str) -> set[str]:
    """The string literals that are whole arguments of `call`."""
    found: set[str] = set()
    open_calls: list[str] = []
    previous = ""
    for token in TOKEN.findall(source):
        if token == "(":
            open_calls.append(previous)
        elif token == ")":
            open_calls.pop()
        elif token.startswith('"') and previous in ("(", ",") and open_calls[-1:] == [call]:
            found.add(joined(token))
        if not token.startswith("//"):
            previous = token
    return found


def entries(page: str) -> list[str]:
    cells = re.findall(r"^\|([^|\n]*)\|", page, re.MULTILINE)
    return [phrase for cell in cells for phrase in re.findall(r"`([^`]+)`", cell)]


def problems(sources: list[str], page: str) -> list[str]:
    asserted = {text for source in sources for text in messages(source, "static_assert")}
    names = {name for source in sources for name in NAMED_FAILURE.findall(source)}
    failures = {text for source in sources for text in messages(source, "fail")}
    phrases = entries(page)
    found = [f"no entry: {text}" for text in asserted if not any(p in text for p in phrases)]
    for phrase in phrases:
        # An entry that matched several would hide the next message that has the same words.
        matched = sum(phrase in text for text in asserted)
        if matched > 1:
            found.append(f"matches {matched} messages: {phrase}")
        elif not any(phrase in text for text in asserted | failures | names):
            found.append(f"no such message: {phrase}")
    return sorted(found)


class Page(unittest.TestCase):
    maxDiff = None

    def test_messages_and_entries_correspond(self) -> None:
        sources = [file.read_text() for file in Path(sys.argv[1]).rglob("*.[hi][pn][pc]")]
        self.assertEqual(problems(sources, Path(sys.argv[2]).read_text()), [])


class Checker(unittest.TestCase):
    def test_missing_stale_and_vague_entries_are_found(self) -> None:
        source = """
            static_assert(requires { f("not a message"); },  // a stray ) and "quote"
                          "ingot: split over "
                          "two lines");
            static_assert(c == ')', "ingot: undocumented");
            static_assert(a, "ingot: left rank"); static_assert(b, "ingot: right rank");
            fail("ingot: at run time %d", n); fail("ingot: needs no entry");
            [[noreturn]] inline void named_mistake() {}
        """
        page = "| `over two` | `undocumented` |\n| `rank`, `gone` | |\n"
        page += "| `at run time`, `named_mistake` | |\n"
        self.assertEqual(
            problems([source], page),
            ["matches 2 messages: rank", "no entry: ingot: undocumented", "no such message: gone"],
        )


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
