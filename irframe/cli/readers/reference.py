"""Reading `--data` as the model was fitted on it: the same columns, names and types."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from irframe.cli.readers import Reading
from irframe.cli.readers.agreement import check_agreement
from irframe.cli.readers.chunks import Chunk
from irframe.cli.readers.columns import Columns
from irframe.cli.readers.expectations import Expectations
from irframe.cli.readers.header import UNNAMED
from irframe.cli.readers.tables import TableFile, open_table
from irframe.cli.readers.trials import DROP, accepted_form
from irframe.cli.readers.words import Vocabulary, rarer_spellings
from irframe.cli.streams import aside, note
from irframe.errors import InputError, brief, listed, unknown


def read_table(path: Path, reading: Reading | None = None) -> pd.DataFrame:
    """A table as pandas.read_csv gives a clean copy of it."""
    return read_reference(path, None, reading or Reading())


def read_labelled(path: Path, label: str, reading: Reading) -> tuple[pd.DataFrame, "pd.Series[Any]"]:
    """A table and its labels. No model says how categories are spelt, so each takes its commonest spelling."""
    frame = read_table(path, reading)
    column = Vocabulary(frame.columns).spelt(label)
    if column not in frame:
        raise InputError(f"In --label: {unknown('column', label, frame.columns)}")
    for name, cells in frame.select_dtypes(["object", "string", "category"]).items():
        if name not in Vocabulary(reading.verbatim) and (changes := rarer_spellings(cells)):
            rare, usual = next(iter(changes.items()))
            note(f"In the column {name!r} of {path}, {brief(rare, 40)} is read as {brief(usual, 40)}.")
            frame[name] = cells.astype(object).replace(changes)
    labels = frame.pop(column)
    if labels.hasnans:
        raise InputError(
            f"The column {label!r} of {path} is empty in row {labels.isna().argmax()}, counted from 0. "
            "Give each row a label, or leave such rows out."
        )
    return frame, labels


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
    rows_file = None if rows is None else open_table(rows, reading, expected.names or file.columns)
    others = rows_file.columns if rows_file else None
    for flag in ("drop", "dates", "verbatim"):
        known = Vocabulary([*file.columns, *(others or [])])
        if strange := [name for name in getattr(reading, flag) if name not in known]:
            raise InputError(f"In --{flag}: {unknown('column', strange[0], file.columns)}")
    chunk = file.whole()
    dropped = set(map(Vocabulary(file.columns).spelt, reading.drop))
    names = [name for name in file.columns if name not in dropped]
    if expected.names:
        sources = _named(names, expected, file)
    else:
        sources = {name: name for name in _unnamed(chunk, names, expected, file, others)}
    columns = Columns(file, chunk, sources, expected.categories)
    for name in map(Vocabulary(sources).spelt, reading.dates):
        if name in sources and columns.frame[name].dtype.kind != "M":
            if name not in columns.dates:
                raise InputError(f"The column {name!r} of {path} does not hold dates. Try --date-format.")
            columns.frame[name] = columns.dates.pop(name)
            columns.changed.discard(name)
    with aside():
        frame = columns.frame if model is None else accepted_form(columns, expected, others or [])
        if model is not None and rows_file and rows != path:
            check_agreement(frame, file, rows_file, expected)
    return frame.reset_index(drop=True)


def _named(names: list[Hashable], expected: Expectations, file: TableFile) -> dict[Hashable, Hashable]:
    """For each column of the model, its name in the file."""
    if file.reading.header_line == 0 and len(names) == len(expected.names):
        return dict(zip(expected.names, names, strict=True))
    own = Vocabulary(names)
    if missing := [name for name in expected.names if name not in own]:
        raise InputError(
            f"{file.path} lacks these columns of the model: {listed(missing)}. It has: {listed(names)}."
            + layout_advice(file, len(missing) == len(expected.names))
        )
    names = [own.spelt(name) for name in expected.names]
    spaced = expected.underscores and [str(name).replace(" ", "_") for name in names] == expected.names
    return dict(zip(names if spaced else expected.names, names, strict=True))


def layout_advice(file: TableFile, lost: bool) -> str:
    """What to try when `lost`, which means that no column was found."""
    return " If those are not its columns, pass --separator, --header-line or --sheet." * (
        lost and not file.typed
    )


def _unnamed(
    chunk: Chunk,
    names: list[Hashable],
    expected: Expectations,
    file: TableFile,
    others: Sequence[Hashable] | None,
) -> list[Hashable]:
    """The columns for a model that does not name its own: all but an index and a label, where those can be told."""
    width, cells = expected.width, chunk.frame[names]
    if cells.shape[1] != width:
        blank = [name for name in cells if str(name).startswith(UNNAMED)]
        cells = cells.drop(
            columns=[name for name in blank if name == cells.columns[0] or cells[name].isna().all()]
        )
    if cells.shape[1] != width:
        wanted = Vocabulary(cells.columns if others is None else others)
        absent = [name for name in cells if name not in wanted]
        counters = [name for name in cells.columns[:1] if width and _counts(cells[name])]
        few = [name for name in cells if width and cells[name].nunique() == len(expected.classes)]
        labels = [name for name, text in chunk.text(few).items() if set(text.unique()) == expected.classes]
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
    return list(cells.columns)


def _counts(cells: "pd.Series[Any]") -> bool:
    """Whether a column is an index: whole numbers, none of which stands twice."""
    text = cells.astype(str)
    return bool(text.str.fullmatch(r"\d+").all() and text.is_unique)
