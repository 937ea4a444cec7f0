"""Asking the model how its output moves with each leading column, while the rest of the row stays as it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irframe import Floats, Oracle, Task, Trace
from irframe_builtins.table.codecs import Codec
from irframe_builtins.table.records import Curve, Curves
from irframe_builtins.table.reference import Reference
from irframe_builtins.table.wording import value_in_words

_COLUMNS, _AMOUNTS, _CATEGORIES = 4, 16, 6
QUERIES = _COLUMNS * _AMOUNTS
_SHARES = np.linspace(0.01, 0.99, _AMOUNTS // 2 + 1)


class _Grid(NamedTuple):
    values: list[float]
    words: list[str]


class Tracer:
    """It keeps each column's values to try, which are the same for every row."""

    def __init__(self, reference: Reference) -> None:
        self.reference, self._grids = reference, dict[int, _Grid]()
        table = reference.table
        alone = np.bincount(table.units)[table.units] == 1
        # One column of a group cannot move by itself, and a private one would show other people's values.
        self._movable = alone & ~np.array([column.private for column in table.columns])

    def curves(self, trace: Trace, oracle: Oracle, codecs: Sequence[Codec], room: int) -> Task[Curves | None]:
        """`codecs` are the row's own, and `room` is the most queries to spend."""
        own, grids = trace.space.locality.instance, dict[int, _Grid]()
        for column in self._leading(trace):
            grid = self._with_own(column, float(own[column]), codecs[column])
            room -= len(grid.values)
            if room >= 0 and len(grid.values) > 1:
                grids[column] = grid
        if not grids:
            return None
        columns = [column for column, grid in grids.items() for _ in grid.values]
        points = np.tile(own, (len(columns), 1))
        points[np.arange(len(columns)), columns] = [value for grid in grids.values() for value in grid.values]
        outputs = iter(oracle.in_units((yield from oracle.outputs(points))[:, trace.design.column]).tolist())
        return Curves(
            [
                Curve(
                    label=codecs[column].column.name,
                    values=tuple(words),
                    places=tuple(values) if codecs[column].column.ordered else None,
                    outputs=tuple(next(outputs) for _ in values),
                    own=values.index(own[column]) if own[column] in values else None,
                )
                for column, (values, words) in grids.items()
            ]
        )

    def _leading(self, trace: Trace) -> list[int]:
        columns: dict[int, None] = {}
        for index, effect in zip(trace.order.tolist(), trace.explanation.effects, strict=True):
            if effect.significant:
                columns |= dict.fromkeys(filter(self._movable.__getitem__, trace.concepts.coordinates(index)))
            if len(columns) >= _COLUMNS:
                break
        return list(columns)[:_COLUMNS]

    def _with_own(self, column: int, own: float, codec: Codec) -> _Grid:
        if column not in self._grids:
            values = _to_try(self.reference.table.rows[:, column], codec.column.ordered).tolist()
            self._grids[column] = _Grid(values, [value_in_words(value, codec) for value in values])
        values, words = grid = self._grids[column]
        if own in values or not math.isfinite(own):
            return grid
        place = sum(value < own for value in values)
        word = value_in_words(own, codec)
        return _Grid([*values[:place], own, *values[place:]], [*words[:place], word, *words[place:]])


def _to_try(column: Floats, ordered: bool) -> Floats:
    """The commonest categories; or values from the 1st to the 99th percentile, half by rank and half evenly spaced."""
    known = column[np.isfinite(column)]
    values, counts = np.unique(known, return_counts=True)
    if not ordered:
        return np.sort(values[np.argsort(-counts, kind="stable")[:_CATEGORIES]])
    if len(values) < _AMOUNTS:
        return values
    by_rank = np.quantile(known, _SHARES, method="nearest")
    low, high = by_rank[[0, -1]] if by_rank[0] < by_rank[-1] else values[[0, -1]]
    return np.union1d(by_rank, values[values.searchsorted(np.linspace(low, high, _AMOUNTS // 2))])
