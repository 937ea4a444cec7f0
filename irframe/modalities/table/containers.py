"""The kinds of table that users hold: reading rows from each, and building batches of the same kind."""

import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from irframe.errors import InputError, brief, listed
from irframe.values.arrays import Array, Ints

RowForm = Literal["series", "frame", "dict", "array", "sparse"]


class Container:
    """A pandas frame. Each other kind of table overrides how it is read and built."""

    named = True

    def __init__(self, data: Any) -> None:
        self.names: list[Hashable] = list(data.columns) if self.named else list(range(data.shape[1]))

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        """Some of the rows, as a pandas frame."""
        frame: pd.DataFrame = data.iloc[rows][self.names]
        return frame

    def build(self, columns: Sequence[Any]) -> Any:
        """A table of this kind that shares no memory with `columns`."""
        # Object arrays are wrapped so that pandas does not infer another dtype for them.
        kept = [pd.Series(column, dtype=object) if column.dtype == object else column for column in columns]
        return pd.DataFrame(dict(zip(self.names, kept, strict=True)), copy=True)


class PolarsContainer(Container):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.schema = data.schema
        self.with_nan = [
            part.name
            for part in data
            if part.dtype.is_float() and not part.null_count() and part.is_nan().any()
        ]

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        frame: pd.DataFrame = data[rows].select(self.names).to_pandas()
        return frame

    def build(self, columns: Sequence[Any]) -> Any:
        import polars as pl

        batch = pl.from_pandas(super().build(columns))
        batch = batch.cast({name: self.schema[name] for name in batch.columns if self._holds(batch[name])})
        return batch.with_columns(
            pl.col(name).fill_null(np.nan) for name in self.with_nan if name in self.names
        )

    def _holds(self, column: Any) -> bool:
        """Whether the data's dtype can hold a column, in which the instance may have put a new value."""
        dtype = self.schema[column.name]
        if column.dtype == dtype or column.cast(dtype, strict=False).null_count() > column.null_count():
            return False
        return not (dtype.is_integer() and column.dtype.is_float()) or bool((column % 1 == 0).all())


class ArrayContainer(Container):
    named = False

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.dtype = data.dtype

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        return pd.DataFrame(data[rows], dtype=object if data.dtype.kind in "OU" else None, copy=False)

    def build(self, columns: Sequence[Any]) -> Any:
        batch = np.array(columns, dtype=object if self.dtype == object else None).T
        return batch.astype(str if self.dtype.kind == "U" else batch.dtype, order="C", copy=False)


class TensorContainer(ArrayContainer):
    def __init__(self, data: Any) -> None:
        super().__init__(data[:0].detach().cpu().numpy())
        self.device = data.device

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        return super().frame(data.detach().cpu().numpy(), rows)

    def build(self, columns: Sequence[Any]) -> Any:
        import torch

        return torch.from_numpy(super().build(columns)).to(self.device)


class SparseContainer(ArrayContainer):
    """A sparse matrix. Columns that `names` leaves out are zero in every batch."""

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.kind, self.width = type(data), data.shape[1]

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        return pd.DataFrame(data.tocsr()[rows][:, self.names].toarray(), columns=self.names, copy=False)

    def build(self, columns: Sequence[Any]) -> Any:
        return self.kind(spread(super().build(columns), self.names, self.width))


def spread(values: Array, positions: Sequence[Any], width: int) -> Any:
    """A sparse matrix of `width` columns with `values` in some of them."""
    from scipy.sparse import csr_matrix

    narrow = csr_matrix(values)
    places = np.array(positions, narrow.indices.dtype)[narrow.indices]
    return csr_matrix((narrow.data, places, narrow.indptr), shape=(len(values), width))


