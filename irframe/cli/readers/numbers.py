"""Numbers as people write them: 1,234.5, 1.234,5, 1 234,5, (12) and 12-."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from irframe.errors import InputError

_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '"
)
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?=\{mark}?[0-9])([1-9][0-9]{{0,2}}([{other}' ][0-9]{{3}})+|[0-9]*)(\{mark}[0-9]*)?([eE][-+]?[0-9]+)?"
    )
    for mark, other in (".,", ",.")
}
_NEGATIVE = re.compile(r"\((.*)\)|(.*)-")
_EITHER = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SAMPLE = 50


def is_number(text: str) -> bool:
    return bool(_marks(_tidied(text)))


def shows(mark: str, cells: Iterable[object]) -> bool:
    """Whether one of the cells is a number with this decimal mark, and with no other."""
    return any(isinstance(cell, str) and mark in cell and _marks(_tidied(cell)) == mark for cell in cells)


def unmistakable(number: float) -> str:
    """A number as text in which the point cannot be taken to stand between thousands."""
    text = repr(number).removesuffix(".0")
    return f"{text}0" if _EITHER.fullmatch(text) else text


class Numerals:
    """How one file writes its numbers, as far as its columns have shown."""

    def __init__(self, file: object, decimal: str | None, separator: str | None) -> None:
        self.file, self.decimal, self.separator = file, decimal, separator
        self.shown: set[str] = set()

    def learn(self, columns: Iterable["pd.Series[Any]"]) -> None:
        for cells in columns:
            marks = _sampled_marks(cells)
            if 2 * sum(map(bool, marks)) > len(marks):
                self.shown |= {each for each in marks if len(each) == 1}

    @property
    def settled(self) -> str | None:
        """The mark that is taken for a decimal one even in 1.234 or 1,234."""
        if self.decimal:
            return self.decimal
        if self.shown == {","}:
            return None if self.separator == "," else ","
        # A semicolon between fields is the sign of a decimal comma.
        return "." if self.shown == {"."} or self.separator != ";" else None

    def read(self, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        """The numbers in a column of text, with NaN for each cell that holds none."""
        mark = self.decimal or self._mark(cells)
        if mark == "." or not cells.str.contains(".", regex=False).any():
            numbers: pd.Series[Any] = pd.to_numeric(cells, errors="coerce")
            if numbers.count() == cells.count():
                return numbers
        respelt = {text: _respelt(text, mark) for text in cells.dropna().unique()}
        return pd.to_numeric(cells.map(respelt), errors="coerce")

    def _mark(self, cells: "pd.Series[Any]") -> str:
        marked = cells[cells.str.contains("[.,\uff0c\uff0e]", na=False)]
        either = marked.str.fullmatch(rf"\W?{_EITHER.pattern}\W?")
        marks = _sampled_marks(marked[~either])
        if "." in marks or "," in marks:
            return max(".,", key=marks.count)
        unclear = marked[either]
        if unclear.empty:
            return "," if self.shown == {","} else "."
        if self.settled and (len(self.shown) == 1 or self.settled in unclear.iloc[0]):
            return self.settled
        raise InputError(
            f"Line {unclear.index[0]} of {self.file} has {unclear.iloc[0]!r} in the column {cells.name!r}, which could "
            "be a decimal or thousands. Name the decimal mark, with --decimal . or --decimal ,"
        )


def mostly_numbers(cells: "pd.Series[Any]") -> bool:
    marks = _sampled_marks(cells)
    first = [is_number(text) for text in cells.dropna().head(_SAMPLE)]
    return 2 * sum(map(bool, marks)) >= len(marks) or 2 * sum(first) > len(first)


def _sampled_marks(cells: "pd.Series[Any]") -> list[str]:
    return [_marks(_tidied(text)) for text in cells.dropna().head(100 * _SAMPLE).unique()[:_SAMPLE].tolist()]


def _marks(text: str) -> str:
    """The decimal marks with which `text` is a number."""
    return "".join(mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(text))


def _tidied(text: str) -> str:
    text = (text if text.isascii() else text.translate(_PLAIN)).strip()
    negative = _NEGATIVE.fullmatch(text)
    return f"-{negative[1] or negative[2]}" if negative else text


def _respelt(text: str, mark: str) -> str | None:
    text = _tidied(text)
    if _SPELLINGS[mark].fullmatch(text):
        return re.sub(rf"[^-+0-9eE{mark}]", "", text).replace(mark, ".")
    return text if text.lstrip("+-").lower() in ("inf", "infinity") else None
