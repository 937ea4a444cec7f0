"""Reading `--data` as the model was fitted on it: the same columns, names and types."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from irframe.cli.readers import Reading
from irframe.cli.readers.columns import Columns
from irframe.cli.readers.expectations import Expectations
from irframe.cli.readers.header import UNNAMED
from irframe.cli.readers.tables import TableFile, open_table
from irframe.cli.readers.trials import DROP, accepted_form
from irframe.cli.readers.words import Vocabulary
from irframe.cli.streams import aside, note
from irframe.errors import InputError, listed, unknown


def read_table(path: Path, reading: Reading | None = None) -> pd.DataFrame:
    """A table as pandas.read_csv gives a clean copy of it."""
    return read_reference(path, None, reading or Reading())


def read_reference(
    path: Path, model: Any, reading: Reading, rows: Path | Sequence[Hashable] | None = None
) -> pd.DataFrame:
    """The columns of a table that `model` takes, in the form that it takes.

    `rows` is the file of rows to be explained, or the names of all the columns that the model is known to take.
    """
    expected = Expectations(model)
    if isinstance(rows, Sequence):
        expected.names, rows = expected.names or list(rows), None
    file = open_table(path, reading, expected.names)
    others = None if rows is None else open_table(rows, reading, expected.names or file.columns).columns
    for flag in ("drop", "dates", "verbatim"):
        known = Vocabulary([*file.columns, *(others or [])])
        if strange := [name for name in getattr(reading, flag) if name not in known]:
            raise InputError(f"In --{flag}: {unknown('column', strange[0], file.columns)}")
    cells = file.whole()
    dropped = set(map(Vocabulary(file.columns).spelt, reading.drop))
    cells = cells[[name for name in file.columns if name not in dropped]]
    cells = _named(cells, expected, file) if expected.names else _unnamed(cells, expected, file, others)
    columns = Columns(file, cells, expected.categories)
    for name in map(Vocabulary(cells.columns).spelt, reading.dates):
        if name in cells and columns.frame[name].dtype.kind != "M":
            if name not in columns.dates:
                raise InputError(f"The column {name!r} of {path} does not hold dates. Try --date-format.")
            columns.frame[name] = columns.dates.pop(name)
            columns.originals.pop(name, None)
    with aside():
        frame = columns.frame if model is None else accepted_form(columns, expected, others or [])
    return frame.reset_index(drop=True)


def _named(cells: pd.DataFrame, expected: Expectations, file: TableFile) -> pd.DataFrame:
    if file.reading.header_line == 0 and cells.shape[1] == len(expected.names):
        return cells.set_axis(expected.names, axis=1)
    own = Vocabulary(cells.columns)
    if missing := [name for name in expected.names if name not in own]:
        raise InputError(
            f"{file.path} lacks these columns of the model: {listed(missing)}. It has: {listed(cells.columns)}."
            + layout_advice(file, len(missing) == len(expected.names))
        )
    names = [own.spelt(name) for name in expected.names]
    if expected.underscores and [str(name).replace(" ", "_") for name in names] == expected.names:
        return cells[names]
    return cells[names].set_axis(expected.names, axis=1)


def layout_advice(file: TableFile, lost: bool) -> str:
    """What to try when `lost`, which means that no column was found."""
    return " If those are not its columns, pass --separator, --header-line or --sheet." * (
        lost and not file.typed
    )


def _unnamed(
    cells: pd.DataFrame, expected: Expectations, file: TableFile, others: Sequence[Hashable] | None
) -> pd.DataFrame:
    """The columns for a model that does not name its own: all but an index and a label, where those can be told."""
    width = expected.width
    if cells.shape[1] != width:
        blank = [name for name in cells if str(name).startswith(UNNAMED)]
        cells = cells.drop(
            columns=[name for name in blank if name == cells.columns[0] or (cells[name] == "").all()]
        )
    if cells.shape[1] != width:
        absent = [name for name in cells if others is not None and name not in Vocabulary(others)]
        counters = [name for name in cells.columns[:1] if _counts(cells[name])]
        labels = [name for name in cells if width and set(map(str, cells[name].unique())) == expected.classes]
        labels = labels if len(labels) == 1 else []
        for spare in (absent, labels, absent + counters, labels + counters):
            if len(set(spare)) == (cells.shape[1] - width if width else 1) < cells.shape[1]:
                note(
                    f"These columns of {file.path} are not given to the model: {listed(dict.fromkeys(spare))}."
                )
                cells = cells.drop(columns=spare)
                break
            if not width:
                break
    if not cells.shape[1] or width not in (None, cells.shape[1]):
        raise InputError(
            f"The model takes {width or 'some'} columns, and {file.path} has {cells.shape[1]}: {listed(cells.columns)}."
            + (f" {DROP}" if cells.shape[1] > (width or 0) else layout_advice(file, True))
        )
    return cells


def _counts(cells: "pd.Series[Any]") -> bool:
    """Whether a column is an index: whole numbers, none of which stands twice."""
    text = cells.astype(str)
    return bool(text.str.fullmatch(r"\d+").all() and text.is_unique)
