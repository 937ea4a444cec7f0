"""A row with columns of free text, as parts: its other columns, and the words of each text."""

from collections.abc import Hashable, Sequence
from typing import Any, Self, cast

import msgspec
import numpy as np
import pandas as pd

from irframe import (
    Adapter,
    Array,
    Bools,
    Concept,
    Dispatcher,
    MaskSpace,
    Moves,
    Oracle,
    Space,
    Spec,
    Stage,
    Task,
    Trace,
)
from irframe.api.records import fingerprint
from irframe.errors import ModelError, listed
from irframe_builtins.parts.members import Member
from irframe_builtins.parts.mixed import MixedSpace
from irframe_builtins.parts.opening import in_part
from irframe_builtins.parts.rows import OTHERS, Word, WordedRow
from irframe_builtins.table.codecs import Levels, array_of
from irframe_builtins.table.names import saved_name
from irframe_builtins.table.opening import Opener
from irframe_builtins.table.space import TableSpace
from irframe_builtins.text.records import Text, Token
from irframe_builtins.text.tokenisers.punctuated import Punctuated

_MOST_WORDS = 400  # of one cell, past which it goes by sentences


class WordedOpener:
    def __init__(self, opener: Opener, text: Sequence[Hashable], adapter: Adapter) -> None:
        self.opener, self.read, self.text, self.adapter = opener, opener.read, text, Adapter(adapter.model)

    def open(self, instance: Any, spec: Spec) -> Space:
        table = self.opener.open(instance, spec)
        if not table.anchored:  # a trace may change the recipe
            return table
        reference, members, fixed = table.reference, [], []
        for place, codec in enumerate(table.varied_codecs):
            if (name := codec.sources[0]) in self.text:
                with in_part(codec.column.name):
                    space = self._words(table.values[reference.names.index(name)])
                members.append(Member(codec.column.name, "text", space))
                fixed.append(place)
        return WordedSpace([Member(OTHERS, "table", table, tuple(fixed)), *members], spec)

    def _words(self, cell: Any) -> Space:
        count = len(Punctuated().tokenise(cell)) if isinstance(cell, str) else 0
        if not count:
            return _Wordless(cell)
        spec = Spec(modality="text", tokeniser="sentences" if count > _MOST_WORDS else None)
        return Dispatcher(spec, None, self.adapter).open(cell).space


class _Wordless(MaskSpace):
    """A cell that is missing or has no words, against an empty text. So all rows have the same baseline."""

    batch_key = "wordless"

    def __init__(self, cell: Any) -> None:
        super().__init__(1)
        self.cell = cell

    def inputs(self, masks: Bools) -> list[Any]:
        return [self.cell if present else "" for present in masks[:, 0]]

    def label(self, index: int) -> str:
        return "(missing)" if pd.isna(self.cell) else str(self.cell).strip() or "(empty)"

    def record(self, index: int) -> Token:
        return Token(())

    def subject(self, point: Array | None = None) -> Text:
        return Text(self.cell if isinstance(self.cell, str) else "")


class WordedSpace(MixedSpace):
    coarser = "Freeze some columns."

    def __init__(self, members: Sequence[Member], spec: Spec) -> None:
        self.table = table = cast(TableSpace, members[0].space)
        self.codecs = {
            member.key: cast(Levels, table.varied_codecs[place])
            for member, place in zip(members[1:], members[0].fixed, strict=True)
        }
        self.id, self.wants_counterfactuals = table.id, table.wants_counterfactuals
        super().__init__(members, "dict", spec)

    def _join(self, members: Sequence[Member]) -> None:
        super()._join(members)
        self.batch_key, self.data_fingerprint = self.table.batch_key, self.table.data_fingerprint

    def named(self, member: Member, text: str) -> str:
        return text if member.key == OTHERS else super().named(member, text)

    def wrapped(self, member: Member, concept: Concept) -> Concept:
        if not isinstance(concept, Token):
            return concept
        text = cast(Text, member.space.subject()).text
        column = saved_name(self.codecs[member.key].sources[0])
        return Word((column,), concept.spans, " ".join(text[start:end] for start, end in concept.spans))

    def decode(self, parts: Sequence[tuple[Self, Array]]) -> Any:
        cut = [(space, space.inputs_apart(points)) for space, points in parts]
        texts: dict[Hashable, Any] = {}
        for place, codec in enumerate(self.codecs.values(), 1):
            cells = pd.Series(
                [cell for space, own in cut for cell in space._cells(place, own[place])], dtype=object
            )
            dtype = codec.values.dtype
            texts[codec.sources[0]] = array_of(cells if dtype == "category" else cells.astype(dtype))
        return self.table.decode([(space.table, own[0]) for space, own in cut], texts)

    def _cells(self, place: int, points: Array) -> list[Any]:
        """With no word left a text is empty, whatever spaces it had, so that all rows have the same baseline."""
        space = self.members[place].space
        cells: list[Any] = space.decode([(space, points)])
        for row in np.flatnonzero(~points.any(axis=1)) if points.dtype == bool else ():
            cells[row] = ""
        return cells

    def subject(self, point: Array | None = None) -> WordedRow:
        own = [] if point is None else self.apart(point[None])
        row = self.table.subject(own[0][0] if own else None)
        text = tuple((saved_name(codec.sources[0]), str(key)) for key, codec in self.codecs.items())
        values = dict(zip(row.columns, row.values, strict=True))
        for place in range(1, len(own)):
            (cell,) = self._cells(place, own[place])
            values[text[place - 1][0]] = cell if isinstance(cell, str) else None
        fields: dict[str, Any] = msgspec.structs.asdict(row) | {"values": tuple(values.values())}
        return WordedRow(**fields, text=text)

    def fingerprint(self) -> str:
        return fingerprint(self.table.fingerprint())

    def probe(self, oracle: Stage, budget: int) -> Task[Space]:
        emptied = self.locality.instance.copy()
        emptied[self.starts[1] :] = 0
        yield from oracle.outputs(self.locality.instance[None])
        try:
            yield from oracle.outputs(emptied[None])
        except ModelError as error:
            error.args = (
                f"{str(error).rstrip('.')}. The words of {listed(self.codecs)} were removed, as it was taken for "
                "free text. If the model takes only whole values there, name it in categorical=.",
            )
            raise
        return (yield from super().probe(oracle, budget))

    def follow_up(self, trace: Trace, oracle: Oracle, budget: int) -> Task[dict[str, Any]]:
        fields = yield from super().follow_up(trace, oracle, budget)
        if not self.members[0].varied:
            del fields["details"].totals[0]
        return fields

    def moves(self, points: Array) -> Moves:
        """A suggestion leaves the words as they are."""
        columns = self.members[0]
        moves = self.table.moves(self.apart(points)[0])
        units = [
            unit._replace(coordinates=columns.free.searchsorted(unit.coordinates))
            for unit in moves.units
            if not np.isin(unit.coordinates, columns.fixed).any()
        ]
        possible = moves.possible
        return moves._replace(units=units, possible=possible and (lambda some: possible(self.apart(some)[0])))

    def changes(self, point: Array) -> list[str]:
        return self.table.changes(self.apart(point[None])[0][0])

    def describe_changes(self, changes: Sequence[str]) -> str:
        return self.table.describe_changes(changes)

    def describe(self, point: Array) -> str:
        row, *texts = (each[0] for each in self.apart(point[None]))
        cut = [
            key for key, own in zip(self.codecs, texts, strict=True) if own.dtype == object or not own.all()
        ]
        return self.table.describe(row) + "".join(f", and words removed from {key}" for key in cut)

    def refusal(self, reason: str) -> str:
        return reason
