"""Which record of a file names its columns, and which records are not rows."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path

from irframe.cli.readers.grid import Record
from irframe.cli.readers.numbers import is_number
from irframe.cli.readers.words import folded
from irframe.errors import InputError, brief

UNNAMED = "Unnamed: "
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale?|totaal|suma)\W*")


def find_header(path: Path, head: list[Record], expected: Sequence[Hashable]) -> Record:
    """The record that has the most of the `expected` names, or else the first that is as wide as the table."""
    wanted = set(map(folded, expected))
    matches = [len(wanted.intersection(map(folded, record.cells))) for record in head]
    if 2 * max(matches) > len(wanted):
        return head[matches.index(max(matches))]
    filled = [{place for place, cell in enumerate(record.cells) if cell.strip()} for record in head]
    usual = {
        place for place, count in Counter(p for each in filled for p in each).items() if 2 * count > len(head)
    }
    needed = usual - {min(usual)} if len(usual) > 1 else usual  # an index column has no name
    place = next((place for place, each in enumerate(filled) if each >= needed), 0)
    header, below = head[place], head[min(place + 1, len(head) - 1)]
    numeric = [
        is_number(name) for name, cell in zip(header.cells, below.cells, strict=False) if is_number(cell)
    ]
    counted = [name for name in header.cells if is_number(name)]
    if numeric and all(numeric) and (len(counted) < 2 or counted != list(map(str, range(len(counted))))):
        raise InputError(
            f"{path} seems to have no header: line {header.line} holds numbers, as in {brief(header.cells, 60)}. "
            "Give the header's line with --header-line, or --header-line 0 if there is none."
        )
    return header


def column_names(cells: list[str]) -> list[Hashable]:
    """Names as pandas.read_csv gives them, for blank and repeated ones too."""
    seen: Counter[str] = Counter()
    names: list[Hashable] = []
    for place, cell in enumerate(cells):
        name = cell if cell.strip() else f"{UNNAMED}{place}"
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


def holds_units(first: Record, rest: list[Record], gaps: frozenset[str]) -> bool:
    """Whether the record below the header has no number, and has words over two or more columns of numbers."""
    over = [cell.strip() for place, cell in enumerate(first.cells) if _numeric(rest, place)]
    words = [cell for cell in over if cell not in gaps and cell != "?"]
    return len(words) > 1 and not any(cell.strip()[:1].isdigit() or is_number(cell) for cell in first.cells)


def holds_totals(last: Record, earlier: list[Record]) -> bool:
    """Whether the last record is a word such as "Total" and then numbers, and cannot be a row like the others."""
    filled = {place: cell for place, cell in enumerate(last.cells) if cell.strip()}
    place = min(filled)
    word = filled.pop(place)
    if not earlier or not _TOTAL.fullmatch(folded(word)) or not all(map(is_number, filled.values())):
        return False
    sparse = len(filled) + 1 < min(sum(bool(cell.strip()) for cell in record.cells) for record in earlier)
    adds_up = any(_adds_up(_column(earlier, each), total) for each, total in filled.items())
    return word not in _column(earlier, place) and (sparse or adds_up or _numeric(earlier, place))


def _column(records: list[Record], place: int) -> list[str]:
    return [cell for record in records for cell in record.cells[place : place + 1] if cell.strip()]


def _numeric(records: list[Record], place: int) -> bool:
    cells = _column(records, place)
    return bool(cells) and all(map(is_number, cells))


def _adds_up(cells: list[str], total: str) -> bool:
    try:
        *parts, whole = (float(cell.replace(",", ".")) for cell in [*cells, total])
    except ValueError:
        return False
    return len(parts) > 1 and math.isclose(sum(parts), whole, rel_tol=1e-3)
