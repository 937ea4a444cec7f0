"""The kinds of table that users hold: reading rows from each, and building batches of the same kind."""

import copy
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from irframe.api.arrays import Array, Ints
from irframe.api.libraries import is_a
from irframe.errors import InputError, listed


class Container:
    """A pandas frame. Each other kind of table overrides how it is read and built."""

    named = True
    names: Sequence[Hashable]
    """The columns that are read and built, in the model's order."""
    stored_zeros: tuple[int, ...] = ()
    """The columns of a sparse matrix in which a zero is stored, and not left out."""

    def __init__(self, data: Any) -> None:
        self.names = list(data.columns)

    def follow(self, columns: Sequence[Hashable] | None) -> None:
        """Keep to the columns that the model was fitted on, if the data has them all."""
        if columns is not None and self.named:
            # LightGBM writes an underscore for each space in a name.
            own = {spell(name): name for spell in (_underscored, str) for name in self.names}
            if all(str(name) in own for name in columns):
                self.names = [own[str(name)] for name in columns]

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        """Some of the rows, as a pandas frame."""
        frame: pd.DataFrame = data.iloc[rows][self.names]
        return frame

    def build(self, columns: Sequence[Any]) -> Any:
        """A table of this kind that shares no memory with `columns`, which may be one (columns, n) array."""
        if isinstance(columns, np.ndarray):
            return pd.DataFrame(columns.copy().T, columns=self._index.copy(), copy=False)
        # Object arrays are wrapped so that pandas does not infer another dtype for them.
        kept = [pd.Series(column, dtype=object) if column.dtype == object else column for column in columns]
        return pd.DataFrame(dict(enumerate(kept)), copy=True).set_axis(self._index.copy(), axis=1)

    @cached_property
    def _index(self) -> "pd.Index[Any]":
        return pd.Index(list(self.names))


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
        chosen = data[rows][list(self.names)]
        frame: pd.DataFrame = chosen.to_pandas()
        for part in chosen:
            if part.dtype.is_integer() and part.null_count():  # which NumPy could hold only as floats
                frame[part.name] = part.to_pandas(use_pyarrow_extension_array=True)
        return frame

    def build(self, columns: Sequence[Any]) -> Any:
        import polars as pl

        batch = pl.from_pandas(super().build(columns))
        batch = batch.cast({name: self.schema[name] for name in batch.columns if self._holds(batch[name])})
        return batch.with_columns(batch[name].fill_null(np.nan) for name in self.with_nan if name in batch)

    def _holds(self, column: Any) -> bool:
        """Whether the data's dtype can hold a column, in which the instance may have put a new value."""
        dtype = self.schema[column.name]
        if column.dtype == dtype or column.cast(dtype, strict=False).null_count() > column.null_count():
            return False
        return not (dtype.is_integer() and column.dtype.is_float()) or bool((column % 1 == 0).all())


class StructuredContainer(Container):
    """A NumPy array with named fields."""

    def __init__(self, data: Any) -> None:
        self.names, self.dtype, self.kind = list(data.dtype.names), data.dtype, type(data)

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        return pd.DataFrame({name: data[name][rows] for name in self.names})

    def build(self, columns: Sequence[Any]) -> Any:
        fields = [
            _as_like(np.asarray(column), self.dtype[name])
            for name, column in zip(self.names, columns, strict=True)
        ]
        batch = np.empty(len(fields[0]), list(zip(self.names, (part.dtype for part in fields), strict=True)))
        for name, field in zip(self.names, fields, strict=True):
            batch[str(name)] = field
        return batch.view(self.kind)


class ArrayContainer(Container):
    named = False

    def __init__(self, data: Any) -> None:
        self.names, self.dtype = range(data.shape[1]), data.dtype

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        return pd.DataFrame(data[rows], dtype=object if data.dtype.kind in "OSTU" else None, copy=False)

    def build(self, columns: Sequence[Any]) -> Any:
        stacked = np.asarray(columns, dtype=object if self.dtype == object else None)
        return _as_like(stacked.T.copy(), self.dtype)


class TensorContainer(ArrayContainer):
    def __init__(self, data: Any) -> None:
        super().__init__(data[:0].detach().cpu().numpy())
        self.device = data.device

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        return super().frame(data[rows].detach().cpu().numpy(), slice(None))

    def build(self, columns: Sequence[Any]) -> Any:
        import torch

        return torch.from_numpy(super().build(columns)).to(self.device)


