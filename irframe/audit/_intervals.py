"""Means over instances, with Student's intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from irframe.engine.inference import quantile


def interval(values: Any, level: float = 0.05) -> tuple[float, float, float]:
    """The mean, and the ends of its interval. Missing values are left out, and one value has no interval."""
    known = np.asarray(values, float)
    known = known[~np.isnan(known)]
    mean = float(known.mean()) if known.size else np.nan
    if known.size < 2:
        return mean, np.nan, np.nan
    half = quantile(known.size, level) * float(known.std(ddof=1)) / known.size**0.5
    return mean, mean - half, mean + half


def summarise(frame: pd.DataFrame, by: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """A row for each group, with each column's mean and, as NAME_low and NAME_high, its 95% interval."""
    rows = [
        [*key, *(number for name in columns for number in interval(group[name]))]
        for key, group in frame.groupby(list(by), sort=False)
    ]
    return pd.DataFrame(
        rows, columns=[*by, *(name + end for name in columns for end in ("", "_low", "_high"))]
    )


def differences(
    frame: pd.DataFrame, column: str, arm: str, first: str, pairs: list[str]
) -> "pd.Series[float]":
    """Each value less that of the `first` arm in the row with the same `pairs`. Missing for that arm itself."""
    baseline = frame[frame[arm] == first].set_index(pairs)[column].rename("baseline")
    return (frame[column] - frame.join(baseline, on=pairs)["baseline"]).mask(frame[arm] == first)
