"""A table as components see it: one matrix of floats, whatever the user's own types are."""

import math
from functools import cached_property
from typing import Literal

import attrs
import numpy as np

from irframe.api.arrays import Bools, Floats, Ints, read_only
from irframe.errors import InputError, unknown

_POOL_ROWS = 16_384
_BLOCK = 256  # columns that are drawn at once, so that their places take little memory
_DAY = 86_400


@attrs.frozen
class Column:
    """One coded column. A missing value is NaN in every kind.

    A "number" or an "integer" is itself, a "date" is seconds since 1970 on its own clock, a "duration" is
    seconds, and a "category" is a code from 0 to `levels`, the last being a value that the data lacks.
    Booleans and one-hot groups are categories.
    """

    name: str
    kind: Literal["number", "integer", "date", "duration", "category"] = "number"
    levels: int = 0
    private: bool = False
    """Its values are mostly unique, as names and notes are, so a result shows none but the instance's own."""

    @property
    def ordered(self) -> bool:
        return self.kind != "category"

    def round_cut(self, low: float, high: float) -> float:
        """The roundest bound b with low <= b < high: `x <= b` then holds for `low` and not for `high`."""
        if not math.isfinite(low):
            low = 0.0 if math.isinf(high) else high - max(1.0, abs(high))
        if math.isinf(high):
            high = low + max(1.0, abs(low))
        for unit in (_DAY, 3600, 60) if self.kind in ("date", "duration") else ():
            if math.ceil(low / unit) * unit < high:
                return float(min(math.ceil((low + high) / 2 / unit), math.ceil(high / unit) - 1) * unit)
        if low <= 0 < high:
            return 0.0
        middle = low / 2 + high / 2
        coarsest = -math.floor(math.log10(max(abs(low), abs(high))))
        for digits in range(coarsest, coarsest + 17):
            half = 2 * middle if abs(middle) < 1e300 else middle
            for bound in (round(low, digits), round(half, digits) / 2, round(middle, digits)):
                if low <= bound < high and (self.kind != "integer" or bound.is_integer()):
                    return bound
        return low


def _locked(rows: Floats) -> Floats:
    return read_only(rows)


@attrs.frozen(eq=False, slots=False)
class Table:
    """The reference data's columns that may vary.

    `units` numbers, for each column, the unit that it varies with: columns that the user grouped share one.
    """

    columns: tuple[Column, ...]
    rows: Floats = attrs.field(converter=_locked)
    units: Ints = attrs.Factory(lambda self: np.arange(len(self.columns)), takes_self=True)
    share: float = 1.0
    """Of the data's rows, if these are a random sample of them."""

    @cached_property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def ordered(self) -> Bools:
        """Which columns have an order."""
        return np.array([column.ordered for column in self.columns])

    def by_unit(self, flags: Bools) -> Bools:
        """Turn (n, columns) flags into (n, units): whether any of a unit's is set."""
        if self.unit_count == len(self.columns):
            return flags
        order = self.units.argsort(kind="stable")
        starts = self.units[order].searchsorted(np.arange(self.unit_count))
        return np.logical_or.reduceat(flags[:, order], starts, axis=1)

    def position(self, name: str | int) -> int:
        """Where the column of that name, or of that position in an array, is."""
        names = [column.name for column in self.columns]
        for spelling in (str(name), f"x{name}"):
            if spelling in names:
                return names.index(spelling)
        raise InputError(unknown("column", name, names))

    def observed(self, shares: Floats) -> Floats:
        """Turn (n, units) numbers in [0, 1) into (n, columns) observed values, as quantiles of each unit."""
        size, values = self._pool.shape[1], np.empty((len(self.columns), len(shares)), self._pool.dtype)
        for start in range(0, len(values), _BLOCK):
            block = slice(start, start + _BLOCK)
            places = (shares.T[self.units[block]] * np.float32(size)).astype(np.intp)
            np.clip(places, 0, size - 1, out=places)
            places += np.arange(len(places))[:, None] * size
            self._pool[block].take(places, out=values[block], mode="clip")
        return values.T

    @cached_property
    def _pool(self) -> Floats:
        """(columns, size) order statistics, with the columns of a unit sorted together."""
        size = min(len(self.rows), _POOL_ROWS)
        spaced = ((np.arange(size) + 0.5) * len(self.rows) / size).astype(np.intp)
        pool = np.sort(self.rows.T, axis=1)[:, spaced]
        for unit in np.flatnonzero(np.bincount(self.units) > 1):
            members = self.rows.T[self.units == unit]
            pool[self.units == unit] = members[:, np.lexsort(members[::-1])[spaced]]
        return np.ascontiguousarray(pool)
