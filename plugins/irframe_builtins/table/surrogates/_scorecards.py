"""Reading off the splines of a model that is itself additive: a scorecard, or a linear or logistic regression.

One row is changed a column at a time. A column's outputs then lie on a line, or on steps, whose edges are found by
bisection. The result is exact where a regression would only be near, and takes two queries a column however many
there are.
"""

from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from irframe import Bools, Column, Floats, Formula, Ints, Spline, Table
from irframe.api.arrays import cut
from irframe.api.fitting import Link
from irframe.api.units import log_odds
from irframe_builtins.table.surrogates._splines import knots_for, sum_by_unit

_TRIALS = 16  # mixtures of two rows, which show at once if a model is not additive
_FIRST, _STEPS = 12, 32  # values of a column that are tried first, and the most steps that it may have
_ROUNDING = 1e-5  # of the outputs' range
_SURE = 1e-4  # nearer to 0 or 1, a probability may have too few digits for its log-odds
_BLOCK = 2**22


class _Tried(NamedTuple):
    """Some of a column's values, by their places among all, and how far each moved the outputs."""

    values: Floats
    places: Ints
    heights: Floats


@attrs.define
class Reader:
    table: Table
    outputs: Floats
    """For the table's rows."""
    predict: Callable[[Floats], Floats]
    room: int
    """The queries that are left."""

    def read(self, columns: Ints, rng: np.random.Generator) -> list[Formula] | None:
        """A formula in these columns for each output, or None if the model is of another kind."""
        table = self.table
        apart = (np.bincount(table.units)[table.units[columns]] == 1).all()
        first = min(_FIRST, (self.room - 2 * _TRIALS) // max(len(columns), 1))
        if (
            not columns.size
            or not apart
            or first < 2
            or any(table.columns[place].private for place in columns)
        ):
            return None
        if not (link := self._link(rng)):
            return None
        sums = _unlinked(self.outputs, link)
        base = int(np.abs(sums - (0 if link == "logit" else np.median(sums, axis=0))).sum(axis=1).argmin())
        tolerance = _ROUNDING * np.ptp(sums, axis=0).max()

        tried, wanted = dict[int, _Tried](), dict[int, Ints]()
        for place in columns.tolist():
            values, ordered = np.unique(table.rows[:, place]), table.columns[place].ordered
            if np.isinf(values).any():
                return None
            known = int(np.count_nonzero(~np.isnan(values)))
            spaced = np.linspace(0, known - 1, min(known, first) if ordered else known).astype(int)
            own = values.searchsorted([table.rows[base, place]])
            tried[place] = _Tried(values, own, np.zeros((1, sums.shape[1])))
            wanted[place] = np.setdiff1d(np.append(spaced, np.arange(known, len(values))), own)
        while wanted := {place: places for place, places in wanted.items() if places.size}:
            if sum(map(len, wanted.values())) > self.room:
                return None
            answers = self._changed(
                table.rows[base], {place: tried[place].values[each] for place, each in wanted.items()}
            )
            for place, heights in zip(wanted, answers, strict=True):
                places = np.append(tried[place].places, wanted[place])
                heights = np.vstack([tried[place].heights, _unlinked(heights, link) - sums[base]])
                tried[place] = _Tried(tried[place].values, np.sort(places), heights[places.argsort()])
                wanted[place] = _between_steps(tried[place], tolerance)
            if max(len(wanted[place]) for place in wanted) > _STEPS:
                return None

        splines = [_splines(place, table.columns[place], each, tolerance) for place, each in tried.items()]
        formulas = [
            Formula(level, {}, link, tuple(each))
            for level, *each in zip(sums[base].tolist(), *splines, strict=True)
        ]
        totals = formulas[-1].intercept + sum_by_unit(formulas[-1], table.rows, table).sum(axis=0)
        clear = _clear(self.outputs, link)
        return formulas if np.abs(totals - sums[:, -1])[clear].max(initial=0) <= 100 * tolerance else None

    def _link(self, rng: np.random.Generator) -> Link | None:
        """The scale, if any, on which two rows add up to the same as their two mixtures."""
        table, self.room = self.table, self.room - 2 * _TRIALS
        chosen = rng.integers(len(table.rows), size=(2, _TRIALS))
        kept = (rng.random((_TRIALS, table.unit_count)) < 0.5)[:, table.units]
        mixed = self.predict(np.concatenate(np.where(kept, table.rows[chosen], table.rows[chosen[::-1]])))
        corners = np.concatenate([self.outputs[chosen], mixed.reshape(2, _TRIALS, -1)])
        links: list[Link] = ["identity", "logit"]
        for link in links:
            sums = _unlinked(corners[:, _clear(corners, link).all(axis=0)], link)
            gaps = np.abs(sums[0] + sums[1] - sums[2] - sums[3])
            if gaps.size and gaps.max() <= 100 * _ROUNDING * np.ptp(sums):
                return link
        return None

    def _changed(self, row: Floats, changes: dict[int, Floats]) -> list[Floats]:
        """The outputs for a row with each of some columns set to each of some values."""
        sizes, values = [len(each) for each in changes.values()], np.concatenate(list(changes.values()))
        columns, answers = np.repeat(list(changes), sizes), []
        for part in np.array_split(np.arange(len(values)), -(-len(values) * len(row) // _BLOCK)):
            rows = np.tile(row, (len(part), 1))
            rows[np.arange(len(part)), columns[part]] = values[part]
            answers.append(self.predict(rows))
        self.room -= len(values)
        return cut(np.concatenate(answers), sizes)


def _unlinked(outputs: Floats, link: Link) -> Floats:
    return log_odds(outputs) if link == "logit" else outputs


def _clear(outputs: Floats, link: Link) -> Bools:
    """Which rows of outputs can be taken to the link's scale."""
    return np.asarray(((np.abs(outputs - 0.5) < 0.5 - _SURE) | (link == "identity")).all(axis=-1))


def _known(tried: _Tried) -> _Tried:
    """Without the missing value, and with only the values that were tried."""
    known = ~np.isnan(values := tried.values[tried.places])
    return _Tried(values[known], tried.places[known], tried.heights[known])


def _on_a_line(values: Floats, heights: Floats, tolerance: float) -> bool:
    shares = (values - values[0]) / (values[-1] - values[0])
    return bool(np.abs(heights[0] + np.outer(shares, heights[-1] - heights[0]) - heights).max() <= tolerance)


def _between_steps(tried: _Tried, tolerance: float) -> Ints:
    """The places to try next: halfway between any two that give different outputs."""
    values, places, heights = _known(tried)
    if len(values) < 2 or _on_a_line(values, heights, tolerance):
        return places[:0]
    open_ = (np.diff(places) > 1) & (np.abs(np.diff(heights, axis=0)).max(axis=1) > tolerance)
    return np.asarray((places[:-1] + places[1:])[open_] // 2)


def _splines(place: int, column: Column, tried: _Tried, tolerance: float) -> list[Spline]:
    """One for each output. Unless the values are few, the knots are round numbers and not the rows' own."""
    knots, _, heights = _known(tried)
    missing = tried.heights[-1] * (len(knots) < len(tried.places))
    if column.ordered and len(tried.values) > _FIRST and _on_a_line(knots, heights, tolerance):
        ends = knots_for(column, tried.values, _FIRST)[[0, -1]]
        slopes = (heights[-1] - heights[0]) / (knots[-1] - knots[0])
        knots, heights = ends, heights[0] + np.outer(ends - knots[0], slopes)
    elif column.ordered and len(tried.values) > _FIRST:
        (steps,) = np.nonzero(np.abs(np.diff(heights, axis=0)).max(axis=1) > tolerance)
        edges = np.array([column.round_cut(knots[step], knots[step + 1]) for step in steps])
        knots = np.column_stack([edges, np.nextafter(edges, np.inf)]).ravel()
        heights = heights[np.column_stack([steps, steps + 1]).ravel()]
    return [
        Spline(place, knots, *each, column.ordered) for each in zip(heights.T, missing.tolist(), strict=True)
    ]
