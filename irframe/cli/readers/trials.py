"""Trying a table on the model. A file cannot say whether the model takes its dates as text or as dates."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from irframe.cli.readers.columns import Columns
from irframe.cli.readers.expectations import Expectations
from irframe.cli.readers.words import Vocabulary
from irframe.cli.streams import note
from irframe.errors import InputError, IrframeError, ModelError, blame, listed

DROP = "Name the columns that it does not take, such as an index or the label, with --drop."
_TRIED_ROWS, _TRIED_COLUMNS = 16, 200


def accepted_form(columns: Columns, expected: Expectations, others: Sequence[Hashable]) -> pd.DataFrame:
    """The first form of the table that the model runs on. `others` are the names in the file of rows."""

    def runs(frame: pd.DataFrame) -> bool:
        return not isinstance(tried(frame, expected), IrframeError)

    frame = columns.frame
    outputs = tried(frame, expected)
    if not isinstance(outputs, IrframeError):
        _check_respelt(columns, expected, outputs)
        return frame
    for names in [list(frame.columns)] if expected.names else _spellings(list(frame.columns), others):
        for form in [frame, *_other_forms(columns)]:
            if runs(form := form.set_axis(names, axis=1)):
                return form
    if not columns.doubts and any(runs(frame.iloc[[place]]) for place in (0, -1)):
        return frame  # it is only some rows that the model refuses
    if not expected.names and not expected.width and 1 < frame.shape[1] <= _TRIED_COLUMNS:
        spare = [name for name in frame if runs(frame.head(_TRIED_ROWS).drop(columns=[name]))]
        if len(spare) == 1:
            note(
                f"The column {spare[0]!r} of {columns.file.path} is left out: the model runs only without it."
            )
            return frame.drop(columns=spare)
    advice = [] if expected.width else [f"It was given the columns {listed(frame.columns)}.", DROP]
    raise ModelError(
        " ".join([f"{str(outputs).rstrip('.')}.", *columns.doubts, *advice])
    ) from outputs.__cause__


def _check_respelt(columns: Columns, expected: Expectations, outputs: Any) -> None:
    """Refuse to choose for a model that also takes a column as the file spells it, and then answers otherwise."""
    reading, head = columns.reading, columns.frame.head(_TRIED_ROWS)
    for name, original in () if columns.file.typed else columns.originals(_TRIED_ROWS).items():
        dated = name in columns.dates
        if not (reading.date_format if dated else reading.decimal) and name not in expected.categories:
            other = tried(with_columns(head, {name: original}), expected)
            if not isinstance(other, IrframeError) and not np.array_equal(outputs, other):
                advice = (
                    "--date-format if it takes dates as 2024-01-31"
                    if dated
                    else "--decimal if it takes numbers"
                )
                raise InputError(
                    f"The model's answers depend on how the column {name!r} is spelt. Pass --verbatim {name!r} if "
                    f"it takes the text that {columns.file.path} has, or {advice}."
                )


def _spellings(names: list[Hashable], others: Sequence[Hashable]) -> list[list[Hashable]]:
    """The ways in which a function may spell the columns' names."""
    ways: list[Callable[[str], Any]] = [
        str,
        Vocabulary(others).spelt,
        str.strip,
        lambda name: name.strip().lower(),
    ]
    spelt = [tuple(way(name) if isinstance(name, str) else name for name in names) for way in ways]
    return [list(each) for each in dict.fromkeys(spelt) if len(set(each)) == len(names)]


def _other_forms(columns: Columns) -> Iterator[pd.DataFrame]:
    dated = list(columns.dates)
    sizes = range(len(dated), 0, -1) if len(dated) <= 4 else [len(dated)]
    changes = [
        {name: columns.dates[name] for name in some} for size in sizes for some in combinations(dated, size)
    ]
    for change in [*changes, {}, *filter(None, [columns.originals()])]:
        form = with_columns(columns.frame, change)
        if change:
            yield form
        if words := [name for name in form if pd.api.types.infer_dtype(form[name]) == "string"]:
            yield form.astype(dict.fromkeys(words, "category"))  # as LightGBM and XGBoost need them


def with_columns(frame: pd.DataFrame, changes: dict[Hashable, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: changes.get(name, frame[name]) for name in frame}, frame.index, copy=False)


def tried(frame: pd.DataFrame, expected: Expectations, rows: int = _TRIED_ROWS) -> Any:
    """The model's outputs for the first rows, or its error."""
    assert expected.adapter
    try:
        with blame(f"On the first rows of --data, the model {expected.adapter.name}", ModelError):
            return expected.adapter(frame.head(rows).reset_index(drop=True).copy())
    except IrframeError as error:
        return error
