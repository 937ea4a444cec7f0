"""The rows of a waterfall, which runs from the baseline, by way of each reason, to the prediction."""

from typing import Literal, NamedTuple

from irframe.modalities.table.records import Conditions, Row, title
from irframe.report import wording
from irframe.report.safety import name
from irframe.results.explanation import Explanation
from irframe.results.parts import Effect

MOST = 10


class Step(NamedTuple):
    kind: Literal["total", "raises", "lowers", "other"]
    label: str
    detail: str
    """The row's own value beside a condition, and a gloss beside anything else."""
    start: float
    end: float
    amount: str
    margin: str = ""
    reach: float = 0.0
    """Half the width of the 95% interval."""


def steps(explanation: Explanation, most: int = MOST) -> list[Step]:
    write, level = wording.numerals_for(explanation), explanation.intercept
    rows = [Step("total", "Baseline", wording.baseline(explanation), level, level, write(level))]
    shown = wording.reasons(explanation)[:most]
    for effect in shown:
        rows.append(
            Step(
                "raises" if effect.weight > 0 else "lowers",
                name(effect.label),
                own_value(explanation, effect),
                level,
                level := level + effect.weight,
                write(effect.weight, signed=True),
                wording.margin(effect, write),
                effect.interval[1] - effect.weight,
            )
        )
    end = explanation.prediction - explanation.remainder
    if others := sum(effect.weight != 0 for effect in explanation.effects) - len(shown):
        label = wording.count(others, "other effect")
        rows.append(Step("other", label, "small or uncertain", level, end, write(end - level, signed=True)))
    final, remainder = explanation.prediction, write(explanation.remainder, signed=True)
    return [
        *rows,
        Step("other", "Remainder", "not explained", end, final, remainder),
        Step("total", "Prediction", "the model's own", final, final, write(final)),
    ]


def extent(rows: list[Step]) -> tuple[float, float]:
    """The range that holds every bar and interval, with a little room on each side."""
    low = min(min(row.start, row.end - row.reach) for row in rows)
    high = max(max(row.start, row.end + row.reach) for row in rows)
    room = 0.04 * (high - low) if high - low > 1e-12 * abs(high) else 0.5 * abs(high) or 0.5
    return low - room, high + room


def own_value(explanation: Explanation, effect: Effect) -> str:
    """What the row has in the columns that a condition tests."""
    row, concept = explanation.subject, effect.concept
    if not isinstance(row, Row) or not isinstance(concept, Conditions):
        return ""
    cells = dict(zip(row.columns, row.values, strict=True))
    words = {}
    for clause in concept.clauses:
        if clause.kind == "one-hot":
            words[clause.columns] = (
                " + ".join(title(each) for each in clause.columns if cells.get(each)) or "none"
            )
        else:
            value = wording.value_in_words(cells.get(clause.columns[0]))
            words[clause.columns] = (
                f"{title(clause.columns[0])}: {value}" if len(concept.columns) > 1 else value
            )
    return name(", ".join(words.values()), 120)
