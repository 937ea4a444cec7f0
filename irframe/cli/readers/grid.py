"""The records of a CSV file or of a sheet, as text, before anything is made of them."""

import csv
import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from irframe import limits
from irframe.cli.readers import Reading, check_file
from irframe.cli.readers.numbers import unmistakable
from irframe.cli.readers.texts import read_lines
from irframe.errors import InputError, blame, brief, listed, unknown

WORKBOOKS = (".xlsx", ".xlsm")
_UNREAD = (".xls", ".ods", ".numbers", ".gz", ".zip", ".npy", ".json", ".jsonl", ".feather")
_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 50_000


class Dialect(NamedTuple):
    """In the words of `csv.reader` and `pandas.read_csv`."""

    delimiter: str = ","
    skipinitialspace: bool = False

    def joined(self, cells: list[str]) -> str:
        return self.delimiter.join(['"' + cell.replace('"', '""') + '"' for cell in cells])


@attrs.define
class Record:
    line: int
    text: str
    """As CSV, without the line's end. Few records are ever split here, since pandas reads the values."""
    width: int
    dialect: Dialect

    @cached_property
    def cells(self) -> list[str]:
        return next(csv.reader([self.text], **self.dialect._asdict()))


class Grid(NamedTuple):
    records: Iterator[Record]
    """Those that are not empty."""
    separator: str | None
    """None for a sheet, whose rows end at their last filled cell."""


def open_grid(path: Path, reading: Reading) -> Grid:
    csv.field_size_limit(limits.CHARACTERS)
    if path.suffix.lower() in WORKBOOKS:
        return Grid(_sheet(path, reading.sheet), None)
    if path.suffix.lower() in _UNREAD:
        raise InputError(f"Cannot read {path} as a table. Save it as CSV, TSV, Parquet or xlsx.")
    lines = read_lines(path, reading)
    sample = list(islice(lines, _SAMPLE_LINES))
    named = {"tab": "\t", r"\t": "\t"}.get(reading.separator or "", reading.separator)
    separator = named or _separator("".join(sample)[:_SAMPLE_CHARACTERS].replace("\0", ""))
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"--separator takes one character, or the word tab; not {brief(separator)}.")
    spaced = [line.count(separator) == line.count(f"{separator} ") for line in sample if separator in line]
    return Grid(_delimited(path, chain(sample, lines), Dialect(separator, any(spaced[:1]))), separator)


@lru_cache(maxsize=4)  # a file is opened several times
def _separator(text: str) -> str:
    from clevercsv import Detector

    dialect = Detector().detect(text, delimiters=_SEPARATORS)
    return str(getattr(dialect, "delimiter", "") or ",")


def _delimited(path: Path, lines: Iterator[str], dialect: Dialect) -> Iterator[Record]:
    separator = dialect.delimiter
    filled = re.compile(rf"[^\s{re.escape(separator)}]").search
    settings = csv.reader((), **dialect._asdict(), strict=True).dialect
    line = 1
    try:
        for text in lines:
            taken = [text]
            if '"' in text:  # which may hide separators and line ends
                cells = next(csv.reader(chain([text], _kept(lines, taken)), settings))
                text, width = "".join(taken), len(cells) * any(map(str.strip, cells))
            else:
                width = text.count(separator) + 1 if filled(text) else 0
            if width:
                yield Record(line, text.rstrip("\r\n"), width, dialect)
            line += len(taken)
    except csv.Error as error:
        raise InputError(f"Cannot read line {line} of {path}: {error}. Check its quotation marks.") from error


def _kept(lines: Iterator[str], taken: list[str]) -> Iterator[str]:
    for text in lines:
        taken.append(text)
        yield text


def _sheet(path: Path, name: str | None) -> Iterator[Record]:
    import openpyxl

    check_file(path)
    with blame(f"Reading {path} as a workbook", InputError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(f"bytes in {path} once unpacked", unpacked, limits.FILE_BYTES, "Use CSV or Parquet.")
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    with blame(f"Reading {path}", InputError), closing(book):
        if name is not None and name not in book.sheetnames:
            raise InputError(f"In {path}: {unknown('sheet', name, book.sheetnames)}")
        yield from _rows(book[name] if name else _only_table(path, book.worksheets))


def _only_table(path: Path, sheets: list[Any]) -> Any:
    shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    tables = [sheet for sheet in shown if sum(row.width > 1 for row in islice(_rows(sheet), 50)) > 1]
    if len(tables) > 1:
        raise InputError(
            f"{path} has tables on the sheets {listed(each.title for each in tables)}. Choose with --sheet."
        )
    return (tables or shown)[0]


def _rows(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # the size that a file states is often wrong
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value) for value in values]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield Record(line, Dialect().joined(cells), len(cells), Dialect())


def _text(value: object) -> str:
    """A cell as a clean CSV file would have it."""
    if isinstance(value, float):
        return unmistakable(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else str(value)
