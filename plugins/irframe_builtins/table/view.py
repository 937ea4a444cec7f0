"""What the views show of a row: its own value beside each reason, and a counterfactual's changes."""

from typing import cast

from irframe import Counterfactual, Effect
from irframe.api.records import Value
from irframe.report.safety import name
from irframe.report.view import Change, View
from irframe_builtins.table.names import title
from irframe_builtins.table.records import Conditions, Row


class TableView(View):
    noun = "condition"
    topics = "column"
    absent = "no condition met"
    against = "meeting that condition moves the {}, compared with similar cases that do not meet it"
    valued = True

    def value(self, effect: Effect) -> str:
        concept, cells, words = cast(Conditions, effect.concept), self._cells, {}
        for clause in concept.clauses:
            if clause.kind == "one-hot":
                words[clause.columns] = (
                    " + ".join(title(each) for each in clause.columns if cells.get(each)) or "none"
                )
            else:
                value = _in_words(cells.get(clause.columns[0]))
                words[clause.columns] = (
                    f"{title(clause.columns[0])}: {value}" if len(concept.columns) > 1 else value
                )
        return name(", ".join(words.values()), 120)

    def topic(self, effect: Effect) -> str:
        return " & ".join(sorted(map(title, cast(Conditions, effect.concept).columns)))

    def changes(self, other: Counterfactual) -> list[Change]:
        cells, new = self._cells, cast(Row, other.subject)
        return [
            Change(name(title(column)), _in_words(cells.get(column)), _in_words(value))
            for column, value in zip(new.columns, new.values, strict=True)
            if value != cells.get(column)
        ][:20]

    @property
    def _cells(self) -> dict[str | int, Value]:
        row = cast(Row, self.explanation.subject)
        return dict(zip(row.columns, row.values, strict=True))


def _in_words(value: Value) -> str:
    if isinstance(value, float):
        # Seven figures hide the error of a float32, but whole numbers keep all of theirs.
        return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.7g}"
    return "missing" if value is None else name(str(value).removesuffix(" 00:00:00"), 80)
