"""What the views show of a row: its own value beside each reason, and a counterfactual's changes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from irframe import Counterfactual, Effect, Explanation
from irframe.api.records import Value
from irframe.report import wording
from irframe.report.safety import name, quoted
from irframe.report.style import MUTED
from irframe.report.view import Change, View
from irframe_builtins.table import charts
from irframe_builtins.table.names import (
    level_in_words,
    one_hot_level,
    one_hot_name,
    one_hot_prefix,
    readable,
    title,
)
from irframe_builtins.table.records import Conditions, Curves, Row

if TYPE_CHECKING:
    from irframe.report.sheet import Sheet

_CURVES = "If one column were different"
_Columns = Sequence[str | int]


class TableView(View):
    noun = "condition"
    topics = "column"
    absent = "no condition met"
    against = "meeting that condition moves the {}, compared with similar cases that do not meet it"
    valued = True

    def __init__(self, explanation: Explanation) -> None:
        super().__init__(explanation)
        if explanation.shapley:  # its labels give the row's values
            self.noun, self.valued = "column", False

    def identity(self) -> str:
        key = self._row.key
        return (
            f"{name(readable(key[0], self._names), 60)} {quoted(self.explanation.id)}"
            if key
            else super().identity()
        )

    def value(self, effect: Effect) -> str:
        parts = _parts(effect)
        words = [
            f"{self._title(part)}: " * (len(parts) > 1) + self._words(part, self._cells) for part in parts
        ]
        return name(", ".join(words), 120)

    def amount(self, effect: Effect) -> Any:
        from irframe_builtins.table.restoring import restored_value

        columns = cast(Conditions, effect.concept).columns
        value, kind = self._cells[columns[0]], self._row.kinds[self.position(effect)]
        ordered = len(columns) == 1 and value is not None and kind not in ("category", "one-hot")
        return restored_value(value, kind) if ordered else None

    def topic(self, effect: Effect) -> str:
        columns = set(map(title, cast(Conditions, effect.concept).columns))
        for group, members in (self.explanation.spec.groups or {}).items():
            if columns <= {spell(member) for member in members for spell in (title, str)}:
                return readable(group, self._names)
        return " & ".join(sorted(map(self._title, _parts(effect))))

    def position(self, effect: Effect) -> int:
        return self._positions[cast(Conditions, effect.concept).columns[0]]

    @classmethod
    def topic_called(cls, given: str | int, spec: Any) -> str:
        return readable(given, (spec and spec.names) or {})

    def html_below(self) -> str:
        from irframe.report.page import render

        if not self._charts:
            return ""
        box = {"width": charts.WIDTH, "height": charts.HEIGHT}
        template = "irframe_builtins.table:view.html.j2"
        return render(template, heading=_CURVES, charts=self._charts, key=self._charts_key(), **box)

    def draw_below(self, sheet: "Sheet") -> None:
        if self._charts:
            sheet.heading(_CURVES)
            charts.draw(sheet, self._charts)
            sheet.paragraph(self._charts_key(), 7.5, color=MUTED)

    def searched(self) -> bool:
        return self.explanation.spec.actions is not None or super().searched()

    def changes(self, other: Counterfactual) -> list[Change]:
        new = cast(Row, other.subject)
        after, groups = _cells_of(new), {flag: flags for flags in new.one_hot for flag in flags}
        changed = dict.fromkeys(
            groups.get(each, (each,)) for each in after if after[each] != self._cells.get(each)
        )
        return [
            Change(name(self._title(part)), self._words(part, self._cells), self._words(part, after))
            for part in changed
        ][:20]

    @cached_property
    def _charts(self) -> list[charts.Chart]:
        details = self.explanation.details
        return (
            charts.charts(self.explanation, details.curves)
            if isinstance(details, Curves) and details.curves
            else []
        )

    def _charts_key(self) -> str:
        return (
            f"Each dot is the model's own {wording.output(self.explanation)} when that one column is changed and the "
            "rest of the case stays as it is. The large dot is this case"
            + ", and the dashed line the cut-off" * bool(self._charts[0].cut_off)
            + ". Only some values were tried."
        )

    def _title(self, part: _Columns) -> str:
        """Of one column, or of the columns of a one-hot group."""
        return readable(one_hot_name(part) if len(part) > 1 else part[0], self._names)

    def _words(self, part: _Columns, cells: Mapping[str | int, Value]) -> str:
        if len(part) == 1:
            return _in_words(cells.get(part[0]))
        level = one_hot_level(part, np.array([cells.get(flag) or 0 for flag in part], float) > 0)
        return name(level_in_words(level, one_hot_prefix(part), self._names), 80)

    @property
    def _row(self) -> Row:
        return cast(Row, self.explanation.subject)

    @cached_property
    def _names(self) -> Mapping[str, str]:
        return self.explanation.spec.names or {}

    @cached_property
    def _cells(self) -> dict[str | int, Value]:
        return _cells_of(self._row)

    @cached_property
    def _positions(self) -> dict[str | int, int]:
        return {column: place for place, column in enumerate(self._row.columns)}


def _parts(effect: Effect) -> list[_Columns]:
    return list(dict.fromkeys(clause.columns for clause in cast(Conditions, effect.concept).clauses))


def _cells_of(row: Row) -> dict[str | int, Value]:
    return dict(zip(row.columns, row.values, strict=True))


def _in_words(value: Value) -> str:
    if isinstance(value, float):
        # Seven figures hide the error of a float32, but whole numbers keep all of theirs.
        return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.7g}"
    return "missing" if value is None else name(str(value).removesuffix(" 00:00:00"), 80)
