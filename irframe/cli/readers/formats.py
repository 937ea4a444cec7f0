"""The cells of CSV, xlsx and Parquet files."""

import csv
import datetime
import io
import warnings
import zipfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from clevercsv import Detector

from irframe import limits
from irframe.cli.readers import Reading, check_file
from irframe.cli.readers.numbers import unmistakable
from irframe.cli.readers.tables import LINE, UNNAMED, Record, TableFile
from irframe.cli.readers.texts import is_assumed, lines_of, open_text
from irframe.cli.readers.words import GAPS
from irframe.errors import InputError, blame, brief, listed, unknown

_UNREAD = (".xls", ".ods", ".numbers", ".gz", ".zip", ".npy", ".json", ".jsonl", ".feather")
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _CELL_CHARACTERS = 100, 50_000, 8


def open_table(path: Path, reading: Reading, expected: Sequence[Hashable] = ()) -> TableFile:
    if path.suffix.lower() in _UNREAD:
        raise InputError(f"Cannot read {path} as a table. Save it as CSV, TSV, Parquet or xlsx.")
    check_file(path)
    formats = {".xlsx": SheetFile, ".xlsm": SheetFile, ".parquet": ParquetFile, ".pq": ParquetFile}
    return formats.get(path.suffix.lower(), CsvFile)(path, reading, expected)


class CsvFile(TableFile):
    """Arrow splits the file, a block at a time.

    It cannot skip a space before a quotation mark or say on which line a record is, and an unclosed mark swallows the
    lines below. So the `csv` module splits the head of the file, and a block that is not one row to each line.
    """

    separator: str

    def __init__(self, path: Path, reading: Reading, expected: Sequence[Hashable]) -> None:
        csv.field_size_limit(limits.CHARACTERS)
        with open_text(path, reading) as file:
            sample = list(islice(lines_of(file), _SAMPLE_LINES))
        separator = "\t" if reading.separator in ("tab", r"\t") else reading.separator
        if not separator:
            text = "".join(sample)[:_SAMPLE_CHARACTERS].replace("\0", "")
            separator = getattr(Detector().detect(text, delimiters=list(",;\t|")), "delimiter", "") or ","
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(f"--separator takes one character, or the word tab; not {brief(separator)}.")
        first = next((line for line in sample if separator in line), separator)
        self.spaced = first.count(separator) == first.count(f"{separator} ")
        self.separator, self.assumed = separator, is_assumed(path, reading)
        super().__init__(path, reading, expected)

    def records(self) -> Iterator[Record]:
        with open_text(self.path, self.reading) as file:
            yield from ((line, cells) for line, _, cells in self._split(lines_of(file), 1) if cells)

    def blocks(self) -> Iterator[pa.Table]:
        start, size = self.first_rows[0][0], self.chunk_rows * len(self.columns) * _CELL_CHARACTERS
        with open_text(self.path, self.reading) as file:
            rest = islice(lines_of(file), start - 1, None)
            while text := next(rest, "") + file.read(size) + next(rest, ""):
                returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
                end = start + text.count("\n") + returns + (text[-1] not in "\r\n")
                if (block := self._regular(text, start, end)) is None:
                    block, end = self._irregular(chain(io.StringIO(text, newline=""), rest), start, end)
                yield block
                start = end

    def _regular(self, text: str, start: int, end: int) -> pa.Table | None:
        """The lines from `start` up to `end`, if each is a row that has all its fields and is not blank."""
        if self.spaced or "\0" in text or not self.separator.isascii():
            return None
        content = f"{text}\r".encode()  # one blank line more, which is lost if a quotation mark is left open
        types = {str(place): pa.large_string() for place in range(len(self.columns))}
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(content),
                pyarrow.csv.ReadOptions(column_names=list(types), block_size=len(content), use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=types, null_values=GAPS, strings_can_be_null=True),
            )
        except pa.ArrowInvalid:
            return None
        blank = reduce(pc.and_, (pc.utf8_is_space(cells).fill_null(True) for cells in table.columns))
        if len(table) != end - start + 1 or pc.sum(blank).as_py() != 1:
            return None
        return table[:-1].append_column(LINE, [np.arange(start, end)])

    def _irregular(self, lines: Iterable[str], start: int, end: int) -> tuple[pa.Table, int]:
        """The records that begin before the line `end`, and the line after them."""
        records = []
        for line, after, cells in self._split(lines, start):
            if cells:
                records.append((line, cells))
                if fault := self._fault(cells):
                    self.faults[line] = f"Line {line} of {self.path} {fault}"
            if after >= end:
                break
        return self.chunk_of(records), after

    def _split(self, lines: Iterable[str], start: int) -> Iterator[tuple[int, int, list[str]]]:
        """For each record: its line, the line after it, and its fields unless it is blank."""
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True)
        line = start
        try:
            for cells in reader:
                yield line, start + reader.line_num, cells if "".join(cells).strip() else []
                line = start + reader.line_num
        except csv.Error as error:
            cause = f"Cannot read line {line} of {self.path}: {error}"
            raise InputError(f"{cause}. Check its quotation marks.") from error

    def _fault(self, cells: list[str]) -> str | None:
        if "\0" in "".join(cells) and any("\0" in cell.strip("\0") for cell in cells):
            return "holds a NUL. Mend the line, or name the file's encoding, as in --encoding utf-16-le."
        count, width = len(cells), len(self.columns)
        lacking = count < width and not all(str(name).startswith(UNNAMED) for name in self.columns[count:])
        if lacking or (count > width and "".join(cells[width:]).strip()):
            return (
                f"has {count} fields, and the header has {width}. "
                f"Mend the line, put quotes around a value that holds {self.separator!r}, or pass --separator."
            )
        return None


