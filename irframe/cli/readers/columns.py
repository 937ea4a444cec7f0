"""Giving a file's columns of text their types."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from irframe.cli.readers import dates
from irframe.cli.readers.numbers import Numerals, mostly_numbers
from irframe.cli.readers.tables import GAPS, TableFile
from irframe.cli.readers.texts import NAME_THE_ENCODING
from irframe.cli.readers.words import Vocabulary, bare
from irframe.errors import InputError, brief

BOOLEANS = {"true": True, "false": False}


def filled(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """The cells as they are spelt, with NaN for gaps."""
    return cells.mask(cells.isin(GAPS))


def trimmed(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    return filled(cells.str.strip())


def respelt(cells: "pd.Series[Any]", known: Vocabulary, file: TableFile) -> "pd.Series[Any]":
    """Categories in the spelling that is known for them."""
    distinct = cells.dropna().unique().tolist()
    if file.assumed and (strange := [text for text in distinct if not text.isascii() and text not in known]):
        raise InputError(
            f"{file.path} is not UTF-8, and {brief(strange[0])} is no known value of {cells.name!r}. "
            + NAME_THE_ENCODING
        )
    changes = {text: new for text in distinct if (new := known.spelt(text)) != text}
    return cells.map(lambda text: changes.get(text, text)) if changes else cells


class Columns:
    """A file's columns as pandas.read_csv types those of a clean file. Dates are ISO text."""

    def __init__(self, file: TableFile, cells: pd.DataFrame, known: Mapping[Hashable, Vocabulary]) -> None:
        """`known` has the categories that the model was fitted on."""
        self.file, self.reading = file, file.reading
        self.dates: dict[Hashable, pd.Series[Any]] = {}
        """The columns that hold dates, as dates."""
        self.originals: dict[Hashable, pd.Series[Any]] = {}
        """The columns that pandas would have left as they are spelt, and that are not."""
        self.doubts: list[str] = []
        """What may be why a model refuses the table."""
        if file.typed:
            self.frame = cells.copy(deep=False)
            for name in cells.select_dtypes(["datetime", "datetimetz"]):
                self.originals[name] = cells[name].astype(str).where(cells[name].notna())
                if (
                    name in known
                ):  # an encoder that was fitted on text may take any date for an unknown category
                    self.frame[name] = self.originals.pop(name)
            return
        self.numerals = Numerals(file.path, file.reading.decimal, file.separator)
        verbatim = Vocabulary(file.reading.verbatim)
        typed = {name: _plain(cells[name]) for name in cells if name not in verbatim and name not in known}
        plain = {name: numbers for name, numbers in typed.items() if numbers is not None}
        self.numerals.learn(trimmed(cells[name].head(2000)) for name in cells if name not in plain)
        # Where no comma is about, a point is a decimal point, and plain numbers need no second look.
        if file.separator == ";" or "," in {file.reading.decimal, *self.numerals.shown}:
            self.numerals.learn(trimmed(cells[name].head(2000)) for name in plain)
            plain = {}
        elif any(cells[name].head(50).str.contains(r"\.(?:\d{1,2}|\d{4,})$").any() for name in plain):
            self.numerals.shown.add(".")
        plain |= {name: filled(cells[name]) for name in cells if name in verbatim}
        self.frame = pd.DataFrame(
            {
                name: plain[name] if name in plain else self._typed(cells[name], known.get(name))
                for name in cells
            }
        )

    def _typed(self, cells: "pd.Series[Any]", known: Vocabulary | None) -> "pd.Series[Any]":
        given, text = filled(cells), trimmed(cells)
        sample = text.dropna().head(1000).unique().tolist()
        if known is not None and 2 * sum(value in known for value in sample) > len(sample):
            return respelt(given, known, self.file)
        if known is not None and len(sample):
            self.doubts.append(
                f"The column {cells.name!r} has values such as {brief(sample[0], 40)}, and the model was fitted on "
                f"ones such as {brief(next(iter(known.exact)), 40)}."
            )
        if len(sample) and all(value.lower() in BOOLEANS for value in sample):
            flags = text.str.lower().map(BOOLEANS)
            if flags.count() == text.count():
                return flags
        if mostly_numbers(text):
            numbers = self.numerals.read(text)
            if self._complete(numbers, text, "number"):
                if text.str.contains("[^-+.0-9einfEINF]").any():
                    self.originals[cells.name] = given
                return numbers
        elif found := dates.spellings(text, self.reading.date_format):
            if len(found) > 1:
                raise dates.unclear(self.file.path, text, found)
            parsed = dates.parse(text, found[0])
            if self._complete(parsed, text, "date"):
                self.dates[cells.name] = parsed
                if found[0] == dates.ISO:
                    return text
                self.originals[cells.name] = given
                return parsed.astype(str).where(parsed.notna())
        return _without_strays(given) if known is None else respelt(given, known, self.file)

    def _complete(self, values: "pd.Series[Any]", text: "pd.Series[Any]", kind: str) -> bool:
        unread = text[values.isna() & text.notna()]
        if len(unread):
            self.doubts.append(
                f"The column {text.name!r} is read as text, since line {unread.index[0]} has "
                f"{brief(unread.iloc[0], 60)}, which is no {kind}."
            )
        return unread.empty


def _plain(cells: "pd.Series[Any]") -> "pd.Series[Any] | None":
    try:
        return pd.to_numeric(filled(cells))
    except ValueError:
        return None


def _without_strays(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Merge a value with another of the column that looks the same. Otherwise the spelling may be the model's."""
    distinct = set(cells.dropna().unique().tolist())
    changes = {text: plain for text in distinct if (plain := bare(text)) != text and plain in distinct}
    return cells.replace(changes) if changes else cells
