"""Coding each of the user's columns as floats, and getting back exactly what the column can hold."""

import copy
import math
import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Hashable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from irframe.api.arrays import Floats, Ints
from irframe.api.records import Value, saved_value
from irframe.api.table import Column
from irframe.errors import InputError, brief
from irframe_builtins.table.names import ZONE, title
from irframe_builtins.table.privacy import is_private
from irframe_builtins.table.scales import is_missing, to_numbers

_ORDERED: dict[str, Any] = {
    **dict.fromkeys(["datetime64", "datetime", "date"], "date"),
    **dict.fromkeys(["timedelta64", "timedelta"], "duration"),
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
}
# A column of these objects gets the row's value as one more of them.
_OBJECTS: dict[type, Any] = {
    date: lambda value: pd.Timestamp(value).date(),
    datetime: lambda value: pd.Timestamp(value).to_pydatetime(),
    timedelta: lambda value: pd.to_timedelta([value]).to_pytimedelta()[0],
    Decimal: lambda value: Decimal(str(value)),
}
_MISFIT = (TypeError, ValueError, ArithmeticError, NotImplementedError)


class Codec(ABC):
    """One coded column, which stands for one of the user's columns or for a one-hot group of them."""

    sources: tuple[Hashable, ...]
    column: Column
    coded: Floats
    """The reference rows' values."""
    storage: np.dtype[Any] = np.dtype(object)
    """How numbers are held, where the column is of a numeric dtype."""
    zone: str | None = None

    @abstractmethod
    def encode(self, value: Any) -> tuple[float, Self]:
        """The instance's value, and a codec that can decode it: a changed copy if this one cannot."""

    @abstractmethod
    def decode(self, numbers: Floats) -> list[Any]:
        """An array for each source column."""

    def level(self, number: float) -> Value:
        """The value that a code stands for, as it is saved."""
        return saved_value(number)

    def level_name(self, level: Value) -> str:
        if isinstance(level, str) and (level != level.strip() or level in ("", "missing")):
            return f'"{level}"'
        return str(level)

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
        self.sources = (values.name,)
        self.dtype: Any = values.dtype
        self.storage = np.dtype(
            getattr(self.dtype, "numpy_dtype", getattr(self.dtype, "subtype", self.dtype))
        )
        self.coded = to_numbers(values, "number")
        whole = self.storage.kind != "f" or _whole(self.coded)
        self.column = Column(title(values.name), "integer" if whole else "number")
        if self.storage.kind != "f":
            bounds = np.iinfo(self.storage)
            self.least, self.most = bounds.min, bounds.max

    def encode(self, value: Any) -> tuple[float, Self]:
        try:
            number = float(value) if type(value) in (float, int) or not is_missing(value) else math.nan
        except _MISFIT:
            raise self._refuse(value, "number") from None
        if self.storage.kind == "f":
            return number if self.storage.itemsize == 8 else float(self.storage.type(number)), self
        nullable = not isinstance(self.dtype, np.dtype | pd.SparseDtype)
        if (number.is_integer() and self.least <= number <= self.most) or (nullable and math.isnan(number)):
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
    """A column that is decoded by looking up a value that was observed."""

    def __init__(self, values: "pd.Series[Any]", coded: Floats, examples: Ints) -> None:
        """`examples` has a row for each distinct number, in their order, with NaN last."""
        self.sources, self.coded, self.numbers = (values.name,), coded, coded[examples]
        self.values = values.iloc[examples].reset_index(drop=True)

    def _taken(self, places: Any) -> list[Any]:
        return [array_of(self.values).take(places)]

    def _missing(self, value: Any) -> tuple[float, Self]:
        return math.nan, self if self.has_gaps else self._including(len(self.numbers), math.nan, value)

    def _including(self, place: int, number: float, value: Any) -> Self:
        """A copy with one more value, in the column's own dtype if that can hold it."""
        values, missing = self.values, math.isnan(number)
        if (
            isinstance(values.dtype, pd.CategoricalDtype)
            and not missing
            and value not in values.cat.categories
        ):
            values = values.cat.add_categories([value])
        cell = pd.Series([value], dtype=object)
        if missing and values.dtype != object:
            cell = pd.Series([math.nan if values.dtype.kind in "biu" else None], dtype=object)
        try:
            cast = cell.astype(values.dtype)
            kept = cast.iloc[0]
            fits = is_missing(kept) if missing else str(kept) == str(value) or bool(kept == value)
        except _MISFIT:
            cast, fits = cell, False
        wider = copy.copy(self)
        wider.numbers = np.insert(self.numbers, place, number)
        wider.values = pd.concat([values[:place], cast if fits else cell, values[place:]], ignore_index=True)
        return wider


