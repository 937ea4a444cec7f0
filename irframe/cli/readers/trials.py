"""Trying a table on the model, which alone can say what a file leaves open: types, spellings and order."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from irframe.api.adapter import Adapter
from irframe.cli.readers.columns import Columns
from irframe.cli.readers.tables import TableFile
from irframe.cli.readers.words import Vocabulary, as_text
from irframe.cli.streams import note
from irframe.errors import InputError, IrframeError, ModelError, blame, brief, listed
from irframe.models.outputs import named_columns
from irframe.models.recognition import adapt

DROP = "Name the columns that it does not take, such as an index or the label, with --drop."
_FEW_ROWS, _MORE_ROWS, _COLUMNS, _LEVELS = 16, 64, 200, 50
_NONSENSE = "irframe-unknown-category"
_CASES = (str.lower, str.upper, str.title, str.capitalize)


class Expectations:
    """What a fitted model tells of its table: the columns' `names`, their number, and their text `categories`."""

    def __init__(self, model: Any) -> None:
        self.adapter = None if model is None else adapt(model)
        known = self.adapter or Adapter(None)
        self.names: list[Hashable] = list(known.columns or ())
        self.width, self.underscores = known.column_count, known.underscores
        self.classes = set() if known.classes is None else set(map(str, known.classes))
        self.categories = {
            name: Vocabulary(words)
            for name, levels in known.categories().items()
            if (words := [level for level in levels if isinstance(level, str)])
        }

    def answers(self, frame: pd.DataFrame, rows: int = _FEW_ROWS) -> Any:
        """The model's outputs for the first rows, or its error."""
        assert self.adapter
        try:
            with blame(f"On the first rows of --data, the model {self.adapter.name}", ModelError):
                return named_columns(self.adapter(frame.head(rows).reset_index(drop=True).copy()))[0]
        except IrframeError as error:
            return error

    def runs(self, frame: pd.DataFrame) -> bool:
        return not isinstance(self.answers(frame), IrframeError)


def accepted_form(columns: Columns, model: Expectations, others: Sequence[Hashable]) -> pd.DataFrame:
    """The first form of the table that the model runs on. `others` are the names in the file of rows."""
    frame = columns.frame
    outputs = model.answers(frame)
    if not isinstance(outputs, IrframeError):
        _check_respelt(columns, model, outputs)
        return frame
    for names in [list(frame.columns)] if model.names else _spellings(list(frame.columns), others):
        for form in _forms(columns):
            if model.runs(form := form.set_axis(names, axis=1)):
                return form
    if not columns.doubts and any(model.runs(frame.iloc[[place]]) for place in (0, -1)):
        return frame  # it is only some rows that the model refuses
    if not model.names and not model.width and 1 < frame.shape[1] <= _COLUMNS:
        spare = [name for name in frame if model.runs(frame.head(_FEW_ROWS).drop(columns=[name]))]
        if len(spare) == 1:
            note(
                f"The column {spare[0]!r} of {columns.file.path} is left out: the model runs only without it."
            )
            return frame.drop(columns=spare)
    advice = [] if model.width else [f"It was given the columns {listed(frame.columns)}.", DROP]
    raise ModelError(
        " ".join([f"{str(outputs).rstrip('.')}.", *columns.doubts, *advice])
    ) from outputs.__cause__


def _spellings(names: list[Hashable], others: Sequence[Hashable]) -> list[list[Hashable]]:
    """The ways in which a function may spell the columns' names."""
    stripped = [name.strip() if isinstance(name, str) else name for name in names]
    lower = [name.lower() if isinstance(name, str) else name for name in stripped]
    ways = dict.fromkeys(map(tuple, [names, map(Vocabulary(others).spelt, names), stripped, lower]))
    return [list(each) for each in ways if len(set(each)) == len(names)]


def _forms(columns: Columns) -> Iterator[pd.DataFrame]:
    """The table with its dates as text or as dates, or as it is spelt; each with and without categories."""
    dated = list(columns.dates.items())
    sizes = range(len(dated), 0, -1) if len(dated) <= 4 else [len(dated)]
    changes = [dict(some) for size in sizes for some in combinations(dated, size)]
    yield columns.frame
    for change in [*changes, {}, {name: as_text(cells) for name, cells in columns.originals.items()}]:
        yield (form := _with(columns.frame, change))
        yield form.astype(dict.fromkeys(_words(form), "category"))  # as LightGBM and XGBoost need them


