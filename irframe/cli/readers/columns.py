"""Giving a file's columns of text their types."""

import io
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from irframe.cli.readers import dates
from irframe.cli.readers.numbers import SAMPLE, is_number
from irframe.cli.readers.tables import TableFile
from irframe.cli.readers.texts import NAME_THE_ENCODING
from irframe.cli.readers.words import ERROR, Vocabulary, as_text, bare, trimmed
from irframe.errors import InputError, brief

BOOLEANS = {"true": True, "false": False}


class Columns:
    """A file's columns as pandas.read_csv types those of a clean file. Dates are ISO text."""

    def __init__(self, file: TableFile, cells: pd.DataFrame, known: Mapping[Hashable, Vocabulary]) -> None:
        """`known` has the categories that the model was fitted on."""
        self.file, self.known, self.verbatim = file, known, Vocabulary(file.reading.verbatim)
        self.dates: dict[Hashable, pd.Series] = {}
        """The columns that hold dates, as dates."""
        self.originals: dict[Hashable, pd.Series] = {}
        """The cells of each column that pandas would have left as it is spelt, and that is not."""
        self.doubts: list[str] = []
        """What may be why a model refuses the table."""
        if not file.typed:
            file.numerals.learn(cells)
        self.frame = pd.DataFrame({name: self._typed(column) for name, column in cells.items()})

    def _typed(self, cells: pd.Series) -> pd.Series:
        name, numerals = cells.name, self.file.numerals
        if self.file.typed:
            if cells.dtype.kind == "M" and name in self.known:
                return as_text(cells)  # an encoder of text may take any date for an unknown category
            if cells.dtype.kind == "M":
                self.originals[name] = cells
            return cells
        if name in self.verbatim:
            return as_text(cells)
        if name not in self.known and (numbers := numerals.read_plain(cells)) is not None:
            if numerals.settled == "," and numbers.dtype.kind == "f":
                self.originals[name] = cells
            return numbers
        return self._by_value(cells)

    def _by_value(self, cells: pd.Series) -> pd.Series:
        """Each distinct cell is read once, under the line on which it first stands."""
        codes, _ = cells.factorize(use_na_sentinel=False)
        name, distinct = cells.name, cells[~pd.Index(codes).duplicated()]
        given, text, known = as_text(distinct), trimmed(distinct), self.known.get(name)

        def spread(values: pd.Series) -> pd.Series:
            return values.iloc[codes].set_axis(cells.index)

        sample = text.dropna().head(1000).tolist()
        if known and sample:
            if 2 * sum(value in known for value in sample) > len(sample):
                return spread(respelt(given, known, self.file))
            self.doubts.append(
                f"The column {name!r} has values such as {brief(sample[0], 40)}, and the model was fitted on "
                f"ones such as {brief(next(iter(known.exact)), 40)}."
            )
        numeric, counts = list(map(is_number, sample[:SAMPLE])), np.bincount(codes)[text.notna()][:SAMPLE]
        share = max(np.mean(numeric), np.average(numeric, weights=counts)) if sample else 1
        if share >= 0.5:
            if text.str.len().max() > 18 and not given.str.contains("[^-+0-9]", na=False).any():
                # What pandas makes of whole numbers that are too long for a float depends on its version.
                long = pd.read_csv(io.StringIO(given.to_csv()), index_col=0).iloc[:, 0]
                return spread(long.mask(given.isna()))
            if self._complete(distinct, numbers := self.file.numerals.read(text), "numbers"):
                if text.str.contains("[^-+.0-9einfEINF]", na=False).any():
                    self.originals[name] = cells
                return spread(numbers)
            has_codes = text.str.fullmatch("0[0-9]+", na=False).any()  # such as 007, beside A1
            if share > 0.5 and not known and not has_codes:
                raise InputError(
                    f"{self.doubts[-1]} Mend it, or leave the cell empty. If the column holds categories, pass "
                    f"--verbatim {name!r}; if the model does not take it, --drop {name!r}."
                )
        elif all(value.lower() in BOOLEANS for value in sample):
            if self._complete(distinct, flags := text.str.lower().map(BOOLEANS), "booleans"):
                return spread(flags)
        elif spelling := dates.spelling_of(text, self.file.path, self.file.reading.date_format):
            parsed = dates.parse(text, spelling)
            if self._complete(distinct, parsed, "dates"):
                self.dates[name] = spread(parsed)
                if spelling != dates.ISO:
                    self.originals[name], text = cells, as_text(parsed)
                return spread(text)
        return spread(respelt(given, known, self.file) if known else _without_strays(given))

    def _complete(self, cells: pd.Series, values: pd.Series, kind: str) -> bool:
        for _, message in unread(cells, values, self.file):
            self.doubts.append(f"{message}, which otherwise holds {kind}.")
            return False
        return True


def unread(cells: pd.Series, values: pd.Series, file: TableFile) -> Iterator[tuple[Any, str]]:
    """Each line whose cell gave no value, with the start of a message. Error values get one note, after those."""
    lost = cells[values.isna()]
    for line, cell in trimmed(lost).dropna().items():
        yield line, f"Line {line} of {file.path} has {brief(cell, 60)} in the column {cells.name!r}"
    for line, cell in lost[lost.astype(str).str.strip().str.fullmatch(ERROR, na=False)].head(1).items():
        file.note(
            f"The column {cells.name!r} of {file.path} has a spreadsheet's error values, which are read as "
            f"missing. The first is {cell!r}, on line {line}."
        )


def respelt(cells: pd.Series, known: Vocabulary, file: TableFile) -> pd.Series:
    """Categories in the spelling that is known for them."""
    distinct = cells.dropna().unique().tolist()
    if file.assumed and (strange := [text for text in distinct if not text.isascii() and text not in known]):
        raise InputError(
            f"{file.path} is not UTF-8, and {brief(strange[0])} is no known value of {cells.name!r}. "
            + NAME_THE_ENCODING
        )
    changes = {text: new for text in distinct if (new := known.spelt(text)) != text}
    return cells.map(lambda text: changes.get(text, text)) if changes else cells


def _without_strays(cells: pd.Series) -> pd.Series:
    """Merge a value with another of the column that looks the same. Otherwise the spelling may be the model's."""
    plain = cells[cells.str.contains("^ | $|[^ -~]", na=False)].map(bare)
    return cells if plain.empty else plain[plain.isin(cells)].reindex(cells.index).fillna(cells)
