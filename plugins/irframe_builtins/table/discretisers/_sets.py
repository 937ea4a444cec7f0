"""The best short set of categories for one column."""

import math

import numpy as np

from irframe import Condition, Floats

_SUPPORT = 3  # points that a category needs before a condition may list it


class Sets:
    def __init__(
        self, place: int, values: Floats, own: float, levels: int, weights: Floats, most: int
    ) -> None:
        """Missing counts as one more category. `weights` add up to 1."""
        self.place, self.weights, self.most, self.gap = place, weights, most, levels + 1
        self.codes = np.fmin(values, self.gap).astype(np.intp)
        self.own = self.gap if math.isnan(own) else int(own)
        (self.listable,) = np.nonzero(np.bincount(self.codes, minlength=self.gap + 1) >= _SUPPORT)
        self.mass = np.bincount(self.codes, weights, self.gap + 1)
        self.listed = [self.own]

    def fit(self, residuals: Floats, noise: float, sign: float) -> float:
        """List the categories with the highest or the lowest residuals, and return the squared error removed.

        The residuals on the row's side must add up to `sign`, unless that is 0.
        """
        sums, prior = np.bincount(self.codes, residuals * self.weights, self.gap + 1), 1 / len(residuals)
        ranked = self.listable[
            np.argsort(sums[self.listable] / (self.mass[self.listable] + 8 * prior), kind="stable")
        ].tolist()
        ends = [ranked[: self.most], ranked[::-1][: self.most]]
        with_own = [[self.own, *(code for code in end if code != self.own)][: self.most] for end in ends]
        best, gain = -math.inf, 0.0
        for run in with_own + [end for end in ends if end[:1] != [self.own]]:
            total, mass, foreign = 0.0, 0.0, True
            for size, code in enumerate(run, 1):
                total, mass = total + sums.item(code), mass + self.mass.item(code)
                foreign = foreign and code != self.own
                removed = total * total / (mass * (1 - mass) + prior)
                # Each further category must beat noise, and a set that has the row's own is plainer.
                score = removed * 0.97**size - noise * (2 * size + foreign)
                if score > best and mass < 1 - 1e-9 and total * (-sign if foreign else sign) >= 0:
                    best, gain, self.listed = score, removed, run[:size]
        return gain

    def condition(self) -> Condition:
        levels = frozenset(float(code) for code in self.listed if code != self.gap)
        return Condition(
            self.place, levels=levels, missing=self.gap in self.listed, negated=self.own not in self.listed
        )
