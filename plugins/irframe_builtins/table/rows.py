"""Reading one row, or any rows, from whatever holds them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irframe import limits
from irframe.api.libraries import is_a
from irframe.api.records import Value
from irframe.errors import InputError, blame, brief, listed
from irframe_builtins.table.containers import check_distinct, is_sparse, open_table, spread
from irframe_builtins.table.names import RowForm, saved_name


class Cells(NamedTuple):
    """One row's values: by column name, in order, or as a sparse matrix of one row."""

    values: Any
    form: RowForm
    key: tuple[str, Value] | None = None
    """The column that `id=` names, and the row's value there."""

    def aligned(self, names: Sequence[Hashable], named: bool, width: int) -> list[Any]:
        """The values of the columns `names`, out of the `width` that the data has."""
        values = self.values
        if isinstance(values, Mapping):
            if all(name in values for name in names):
                return [values[name] for name in names]
            spelt = {str(name): value for name, value in values.items()}  # as a saved row has them
            if not (missing := [name for name in names if str(name) not in spelt]):
                return [spelt[str(name)] for name in names]
            if named:
                raise InputError(
                    f"The row lacks these columns of the data: {listed(missing)}. It has: {listed(values)}."
                )
            values = list(values.values())
        _check_width(values.shape[1] if self.form == "sparse" else len(values), width)
        if self.form == "sparse":
            return _items((values if len(names) == width else values[:, names]).toarray()[0])
        return _items(values) if len(names) == width else [values[name] for name in names]

    def as_sparse(self, width: int) -> "Cells":
        values: Any = list(self.values.values()) if isinstance(self.values, Mapping) else self.values
        _check_width(values.shape[1] if self.form == "sparse" else len(values), width)
        if self.form == "sparse":
            return self
        with blame("Reading the row as numbers", InputError):
            numbers = np.asarray(values, float)
            (own,) = np.nonzero(numbers)
        return Cells(spread(numbers[None, own], own.tolist(), width), "sparse")

    def with_names(self, names: Sequence[Hashable]) -> "Cells":
        """Values that came in order, under `names` if there is one for each."""
        if self.form != "array" or len(self.values) != len(names):
            return self
        return Cells(dict(zip(names, _items(self.values), strict=True)), "array")


def read_row(row: Any) -> Cells:
    """One row, from whatever holds it."""
    if isinstance(row, Cells):
        return row
    if isinstance(row, pd.Series):
        check_distinct(row.index)
        return Cells(dict(zip(row.index.tolist(), row.tolist(), strict=True)), "series")
    if isinstance(row, Mapping) and not is_sparse(row):
        return Cells(row, "dict")
    if isinstance(row, np.void) and row.dtype.names:
        return Cells({name: row[name] for name in row.dtype.names}, "dict")
    if isinstance(row, list | tuple):
        return _from_sequence(row)
    if is_sparse(row) and row.ndim == 1:
        row = row.reshape(1, -1)
    shape = tuple(getattr(row, "shape", ()))
    if len(shape) == 1 and not _has_fields(row):
        return Cells(row, "array")
    if len(shape) not in (1, 2) or shape[0] != 1:
        raise _not_one_row(row, shape[0] if len(shape) in (1, 2) else None)
    cells: Cells = next(split_rows(row))
    if isinstance(row, pd.DataFrame):
        return cells._replace(form="frame")
    return cells._replace(form="polars") if is_a(row, "polars", "DataFrame") else cells


def split_rows(rows: Any) -> Iterator[Any]:
    """The rows of a table one by one, or the items of any other iterable."""
    if is_a(rows, "polars", "LazyFrame") or is_a(rows, "pyarrow", "Table"):
        rows, _ = open_table(rows)
    if isinstance(rows, pd.DataFrame):
        check_distinct(rows.columns)
        names = rows.columns.tolist()
        return (Cells(dict(zip(names, row, strict=True)), "series") for row in rows.itertuples(False, None))
    if is_a(rows, "polars", "DataFrame"):
        return (Cells(row, "dict") for row in rows.iter_rows(named=True))
    if _is_one_row(rows):
        return iter([rows])
    if is_sparse(rows):
        matrix = rows.tocsr()
        return (Cells(matrix[index : index + 1], "sparse") for index in range(matrix.shape[0]))
    if isinstance(rows, Mapping):
        return split_rows(open_table(rows)[0])
    return map(_try_row, np.asarray(rows) if isinstance(rows, np.matrix) else rows)


