"""A row with columns of free text, as an explanation saves it."""

from typing import TYPE_CHECKING, Any, ClassVar

import msgspec
import numpy as np

from irframe import Bools, Concept, Record, Subject
from irframe_builtins.parts.records import InPart, Key, Part, Parts
from irframe_builtins.table.records import Row
from irframe_builtins.text.frozen import occurrences
from irframe_builtins.text.records import Text, Token

if TYPE_CHECKING:
    import pandas as pd

OTHERS = "the other columns"


class Word(Record, Concept, frozen=True, tag="word"):
    """A concept of a table's text. Without spans, it is a cell that has no words."""

    columns: tuple[str | int]
    spans: tuple[tuple[int, int], ...]
    text: str

    def extent(self, subject: Row) -> Bools:
        return np.array([name in self.columns for name in subject.columns])

    def holds(self, rows: "pd.DataFrame") -> Bools:
        cells = rows[self.columns[0]]
        if not self.spans:
            return np.asarray(cells.isna(), bool)
        return np.array(
            [isinstance(cell, str) and bool(occurrences(self.text, cell, False)) for cell in cells]
        )


class WordedRow(Row, frozen=True, tag="worded row"):
    view: ClassVar[str] = "irframe_builtins.parts.row_view:WordedView"

    text: tuple[tuple[str | int, str], ...] = ()
    """Each column of text, and its name in labels."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(column in self.columns for column, _ in self.text):
            raise ValueError("a row lacks one of its columns of text")

    @property
    def parts(self) -> list[Part]:
        row = Row(*msgspec.structs.astuple(self)[:-1])
        cells = [(key, self.values[self.columns.index(column)]) for column, key in self.text]
        texts = [Part(key, "text", Text(cell if isinstance(cell, str) else ""), True) for key, cell in cells]
        return [*texts, Part(OTHERS, "table", row)]

    def locate(self, concept: Any) -> tuple[Key, Any]:
        if isinstance(concept, InPart):
            return concept.part, concept.concept
        if isinstance(concept, Word):
            return dict(self.text)[concept.columns[0]], Token(concept.spans) if concept.spans else None
        return OTHERS, concept

    def fits(self, other: Concept | Subject) -> bool:
        if isinstance(other, Word):
            if other.columns[0] not in dict(self.text):
                return False
            other = InPart(*self.locate(other))
        return Parts(self.parts, "dict").fits(other) if isinstance(other, InPart) else super().fits(other)
