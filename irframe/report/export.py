"""Writing explanations and tables to files, whole or not at all."""

import os
import re
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from irframe import files
from irframe.errors import InputError
from irframe.report.safety import printable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from irframe.results.explanation import Explanation

SUFFIXES = (".html", ".png", ".svg", ".json")

# A spreadsheet runs a cell that starts with one of these, or with its full-width form, unless it is a number.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def check_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix of `path` in lower case, if `save` can write it."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            f"Cannot tell what to write to {path}. End its name with one of: {', '.join(SUFFIXES)}."
        )
    return suffix


def save(explanation: "Explanation", path: str | os.PathLike[str]) -> None:
    """Write a page, a picture or JSON, as the suffix says."""
    suffix = check_suffix(path)
    if suffix in (".png", ".svg"):
        save_figure(explanation.plot(), path)
    else:
        _write(explanation.to_html() if suffix == ".html" else explanation.to_json(), path)


def save_figure(figure: "Figure", path: str | os.PathLike[str]) -> None:
    """Write a PNG or an SVG. The same figure gives the same bytes."""
    import matplotlib

    kind = Path(path).suffix.lower()[1:]
    with files.whole(path) as scratch, matplotlib.rc_context({"svg.hashsalt": "irframe"}):
        figure.savefig(scratch, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else None)


def to_csv(frame: "pd.DataFrame", path: str | os.PathLike[str] | None = None) -> str:
    """CSV in which text that looks like a formula starts with an apostrophe. A named index is kept."""
    table = (frame.reset_index() if any(frame.index.names) else frame).rename(columns=_inert)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biufmM":
            column = table.iloc[:, place]
            cells = [None if gap else _inert(cell) for cell, gap in zip(column, column.isna(), strict=True)]
            table.isetitem(place, np.array(cells, object))
    text = table.to_csv(index=False, lineterminator="\n")
    if path is not None:
        _write(text, path)
    return text


def _inert(cell: object) -> object:
    if isinstance(cell, Number):
        return cell
    text = printable(cell, keep="\n")
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write(text: str, path: str | os.PathLike[str]) -> None:
    with files.whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
