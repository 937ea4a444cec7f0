"""Ordered values of any type as floats, and those floats in words."""

import re
from typing import Any

import numpy as np
import pandas as pd

from irframe.api.arrays import Floats

_SECOND = np.timedelta64(1, "s")
_EPOCH = np.datetime64(0, "s")


def is_missing(value: Any) -> bool:
    return value is None or value is pd.NA or value is pd.NaT or (np.isscalar(value) and bool(value != value))


def to_numbers(values: "pd.Series[Any]", kind: str, zone: str | None = None) -> Floats:
    """A column of numbers, dates or durations on the scale that `Column` describes."""
    seconds: Floats
    if kind == "date":
        dates = pd.to_datetime(values)
        dates = dates.dt.tz_convert(zone) if zone and dates.dt.tz else dates
        seconds = (dates.dt.tz_localize(None).to_numpy() - _EPOCH) / _SECOND
    elif kind == "duration":
        seconds = pd.to_timedelta(values).to_numpy() / _SECOND
    else:
        return values.to_numpy(float, na_value=np.nan)
    return seconds


def in_words(number: float, kind: str) -> str:
    """A value or a bound, with every digit that it has and no more."""
    if kind == "date":
        moment = str(_EPOCH + np.timedelta64(round(number * 1e6), "us")).replace("T", " ")
        return moment.removesuffix(".000000").removesuffix(" 00:00:00")
    if kind == "duration":
        return re.sub(r"^(-?1 day)s", r"\1", str(pd.Timedelta(number, "s")).removesuffix(" 00:00:00"))
    if 1e-7 <= abs(number) < 1e-4:
        return np.format_float_positional(number, trim="-")
    return repr(number + 0.0).removesuffix(".0")
