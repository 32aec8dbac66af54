"""Draws the ratios as an SVG bar chart."""

import math
from html import escape

from .measure import Result

WIDTH, LEFT, BARS, TOP, ROW = 760, 200, 360, 56, 20
AHEAD, BEHIND, INK, FAINT = "#2f7fc1", "#d9822b", "#24292f", "#d0d7de"


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(content)}</text>'


def line(start: tuple[float, float], end: tuple[float, float], colour: str) -> str:
    return f'<path d="M{start[0]:.1f} {start[1]}L{end[0]:.1f} {end[1]}" stroke="{colour}"/>'


def draw(results: list[Result]) -> str:
    most = max(2, math.ceil(max(result.quartiles[1] for result in results)))
    bottom = TOP + ROW * len(results)

    def across(ratio: float) -> float:
        return LEFT + BARS * ratio / most

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 20, "The fastest peer's time divided by ingot's. Longer is faster."),
        text(12, 38, f"Medians and quartiles. {results[0].descriptions[0]}"),
    ]
    for tick in range(0, most + 1, math.ceil(most / 8)):
        parts.append(line((across(tick), TOP - 4), (across(tick), bottom), FAINT))
        parts.append(text(across(tick), bottom + 16, str(tick), "middle"))
    for i, result in enumerate(results):
        y, (low, high) = TOP + ROW * i + ROW / 2, result.quartiles
        parts += [
            text(LEFT - 8, y + 4, result.workload.name, "end"),
            f'<rect x="{LEFT}" y="{y - 7}" width="{across(result.ratio) - LEFT:.1f}" height="14" '
            f'fill="{AHEAD if result.ratio >= 1 else BEHIND}"/>',
            line((across(low), y), (across(high), y), INK),
            text(LEFT + BARS + 40, y + 4, f"{result.ratio:.2f}", "end"),
            text(LEFT + BARS + 50, y + 4, result.fastest_peer.split(",")[0]),
        ]
    parts += [line((across(1), TOP - 4), (across(1), bottom), INK), "</svg>\n"]
    return "\n".join(parts)