def open_table(data: Any) -> tuple[Any, Container]:
    """The data in a form that can be indexed, and its container."""
    if _is(data, "polars", "LazyFrame"):
        data = data.collect()
    elif isinstance(data, Mapping) or (isinstance(data, list) and data and isinstance(data[0], Mapping)):
        data = _parsed(pd.DataFrame, data)
    elif isinstance(data, list | tuple | np.matrix):
        array = _parsed(np.asarray, data)
        data = np.asarray(data, dtype=object) if array.dtype.kind == "U" else array
    if len(getattr(data, "shape", ())) != 2 or 0 in data.shape:
        shape = f" of shape {data.shape}" if hasattr(data, "shape") else ""
        raise InputError(
            f"data= must be a table with rows and columns (a frame, an array or a sparse matrix), "
            f"not a {type(data).__name__}{shape}."
        )
    if isinstance(data, pd.DataFrame):
        if data.columns.has_duplicates:
            raise InputError(
                f"These column names stand twice: {listed(data.columns[data.columns.duplicated()])}."
            )
        return data, Container(data)
    if _is(data, "polars", "DataFrame"):
        return data, PolarsContainer(data)
    if _is(data, "torch", "Tensor"):
        return data, TensorContainer(data)
    if is_sparse(data):
        return data.tocsr(), SparseContainer(data)
    data = np.asarray(data)
    return data, ArrayContainer(data)


class Cells(NamedTuple):
    """One row's values, by column name or in order."""

    values: Mapping[Hashable, Any] | Sequence[Any]
    form: RowForm

    def aligned(self, names: Sequence[Hashable], named: bool, width: int) -> list[Any]:
        """The values of the columns `names`, out of the `width` that the data has."""
        values = self.values
        if isinstance(values, Mapping):
            missing = [name for name in names if name not in values]
            if not missing:
                return [values[name] for name in names]
            if named:
                raise InputError(
                    f"The row lacks these columns of the data: {listed(missing)}. It has: {listed(values)}."
                )
            values = list(values.values())
        if len(values) != width:
            raise InputError(f"The row has {len(values):,} values, and the data has {width:,} columns.")
        return list(values) if len(names) == width else [values[name] for name in names]  # type: ignore[call-overload]


def read_row(row: Any) -> Cells:
    """One row, from whatever holds it."""
    if isinstance(row, Cells):
        return row
    if isinstance(row, pd.Series):
        if row.index.has_duplicates:
            raise InputError(
                f"These names stand twice in the row: {listed(row.index[row.index.duplicated()])}."
            )
        return Cells(dict(zip(row.index.tolist(), row.tolist(), strict=True)), "series")
    if isinstance(row, Mapping):
        return Cells(row, "dict")
    if isinstance(row, list | tuple) and not any(
        isinstance(value, list | Mapping | np.ndarray) for value in row
    ):
        return Cells(row, "array")
    if is_sparse(row) and row.ndim == 1:
        row = row.reshape(1, -1)
    shape = np.shape(row) if hasattr(row, "shape") else (len(row), 0) if isinstance(row, list | tuple) else ()
    if len(shape) == 1:
        return Cells(row.to_list() if _is(row, "polars", "Series") else _values(row), "array")
    if len(shape) != 2 or shape[0] != 1:
        many = f"{shape[0]:,} rows. Use explain_many for several" if len(shape) == 2 else brief(row, 80)
        raise InputError(f"With data=, the instance must be one row, not {many}.")
    cells = next(split_rows(row))
    return cells._replace(form="frame") if cells.form == "series" else cells


def split_rows(rows: Any) -> Iterator[Any]:
    """The rows of a table one by one, or the items of any other iterable."""
    if isinstance(rows, pd.DataFrame):
        names = rows.columns.tolist()
        return (Cells(dict(zip(names, row, strict=True)), "series") for row in rows.itertuples(False, None))
    if _is(rows, "polars", "DataFrame"):
        return (Cells(row, "series") for row in rows.iter_rows(named=True))
    if is_sparse(rows):
        matrix = rows.tocsr()
        return (Cells(matrix[[index]].toarray()[0].tolist(), "sparse") for index in range(matrix.shape[0]))
    if len(getattr(rows, "shape", ())) == 2:
        return (
            Cells(_values(row), "array")
            for row in (np.asarray(rows) if isinstance(rows, np.matrix) else rows)
        )
    if isinstance(rows, pd.Series | Mapping) or len(getattr(rows, "shape", ())) == 1:
        return iter([rows])
    return iter(rows)


def is_sparse(data: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(data))


def _values(row: Any) -> list[Any]:
    return list(row) if getattr(row.dtype, "kind", "") in ("m", "M") else list(row.tolist())


def _is(value: object, library: str, name: str) -> bool:
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], name))


def _parsed(parse: Any, data: Any) -> Any:
    try:
        return parse(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot read the rows as a table: {error}") from error
