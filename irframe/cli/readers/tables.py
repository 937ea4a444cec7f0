"""A table's header and rows, among the titles, units and totals that people put around them."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import dropwhile, islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.io.parsers import TextParser  # type: ignore[attr-defined]

from irframe import limits
from irframe.cli.readers import Reading
from irframe.cli.readers.numbers import Numerals, is_number
from irframe.cli.readers.words import GAPS, folded, trimmed
from irframe.cli.streams import note
from irframe.errors import InputError, brief

Record = tuple[int, list[str]]
"""A line's number, and its fields."""
LINE, UNNAMED = "irframe: line", "Unnamed: "
_HEAD, _CHUNK_CELLS, _LEAST_ROWS = 50, 2**16, 1024
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale?|totaal|suma)\W*")


class TableFile:
    """A table that is read a chunk at a time. A chunk has a column of text for each of `columns`, and then `LINE`."""

    typed = assumed = False
    """Whether the cells have types of their own, and whether the file is read in a code page that nobody named."""
    separator: str | None = None

    def __init__(self, path: Path, reading: Reading, expected: Sequence[Hashable]) -> None:
        """`expected` names columns that the table should have, which tells its header from a title."""
        self.path, self.reading, self.note = path, reading, cache(note)
        self.faults: dict[int, str] = {}
        """What is wrong with some of the lines that have been read."""
        self.numerals = Numerals(path, reading.decimal, self.separator)
        self.columns = self.header(expected)
        self.chunk_rows = max(_LEAST_ROWS, _CHUNK_CELLS // len(self.columns))

    def records(self) -> Iterator[Record]:
        """Those that are not blank."""
        raise NotImplementedError

    def header(self, expected: Sequence[Hashable]) -> list[Hashable]:
        """The columns' names, as pandas.read_csv gives them. This also finds the `first_rows` below them."""
        stated = self.reading.header_line
        head = list(islice(dropwhile(lambda record: record[0] < (stated or 0), self.records()), _HEAD))
        if not head:
            raise InputError(f"{self.path} has no rows.")
        self.check_width(max(len(cells) for _, cells in head))
        if stated == 0:
            self.first_rows = head
            return list(range(len(head[0][1])))
        (line, names), *below = head if stated else head[_find_header(self.path, head, expected) :]
        if not below:
            raise InputError(f"{self.path} has a header, on line {line}, and no rows below it.")
        if _holds_units(below[0][1], below[1:]):
            self.note(f"Line {below.pop(0)[0]} of {self.path} is left out: it holds units, not values.")
        self.first_rows = below
        named = [name if name.strip() else "" for name in names]
        return list(TextParser([named], skip_blank_lines=False).read().columns)

    def check_width(self, width: int) -> None:
        limits.check(
            f"columns in {self.path}", width, limits.COLUMNS, "Keep only those that the model takes."
        )

    def blocks(self) -> Iterator[pa.Table]:
        """The chunks, with any row of totals."""
        records = dropwhile(lambda record: record[0] < self.first_rows[0][0], self.records())
        while block := list(islice(records, self.chunk_rows)):
            yield self.chunk_of(block)

    def chunk_of(self, records: list[Record]) -> pa.Table:
        width = len(self.columns)
        rows = pa.array([cells for _, cells in records], pa.list_(pa.large_string()))
        text = pc.utf8_trim(pc.list_slice(rows, 0, width, return_fixed_size_list=True).flatten(), "\0")
        text = pc.if_else(pc.is_in(text, pa.array(GAPS)), None, text)
        columns = {str(place): text[place::width] for place in range(width)}
        return pa.table(columns | {LINE: pa.array([line for line, _ in records], pa.int64())})

    def chunks(self) -> Iterator[pa.Table]:
        held: list[pa.Table] = []  # a block is held back, so that a row of totals has rows above it
        for block in filter(len, self.blocks()):
            if sum(map(len, held[:-1])) >= self.chunk_rows:
                yield pa.concat_tables(held[:-1])
                del held[:-1]
            held.append(block)
        last = pa.concat_tables(held)
        if _ends_in_totals(rows := self.cells(last), self.first_rows):
            self.note(f"Line {rows.index[-1]} of {self.path} is left out: it holds totals.")
            self.faults.pop(rows.index[-1], None)
            last = last[:-1]
        yield last

    def cells(self, chunk: pa.Table) -> pd.DataFrame:
        """A chunk as a frame, by line and by name."""
        types = None if self.typed else {pa.large_string(): pd.StringDtype("pyarrow")}.get
        frame: pd.DataFrame = chunk.drop_columns(LINE).to_pandas(types_mapper=types)
        return frame.set_axis(chunk[LINE].to_numpy()).set_axis(self.columns, axis=1)

    def whole(self) -> pd.DataFrame:
        cells = self.cells(pa.concat_tables(self.chunks()))
        if self.faults:
            raise InputError(self.faults[min(self.faults)])
        return cells


def _find_header(path: Path, head: list[Record], expected: Sequence[Hashable]) -> int:
    """Which record has the most of the `expected` names, or else is the first that is as wide as the table."""
    wanted = set(map(folded, expected))
    matches = [len(wanted.intersection(map(folded, cells))) for _, cells in head if wanted]
    if 2 * max(matches, default=0) > len(wanted):
        return matches.index(max(matches))
    filled = [_filled(cells) for _, cells in head]
    counts = Counter(place for each in filled for place in each)
    usual = sorted(place for place, count in counts.items() if 2 * count > len(head))
    needed = set(usual[1:] or usual)  # an index column has no name
    found = next((place for place, each in enumerate(filled) if each >= needed), 0)
    (line, names), (_, below) = head[found], head[min(found + 1, len(head) - 1)]
    numeric = [is_number(name) for name, cell in zip(names, below, strict=False) if is_number(cell)]
    counted = [name for name in names if is_number(name)]
    if numeric and all(numeric) and (len(counted) < 2 or counted != list(map(str, range(len(counted))))):
        raise InputError(
            f"{path} seems to have no header: line {line} holds numbers, as in {brief(names, 60)}. "
            "Give the header's line with --header-line, or --header-line 0 if there is none."
        )
    return found


def _holds_units(first: list[str], rest: list[Record]) -> bool:
    """Whether the record below the header has no number, and has words over two or more columns of numbers."""
    if any(cell.strip()[:1].isdigit() or is_number(cell) for cell in first):
        return False
    words = [place for place, word in trimmed(pd.Series(first)).dropna().items() if word != "?"]
    below = pd.DataFrame([cells for _, cells in rest]).reindex(columns=words)
    return sum(_all_numbers(cells) for _, cells in below.items()) > 1


def _ends_in_totals(rows: pd.DataFrame, first_rows: list[Record]) -> bool:
    """Whether the last row is a word such as "Total" and then numbers, and cannot be a row like the others."""
    last, earlier = trimmed(rows.iloc[-1]).dropna(), rows.iloc[:-1]
    if last.empty or earlier.empty or not _TOTAL.fullmatch(folded(last.iloc[0])):
        return False
    labels, totals = earlier[last.index[0]], last.iloc[1:]
    if trimmed(labels).isin(last.head(1)).any() or not all(map(is_number, totals)):
        return False
    sparse = all(len(last) < len(_filled(cells)) for line, cells in first_rows if line < rows.index[-1])
    return (
        sparse or _all_numbers(labels) or any(_adds_up(earlier[name], each) for name, each in totals.items())
    )


def _filled(cells: list[str]) -> set[int]:
    return {place for place, cell in enumerate(cells) if cell.strip()}


def _all_numbers(cells: pd.Series) -> bool:
    text = trimmed(cells).dropna()
    return not text.empty and all(map(is_number, text))


def _adds_up(cells: pd.Series, total: str) -> bool:
    try:
        *parts, whole = (float(cell.replace(",", ".")) for cell in [*trimmed(cells).dropna(), total])
    except ValueError:
        return False
    return len(parts) > 1 and math.isclose(sum(parts), whole, rel_tol=1e-3)
