"""A table in a CSV, TSV, Parquet or xlsx file, read a chunk at a time."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, dropwhile, islice
from pathlib import Path

from irframe import limits
from irframe.cli.readers import Reading, check_file
from irframe.cli.readers.chunks import Chunk, CsvChunk
from irframe.cli.readers.grid import Dialect, Record, open_grid
from irframe.cli.readers.header import UNNAMED, column_names, find_header, holds_totals, holds_units
from irframe.cli.readers.numbers import shows
from irframe.cli.readers.texts import is_assumed
from irframe.cli.streams import note
from irframe.errors import InputError, blame

GAPS = frozenset(
    ["", "NA", "N/A", "n/a", "#NA", "#N/A", "#N/A N/A", "<NA>", "NULL", "null", "None", "NaN", "nan", "-NaN", "-nan"]
) | {"1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}  # fmt: skip
"""What pandas.read_csv takes for a missing value."""
_HEAD = 50
_CHUNK_CELLS, _LEAST_ROWS = 2**16, 1024
_FEWER = "Keep only the columns that the model takes."


class TableFile:
    """A CSV file or a sheet. `expected` names columns that it should have, which tells its header from a title."""

    typed = assumed = False
    separator: str | None = None
    columns: list[Hashable]

    def __init__(self, path: Path, reading: Reading, expected: Sequence[Hashable]) -> None:
        self.path, self.reading, self.note = path, reading, cache(note)
        records, self.separator = open_grid(path, reading)
        head = list(islice(dropwhile(lambda each: each.line < (reading.header_line or 0), records), _HEAD))
        if not head:
            raise InputError(f"{path} has no rows.")
        self.assumed = self.separator is not None and is_assumed(path, reading)
        limits.check(f"columns in {path}", max(each.width for each in head), limits.COLUMNS, _FEWER)
        # pandas splits at one byte only.
        self._dialect = head[0].dialect if head[0].dialect.delimiter.isascii() else Dialect()
        commas = self.separator not in (",", None) and shows(
            ",", (cell for each in head for cell in each.cells)
        )
        self.decimal = reading.decimal or ("," if commas else ".")
        """The mark that pandas is told of. `Numerals` decides whether its numbers stand."""
        if reading.header_line == 0:
            self.above, self.columns = 0, list(range(head[0].width))
            return
        header = head[0] if reading.header_line else find_header(path, head, expected)
        self.above, self.columns = header.line, column_names(header.cells)
        below = head[head.index(header) + 1 :]
        if not below:
            raise InputError(f"{path} has a header, on line {header.line}, and no rows below it.")
        if holds_units(below[0], below[1:], GAPS):
            self.above = below[0].line
            self.note(f"Line {self.above} of {path} is left out: it holds units, not values.")

    def chunks(self) -> Iterator[Chunk]:
        return map(self._chunk, self._batches())

    def whole(self) -> Chunk:
        chunk = self._chunk(chain.from_iterable(self._batches()))
        if chunk.faults:
            raise InputError(chunk.faults[min(chunk.faults)])
        if not chunk.lines:
            raise InputError(f"{self.path} has no rows.")
        return chunk

    def _batches(self) -> Iterator[list[Record]]:
        records = dropwhile(lambda each: each.line <= self.above, open_grid(self.path, self.reading).records)
        size = max(_LEAST_ROWS, _CHUNK_CELLS // len(self.columns))
        rows = list(islice(records, size + 1))
        while len(rows) > size:
            yield rows[:size]
            rows = [rows[-1], *islice(records, size)]
        if rows and holds_totals(rows[-1], rows[:-1]):
            self.note(f"Line {rows.pop().line} of {self.path} is left out: it holds totals.")
        if rows:
            yield rows

    def _chunk(self, rows: Iterable[Record]) -> Chunk:
        chunk, width = CsvChunk(self.columns, self._dialect, self.decimal), len(self.columns)
        for row in rows:
            text = row.text
            if row.width != width or row.dialect != self._dialect or "\0" in text:
                if fault := self._fault(row):
                    chunk.faults[row.line] = f"Line {row.line} of {self.path} {fault}"
                cells = [] if fault else [cell.strip("\0") for cell in row.cells]
                text = self._dialect.joined((cells + [""] * width)[:width])
            chunk.lines.append(row.line)
            chunk.content.write(f"{text}\n".encode())
        return chunk

    def _fault(self, row: Record) -> str | None:
        if any("\0" in cell.strip("\0") for cell in row.cells):  # pandas would cut the value short there
            return "holds a NUL. Mend the line, or name the file's encoding, as in --encoding utf-16-le."
        unnamed = all(str(name).startswith(UNNAMED) for name in self.columns[row.width :])
        if self.separator and (not unnamed or any(map(str.strip, row.cells[len(self.columns) :]))):
            return (
                f"has {row.width} fields, and the header has {len(self.columns)}. "
                f"Mend the line, put quotes around a value that holds {self.separator!r}, or pass --separator."
            )
        return None


class ParquetFile(TableFile):
    typed = True

    def __init__(self, path: Path, reading: Reading, expected: Sequence[Hashable]) -> None:
        import pyarrow.parquet

        self.path, self.reading, self.note = path, reading, cache(note)
        check_file(path)
        with blame(f"Reading {path} as Parquet", InputError):
            self.file = pyarrow.parquet.ParquetFile(path)
            self.columns = list(self.file.schema_arrow.empty_table().to_pandas().columns)
        limits.check(f"columns in {path}", len(self.columns), limits.COLUMNS, _FEWER)
        if not self.file.metadata.num_rows or not self.columns:
            raise InputError(f"{path} has no rows.")

    def chunks(self) -> Iterator[Chunk]:
        done = 0
        with blame(f"Reading {self.path} as Parquet", InputError):
            for batch in self.file.iter_batches(max(_LEAST_ROWS, _CHUNK_CELLS // len(self.columns))):
                yield Chunk(batch.to_pandas().set_axis(range(done + 1, done + len(batch) + 1)))
                done += len(batch)

    def whole(self) -> Chunk:
        cells = self.file.metadata.num_rows * len(self.columns)
        limits.check(f"cells in {self.path}", cells, limits.FILE_BYTES // 8, "Use a sample of its rows.")
        with blame(f"Reading {self.path} as Parquet", InputError):
            return Chunk(self.file.read().to_pandas())


def open_table(path: Path, reading: Reading, expected: Sequence[Hashable] = ()) -> TableFile:
    parquet = path.suffix.lower() in (".parquet", ".pq")
    return (ParquetFile if parquet else TableFile)(path, reading, expected)