def frame_like(
    rows: Any, columns: tuple[str | int, ...], width: int, needed: list[str | int]
) -> pd.DataFrame:
    """The `needed` columns of a table or of one row, under the `columns` that the explained row has."""
    if _is_one_row(rows):
        cells = read_row(rows)
        if isinstance(cells.values, Mapping):
            rows = pd.DataFrame([cells.values])
        else:
            rows = cells.values if cells.form == "sparse" else np.array([_items(cells.values)], object)
    needed = needed or [columns[0]]
    if getattr(rows, "shape", (1,))[0] == 0:
        return pd.DataFrame(columns=pd.Index(needed))
    data, container = open_table(rows)
    if not container.named and len(container.names) != width:
        raise InputError(f"The rows have {len(container.names):,} columns, and the data had {width:,}.")
    if not container.named and len(columns) < width:
        container.names = needed
    else:
        source = {saved_name(name): name for name in container.names}
        by_position = not container.named or (
            len(source) == width and columns == tuple(range(width)) and 0 not in source
        )
        if by_position:
            source = dict(zip(columns, container.names, strict=True))
        if missing := [name for name in needed if name not in source]:
            raise InputError(f"The rows lack these columns: {listed(missing)}.")
        container.names = [source[name] for name in needed]
    return container.frame(data, slice(None))[container.names].set_axis(needed, axis=1)


def _from_sequence(row: Sequence[Any]) -> Cells:
    fields = getattr(row, "_fields", ())
    if fields and not any(name.startswith("_") for name in fields):  # itertuples renames awkward names so
        return Cells(dict(zip(fields, row, strict=True)), "dict")
    if _is_one_row(row):
        return Cells(row, "array")
    if len(row) != 1:
        raise _not_one_row(row, len(row))
    return read_row(row[0])


def _try_row(row: Any) -> Any:
    """A row of an array as `Cells`. Anything else is read later, so that its fault is that row's alone."""
    return read_row(row) if isinstance(row, np.void) or getattr(row, "ndim", 0) == 1 else row


def _is_one_row(rows: Any) -> bool:
    if isinstance(rows, Mapping | list | tuple) and not is_sparse(rows):
        members = rows.values() if isinstance(rows, Mapping) else rows
        return bool(members) and not any(map(_is_nested, members))
    return isinstance(rows, np.void) or (len(getattr(rows, "shape", ())) == 1 and not _has_fields(rows))


def _is_nested(value: Any) -> bool:
    if type(value) in (float, int, str):
        return False
    return isinstance(value, Mapping | list | tuple | np.void) or bool(getattr(value, "shape", ()))


def _has_fields(rows: Any) -> bool:
    return isinstance(rows, np.ndarray) and rows.dtype.names is not None


def _items(values: Any) -> list[Any]:
    limits.check("values in the row", len(values), limits.COLUMNS, limits.NARROWER)
    if getattr(getattr(values, "dtype", None), "kind", "") in ("m", "M") or not hasattr(values, "tolist"):
        return list(values)
    return list(values.tolist())


def _check_width(count: int, width: int) -> None:
    if count != width:
        raise InputError(f"The row has {count:,} values, and the data has {width:,} columns.")


def _not_one_row(row: Any, count: int | None) -> InputError:
    found = brief(row, 80) if count is None else f"{count:,} rows. Use explain_many for several"
    window = " If they are a window of a series, data= is a list of such windows." * bool(count)
    return InputError(f"With data=, the instance must be one row, not {found}.{window}")
