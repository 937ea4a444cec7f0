"""Keeping other rows' names, addresses and notes out of a result.

The model still gets a private column's real values, so that the column gets its effect. Only what is said of it is
limited, to whether it has the instance's own value.
"""

from collections.abc import Sequence

import numpy as np

from irframe.api.arrays import Floats, Ints
from irframe.api.cells import Cell, Condition
from irframe.api.sampling import Locality

_FEW_LEVELS = 5
_RARE_ROWS, _RARE_LEVELS = 5, 50


def is_private(counts: Ints) -> bool:
    """From how many rows hold each level: whether most values are unique, or most of many levels are rare."""
    rare = np.count_nonzero(counts < _RARE_ROWS)
    return bool(len(counts) > max(_FEW_LEVELS, counts.sum() / 2) or rare > max(_RARE_LEVELS, len(counts) / 2))


def anonymised(rows: Floats, around: Locality) -> Floats:
    """Rows in which one code stands for all the values of a private column that are not the instance's."""
    strangers = _strangers(around)
    rows = rows.copy(order="K") if strangers else rows
    for column, stranger in strangers.items():
        values = rows[:, column]
        values[(values != around.instance[column]) & ~np.isnan(values)] = stranger
    return rows


def without_others(cells: Sequence[Cell], around: Locality) -> list[Cell]:
    """Cells that are the same on `anonymised` rows, and name no private value but the instance's."""
    strangers = _strangers(around)

    def restated(test: Condition) -> Condition:
        if test.column not in strangers:
            return test
        own, others = float(around.instance[test.column]), test.accepts(strangers[test.column])
        levels = frozenset([own] if not np.isnan(own) and test.accepts(own) != others else [])
        return Condition(test.column, levels=levels, missing=test.accepts(np.nan) != others, negated=others)

    return [
        Cell(tuple(map(restated, cell.conditions)), cell.negated) if strangers else cell for cell in cells
    ]


def _strangers(around: Locality) -> dict[int, float]:
    """For each private column, a code that is not the instance's."""
    columns = around.table.columns if around.table else ()
    return {place: float(around.instance[place] == 0) for place, each in enumerate(columns) if each.private}
