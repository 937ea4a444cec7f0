"""The bin that holds the instance."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from irframe import Cell, Condition


def own_bin(column: int, value: float, edges: Sequence[float] | None) -> Cell:
    """The bin `low < x <= high` between sorted edges. With no edges, a category or a gap is its own bin."""
    if edges is None or math.isnan(value):
        return _level(column, value)
    place = bisect_left(edges, value)
    low, high = edges[place - 1] if place else -math.inf, edges[place] if place < len(edges) else math.inf
    return _bin(column, low, high)


@lru_cache(maxsize=4096)
def _bin(column: int, low: float, high: float) -> Cell:
    """The rows of a table share a few bins, which are quicker to look up than to make."""
    return Cell((Condition(column, low, high),))


@lru_cache(maxsize=4096)
def _level(column: int, value: float) -> Cell:
    return Cell((Condition.equal_to(column, value),))
