"""What the views show of a row with columns of text: each text shaded, and the rest as of any row."""

from typing import Any, cast

from irframe import Counterfactual, Effect
from irframe.report.view import Change
from irframe_builtins.parts.records import Key
from irframe_builtins.parts.rows import OTHERS, WordedRow
from irframe_builtins.parts.view import PartsView, Section


class WordedView(PartsView):
    noun = "column or word"

    def identity(self) -> str:
        return self._view(OTHERS).identity()

    def topic(self, effect: Effect) -> str:
        """A summary sets a text's words together against the other columns."""
        key, view, own = self._located(effect)
        return view.topic(own) if key == OTHERS else str(key)

    def position(self, effect: Effect) -> int:
        key, view, own = self._located(effect)
        row = cast(WordedRow, self.explanation.subject)
        columns: dict[Any, Any] = {title: column for column, title in row.text}
        return view.position(own) if key == OTHERS else row.columns.index(columns[key])

    def searched(self) -> bool:
        return self._view(OTHERS).searched()

    def changes(self, other: Counterfactual) -> list[Change]:
        return self._view(OTHERS).changes(other)

    def _shown(self) -> list[Section]:
        return [each for each in super()._shown() if each.part.key != OTHERS or each.view.explanation.effects]

    def _named(self, key: Key, label: str) -> str:
        return label if key == OTHERS else super()._named(key, label)
