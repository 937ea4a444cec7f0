"""Where the rows and `--data` disagree, `--data` is followed. Check that against a model that cannot say."""

from collections.abc import Hashable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from irframe.cli.readers.expectations import Expectations
from irframe.cli.readers.tables import TableFile
from irframe.cli.readers.trials import tried, with_columns
from irframe.cli.readers.words import Vocabulary
from irframe.cli.streams import note
from irframe.errors import InputError, IrframeError, brief, listed

_ROWS, _LEVELS = 64, 50
_NONSENSE = "irframe-unknown-category"
_CASES = (str.lower, str.upper, str.title, str.capitalize)


def check_agreement(frame: pd.DataFrame, data: TableFile, rows: TableFile, expected: Expectations) -> None:
    """`frame` is what the model will get of `data`."""
    own, verbatim = Vocabulary(rows.columns), Vocabulary(data.reading.verbatim)
    if any(name not in own for name in frame):
        return  # reading the rows will say so
    sources = {name: own.spelt(name) for name in frame}
    order = sorted(frame.columns, key=lambda name: rows.columns.index(sources[name]))
    if not expected.names and order != list(frame.columns):
        head = frame.head(_ROWS)
        ours, again, theirs = (tried(form, expected, _ROWS) for form in (head, head, head[order]))
        if not isinstance(theirs, IrframeError) and not _alike(ours, again, theirs):
            raise InputError(
                f"The model's answers depend on the order of its columns. {data.path} has {listed(frame.columns)}, "
                f"and {rows.path} has {listed(order)}. Give both files the order that the model takes."
            )
    unknown = [name for name in frame if name not in expected.categories and name not in verbatim]
    words = [name for name in unknown if pd.api.types.infer_dtype(frame[name]) == "string"]
    for chunk in islice(rows.chunks(), bool(words)):
        text = chunk.text([sources[name] for name in words])
        for name in words:
            cause = f"{data.path} and {rows.path} spell the categories of {name!r} differently"
            _check_spellings(
                frame.head(_ROWS), name, _rivals(frame[name], text[sources[name]]), expected, cause
            )


def _alike(ours: Any, again: Any, theirs: Any) -> bool:
    """Whether outputs differ by no more than rounding, or than the model's own noise when it is asked `again`."""
    try:
        first, second, other = (np.asarray(each, float) for each in (ours, again, theirs))
        margin = 3 * np.nanmax(abs(first - second), initial=0) + 1e-5 * np.nanmax(abs(first), initial=0)
        return np.allclose(first, other, rtol=0, atol=margin, equal_nan=True)
    except (TypeError, ValueError):  # labels
        return np.array_equal(ours, theirs)


def _check_spellings(
    head: pd.DataFrame, name: Hashable, rivals: dict[str, str], expected: Expectations, cause: str
) -> None:
    """A model does not know a spelling for which it answers as it does for nonsense."""
    for level, rival in islice(rivals.items(), _LEVELS):
        ours, theirs, neither = (
            _answers(with_columns(head, {name: each}), expected) for each in (level, rival, _NONSENSE)
        )
        if theirs in (None, ours, neither):
            continue
        if ours in (None, neither):
            raise InputError(
                f"{cause}. The model knows {brief(rival, 40)}, and not {brief(level, 40)}, which --data has. Spell "
                f"them in --data as the model does, or pass --verbatim {name!r} to leave both files as they are."
            )
        note(
            f"{cause}, and the model tells them apart. It gets those of --data, such as {brief(level, 40)}.",
            "yellow",
        )
        return


def _rivals(data: "pd.Series[Any]", rows: "pd.Series[Any]") -> dict[str, str]:
    """For categories of the data, the other spelling that the rows have, or would have to judge by their case."""
    levels = data.dropna().unique().tolist()
    seen = rows.dropna().unique().tolist()
    known = Vocabulary(levels)
    rivals = {level: text for text in seen if (level := known.spelt(text)) != text}
    cases = [case for case in _CASES if any(case(level) == text for level, text in rivals.items())]
    unseen = {level: case(level) for case in cases[:1] for level in levels if case(level) not in known.exact}
    return rivals | {level: text for level, text in unseen.items() if level not in rivals}


def _answers(frame: pd.DataFrame, expected: Expectations) -> str | None:
    """The model's outputs in a form that can be compared, NaN and all; or None if it refuses the rows."""
    outputs = tried(frame, expected, _ROWS)
    return None if isinstance(outputs, IrframeError) else repr(np.asarray(outputs).tolist())
