"""Draws the benchmark's ratios as bars, each with its target."""

import math
from xml.sax.saxutils import escape

from tools.benchmarks.report import Result

LEFT, TOP, WIDTH, RIGHT = 230, 56, 520, 50
BAR, GAP = 11, 9
COLOURS = ("#1f6feb", "#79b8ff", "#8250df", "#c297ff")


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'
    )


def draw(results: list[Result]) -> str:
    titles = list(dict.fromkeys(result.row.title for result in results))
    threads = sorted({result.threads for result in results})
    pitch = BAR * len(threads) + GAP
    bottom = TOP + pitch * len(titles)
    halves = math.ceil(2 * max(max(r.ratio, r.row.target or 1) for r in results))
    unit = WIDTH / halves * 2

    parts = [text(LEFT, 18, "The faster peer's time over Sluice's")]
    for half in range(halves + 1):
        x = LEFT + unit * half / 2
        parts.append(box(x, TOP - 4, 1, bottom - TOP, "#57606a" if half == 2 else "#e1e4e8"))
        parts.append(text(x, bottom + 12, f"{half / 2:g}", "middle"))
    for i, count in enumerate(threads):
        parts.append(box(LEFT + 100 * i, 29, BAR, BAR, COLOURS[i % len(COLOURS)]))
        parts.append(text(LEFT + 100 * i + 16, 39, f"{count} thread" + "s" * (count > 1)))
    parts.append(box(LEFT + 100 * len(threads), 28, 2, BAR + 2, "#cf222e"))
    parts.append(text(LEFT + 100 * len(threads) + 8, 39, "target"))
    for i, title in enumerate(titles):
        parts.append(text(LEFT - 8, TOP + pitch * i + (pitch - GAP) / 2 + 4, title, "end"))
    for result in results:
        i = threads.index(result.threads)
        y = TOP + pitch * titles.index(result.row.title) + BAR * i
        parts.append(box(LEFT, y, unit * result.ratio, BAR - 1, COLOURS[i % len(COLOURS)]))
        if result.row.target:
            parts.append(box(LEFT + unit * result.row.target - 1, y - 1, 2, BAR + 1, "#cf222e"))
        end = LEFT + unit * max(result.ratio, result.row.target or 0, 1)
        parts.append(f'<g font-size="10">{text(end + 5, y + 9, f"{result.ratio:.2f}")}</g>')

    width, height = LEFT + WIDTH + RIGHT, bottom + 22
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            'font-family="sans-serif" font-size="12" fill="#24292f">',
            box(0, 0, width, height, "white"),
            *parts,
            "</svg>\n",
        ]
    )
