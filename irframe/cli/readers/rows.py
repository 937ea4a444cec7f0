"""Reading the rows to be explained, in the names and types of the reference data."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from irframe.cli.readers import Reading, dates
from irframe.cli.readers.columns import BOOLEANS, respelt, unread
from irframe.cli.readers.formats import open_table
from irframe.cli.readers.reference import find_columns
from irframe.cli.readers.tables import TableFile
from irframe.cli.readers.words import Vocabulary, as_text, trimmed
from irframe.errors import InputError, unknown
from irframe.results.failure import Failure

_KINDS = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "numbers"),
    **dict.fromkeys(["datetime64", "datetime", "date"], "dates"),
    "boolean": "booleans",
}
_ADVICE = {"numbers": "Mend it, or leave the cell empty.", "dates": "Mend it, or pass --date-format."}


class Rows:
    """A file's rows, each as an instance or as the `Failure` that says why it is not one."""

    def __init__(self, path: Path, data: pd.DataFrame, reading: Reading) -> None:
        self.file, self.names = open_table(path, reading, list(data)), data.columns
        self.sources = find_columns(self.file, self.file.columns, list(data), "--data")
        self.columns = [_Column(data[name], self.file) for name in data]
        self.id = reading.id
        if self.id and self.id not in Vocabulary(self.file.columns):
            raise InputError(f"In --id, for {path}: {unknown('column', self.id, self.file.columns)}")

    def count(self) -> int:
        return sum(map(len, self.file.chunks()))

    def starting_at(self, start: int) -> Iterator[pd.Series | Failure]:
        for place, chunk in enumerate(self.file.chunks()):
            if start < len(chunk) or not place:  # the first shows how the file spells numbers and dates
                yield from self._read(self.file.cells(chunk), start)
            start = max(0, start - len(chunk))

    def _read(self, cells: pd.DataFrame, start: int) -> Iterator[pd.Series | Failure]:
        faults = self.file.faults
        sound = cells[self.sources].set_axis(self.names, axis=1).drop(list(faults), errors="ignore")
        if not self.file.typed:
            self.file.numerals.learn(sound.loc[:, [column.kind == "numbers" for column in self.columns]])
        values = [column.read(sound[column.data.name]) for column in self.columns]
        names, ids = self.names, {}
        if self.id:  # as text, so that 007 stays 007
            ids = as_text(cells[Vocabulary(cells.columns).spelt(self.id)]).dropna().str.strip().to_dict()
            if self.id not in names:
                names, values = pd.Index([*names, self.id]), [*values, list(map(ids.get, sound.index))]
        rows = dict(zip(sound.index, zip(*values, strict=True), strict=True))
        for line in cells.index[start:]:
            if line in faults:
                yield Failure(id=ids.get(line), error=InputError.__name__, message=faults.pop(line))
            else:
                yield pd.Series(rows[line], names, object)


class _Column:
    """Reads cells as values of the kind that a column of the data has."""

    def __init__(self, data: pd.Series, file: TableFile) -> None:
        self.data, self.file, self.verbatim = data, file, data.name in Vocabulary(file.reading.verbatim)
        self.inferred = pd.api.types.infer_dtype(getattr(data.dtype, "categories", data))
        self.kind = _KINDS.get(self.inferred)
        self.levels = pd.Series([] if self.kind or self.verbatim else data.dropna().unique().tolist())
        found = dates.spellings(self.levels, file.reading.date_format) if self.inferred == "string" else []
        self.written = (
            found[0] if len(found) == 1 and not dates.parse(self.levels, found[0]).hasnans else None
        )
        """The spelling of the dates that the data holds as text."""
        self.spelling: str | None = None
        """That of the file's dates, once it is clear."""

    @cached_property
    def known(self) -> Vocabulary:
        return Vocabulary(self.levels)

    def read(self, cells: pd.Series) -> list[Any]:
        if self.file.typed and _KINDS.get(pd.api.types.infer_dtype(cells)) == self.kind:
            return cells.tolist()
        kind = "dates" if self.written else self.kind
        if kind is None:
            given = as_text(cells)
            return (given if self.verbatim else respelt(given, self.known, self.file)).tolist()
        if kind != "numbers" or self.file.typed or (values := self.file.numerals.read_plain(cells)) is None:
            values = self._parsed(cells, kind)
        if self.inferred == "integer":  # one gap in a chunk would make floats of them all
            return [int(value) if value % 1 == 0 else value for value in values.tolist()]
        return (values.astype(float) if kind == "numbers" else values).tolist()

    def _parsed(self, cells: pd.Series, kind: str) -> pd.Series:
        """A cell that is not of this kind adds to the file's faults."""
        text = trimmed(cells)
        if kind == "booleans":
            values = text.str.lower().map(BOOLEANS | {"1": True, "0": False})
        else:
            values = self._dates(text) if kind == "dates" else self.file.numerals.read(text)
        cause = f"where --data has {kind}. {_ADVICE.get(kind, 'Write true or false.')}"
        cause = cause if self.data.count() else "which is empty in --data."
        for line, message in unread(cells, values, self.file):
            self.file.faults.setdefault(line, f"{message}, {cause}")
        return values

    def _dates(self, text: pd.Series) -> pd.Series:
        distinct, stated = text.drop_duplicates(), self.file.reading.date_format
        self.spelling = self.spelling or dates.spelling_of(distinct, self.file.path, stated, self.written)
        spelling = self.spelling or self.written or dates.ISO
        parsed = dates.parse(text, spelling)
        if not self.written:
            return parsed.dt.date if self.inferred == "date" else parsed
        if spelling == self.written:
            return text.where(parsed.notna())
        seen = dict(zip(dates.parse(self.levels, self.written), self.levels, strict=True))
        fresh = parsed.astype(str) if self.written == dates.ISO else parsed.dt.strftime(self.written)
        return pd.Series(map(seen.get, parsed, fresh), text.index, object).where(parsed.notna())
