"""Windows from the command line's files: NumPy arrays, and tables with a row for each step."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from irframe import Array, Files
from irframe.errors import InputError
from irframe_builtins.series.windows import History


def read_windows(path: Path, files: Files) -> Sequence[Any]:
    """An array of three axes holds several windows. Any other array, and a table, is one."""
    if path.suffix.lower() != ".npy":
        return [_frame(path, files)]
    array = _array(path)
    return list(array) if array.ndim == 3 else [array]


def read_references(path: Path, steps: int, files: Files) -> Any:
    """An array holds the windows themselves. A table is one long series, which gives every window of `steps` rows."""
    if path.suffix.lower() == ".npy":
        return _array(path)
    frame = _frame(path, files)
    if len(frame) <= steps:
        raise InputError(
            f"{path} has {len(frame):,} rows, and the reference windows of {steps:,} steps are cut from it. "
            "Give a longer series as --data."
        )
    return History(frame, steps)


def _array(path: Path) -> Array:
    try:
        with path.open("rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except (OSError, ValueError, MemoryError) as error:
        raise InputError(f"Cannot read {path}: {error}. Save an array of numbers with numpy.save.") from error
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3:
        raise InputError(
            f"{path} holds {array.dtype} of shape {array.shape}. Windows are numbers of shape (steps, channels) or "
            "(n, steps, channels)."
        )
    return array


def _frame(path: Path, files: Files) -> Any:
    """Its one column of dates, if it has one, is the index."""
    frame = files.table(path)
    dates = [name for name, dtype in frame.dtypes.items() if dtype.kind == "M"]
    frame = frame.set_index(dates[0]) if len(dates) == 1 else frame
    if words := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]:
        raise InputError(
            f"The column {words[0]!r} of {path} is not numeric. A series has numbers, and at most one column of "
            f"dates. If the model does not take it, pass --drop {words[0]!r}."
        )
    if dates and not frame.index.is_monotonic_increasing:
        raise InputError(
            f"The times in the column {dates[0]!r} of {path} are out of order, or some are missing. "
            "Give each row one, oldest first."
        )
    return frame
