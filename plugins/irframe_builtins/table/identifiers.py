"""`id=`: the column that says whose row it is."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from irframe.api.records import Value, saved_value
from irframe.errors import InputError, unknown
from irframe_builtins.table.containers import Container
from irframe_builtins.table.rows import Cells
from irframe_builtins.table.scales import is_missing


def set_aside(column: str, container: Container, model_columns: Sequence[Hashable] | None) -> None:
    """Keep the column from the model, unless the model was fitted on it."""
    if container.named and column not in map(str, model_columns or ()):
        container.names = [name for name in container.names if str(name) != column]


def with_index(rows: Any, column: str | None) -> Any:
    """A frame whose index has that name, with the index as a column."""
    indexed = isinstance(rows, pd.DataFrame) and column and column in rows.index.names
    return rows.reset_index(column) if indexed and column not in rows.columns else rows


def identifier(cells: Cells, column: str) -> Value:
    values = (
        {str(name): value for name, value in cells.values.items()}
        if isinstance(cells.values, Mapping)
        else {}
    )
    if column not in values:
        raise InputError(f"In id=: {unknown('column of the row', column, values)}")
    value = None if is_missing(values[column]) else saved_value(values[column])
    # A pandas row holds an integer as a float if its other values are floats.
    return int(value) if isinstance(value, float) and value.is_integer() else value
