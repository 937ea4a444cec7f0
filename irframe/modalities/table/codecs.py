"""Coding each of the user's columns as floats, and getting back exactly what the column can hold."""

import copy
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from irframe.errors import InputError, brief
from irframe.modalities.records import Value, plain
from irframe.modalities.table.records import one_hot_level, title
from irframe.modalities.table.scales import is_missing, to_numbers
from irframe.values.arrays import Floats
from irframe.values.table import Column

_ORDERED: dict[str, Any] = {
    **dict.fromkeys(["datetime64", "datetime", "date"], "date"),
    **dict.fromkeys(["timedelta64", "timedelta"], "duration"),
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
}


class Codec(ABC):
    """One coded column, which stands for one of the user's columns or for a one-hot group of them."""

    sources: tuple[Hashable, ...]
    column: Column
    coded: Floats
    """The reference rows' values."""

    @abstractmethod
    def encode(self, value: Any) -> tuple[float, Self]:
        """The instance's value, and a codec that can decode it: a changed copy if this one cannot."""

    @abstractmethod
    def decode(self, numbers: Floats) -> list[Any]:
        """An array for each source column."""

    def level(self, number: float) -> Value:
        """The value that a code stands for, as it is saved."""
        return plain(number)

    def level_name(self, level: Value) -> str:
        return '""' if level == "" else str(level)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        return float(np.fmin.reduce(self.coded)), float(np.fmax.reduce(self.coded))

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.coded).any())

    def _refuse(self, value: Any, kind: str) -> InputError:
        return InputError(
            f"The column {self.column.name!r} holds {kind}s, and the row has {brief(value)} there."
        )


class Numbers(Codec):
    """Integers and floats, which code as themselves."""

    def __init__(self, values: "pd.Series[Any]") -> None:
        self.sources, self.dtype = (values.name,), values.dtype
        self.storage = np.dtype(
            getattr(self.dtype, "numpy_dtype", getattr(self.dtype, "subtype", self.dtype))
        )  # type: ignore[arg-type]
        self.coded = to_numbers(values, "number")
        self.column = Column(title(values.name), "integer" if _whole(self.coded) else "number")

    def encode(self, value: Any) -> tuple[float, Self]:
        try:
            number = value if type(value) is float else math.nan if is_missing(value) else float(value)
        except (TypeError, ValueError, OverflowError):
            raise self._refuse(value, "number") from None
        if self.storage.kind == "f":
            return number if self.storage.itemsize == 8 else float(self.storage.type(number)), self
        bounds = np.iinfo(self.storage)
        nullable = not isinstance(self.dtype, np.dtype)
        if (number.is_integer() and bounds.min <= number <= bounds.max) or (nullable and math.isnan(number)):
            return number, self
        wider = copy.copy(self)
        wider.storage = np.dtype(float)
        wider.dtype = pd.Float64Dtype() if nullable else wider.storage
        return number, wider

    def decode(self, numbers: Floats) -> list[Any]:
        numbers = numbers if self.storage.kind == "f" else np.rint(numbers)
        if isinstance(self.dtype, np.dtype):
            return [numbers.astype(self.dtype, copy=False)]
        return [pd.Series(numbers).astype(self.dtype).array]


class Lookup(Codec):
    """Categories, dates and other values that are decoded by looking up one that was observed."""

    def __init__(self, values: "pd.Series[Any]", kind: Any) -> None:
        self.sources = (values.name,)
        if kind == "category":
            self.coded = _codes(values)
        else:
            self.coded = to_numbers(values, kind)
            kind = "integer" if kind == "number" and _whole(self.coded) else kind
        self.numbers, first = np.unique(self.coded, return_index=True)  # with NaN last
        self.values = values.iloc[first].reset_index(drop=True)
        levels = int(np.isfinite(self.numbers).sum()) if kind == "category" else 0
        self.column = Column(title(values.name), kind, levels)
        self.code_of = dict(zip(self.values.tolist()[:levels], range(levels), strict=True))

    def encode(self, value: Any) -> tuple[float, Self]:
        if is_missing(value):
            number = math.nan
        elif self.column.ordered:
            value, number = self._scaled(value)
        else:
            value = self._spelt_alike(value)
            number = float(self.code_of.get(value, self.column.levels))
        place = int(np.searchsorted(self.numbers, number))
        known = place < len(self.numbers) and (self.numbers[place] == number or math.isnan(number))
        if known and (math.isnan(number) or not self.column.ordered or self.values.iloc[place] == value):
            return number, self
        return number, self._including(place, number, value)

    def decode(self, numbers: Floats) -> list[Any]:
        if self.column.ordered:
            places = np.searchsorted(self.numbers, numbers).clip(max=len(self.numbers) - 1)
        else:
            places = np.fmin(numbers, len(self.numbers) - 1).astype(np.intp)
        values = self.values.to_numpy() if isinstance(self.values.dtype, np.dtype) else self.values.array
        return [values.take(places)]

    def level(self, number: float) -> Value:
        return plain(
            number if self.column.ordered else self.values.iloc[min(int(number), len(self.values) - 1)]
        )

    def _spelt_alike(self, value: Any) -> Any:
        """A known category that the row holds in another type, as 3 for "3"; or else the value itself."""
        try:
            if value in self.code_of:
                return value
        except TypeError:
            raise self._refuse(value, "single value") from None
        if self.values.dtype == bool and str(value) not in ("True", "False", "0", "1", "0.0", "1.0"):
            raise self._refuse(value, "boolean")
        if isinstance(value, str) and isinstance(next(iter(self.code_of), ""), str):
            return value
        return next((known for known in self.code_of if str(known) == str(value)), value)

    def _scaled(self, value: Any) -> tuple[Any, float]:
        try:
            if isinstance(value, int | float) and self.column.kind in ("date", "duration"):
                raise TypeError
            cell = pd.Series([value], dtype=object).astype(self.values.dtype)
            return cell.iloc[0], float(to_numbers(cell, self.column.kind)[0])
        except (TypeError, ValueError, OverflowError):
            raise self._refuse(value, self.column.kind) from None

    def _including(self, place: int, number: float, value: Any) -> Self:
        values, dtype = self.values, self.values.dtype
        if (
            isinstance(dtype, pd.CategoricalDtype)
            and not math.isnan(number)
            and value not in dtype.categories
        ):
            values = values.cat.add_categories([value])
        cell = pd.Series([value], dtype=object)
        try:
            cast = cell.astype(values.dtype)
            fits = (
                cast.isna().iloc[0]
                if math.isnan(number)
                else str(cast.iloc[0]) == str(value) or cast.iloc[0] == value
            )
        except (TypeError, ValueError, OverflowError):
            cast, fits = cell, False
        wider = copy.copy(self)
        wider.numbers = np.insert(self.numbers, place, number)
        wider.values = pd.concat([values[:place], cast if fits else cell, values[place:]], ignore_index=True)
        return wider


