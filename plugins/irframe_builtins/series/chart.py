"""A window as a lane for each channel, in lines, boxes and words that a page and a figure both draw."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

import numpy as np

from irframe import Effect, Explanation, Floats
from irframe.report import wording
from irframe.report.style import FAINT, INK, LOWERS, MUTED, RAISES, minus
from irframe_builtins.series.records import Stretch, Totals, Window

if TYPE_CHECKING:
    from irframe.report.sheet import Sheet

_LANES = 12
_HEAD, _LANE, _ABOVE = 14.0, 44.0, 12.0  # the last is the room in a lane for its stretches' weights
_LETTER = 4.9


class Reason(NamedTuple):
    stretch: Stretch
    weight: float
    strength: float
    """From 0 to 1. A long stretch is paler, or a small effect would catch the eye by its area."""


class Lane(NamedTuple):
    name: str
    heights: Floats
    """Its values from 0 to 1, with NaN for a gap."""
    ends: tuple[str, str]
    """The values at 0 and at 1."""
    reasons: list[Reason]
    total: str
    margin: str


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    raises: bool
    opacity: float


class Words(NamedTuple):
    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"]
    main: bool = False


class Chart(NamedTuple):
    width: float
    height: float
    lines: list[Floats]
    rules: list[float]
    boxes: list[Box]
    words: list[Words]


def lanes(explanation: Explanation) -> list[Lane]:
    window, write = cast(Window, explanation.subject), wording.numerals_for(explanation)
    reasons, totals, found = _reasons(explanation), _totals(explanation), []
    for channel in _shown(explanation):
        values = window.values.array.reshape(window.shape[0], -1)[:, channel].astype(float)
        known = values[np.isfinite(values)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
        heights = np.where(np.isfinite(values), (values - low) / (high - low) if high > low else 0, np.nan)
        level, total = wording.numerals(10 * (high - low)), totals.get(channel)
        ends = (level(low), level(high)) if high > low else (f"{low:.4g}" * bool(known.size), "")
        found.append(
            Lane(
                window.channels[channel],
                heights,
                ends,
                [each for each in reasons if each.stretch.channel == channel],
                write(total.weight, signed=True) if total else "frozen",
                wording.margin(total, write) if total else "",
            )
        )
    return found


def rest(explanation: Explanation) -> str:
    """A sentence on the channels that have no lane."""
    shown = _shown(explanation)
    others = len(cast(Window, explanation.subject).channels) - len(shown)
    total = sum(each.weight for channel, each in _totals(explanation).items() if channel not in shown)
    amount = wording.numerals_for(explanation)(total, signed=True)
    return f"Not drawn: {wording.count(others, 'channel')}, with a total of {amount}." if others else ""


def key(explanation: Explanation) -> str:
    return (
        "Of two equal effects, the longer stretch is paler. Unclear effects are not shaded, but count in the totals. "
        f"Each channel is on its own scale. {rest(explanation)}"
    )


def envelope(heights: Floats, cells: int) -> tuple[Floats, Floats]:
    """The lowest and the highest of the steps in each of some equal cells."""
    starts = -(-np.arange(cells) * len(heights) // cells)
    return np.fmin.reduceat(heights, starts), np.fmax.reduceat(heights, starts)


def lay_out(explanation: Explanation, width: float, detail: int, fit: Callable[[str, float], str]) -> Chart:
    """A line has at most twice `detail` points, and `fit` cuts a user's text down to a width."""
    window, shown = cast(Window, explanation.subject), lanes(explanation)
    steps, write = window.shape[0], wording.numerals_for(explanation)
    named = min(0.22 * width, 8 + 1.3 * _LETTER * max(len(lane.name) for lane in shown))
    left = named + 6 + _LETTER * max(len(end) for lane in shown for end in lane.ends)
    right = width - 14 - _LETTER * max(max(len(lane.total), len(lane.margin) + 1) for lane in shown)
    pitch, bottom = (right - left) / steps, _HEAD + _LANE * len(shown)
    chart = Chart(width, bottom + 16, [], [_HEAD], [], [Words(width, _HEAD - 7, "total", "end")])

    for top, lane in zip(np.arange(_HEAD, bottom, _LANE).tolist(), shown, strict=True):
        high, low, middle = top + _ABOVE + 1, top + _LANE - 4, top + _LANE / 2
        chart.rules.append(top + _LANE)
        chart.words.extend(
            [
                Words(0, middle, fit(lane.name, named), "start", True),
                *(
                    Words(left - 4, y, minus(end), "end")
                    for y, end in zip((low - 2, high), lane.ends, strict=True)
                ),
                Words(width, middle - 5 * bool(lane.margin), minus(lane.total), "end", True),
                Words(width, middle + 5, lane.margin and f"±{lane.margin}", "end"),
            ]
        )
        chart.lines.extend(
            run * [right - left, high - low] + [left, low] for run in _runs(lane.heights, detail)
        )
        taken: list[float] = []
        for stretch, weight, strength in lane.reasons:
            centre, length = left + pitch * (stretch.start + stretch.stop) / 2, stretch.stop - stretch.start
            across = max(pitch * length - 0.6, 2.5)
            box = centre - across / 2, top + _ABOVE - 1, across, _LANE - _ABOVE + 1
            chart.boxes.append(Box(*box, weight > 0, 0.04 + 0.56 * strength))
            words = minus(write(weight, signed=True))
            if all(abs(centre - other) > _LETTER * (len(words) + 0.5) for other in taken):
                taken.append(centre)
                chart.words.append(Words(centre, top + _ABOVE / 2, words, "middle"))

    longest = max(len(window.time(step)) for step in (0, steps - 1))
    count = int(np.clip((right - left) // (_LETTER * longest + 30), 1, 6))
    gap = next(each for each in _gaps() if each * count >= steps - 1)
    for step in range(0, steps, gap):
        words = fit(window.time(step), (right - left) / 2)
        x = left + pitch * (step + 0.5)
        chart.lines.append(np.array([[x, bottom], [x, bottom + 3]]))
        chart.words.append(Words(min(x, width - _LETTER * len(words) / 2), bottom + 10, words, "middle"))
    return chart


def draw(sheet: "Sheet", explanation: Explanation) -> None:
    from irframe.report.panels import legend  # a page does without matplotlib
    from irframe.report.sheet import fitted

    chart = lay_out(explanation, sheet.width, 500, lambda text, width: fitted(text, width, 8.5))
    top = sheet.y + 8
    for x, y, width, height, raises, opacity in chart.boxes:
        sheet.box(x, top + y, width, height, RAISES if raises else LOWERS, alpha=opacity)
    for y in chart.rules:
        sheet.line([(0, top + y), (sheet.width, top + y)], FAINT, 0.6)
    for line in chart.lines:
        sheet.line(line + np.array([0, top]), INK, 0.7)
    for x, y, text, anchor, main in chart.words:
        side = {"start": "left", "middle": "center", "end": "right"}[anchor]
        sheet.text(x, top + y, text, 8.5 if main else 7, color=INK if main else MUTED, ha=side)
    sheet.y = top + chart.height
    legend(sheet, explanation)
    sheet.paragraph(key(explanation), 8, color=MUTED)


def _reasons(explanation: Explanation) -> list[Reason]:
    clear = [(cast(Stretch, effect.concept), effect.weight) for effect in wording.reasons(explanation)]
    depths = [abs(weight) / (stretch.stop - stretch.start) ** 0.5 for stretch, weight in clear]
    return [Reason(*each, depth / max(depths)) for each, depth in zip(clear, depths, strict=True)]


def _totals(explanation: Explanation) -> dict[int, Effect]:
    effects = explanation.details.effects if isinstance(explanation.details, Totals) else []
    return {cast(Stretch, effect.concept).channel: effect for effect in effects}


def _shown(explanation: Explanation) -> list[int]:
    """The channels that do most, in their own order."""
    sizes = np.zeros(len(cast(Window, explanation.subject).channels))
    for effect in explanation.effects:
        sizes[cast(Stretch, effect.concept).channel] += abs(effect.weight)
    return sorted(np.argsort(-sizes, kind="stable")[:_LANES].tolist())


def _runs(heights: Floats, detail: int) -> list[Floats]:
    """(points, 2) lines between the gaps, from 0 to 1 on both axes. A lone step is a dash."""
    cells = min(len(heights), detail)
    places = (np.arange(cells) + 0.5) / cells
    if cells < len(heights):
        places, heights = places.repeat(2), np.column_stack(envelope(heights, cells)).ravel()
    points = np.column_stack([places, heights])
    runs = [run[~np.isnan(run[:, 1])] for run in np.split(points, np.flatnonzero(np.isnan(heights)))]
    dash = np.array([[-0.3 / cells, 0], [0.3 / cells, 0]])
    return [run if len(run) > 1 else run + dash for run in runs if len(run)]


def _gaps() -> list[int]:
    return [times * 10**power for power in range(7) for times in (1, 2, 5)]
