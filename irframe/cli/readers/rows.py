"""Reading the rows to be explained, in the names and types of the reference data."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from irframe.cli.readers import Reading, dates
from irframe.cli.readers.chunks import Chunk
from irframe.cli.readers.columns import BOOLEANS, filled, respelt, trimmed, unread_text, without_errors
from irframe.cli.readers.numbers import Numerals
from irframe.cli.readers.reference import layout_advice
from irframe.cli.readers.tables import open_table
from irframe.cli.readers.words import Vocabulary
from irframe.errors import InputError, brief, listed
from irframe.results.failure import Failure

_FLAGS = BOOLEANS | {"1": True, "0": False}
_KINDS = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date"], "date"),
    "boolean": "boolean",
}


class Rows:
    """A file's rows, each as an instance or as the `Failure` that says why it is not one."""

    def __init__(self, path: Path, data: pd.DataFrame, reading: Reading) -> None:
        self.file = open_table(path, reading, list(data.columns))
        self.numerals = Numerals(path, reading.decimal, self.file.separator)
        self.names = data.columns
        self.columns = [_Column(data[name], self) for name in data]
        dropped = Vocabulary(reading.drop)
        names = [name for name in self.file.columns if name not in dropped]
        own = Vocabulary(self.file.columns)
        if reading.header_line == 0 and len(names) == data.shape[1]:
            self.sources = names
        elif missing := [name for name in data if name not in own]:
            raise InputError(
                f"{path} lacks these columns of --data: {listed(missing)}. It has: {listed(self.file.columns)}."
                + (
                    layout_advice(self.file, len(missing) == data.shape[1])
                    or " If the model does not take them, pass --drop."
                )
            )
        else:
            self.sources = [own.spelt(name) for name in data]

    def count(self) -> int:
        return sum(len(chunk.lines) for chunk in self.file.chunks())

    def starting_at(self, start: int) -> Iterator["pd.Series[Any] | Failure"]:
        for place, chunk in enumerate(self.file.chunks()):
            if start < len(chunk.lines) or not place:  # the first shows how the file spells numbers and dates
                yield from self._read(chunk, start)
            start = max(0, start - len(chunk.lines))

    def _read(self, chunk: Chunk, start: int) -> Iterator["pd.Series[Any] | Failure"]:
        frame, faults = chunk.frame, chunk.faults
        pairs = list(zip(self.columns, self.sources, strict=True))
        if self.file.typed:
            text = dict(
                chunk.text([source for column, source in pairs if not column.fits(frame[source])]).items()
            )
        else:
            numbers = [source for column, source in pairs if column.kind == "number"]
            text = unread_text(chunk, numbers, self.file, self.numerals)
            text |= dict(chunk.text([source for column, source in pairs if column.kind != "number"]).items())
        values = [
            column.read(text[source], faults)
            if source in text
            else (frame[source].tolist() if self.file.typed else column.listed(frame[source]))
            for column, source in pairs
        ]
        for line, *row in islice(zip(frame.index, *values, strict=True), start, None):
            if line in faults:
                yield Failure(error=InputError.__name__, message=faults[line])
            else:
                yield pd.Series(row, self.names, object)


class _Column:
    def __init__(self, data: "pd.Series[Any]", rows: Rows) -> None:
        self.data, self.file, self.numerals = data, rows.file, rows.numerals
        levels = data.cat.categories if isinstance(data.dtype, pd.CategoricalDtype) else data
        self.inferred = pd.api.types.infer_dtype(levels)
        self.kind = _KINDS.get(self.inferred, "text")
        self.verbatim = data.name in Vocabulary(self.file.reading.verbatim)
        self.spelling: str | None = None
        """Of the file's dates, once that is clear."""

    @cached_property
    def known(self) -> Vocabulary:
        return Vocabulary(self.data.dropna().unique())

    @cached_property
    def written(self) -> str | None:
        """The spelling of the dates that the data holds as text."""
        text = self.inferred == "string" and not self.verbatim
        found = dates.spellings(self.data.astype(object), self.file.reading.date_format) if text else []
        return found[0] if len(found) == 1 and dates.parse(self._levels, found[0]).notna().all() else None

    @cached_property
    def _levels(self) -> "pd.Series[Any]":
        return pd.Series(self.data.dropna().unique().tolist())

    def fits(self, values: "pd.Series[Any]") -> bool:
        return _KINDS.get(pd.api.types.infer_dtype(values), "text") == self.kind

    def listed(self, values: "pd.Series[Any]") -> list[Any]:
        """Values that are of the data's kind, with numbers of its type."""
        if self.kind != "number":
            return values.tolist()
        if self.inferred == "integer":  # one gap in a chunk would make floats of them all
            return [int(value) if value % 1 == 0 else value for value in values.tolist()]
        return values.astype(float).tolist()

    def read(self, cells: "pd.Series[Any]", faults: dict[int, str]) -> list[Any]:
        """The values that text stands for. A cell that is not of the data's kind adds to `faults`."""
        text, kind = trimmed(cells), "date" if self.written else self.kind
        if kind == "text":
            given = filled(cells)
            return (given if self.verbatim else respelt(given, self.known, self.file)).tolist()
        text = without_errors(text, self.file)
        if kind == "number":
            values = self.numerals.read(text)
        else:
            values = self._dates(text) if kind == "date" else text.str.lower().map(_FLAGS)
        for line, cell in text[values.isna() & text.notna()].items():
            faults.setdefault(line, self._fault(line, cell, kind))  # type: ignore[arg-type]
        return self.listed(values)

    def _dates(self, text: "pd.Series[Any]") -> "pd.Series[Any]":
        if self.spelling is None:
            found = dates.spellings(text, self.file.reading.date_format)
            if len(found) > 1 and self.written not in found:
                raise dates.unclear(self.file.path, text, found)
            self.spelling = self.written if self.written in found else next(iter(found), None)
        spelling = self.spelling or self.written or dates.ISO
        parsed = dates.parse(text, spelling)
        if not self.written:
            return parsed.dt.date if self.inferred == "date" else parsed
        if spelling == self.written:
            return text.where(parsed.notna())
        seen = dict(zip(dates.parse(self._levels, self.written), self._levels, strict=True))
        fresh = parsed.astype(str) if self.written == dates.ISO else parsed.dt.strftime(self.written)
        return pd.Series(map(seen.get, parsed, fresh), text.index, object).where(parsed.notna())

    def _fault(self, line: Hashable, cell: str, kind: str) -> str:
        found = f"Line {line} of {self.file.path} has {brief(cell, 60)} in the column {self.data.name!r}"
        if self.data.isna().all():
            return f"{found}, which is empty in --data."
        advice = {"date": "Mend it, or pass --date-format.", "number": "Mend it, or leave the cell empty."}
        return f"{found}, where --data has {kind}s. {advice.get(kind, 'Write true or false.')}"
