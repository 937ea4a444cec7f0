"""Reading `--data` as the model was fitted on it: the same columns, names and types."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from irframe.cli.readers import Reading
from irframe.cli.readers.columns import Columns
from irframe.cli.readers.formats import open_table
from irframe.cli.readers.tables import UNNAMED, TableFile
from irframe.cli.readers.trials import DROP, Expectations, accepted_form, check_agreement
from irframe.cli.readers.words import Vocabulary, as_text, folded, trimmed
from irframe.cli.streams import aside, note
from irframe.errors import InputError, brief, listed, unknown

_LAYOUT = "If those are not its columns, pass --separator, --header-line or --sheet."


def read_table(path: Path, reading: Reading | None = None) -> pd.DataFrame:
    """A table as pandas.read_csv gives a clean copy of it."""
    return read_reference(path, None, reading or Reading())


def read_labelled(path: Path, label: str, reading: Reading) -> tuple[pd.DataFrame, pd.Series]:
    """A table and its labels. No model says how categories are spelt, so each takes its commonest spelling."""
    frame = read_table(path, reading)
    column = Vocabulary(frame.columns).spelt(label)
    if column not in frame:
        raise InputError(f"In --label: {unknown('column', label, frame.columns)}")
    for name, cells in frame.select_dtypes(["object", "string", "category"]).items():
        texts = [text for text in cells.value_counts().index if isinstance(text, str)]
        usual = {folded(text): text for text in reversed(texts)}
        rare = {text: usual[folded(text)] for text in texts if usual[folded(text)] != text}
        if rare and name not in Vocabulary(reading.verbatim):
            note(f"In the column {name!r} of {path}, {brief(list(rare))} take their commonest spelling.")
            frame[name] = cells.astype(object).replace(rare)
    labels = frame.pop(column)
    if labels.hasnans:
        raise InputError(
            f"The column {label!r} of {path} is empty in row {labels.isna().argmax()}, counted from 0. "
            "Give each row a label, or leave such rows out."
        )
    return frame, labels


def read_reference(
    path: Path,
    model: Any,
    reading: Reading,
    rows: Path | Sequence[Hashable] | None = None,
    all_dates: bool = False,
) -> pd.DataFrame:
    """The columns of a table that `model` takes, in the form that it takes.

    `rows` is the file of rows to be explained, or the names of all the columns that the model is known to take.
    Dates stay text unless the model or the user wants them, or with `all_dates`.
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
    dropped = list(map(Vocabulary(file.columns).spelt, reading.drop))
    if reading.id and reading.id not in Vocabulary(expected.names):
        dropped.append(Vocabulary(file.columns).spelt(reading.id))
    cells = file.whole().drop(columns=dropped, errors="ignore")
    if expected.names:
        names = find_columns(file, list(cells.columns), expected.names, "the model")
        spaced = expected.underscores and [str(name).replace(" ", "_") for name in names] == expected.names
        cells = cells[names].set_axis(names if spaced else expected.names, axis=1)
    else:
        cells = _features(cells, expected, file, others)
    columns = Columns(file, cells, expected.categories)
    for name in [*map(Vocabulary(cells.columns).spelt, reading.dates), *(columns.dates if all_dates else ())]:
        if name in cells and columns.frame[name].dtype.kind != "M":
            if name not in columns.dates:
                raise InputError(f"The column {name!r} of {path} does not hold dates. Try --date-format.")
            columns.frame[name] = columns.dates.pop(name)
            columns.originals.pop(name, None)
    with aside():
        frame = columns.frame if model is None else accepted_form(columns, expected, others or [])
        if model is not None and rows_file and rows != path:
            check_agreement(frame, file, rows_file, expected)
    return frame.reset_index(drop=True)


def find_columns(file: TableFile, names: list[Any], wanted: list[Any], whose: str) -> list[Hashable]:
    """For each `wanted` column, which of the file's `names` it has."""
    kept = [name for name in names if name not in Vocabulary(file.reading.drop)]
    if file.reading.header_line == 0 and len(kept) == len(wanted):
        return kept
    own = Vocabulary(names)
    if missing := [name for name in wanted if name not in own]:
        advice = " If the model does not take them, pass --drop." * (whose == "--data")
        raise InputError(
            f"{file.path} lacks these columns of {whose}: {listed(missing)}. It has: {listed(names)}."
            + (f" {_LAYOUT}" if missing == wanted and not file.typed else advice)
        )
    return [own.spelt(name) for name in wanted]


def _features(
    cells: pd.DataFrame, expected: Expectations, file: TableFile, others: Sequence[Hashable] | None
) -> pd.DataFrame:
    """The columns for a model that does not name its own: all but an index and a label, where those can be told."""
    width = expected.width
    if cells.shape[1] != width:
        blank = [name for name in cells if str(name).startswith(UNNAMED)]
        idle = [name for name in blank if name == cells.columns[0] or trimmed(cells[name]).isna().all()]
        cells = cells.drop(columns=idle)
    surplus = cells.shape[1] - width if width else 1
    if 0 < surplus < cells.shape[1]:
        wanted = Vocabulary(cells.columns if others is None else others)
        absent = [name for name in cells if name not in wanted]
        counter = [name for name in cells.columns[:1] if width and _counts(cells[name])]
        few = [name for name in cells if width and cells[name].nunique() == len(expected.classes)]
        labels = [name for name in few if set(as_text(cells[name])) == expected.classes]
        label = labels if len(labels) == 1 else []
        guesses = (list(dict.fromkeys(each)) for each in (absent, label, absent + counter, label + counter))
        if spare := next((each for each in guesses if len(each) == surplus), None):
            note(f"These columns of {file.path} are not given to the model: {listed(spare)}.")
            cells = cells.drop(columns=spare)
    if not cells.shape[1] or width not in (None, cells.shape[1]):
        raise InputError(
            f"The model takes {width or 'some'} columns, and {file.path} has {cells.shape[1]}: {listed(cells.columns)}."
            + (f" {DROP}" if cells.shape[1] > (width or 0) else f" {_LAYOUT}" * (not file.typed))
        )
    return cells


def _counts(cells: pd.Series) -> bool:
    """Whether a column is an index: whole numbers, none of which stands twice."""
    return bool(as_text(cells).str.fullmatch(r"\s*\+?\d+\s*", na=False).all() and cells.is_unique)