class Levels(Lookup):
    """Categories, with codes that depend neither on the order of the rows nor on the dtype."""

    def __init__(self, values: "pd.Series[Any]") -> None:
        codes, levels = pd.factorize(values)
        found = levels.tolist()
        words = list(map(str, found))
        order = sorted(range(len(found)), key=words.__getitem__)
        examples = np.full(len(found) + 1, -1)
        examples[codes] = np.arange(len(codes))
        examples = examples[[*order, -1]]
        coded = np.append(np.argsort(order).astype(float), np.nan)[codes]
        super().__init__(values, coded, examples[examples >= 0])
        self.levels = [found[place] for place in order]
        self.code_of = dict(zip(self.levels, map(float, range(len(found))), strict=True))
        # A categorical dtype may name far more people than these rows do.
        named = len(values.cat.categories) if isinstance(values.dtype, pd.CategoricalDtype) else len(found)
        private = is_private(np.bincount(codes[codes >= 0], minlength=named))
        self.column = Column(title(values.name), "category", len(found), private)
        if isinstance(values.dtype, np.dtype):
            self.storage = values.dtype

    def encode(self, value: Any) -> tuple[float, Self]:
        if type(value) is not str and is_missing(value):
            return self._missing(value)
        if self.storage.kind == "f" and isinstance(value, float):
            value = float(self.storage.type(value))
        try:
            code = self.code_of.get(value)
        except TypeError:
            raise self._refuse(value, "single value") from None
        if code is None and (code := self._spelt_alike(value)) is None:
            code = float(self.column.levels)
            if self.values.dtype.kind == "b":
                if value not in (0, 1, "True", "False"):
                    raise self._refuse(value, "boolean")
                value = value in (1, "True")
            return code, self._including(self.column.levels, code, value)
        return code, self

    def decode(self, numbers: Floats) -> list[Any]:
        return self._taken(np.fmin(numbers, len(self.numbers) - 1).astype(np.intp))

    def level(self, number: float) -> Value:
        if number < len(self.levels):
            return saved_value(self.levels[int(number)])
        return saved_value(self.values.iloc[min(int(number), len(self.values) - 1)])

    def _spelt_alike(self, value: Any) -> float | None:
        """The code of a category that the row holds in another type, as 3 for "3"."""
        word = str(value)
        place = bisect_left(self.levels, word, key=str)
        return float(place) if place < len(self.levels) and str(self.levels[place]) == word else None


class Scale(Lookup):
    """Dates, durations, and numbers that a float does not hold exactly or that are Python objects."""

    def __init__(self, values: "pd.Series[Any]", kind: Any) -> None:
        coded = to_numbers(values, kind)
        super().__init__(values, coded, np.unique(coded, return_index=True)[1])
        zone = getattr(self.values.iloc[0], "tzinfo", None)
        self.zone = str(zone) if zone and re.fullmatch(ZONE, str(zone)) else None
        self.column = Column(
            title(values.name), "integer" if kind == "number" and _whole(self.coded) else kind
        )

    def encode(self, value: Any) -> tuple[float, Self]:
        if is_missing(value):
            return self._missing(value)
        kind, dtype = self.column.kind, self.values.dtype
        try:
            if kind in ("date", "duration") and isinstance(value, int | float):
                raise TypeError
            alike = _OBJECTS.get(type(self.values.iloc[0]))
            cell = pd.Series([alike(value) if alike else value], dtype=object).astype(dtype)
            number, value = float(to_numbers(cell, kind, self.zone)[0]), cell.iloc[0]
            value = number if isinstance(value, str) and kind in ("number", "integer") else value
        except _MISFIT:
            raise self._refuse(value, kind) from None
        place = int(np.searchsorted(self.numbers, number))
        known = (
            place < len(self.numbers) and self.numbers[place] == number and self.values.iloc[place] == value
        )
        return number, self if known else self._including(place, number, value)

    def decode(self, numbers: Floats) -> list[Any]:
        return self._taken(np.searchsorted(self.numbers, numbers).clip(max=len(self.numbers) - 1))


def codec_for(values: "pd.Series[Any]", categorical: bool) -> Codec:
    """The codec that suits a column's dtype and contents."""
    letter = values.dtype.kind
    try:
        if categorical or isinstance(values.dtype, pd.CategoricalDtype):
            return Levels(values)
        if letter in ("i", "u", "f"):
            numbers = Numbers(values)
            if letter == "f" or not max(map(abs, numbers.extremes)) >= 2**53:
                return numbers
        kind = {"M": "date", "m": "duration"}.get(letter) or _ORDERED.get(
            pd.api.types.infer_dtype(values.dropna())
        )
        scale = Scale(values, kind) if kind else None
        # Integers that floats cannot tell apart are identifiers, not amounts.
        if scale and (kind != "number" or np.count_nonzero(~np.isnan(scale.numbers)) == values.nunique()):
            return scale
        return Levels(values)
    except _MISFIT as error:
        raise InputError(
            f"Cannot use the column {values.name!r}, whose cells must be single values of one kind: {error}"
        ) from error


def array_of(values: "pd.Series[Any]") -> Any:
    """A column's values without its index, in its own dtype."""
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array


def _whole(numbers: Floats) -> bool:
    def all_whole(part: Floats) -> bool:
        return not ((part != np.rint(part)) & (part == part) | np.isinf(part)).any()

    return all_whole(numbers[:64]) and all_whole(numbers)
