"""A saved row as the kind of object that the caller gave."""

import math
import re
from datetime import date
from decimal import Decimal
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from irframe.api.records import Value, saved_value
from irframe_builtins.table.containers import spread
from irframe_builtins.table.names import ZONE, Categories, Kind

# Only these are looked up by name, since the name may come from anyone's file.
_DTYPES = re.compile(
    r"(?i:u?int|float)(8|16|32|64)(\[pyarrow\])?|(double|float|bool|date32\[day\])\[pyarrow\]"
    rf"|bool|boolean|object|str|string(\[(python|pyarrow)\])?|(datetime|timedelta)64\[[mun]?s(, {ZONE})?\]"
)


def saved_dtype(column: Any, private: bool) -> str | Categories:
    """The dtype of a column of one value. A private one keeps no category but that."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        kept = column.remove_unused_categories() if private else column
        return Categories(tuple(map(saved_value, kept.categories.tolist())), bool(kept.ordered))
    return f"string[{column.dtype.storage}]" if str(column.dtype) == "string" else str(column.dtype)


def restore(row: Any) -> Any:
    """`row` is a saved `Row`."""
    values = list(map(restored_value, row.values, row.kinds))
    if row.form in ("array", "sparse"):
        numeric = all(isinstance(value, int | float) for value in values) and "object" not in row.dtypes
        array = np.array(values, _common(row.dtypes) if numeric else object)
        return array if row.form == "array" else spread(array[None], row.columns, row.width, row.stored_zeros)
    cells = dict(zip(row.columns, values, strict=True))
    if row.key and row.key[0] not in cells:
        cells[row.key[0]] = row.key[1]
    if row.form == "dict":
        return cells
    if row.form == "series":
        amounts = all(type(value) in (int, float) and not abs(value) >= 2**53 for value in cells.values())
        return pd.Series(cells, dtype=None if amounts else object)
    frame = pd.DataFrame([cells])
    for name, dtype in zip(row.columns, row.dtypes, strict=False):
        if isinstance(dtype, Categories):
            frame[name] = pd.Categorical([saved_value(cells[name])], pd.Index(dtype.values), dtype.ordered)
        elif _DTYPES.fullmatch(dtype):
            frame[name] = pd.Series([cells[name]], dtype=object).astype(pd.api.types.pandas_dtype(dtype))
    return import_module("polars").from_pandas(frame) if row.form == "polars" else frame


def restored_value(value: Value, kind: Kind) -> Any:
    if value is None:
        return math.nan
    if not isinstance(value, str) or kind in ("category", "one-hot"):
        return value
    if kind == "date":
        return date.fromisoformat(value) if len(value) == len("2000-01-01") else pd.Timestamp(value)
    if kind == "duration":
        return pd.Timedelta(value)
    return float(value) if value.endswith("inf") else Decimal(value)


def _common(dtypes: tuple[str | Categories, ...]) -> Any:
    """An array's dtype, if all its columns have the same one."""
    first = dtypes[0] if len(set(dtypes)) == 1 else None
    return first if isinstance(first, str) and first in np.sctypeDict and _DTYPES.fullmatch(first) else None
