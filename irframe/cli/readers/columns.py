"""Giving a file's columns of text their types."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from irframe.cli.readers import dates
from irframe.cli.readers.chunks import Chunk
from irframe.cli.readers.numbers import Numerals, mostly_numbers, shows
from irframe.cli.readers.tables import GAPS, TableFile
from irframe.cli.readers.texts import NAME_THE_ENCODING
from irframe.cli.readers.words import Vocabulary, bare
from irframe.errors import InputError, brief

BOOLEANS = {"true": True, "false": False}
ERROR = r"#[^\sa-z]+[!?]|#N/?[ABDV]|#GETTING_DATA|###+|Err:[0-9]{3}"
"""Such as #DIV/0! and #NAME?, in the languages of Excel and of LibreOffice."""


def filled(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """The cells as they are spelt, with NaN for gaps."""
    return cells.mask(cells.isin(GAPS))


def trimmed(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    return filled(cells.str.strip())


def without_errors(text: "pd.Series[Any]", file: TableFile) -> "pd.Series[Any]":
    """The cells with NaN for a spreadsheet's error values, of which the user is told."""
    errors = text.str.fullmatch(ERROR, na=False)
    if errors.any():
        line = errors.idxmax()
        file.note(
            f"The column {text.name!r} of {file.path} has a spreadsheet's error values, which are read as "
            f"missing. The first is {text[errors].iloc[0]!r}, on line {line}."
        )
    return text.mask(errors)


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


def unread_text(
    chunk: Chunk, names: Sequence[Hashable], file: TableFile, numerals: Numerals
) -> dict[Hashable, "pd.Series[Any]"]:
    """Those of the columns whose numbers pandas did not read, or may have misread. `numerals` learns from all."""
    kinds = {name: dtype.kind for name, dtype in chunk.frame.dtypes.items()}
    floats = [name for name in names if kinds[name] == "f"]
    if file.decimal not in numerals.shown and shows(file.decimal, chunk.text(floats, 50).to_numpy().flat):
        numerals.shown.add(file.decimal)

    def learnt(some: list[Hashable]) -> dict[Hashable, "pd.Series[Any]"]:
        text = dict(chunk.text(some).items())
        numerals.learn(trimmed(cells.head(2000)) for cells in text.values())
        return text

    words = learnt([name for name in names if kinds[name] not in "iuf"])
    return words if numerals.settled == file.decimal else words | learnt(floats)


class Columns:
    """A file's columns as pandas.read_csv types those of a clean file. Dates are ISO text."""

    def __init__(
        self,
        file: TableFile,
        chunk: Chunk,
        sources: Mapping[Hashable, Hashable],
        known: Mapping[Hashable, Vocabulary],
    ) -> None:
        """`sources` has the file's name for each column, and `known` the categories that the model was fitted on."""
        self.file, self.reading, self.chunk, self.sources = file, file.reading, chunk, sources
        self.dates: dict[Hashable, pd.Series[Any]] = {}
        """The columns that hold dates, as dates."""
        self.changed: set[Hashable] = set()
        """The columns that pandas would have left as they are spelt, and that are not."""
        self.doubts: list[str] = []
        """What may be why a model refuses the table."""
        values = {name: chunk.frame[source] for name, source in sources.items()}
        if file.typed:
            self.changed = {name for name in values if values[name].dtype.kind == "M"}
            # An encoder that was fitted on text may take any date for an unknown category.
            values |= {name: cells for name, cells in self.originals().items() if name in known}
            self.changed -= set(known)
        else:
            self.numerals = Numerals(file.path, file.reading.decimal, file.separator)
            verbatim = Vocabulary(file.reading.verbatim)
            words = [source for name, source in sources.items() if name in verbatim or name in known]
            others = [source for source in sources.values() if source not in words]
            text = dict(chunk.text(words).items())
            self.numerals.learn(trimmed(cells.head(2000)) for cells in text.values())
            text |= unread_text(chunk, others, file, self.numerals)
            for name, source in sources.items():
                if name in verbatim:
                    values[name] = text[source]
                elif source in text:
                    values[name] = self._typed(pd.Series(text[source], name=name), known.get(name))
                elif file.decimal == "," and values[name].dtype.kind == "f":
                    self.changed.add(name)
        self.frame = pd.DataFrame(values)

    def originals(self, rows: int | None = None) -> dict[Hashable, "pd.Series[Any]"]:
        """The first `rows` of the `changed` columns, as they are spelt."""
        sources = {name: source for name, source in self.sources.items() if name in self.changed}
        text = self.chunk.text(list(sources.values()), rows)
        return {name: text[source] for name, source in sources.items()}

    def _typed(self, cells: "pd.Series[Any]", known: Vocabulary | None) -> "pd.Series[Any]":
        given, text = filled(cells), trimmed(cells)
        spelt, text = text, text.mask(text.str.fullmatch(ERROR, na=False))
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
                without_errors(spelt, self.file)
                return flags
        if mostly_numbers(text):
            if text.str.len().max() > 18 and not given.str.contains("[^-+0-9]", na=False).any():
                return filled(
                    self.chunk.frame[self.sources[cells.name]]
                )  # a float would lose digits of these
            numbers = self.numerals.read(text)
            words = text[numbers.isna() & text.notna()]
            if known is None and len(words) and _among_numbers(text, words):
                raise InputError(
                    f"Line {words.index[0]} of {self.file.path} has {brief(words.iloc[0], 60)} among the numbers of "
                    f"the column {cells.name!r}. Mend it, or leave the cell empty. If the column holds categories, "
                    f"pass --verbatim {cells.name!r}; if the model does not take it, --drop {cells.name!r}."
                )
            if self._complete(numbers, text, "number"):
                without_errors(spelt, self.file)
                if text.str.contains("[^-+.0-9einfEINF]").any():
                    self.changed.add(cells.name)
                return numbers
        elif found := dates.spellings(text, self.reading.date_format):
            if len(found) > 1:
                raise dates.unclear(self.file.path, text, found)
            parsed = dates.parse(text, found[0])
            if self._complete(parsed, text, "date"):
                without_errors(spelt, self.file)
                self.dates[cells.name] = parsed
                if found[0] == dates.ISO:
                    return text
                self.changed.add(cells.name)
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


def _among_numbers(text: "pd.Series[Any]", words: "pd.Series[Any]") -> bool:
    if text.str.fullmatch("0[0-9]+", na=False).any():  # codes, such as 007 and A1
        return False
    return 2 * len(words) < text.count() or 2 * words.nunique() < text.nunique()


def _without_strays(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Merge a value with another of the column that looks the same. Otherwise the spelling may be the model's."""
    distinct = set(cells.dropna().unique().tolist())
    changes = {text: plain for text in distinct if (plain := bare(text)) != text and plain in distinct}
    return cells.replace(changes) if changes else cells
