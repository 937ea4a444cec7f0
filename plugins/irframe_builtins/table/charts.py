"""A row's curves as lines, dots and words in a small box, which a page and a figure both draw."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from rich.cells import cell_len

from irframe import Explanation
from irframe.report import waterfall
from irframe.report.safety import name
from irframe.report.style import CUT_OFF, DASHED, FAINT, INK, MUTED, PALETTE, minus
from irframe_builtins.table.records import Curve

if TYPE_CHECKING:
    from irframe.report.sheet import Sheet

WIDTH, HEIGHT = 264.0, 96.0
_FOOT, _TOP, _LETTER = 16.0, 6.0, 4.7  # the last is about as wide as a letter

_Point = tuple[float, float]


class Words(NamedTuple):
    x: float
    y: float
    text: str
    anchor: Literal["middle", "end"]
    own: bool = False


class Chart(NamedTuple):
    title: str
    line: list[_Point]
    """Through the answers for an amount."""
    dots: list[_Point]
    own: list[_Point]
    """The row itself, unless its value is missing."""
    grid: list[list[_Point]]
    cut_off: list[_Point]
    words: list[Words]


class _Scale(NamedTuple):
    low: float
    high: float
    cut_off: float | None


def charts(explanation: Explanation, curves: list[Curve]) -> list[Chart]:
    """All share one scale of outputs, so that a flat curve looks flat."""
    cut_off = waterfall.cut_off(explanation)
    outputs = [output for curve in curves for output in curve.outputs] + (
        [] if cut_off is None else [cut_off]
    )
    scale = _Scale(*waterfall.padded(min(outputs), max(outputs)), cut_off)
    return [(_of_categories if curve.places is None else _of_amounts)(curve, scale) for curve in curves]


def draw(sheet: "Sheet", drawn: list[Chart]) -> None:
    """Two in a row."""
    for first in range(0, len(drawn), 2):
        for chart, left in zip(drawn[first : first + 2], (0, sheet.width - WIDTH), strict=False):
            _draw(sheet, chart, left, sheet.y + 13)
        sheet.y += HEIGHT + 19


def _draw(sheet: "Sheet", chart: Chart, left: float, top: float) -> None:
    from irframe.report.sheet import fitted  # a page does without matplotlib

    def trace(points: list[_Point], colour: str, width: float, **style: Any) -> None:
        if points:
            sheet.line([(left + x, top + y) for x, y in points], colour, width, **style)

    sheet.text(left, top - 7, fitted(chart.title, WIDTH, 8.5), 8.5)
    for line in chart.grid:
        trace(line, FAINT, 0.6)
    trace(chart.cut_off, CUT_OFF, 1, linestyle=DASHED)
    trace(chart.dots, PALETTE[2], 1.2 * bool(chart.line), marker="o", markersize=2 if chart.line else 4)
    trace(chart.own, INK, 0, marker="o", markersize=5.5)
    for x, y, text, anchor, own in chart.words:
        side = {"middle": "center", "end": "right"}[anchor]
        shown = fitted(text, x + 10 if anchor == "end" else WIDTH / 2, 7.5, own)
        sheet.text(left + x, top + y, shown, 7.5, own, color=INK if own else MUTED, ha=side)


def _of_amounts(curve: Curve, scale: _Scale) -> Chart:
    """The column runs across, and the output upwards."""
    assert curve.places
    ticks = waterfall.ticks(scale.low, scale.high)
    left, right = 6 + _LETTER * max(len(text) for _, text in ticks), WIDTH - 4

    def y(output: float) -> float:
        return float(np.interp(output, scale[:2], (HEIGHT - _FOOT, _TOP)))

    xs = np.interp(curve.places, (curve.places[0], curve.places[-1]), (left + 4, right - 4)).tolist()
    dots = list(zip(xs, map(y, curve.outputs), strict=True))
    words = [Words(left - 4, y(place), minus(text), "end") for place, text in ticks]
    # The row's own value is written first, then the ends, and then any others that there is room for.
    taken: list[_Point] = []
    for place in dict.fromkeys([curve.own or 0, 0, len(xs) - 1, *range(len(xs))]):
        text = (
            minus(_rounded(curve.values[place]))
            if _is_number(curve.values[place])
            else name(curve.values[place], 22)
        )
        half = _LETTER * len(text) / 2
        x = min(max(xs[place], half), WIDTH - half)
        if all(abs(x - other) > half + reach + 14 for other, reach in taken):
            taken.append((x, half))
            words.append(Words(x, HEIGHT - 6, text, "middle", place == curve.own))
    grid = [[(left, y(place)), (right, y(place))] for place, _ in ticks]
    cut_off = [] if scale.cut_off is None else [(left, y(scale.cut_off)), (right, y(scale.cut_off))]
    return Chart(_title(curve), dots, dots, _own(curve, dots), grid, cut_off, words)


def _of_categories(curve: Curve, scale: _Scale) -> Chart:
    """A row for each category, where its name can be read, and the output runs across."""
    labels = [name(value, 26) for value in curve.values]
    left, bottom = min(8 + _LETTER * max(map(cell_len, labels)), WIDTH / 2), HEIGHT - _FOOT

    def x(output: float) -> float:
        return float(np.interp(output, scale[:2], (left, WIDTH - 12)))

    ys = (_TOP + (np.arange(len(labels)) + 0.5) * (bottom - _TOP) / len(labels)).tolist()
    dots = list(zip(map(x, curve.outputs), ys, strict=True))
    ticks = waterfall.ticks(scale.low, scale.high)
    words = [
        Words(left - 6, ys[place], label, "end", place == curve.own) for place, label in enumerate(labels)
    ]
    crowded = sum(_LETTER * len(text) + 6 for _, text in ticks) > 0.8 * (WIDTH - left)
    words += [Words(x(place), HEIGHT - 6, minus(text), "middle") for place, text in ticks[:: 1 + crowded]]
    grid = [[(x(place), _TOP), (x(place), bottom)] for place, _ in ticks]
    cut_off = [] if scale.cut_off is None else [(x(scale.cut_off), _TOP), (x(scale.cut_off), bottom)]
    return Chart(_title(curve), [], dots, _own(curve, dots), grid, cut_off, words)


def _title(curve: Curve) -> str:
    return name(curve.label, 40) + " (missing or infinite here)" * (curve.own is None)


def _own(curve: Curve, dots: list[_Point]) -> list[_Point]:
    return [] if curve.own is None else [dots[curve.own]]


def _is_number(text: str) -> bool:
    return text.removeprefix("-").replace(".", "", 1).isdecimal()


def _rounded(number: str) -> str:
    """To four figures, though never to fewer than its whole part has."""
    return f"{float(number):.0f}" if abs(float(number)) >= 1000 else f"{float(number):.4g}"
