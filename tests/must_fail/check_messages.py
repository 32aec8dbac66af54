"""Checks what a compiler said about one case: check_messages.py CASE.cpp MESSAGES.txt MOST_LINES

Each of these lines in a case gives one phrase that the first error must hold:

    // says: PHRASE      in a message of ingot's own, which starts `ingot: ` or `ingot::op: `
    // explains: PHRASE  anywhere in the error or its notes, for those that the compiler words
    // shows: PHRASE     anywhere, as template arguments are; an extent is spelled as its size

File names and quoted source lines do not count.
"""

import re
import sys
from pathlib import Path

DIAGNOSTIC = re.compile(r"^\S.*?: (?:fatal )?(error|warning|note): (.*)")
OUR_MESSAGE = re.compile(r"\bingot(?:::\w+)*: .*")
EXTENT = re.compile(r'(?:\w+::)*extent\{(\d+), (?:""|\{\})\}')
QUOTED_SOURCE = re.compile(r"\s*\d* \|")


def first_error(lines):
    """The text of the first error, then that of each of its notes."""
    texts: list[str] = []
    for match in filter(None, map(DIAGNOSTIC.match, lines)):
        kind, text = match.groups()
        if texts and kind != "note":
            break
        if texts or kind == "error":
            texts.append(text)
    return texts


def problems(case, lines, status, most_lines):
    if case.name == "control.cpp":
        if status != 0 or lines:
            yield "the control must compile without a message"
        return
    phrases = re.findall(r"^// (says|explains): (.+)$", case.read_text(), re.MULTILINE)
    if not phrases:
        yield "the case has no `// says:` or `// explains:` line"
    if status == 0:
        yield "it compiles"
    elif status != 1 or any("internal compiler error" in line for line in lines):
        yield f"the compiler crashed (exit status {status})"
    texts = first_error(lines)
    ours = OUR_MESSAGE.findall(texts[0]) if texts else []
    for kind, phrase in phrases:
        if not any(phrase in text for text in (ours if kind == "says" else texts)):
            yield f"the first error does not say '{phrase}'"
    shown = EXTENT.sub(r"\1", "\n".join(line for line in lines if not QUOTED_SOURCE.match(line)))
    for phrase in re.findall(r"^// shows: (.+)$", case.read_text(), re.MULTILINE):
        if phrase not in shown:
            yield f"the messages do not show '{phrase}'"
    if len(lines) > most_lines:
        yield f"{len(lines)} lines of messages; at most {most_lines} are allowed"


def main():
    case, messages, most_lines = sys.argv[1:]
    *lines, ending = Path(messages).read_text().splitlines()
    status = int(ending.removeprefix("exit status "))
    found = list(problems(Path(case), lines, status, int(most_lines)))
    if found:
        print(*lines[:100], *(f"{case}: {problem}" for problem in found), sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