def _check_respelt(columns: Columns, model: Expectations, outputs: Any) -> None:
    """Refuse to choose for a model that also takes a column as the file spells it, and then answers otherwise."""
    reading, head = columns.file.reading, columns.frame.head(_FEW_ROWS)
    for name, original in () if columns.file.typed else columns.originals.items():
        dated = name in columns.dates
        if not (reading.date_format if dated else reading.decimal) and name not in model.categories:
            other = model.answers(_with(head, {name: as_text(original.head(_FEW_ROWS))}))
            if not isinstance(other, IrframeError) and not _alike(outputs, other):
                flag = (
                    "--date-format if it takes dates as 2024-01-31"
                    if dated
                    else "--decimal if it takes numbers"
                )
                raise InputError(
                    f"The model's answers depend on how the column {name!r} is spelt. Pass --verbatim {name!r} if "
                    f"it takes the text that {columns.file.path} has, or {flag}."
                )


def check_agreement(frame: pd.DataFrame, data: TableFile, rows: TableFile, model: Expectations) -> None:
    """Where the two files disagree, `data` is followed, if the model allows. `frame` is what it will get of that."""
    own, verbatim = Vocabulary(rows.columns), Vocabulary(data.reading.verbatim)
    if any(name not in own for name in frame):
        return  # reading the rows will say so
    head, order = frame.head(_MORE_ROWS), sorted(frame, key=lambda name: rows.columns.index(own.spelt(name)))
    if not model.names and order != list(frame):
        ours, again, theirs = (model.answers(form, _MORE_ROWS) for form in (head, head, head[order]))
        if not isinstance(theirs, IrframeError) and not _alike(ours, theirs, again):
            raise InputError(
                f"The model's answers depend on the order of its columns. {data.path} has {listed(frame)}, "
                f"and {rows.path} has {listed(order)}. Give both files the order that the model takes."
            )
    if words := [name for name in _words(frame) if name not in model.categories and name not in verbatim]:
        cells = rows.cells(next(rows.chunks())).drop(list(rows.faults), errors="ignore")
        for name in words:
            cause = f"{data.path} and {rows.path} spell the categories of {name!r} differently"
            _check_rivals(head, name, _rivals(frame[name], as_text(cells[own.spelt(name)])), model, cause)


def _rivals(data: pd.Series, rows: pd.Series) -> dict[str, str]:
    """For categories of the data, the other spelling that the rows have, or would have to judge by their case."""
    levels = data.dropna().unique().tolist()
    known = Vocabulary(levels)
    rivals = {level: text for text in rows.dropna().unique() if (level := known.spelt(text)) != text}
    cases = [case for case in _CASES if any(case(level) == text for level, text in rivals.items())]
    unseen = {level: case(level) for case in cases[:1] for level in levels if case(level) not in known.exact}
    return rivals | {level: text for level, text in unseen.items() if level not in rivals}


def _check_rivals(
    head: pd.DataFrame, name: Hashable, rivals: dict[str, str], model: Expectations, cause: str
) -> None:
    """A model does not know a spelling for which it answers as it does for nonsense."""
    for level, rival in islice(rivals.items(), _LEVELS):
        forms = (_with(head, {name: each}) for each in (level, rival, _NONSENSE))
        ours, theirs, neither = (model.answers(form, _MORE_ROWS) for form in forms)
        if isinstance(theirs, IrframeError) or _alike(theirs, ours) or _alike(theirs, neither):
            continue
        if isinstance(ours, IrframeError) or _alike(ours, neither):
            raise InputError(
                f"{cause}. The model knows {brief(rival, 40)}, and not {brief(level, 40)}, which --data has. Spell "
                f"them in --data as the model does, or pass --verbatim {name!r} to leave both files as they are."
            )
        note(f"{cause}, and the model tells them apart. It gets those of --data, such as {brief(level, 40)}.")
        return


def _alike(ours: Any, theirs: Any, again: Any = None) -> bool:
    """Whether outputs differ by no more than rounding, or than `ours` do when the model is asked `again`."""
    try:
        first, other = np.asarray(ours, float), np.asarray(theirs, float)
        noise = 0 if again is None else np.nanmax(abs(first - np.asarray(again, float)), initial=0)
        margin = 3 * noise + 1e-5 * np.nanmax(abs(first), initial=0)
        return np.allclose(first, other, rtol=0, atol=margin, equal_nan=True)
    except (TypeError, ValueError):  # labels, or an error
        return np.array_equal(ours, theirs)


def _words(frame: pd.DataFrame) -> list[Hashable]:
    return [name for name in frame if pd.api.types.infer_dtype(frame[name]) == "string"]


def _with(frame: pd.DataFrame, changes: dict[Hashable, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: changes.get(name, frame[name]) for name in frame}, frame.index, copy=False)