class OneHot(Codec):
    """Columns of which one is set in each row. A level is a pattern of them."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.sources, self.dtypes = tuple(frame.columns), list(frame.dtypes)
        flags = frame.to_numpy(float)
        active = np.where(flags.any(axis=1), flags.argmax(axis=1), flags.shape[1])
        _, first, codes = np.unique(active, return_index=True, return_inverse=True)
        self.patterns, self.coded = flags[first], codes.astype(float)
        names = [title(name) for name in self.sources]
        stem = os.path.commonprefix(names)  # noqa: RUF071
        self.prefix = stem[: max(map(stem.rfind, "_=:. -")) + 1]
        name = self.prefix.rstrip("_=:. -") or f"one-hot({names[0]}..{names[-1]})"
        self.column = Column(name, "category", len(first))

    def encode(self, value: Sequence[Any]) -> tuple[float, Self]:
        if not all(not is_missing(flag) and flag in (0, 1) for flag in value):
            raise self._refuse(value, "one-hot flag")
        pattern = np.array(value, float)
        (matches,) = np.nonzero((self.patterns == pattern).all(axis=1))
        if matches.size:
            return float(matches[0]), self
        wider = copy.copy(self)
        wider.patterns = np.vstack([self.patterns, pattern])
        return float(self.column.levels), wider

    def decode(self, numbers: Floats) -> list[Any]:
        flags = self.patterns.T.take(numbers.astype(np.intp), axis=1, mode="clip")
        return [
            column.astype(dtype) if isinstance(dtype, np.dtype) else pd.Series(column).astype(dtype).array
            for column, dtype in zip(flags, self.dtypes, strict=True)
        ]

    def level(self, number: float) -> Value:
        return one_hot_level(self.sources, self.patterns[min(int(number), len(self.patterns) - 1)])

    def level_name(self, level: Value) -> str:
        return str(level).removeprefix(self.prefix) or "none of these"


def codec_for(values: "pd.Series[Any]", categorical: bool) -> Codec:
    """The codec that suits a column's dtype and contents."""
    dtype = values.dtype
    if categorical or isinstance(dtype, pd.CategoricalDtype):
        return Lookup(values, "category")
    if dtype.kind in ("i", "u", "f"):
        # Integers that a float cannot hold are identifiers, not amounts.
        exact = dtype.kind == "f" or not (np.abs(to_numbers(values, "number")) >= 2**53).any()
        return Numbers(values) if exact else Lookup(values, "category")
    kind = {"M": "date", "m": "duration"}.get(dtype.kind) or _ORDERED.get(
        pd.api.types.infer_dtype(values.dropna())
    )
    try:
        return Lookup(values, kind or "category")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Cannot use the column {values.name!r}, whose cells must be single values: {error}"
        ) from error


def _codes(values: "pd.Series[Any]") -> Floats:
    """Category codes that depend neither on the order of the rows nor on the dtype."""
    codes, levels = pd.factorize(values)
    ranks = np.argsort(np.argsort(np.array([str(level) for level in levels.tolist()], dtype=object)))
    return np.append(ranks.astype(float), np.nan)[codes]


def _whole(numbers: Floats) -> bool:
    return not (np.abs(numbers - np.rint(np.where(np.isinf(numbers), 0, numbers))) > 0).any()