class SheetFile(TableFile):
    def records(self) -> Iterator[Record]:
        import openpyxl

        path, name = self.path, self.reading.sheet
        with blame(f"Reading {path} as a workbook", InputError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            limits.check(f"bytes in {path} once unpacked", unpacked, limits.FILE_BYTES, "Use CSV or Parquet.")
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with blame(f"Reading {path}", InputError), closing(book):
            if name is not None and name not in book.sheetnames:
                raise InputError(f"In {path}: {unknown('sheet', name, book.sheetnames)}")
            yield from _rows(book[name] if name else self._only_table(book.worksheets))

    def _only_table(self, sheets: list[Any]) -> Any:
        shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
        tables = [each for each in shown if sum(len(cells) > 1 for _, cells in islice(_rows(each), 50)) > 1]
        if len(tables) > 1:
            titles = listed(sheet.title for sheet in tables)
            raise InputError(f"{self.path} has tables on the sheets {titles}. Choose with --sheet.")
        return (tables or shown)[0]


def _rows(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # the size that a file states is often wrong
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value) for value in values]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield line, cells


def _text(value: object) -> str:
    """A cell as a clean CSV file would have it."""
    if isinstance(value, float):
        return unmistakable(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else str(value)


class ParquetFile(TableFile):
    typed = True

    def header(self, expected: Sequence[Hashable]) -> list[Hashable]:
        import pyarrow.parquet

        with blame(f"Reading {self.path} as Parquet", InputError):
            self.file = pyarrow.parquet.ParquetFile(self.path)
            names = list(self.file.schema_arrow.empty_table().to_pandas().columns)
        self.check_width(len(names))
        if not self.file.metadata.num_rows or not names:
            raise InputError(f"{self.path} has no rows.")
        return names

    def chunks(self) -> Iterator[pa.Table]:
        start = 1
        with blame(f"Reading {self.path} as Parquet", InputError):
            for batch in self.file.iter_batches(self.chunk_rows):
                yield pa.table(batch).append_column(LINE, [np.arange(start, start + len(batch))])
                start += len(batch)

    def whole(self) -> pd.DataFrame:
        cells = self.file.metadata.num_rows * len(self.columns)
        limits.check(f"cells in {self.path}", cells, limits.FILE_BYTES // 8, "Use a sample of its rows.")
        with blame(f"Reading {self.path} as Parquet", InputError):
            return super().whole()
