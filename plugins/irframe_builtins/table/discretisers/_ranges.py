"""The best range around the instance in each ordered column, by cumulative sums over all columns at once.

A range that holds a share m of the weight and a sum s of the centred residuals removes s^2 / (m (1 - m)) of the squared
error. With each column sorted, both are differences of running sums, so one pass scores every move of one bound. The
best move is made a few times over, and a second bound must earn its place against noise.
"""

import math

import numpy as np

from irframe import Bools, Column, Condition, Floats, Ints

_STEPS = 3
_SECOND_BOUND = 0.1  # of the gain: what a second bound must add, besides beating noise


class Ranges:
    """A range is two cuts in a column's sorted values, and whether it takes in the missing ones."""

    def __init__(self, values: Floats, instance: Floats, weights: Floats) -> None:
        """`values` is (columns, n), and `weights` add up to 1."""
        columns, count = values.shape
        self.instance, self.weights, self.each = instance, weights, np.arange(columns)
        self.order = np.argsort(values, axis=1)
        self.flat = self.order + count * self.each[:, None]
        self.sorted = values.take(self.flat)
        self.ends = count - np.isnan(values).sum(axis=1)
        self.mass = _running(weights.take(self.order))
        # A cut lies between two different values, at or below the instance or at or above it.
        self.cuts = np.zeros((columns, count + 1), bool)
        np.less(self.sorted[:, :-1], self.sorted[:, 1:], out=self.cuts[:, 1:-1])
        self.below = np.arange(count + 1) <= (values < instance[:, None]).sum(axis=1)[:, None]
        self.values, self.gaps = values, bool((self.ends < count).any())
        self.prior = 1 / count  # damps the gain of a cut that sets apart only a point or two

    def fit(self, residuals: Floats, noise: float, signs: Floats) -> Floats:
        """Fit each column to its row of centred residuals, and return the squared error that each removes.

        The residuals in a column's range must add up to its sign, unless that is 0.
        """
        each, self.signs = self.each, signs
        self.sums = _running((residuals * self.weights).take(self.flat))
        self.low, self.high = np.zeros(len(each), np.intp), self.ends.copy()
        self.missing = np.zeros(len(each), bool)
        gain = self._gain(self.missing)
        for _ in range(_STEPS):
            gains = self._moves()
            best = gains.argmax(axis=1)
            lower = self.below[each, best]
            second = np.where(
                lower, (self.low == 0) & (self.high < self.ends), (self.high == self.ends) & (self.low > 0)
            )
            better = (
                gains[each, best] > gain + second * (4 * noise + _SECOND_BOUND * gain) - (gain == 0) * 1e-300
            )
            better &= self.cuts[each, best]
            self.low, self.high = (
                np.where(better & lower, best, self.low),
                np.where(better & ~lower, best, self.high),
            )
            gain = np.where(better, gains[each, best], gain)
            if self.gaps:
                flipped = self._gain(~self.missing)
                self.missing ^= flipped > gain + 2 * noise
                gain = self._gain(self.missing)
        return gain

    def inside(self, columns: Ints) -> Bools:
        """(columns, n): which points lie in the ranges."""
        low, high, values = self.low[columns], self.high[columns], self.values[columns]
        above = (values > self.sorted[columns, low - 1][:, None]) | (low == 0)[:, None]
        within: Bools = above & (values <= self.sorted[columns, high - 1][:, None])
        return within | (np.isnan(values) & self.missing[columns, None]) if self.gaps else within

    def conditions(self, places: list[int], columns: list[Column], noise: float) -> list[Condition]:
        """Each range with the roundest bounds among those that fit as well, to within noise."""
        gains, each = self._moves(), self.each
        best = np.where(self.below, gains[each, self.low, None], gains[each, self.high, None])
        good = self.cuts & (gains >= best * (1 - 1e-9) - noise)
        spans = []
        for side in (good & self.below, good & ~self.below):
            first, last = side.argmax(axis=1), side.shape[1] - 1 - side[:, ::-1].argmax(axis=1)
            spans.append(
                np.column_stack(
                    [self.sorted[each, first - 1], self.sorted[each, last.clip(max=side.shape[1] - 2)]]
                ).tolist()
            )
        bounded = zip((self.low > 0).tolist(), (self.high < self.ends).tolist(), strict=True)
        return [
            Condition(
                place,
                column.round_cut(lower[0], min(lower[1], own)) if has_low else -math.inf,
                column.round_cut(max(upper[0], own), upper[1]) if has_high else math.inf,
                missing=missing,
            )
            for place, column, own, lower, upper, (has_low, has_high), missing in zip(
                places,
                columns,
                self.instance.tolist(),
                spans[0],
                spans[1],
                bounded,
                self.missing.tolist(),
                strict=True,
            )
        ]

    def _moves(self) -> Floats:
        """The gain of moving the lower bound to each cut below the instance, or the upper to each above."""
        amounts = []
        for running in (self.sums, self.mass):
            extra = self._gaps(running, self.missing)
            # Below the instance this is minus the amount inside, which the square and the product both undo.
            ends = np.where(
                self.below,
                (running[self.each, self.high] + extra)[:, None],
                (running[self.each, self.low] - extra)[:, None],
            )
            amounts.append(np.subtract(running, ends, out=ends))
        sums, mass = amounts
        np.abs(mass, out=mass)
        allowed = (
            self.cuts & (sums * np.where(self.below, -self.signs[:, None], self.signs[:, None]) >= 0)
            if self.signs.any()
            else self.cuts
        )
        sums *= sums
        sums /= mass * (1 - mass) + self.prior
        return np.where(allowed, sums, -1.0)

    def _gain(self, missing: Bools) -> Floats:
        sums, mass = (
            run[self.each, self.high] - run[self.each, self.low] + self._gaps(run, missing)
            for run in (self.sums, self.mass)
        )
        gain: Floats = np.where(
            (mass < 1 - 1e-9) & (sums * self.signs >= 0), sums * sums / (mass * (1 - mass) + self.prior), 0.0
        )
        return gain

    def _gaps(self, running: Floats, missing: Bools) -> Floats | float:
        return (running[:, -1] - running[self.each, self.ends]) * missing if self.gaps else 0.0


def _running(values: Floats) -> Floats:
    sums = np.zeros((len(values), values.shape[1] + 1))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    return sums
