"""The rows of a waterfall, which runs from the baseline, by way of each reason, to the prediction."""

import math
from typing import Literal, NamedTuple

import numpy as np

from irframe.api.units import log_odds
from irframe.report import wording
from irframe.report.safety import name
from irframe.report.style import minus
from irframe.report.view import view_of
from irframe.results.explanation import Explanation
from irframe.results.parts import Effect


class Step(NamedTuple):
    kind: Literal["total", "raises", "lowers", "other"]
    label: str
    start: float
    end: float
    amount: str
    gloss: str = ""
    """A few words on a step that is not a reason."""
    value: str = ""
    """The row's own, beside a condition."""
    margin: str = ""
    reach: float = 0.0
    """Half the width of the 95% interval, which `margin` writes out."""


def steps(explanation: Explanation) -> list[Step]:
    write, level = wording.numerals_for(explanation), explanation.intercept
    rows = [Step("total", "Baseline", level, level, write(level), wording.baseline(explanation))]
    shown = leading(explanation)
    for effect in shown:
        rows.append(
            Step(
                "raises" if effect.weight > 0 else "lowers",
                name(effect.label),
                level,
                level + effect.weight,
                write(effect.weight, signed=True),
                value=view_of(explanation).value(effect),
                margin=wording.margin(effect, write),
                reach=effect.interval[1] - effect.weight,
            )
        )
        level += effect.weight
    final = explanation.prediction
    end = final - explanation.remainder
    others = sum(effect.weight != 0 for effect in explanation.effects) - len(shown)
    if label := view_of(explanation).others(others):
        rows.append(Step("other", label, level, end, write(end - level, signed=True), "smaller or uncertain"))
    remainder = write(explanation.remainder, signed=True)
    if not explanation.anchored or remainder != write(0):
        gloss = "those left out" if explanation.anchored else "not explained"
        rows.append(Step("other", "Remainder", end, final, remainder, gloss))
    return [*rows, Step("total", "Prediction", final, final, write(final), "the model's own")]


def leading(explanation: Explanation) -> list[Effect]:
    """The reasons that get a bar."""
    return wording.reasons(explanation)[: view_of(explanation).bars]


def ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Three to five round numbers in a range, and how each is written."""
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    gap = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 5)
    places = [gap * times for times in range(math.ceil(low / gap), math.floor(high / gap) + 1)]
    return [(place, wording.numerals(100 * gap)(place)) for place in places]


def cut_off(explanation: Explanation) -> float | None:
    """Where the decision changes, on the scale of the bars."""
    cut = explanation.threshold
    if cut is None or explanation.units == "label":
        return None
    value = float(log_odds(np.array(cut.value))) if explanation.units == "log-odds" else cut.value
    if cut.target == explanation.target:
        return value
    return explanation.for_rival(value) if cut.target == explanation.rival else None


def cut_off_label(value: float) -> str:
    return "cut-off " + minus(format(value, ".4g" if abs(value) < 1000 else ",.10g"))


def extent(rows: list[Step], cut_off: float | None = None) -> tuple[float, float]:
    """The range that holds every bar and interval, and the cut-off."""
    ends = [end for row in rows for end in (row.start, row.end - row.reach, row.end + row.reach)]
    ends += [] if cut_off is None else [cut_off]
    return padded(min(ends), max(ends))


def padded(low: float, high: float) -> tuple[float, float]:
    """A range with a little room on each side."""
    room = 0.04 * (high - low) if high - low > 1e-12 * abs(high) else 0.5 * abs(high) or 0.5
    return low - room, high + room
