"""Where a value stands among the reference rows, which gives a change its cost."""

from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd

from irframe import Floats
from irframe_builtins.table.codecs import Codec, Levels

UNORDERED_COST = 0.5
"""Of a change that has no order to go by. It is the shift in percentile between the values of any two-valued column."""


class Percentiles:
    def __init__(self, codec: Codec) -> None:
        self.codec, self._ranks = codec, _ranks(codec)
        self.ordered = codec.column.ordered or self._ranks is not None

    def position(self, coded: Floats) -> Floats:
        """Numbers that rise with the column's values, and NaN for what has no place in their order."""
        if self.codec.column.ordered:
            return coded
        if self._ranks is None:
            return np.full(np.shape(coded), np.nan)
        positions: Floats = self._ranks[np.fmin(coded, len(self._ranks) - 1).astype(np.intp)]
        return positions

    def cost(self, own: Floats, coded: Floats) -> Floats:
        """The shift in percentile from one value to each of some others. Equal rows count half below and half above."""
        start, ends = self.position(own), self.position(coded)
        below = [
            self._sorted.searchsorted(each, "left") + self._sorted.searchsorted(each, "right")
            for each in (start, ends)
        ]
        shifts = np.abs(below[1] - below[0]) / (2 * max(len(self._sorted), 1))
        return np.where(np.isnan(start) | np.isnan(ends), UNORDERED_COST, shifts)

    @cached_property
    def _sorted(self) -> Floats:
        positions = self.position(self.codec.coded)
        return np.sort(positions[~np.isnan(positions)])


def _ranks(codec: Codec) -> Floats | None:
    """For each code of an ordered categorical dtype or of booleans, its rank; and last, NaN for any other."""
    if not isinstance(codec, Levels):
        return None
    dtype = codec.values.dtype
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        return np.append(dtype.categories.get_indexer(pd.Index(codec.levels)), np.nan)
    flags = all(isinstance(level, Real | np.bool_) and level in (0, 1) for level in codec.levels)
    return np.array([*codec.levels, np.nan], float) if flags else None
