"""Windows in the forms that users hold them: reading one, and making a batch in the same form."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irframe import Array
from irframe.api.libraries import is_a
from irframe.errors import InputError, brief


class Readings(NamedTuple):
    values: Array
    columns: tuple[Hashable, ...] | None = None
    times: "pd.Index[Any] | None" = None

    @property
    def table(self) -> Array:
        """One window's values as (steps, channels), even if it came without an axis for its one channel."""
        return self.values.reshape(len(self.values), -1)


class History:
    """Every window of so many steps in one long frame, without a copy of each."""

    def __init__(self, frame: pd.DataFrame, steps: int) -> None:
        self.frame, self.steps, self.columns = frame, steps, frame.columns

    def __len__(self) -> int:
        return len(self.frame) - self.steps + 1

    def __getitem__(self, start: int) -> pd.DataFrame:
        return self.frame.iloc[start : start + self.steps]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        values = read(self.frame, "--data").values
        return np.lib.stride_tricks.sliding_window_view(values, self.steps, axis=0).swapaxes(1, 2)


def read(given: Any, what: str) -> Readings:
    """The numbers in an array, a tensor, a frame or a pandas Series, with any names and index."""
    if is_a(given, "torch", "Tensor"):
        return Readings((given.float() if "bfloat" in str(given.dtype) else given).numpy(force=True))
    columns = tuple(given.columns) if hasattr(given, "columns") else None
    times = given.index if isinstance(given, pd.DataFrame | pd.Series) else None
    try:
        values = np.asarray(given)
    except ValueError:
        raise InputError(f"In {what}, some steps have more channels than others.") from None
    if values.dtype.kind not in "biuf" and isinstance(given, pd.DataFrame):
        for name, dtype in given.dtypes.items():
            if dtype.kind not in "biuf":
                raise InputError(
                    f"In {what}, the column {name!r} is not numeric. Make a column of times the index, and drop or "
                    "encode any other."
                )
        values = given.to_numpy(float, na_value=np.nan)
    if values.dtype.kind not in "biuf" or not values.size or not values.ndim:
        raise InputError(
            f"Expected numbers in {what}, and found a {type(given).__name__} of shape {values.shape}."
        )
    if columns and len(set(columns)) < len(columns):
        raise InputError(f"In {what}, two channels have one name: {brief(list(columns))}. Rename one.")
    return Readings(values, columns, times)


def batch_like(example: Any, windows: Array, times: Sequence[Any]) -> Any:
    """(n, steps, channels) values in the form of the reference window `example`, each under its index or None."""
    if len(getattr(example, "shape", None) or np.shape(example)) == 1:
        windows = windows[..., 0]
    if is_a(example, "torch", "Tensor"):
        import torch

        tensor = torch.from_numpy(np.ascontiguousarray(windows)).to(example.device)
        return tensor.to(example.dtype) if example.is_floating_point() else tensor
    if isinstance(example, pd.Series):
        return [pd.Series(each, index, name=example.name) for each, index in zip(windows, times, strict=True)]
    if isinstance(example, pd.DataFrame):
        return _frames(example, windows, times)
    if is_a(example, "polars", "DataFrame"):
        return [type(example)(each, schema=example.schema, orient="row") for each in windows]
    return windows


def _frames(example: pd.DataFrame, windows: Array, times: Sequence[Any]) -> list[pd.DataFrame]:
    """Slices of one long frame, so that columns are given their types once."""
    count, steps, _ = windows.shape
    whole = pd.DataFrame(windows.reshape(count * steps, -1), columns=example.columns)
    for name, dtype in example.dtypes.items():
        # A column of whole numbers in the data may have fractions or gaps in the instance.
        if dtype != whole[name].dtype and (dtype.kind == "f" or (whole[name] % 1 == 0).all()):
            whole[name] = whole[name].astype(dtype)
    frames = [whole.iloc[start : start + steps] for start in range(0, len(whole), steps)]
    for frame, index in zip(frames, times, strict=True):
        frame.index = pd.RangeIndex(steps) if index is None else index
    return frames