class SparseContainer(ArrayContainer):
    """A sparse matrix. Columns that `names` leaves out are zero in every batch.

    XGBoost reads a stored zero as 0, and one that is left out as missing. So each column holds its zeros as it
    mostly does in the data.
    """

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.width = data.shape[1]
        # The diagonal format would make a batch of unrelated rows denser than dense.
        self.kind = type(data.tocsr() if data.format == "dia" else data)
        matrix = data.tocsr()
        columns, zeros = np.unique(matrix.indices[matrix.data == 0], return_counts=True)
        if len(columns):
            left_out = matrix.shape[0] - np.diff(matrix[:, columns].tocsc().indptr)
            self.stored_zeros = tuple(columns[zeros >= left_out].tolist())

    def like(self, row: Any) -> Self:
        """This container, but holding a zero as one CSR row does wherever that has one."""
        twin = copy.copy(self)
        usual = np.intersect1d(row.indices, np.array(self.stored_zeros, int))
        twin.stored_zeros = tuple(np.union1d(usual, row.indices[row.data == 0]).tolist())
        return twin

    def frame(self, data: Any, rows: Ints | slice) -> pd.DataFrame:
        names = list(self.names)
        return pd.DataFrame(data[rows][:, names].toarray(), columns=pd.Index(names), copy=False)

    def build(self, columns: Sequence[Any]) -> Any:
        matrix = spread(np.asarray(columns).T, self.names, self.width, self.stored_zeros)
        # Larger blocks would be filled out with stored zeros.
        return self.kind(matrix.tobsr((1, 1)) if self.kind.__name__.startswith("bsr") else matrix)


def spread(values: Array, positions: Sequence[Any], width: int, stored_zeros: Sequence[int] = ()) -> Any:
    """A sparse matrix of `width` columns with `values` in some of them, and no zeros but in `stored_zeros`."""
    from scipy.sparse import csr_matrix

    rows, places = np.nonzero((values != 0) | np.isin(positions, stored_zeros))
    starts = rows.searchsorted(np.arange(len(values) + 1))
    return csr_matrix((values[rows, places], np.array(positions)[places], starts), shape=(len(values), width))


def open_table(data: Any) -> tuple[Any, Container]:
    """The data in a form that can be indexed, and its container."""
    data = _indexable(data)
    if isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1 and len(data):
        return data, StructuredContainer(data)
    if len(getattr(data, "shape", ())) != 2 or 0 in data.shape:
        shape = f" of shape {data.shape}" if hasattr(data, "shape") else ""
        raise InputError(
            f"data= must be a table with rows and columns (a frame, an array or a sparse matrix), "
            f"not a {type(data).__name__}{shape}."
        )
    if isinstance(data, pd.DataFrame):
        check_distinct(data.columns)
        return data, Container(data)
    if is_a(data, "polars", "DataFrame"):
        return data, PolarsContainer(data)
    if is_a(data, "torch", "Tensor"):
        return data, TensorContainer(data)
    if is_sparse(data):
        return data.tocsr(), SparseContainer(data)
    data = np.asarray(data)
    return data, ArrayContainer(data)


def check_distinct(names: "pd.Index[Any]") -> None:
    if names.has_duplicates:
        raise InputError(f"These column names stand twice: {listed(names[names.duplicated()])}.")


def is_sparse(data: object) -> bool:
    return is_a(data, "scipy.sparse", "sparray") or is_a(data, "scipy.sparse", "spmatrix")


def _indexable(data: Any) -> Any:
    if is_sparse(data):  # which may be a dict too
        return data
    if is_a(data, "polars", "LazyFrame"):
        return data.collect()
    if is_a(data, "pyarrow", "Table"):
        return data.to_pandas()
    if is_a(data, "numpy.ma", "MaskedArray"):
        return np.where(data.mask, np.nan, data.data)
    if isinstance(data, Mapping) or (isinstance(data, list) and data and isinstance(data[0], Mapping)):
        return _parsed(pd.DataFrame, data)
    if isinstance(data, list | tuple):
        array = _parsed(np.asarray, data)
        return np.asarray(data, dtype=object) if array.dtype.kind == "U" else array
    return data


def _as_like(values: Array, dtype: np.dtype[Any]) -> Array:
    """Text and dates in NumPy's own dtype again, widened if the instance brought a longer or finer value."""
    if dtype.kind in "SU":
        values = values.astype(dtype.kind)
        return values.astype(np.promote_types(values.dtype, dtype), copy=False)
    if dtype.kind in "MmT" and ((cast := values.astype(dtype)) == values)[values == values].all():
        return cast
    return values


def _underscored(name: Hashable) -> str:
    return str(name).replace(" ", "_")


def _parsed(parse: Callable[[Any], Any], data: Any) -> Any:
    try:
        return parse(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot read the rows as a table: {error}") from error
