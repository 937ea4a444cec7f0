"""Reading any rows for a saved explanation to predict."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from irframe.errors import InputError, listed
from irframe.modalities.table.containers import is_sparse, open_table, read_row
from irframe.modalities.table.records import Row, saved_name


def frame_like(rows: Any, like: Row, needed: list[str | int]) -> pd.DataFrame:
    """The `needed` columns of a table or of one row, under the names that the explained row has."""
    if _is_one_row(rows):
        values = read_row(rows).values
        rows = pd.DataFrame([values]) if isinstance(values, Mapping) else np.array([values], object)
    data, container = open_table(rows)
    names = [saved_name(name) for name in container.names]
    if not set(needed) <= set(names):
        named = container.named and any(isinstance(name, str) for name in like.columns)
        if named or len(names) != len(like.columns):
            raise InputError(
                f"The rows lack these columns: {listed(name for name in needed if name not in names)}."
            )
        names = list(like.columns)
    elif not container.named and len(names) != like.width:
        raise InputError(f"The rows have {len(names):,} columns, and the data had {like.width:,}.")
    source = dict(zip(names, container.names, strict=True))
    container.names = [source[name] for name in needed or names[:1]]
    return container.frame(data, slice(None))[container.names].set_axis(needed or names[:1], axis=1)


def _is_one_row(rows: Any) -> bool:
    if isinstance(rows, Mapping | list | tuple):
        first = next(iter(rows.values() if isinstance(rows, Mapping) else rows), [])
        return np.ndim(first) == 0 and not isinstance(first, Mapping)
    return len(getattr(rows, "shape", ())) == 1 and not is_sparse(rows)
