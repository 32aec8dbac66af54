"""Breaks a long line where clang-format would, in the Google style at 100 columns."""

WIDTH = 100
INDENT = 4
OPENING, CLOSING = "(<{[", ")>}]"


def _depths(line: str) -> list[int]:
    """How many brackets are open at each character. Comparisons have spaces on both sides."""
    depths, depth, is_quoted = [], 0, False
    for i, c in enumerate(line):
        is_quoted ^= c == '"'
        is_operator = c in "<>" and line[i - 1] == " "
        depth -= c in CLOSING and not is_quoted and not is_operator
        depths.append(depth + is_quoted)
        depth += c in OPENING and not is_quoted and not is_operator
    return depths


def _packed(head: str, pieces: list[str], column: int) -> list[str]:
    lines = [head + pieces[0]]
    for piece in pieces[1:]:
        if len(lines[-1]) + 1 + len(piece) <= WIDTH:
            lines[-1] += " " + piece
        else:
            lines.append(" " * column + piece)
    return lines


def wrapped(line: str) -> list[str]:
    if len(line) <= WIDTH:
        return [line]
    margin = " " * (len(line) - len(line.lstrip()) + INDENT)
    depths = _depths(line)
    # After the `=`, or between a member's type and its name.
    spaces = [i for i, c in enumerate(line) if c == " " and not depths[i] and line[i - 1] in "=>"]
    for i in spaces[:1] if "using signature" not in line else ():
        if i <= WIDTH and (len(margin + line[i + 1 :]) <= WIDTH or "= std::tuple<" in line):
            return [line[:i], *wrapped(margin + line[i + 1 :])]
    commas = [i for i, c in enumerate(line) if c == ","]
    if not commas:
        return [line]
    level = min(depths[i] for i in commas)
    last = max(i for i in commas if depths[i] == level)
    start = max((i for i in range(last) if depths[i] < level), default=len(margin) - INDENT - 1) + 1
    cuts = [i + 1 for i in commas if depths[i] == level and i > start]
    pieces = [line[a:b].strip() for a, b in zip([start, *cuts], [*cuts, len(line)], strict=True)]
    if line[start - 2 : start] == "<{" and len(margin + line[start:]) <= WIDTH:
        return [line[:start], margin + line[start:]]
    aligned = _packed(line[:start], pieces, start)
    indented = [line[:start], *_packed(margin, pieces, len(margin))]
    return (
        aligned
        if max(map(len, aligned)) <= WIDTH and len(aligned) <= len(indented) + 1
        else indented
    )
