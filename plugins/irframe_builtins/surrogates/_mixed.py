"""A linear mixed model: a few free terms, a smooth weight for every concept, and noise.

    target = terms @ coefficients + features @ amounts + noise,  amounts ~ N(0, 1 / ridge) in units of the noise

The features are the masks, smoothed over neighbours, so the prior is that neighbours have like weights. In the basis
of their left singular vectors the covariance is diagonal, so many ridges cost little more than one. Under each, terms
are added and removed by the sweep operator to minimise

    -2 log(marginal likelihood) + what it costs to name the terms' members

and the ridge with the least wins. An infinite ridge leaves the terms alone, which is what recovers a few causes from
fewer points than concepts. A vanishing one is least squares.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpstrf

from irframe import Bools, Floats, Ints

# In units of the features' mean square.
_RIDGES = np.array([np.inf, 4, 1, 0.3, 0.1, 0.02, 1e-3, 1e-5, 1e-10])
_ROUNDING = 1e-13  # of a sum of squares
_COLLINEAR = 1e-7


class Selection(NamedTuple):
    loss: float
    """For each point, and less that of a constant."""
    noise: float
    """Its variance."""
    chosen: Ints
    intercept: float
    coefficients: Floats
    residuals: Floats
    """Times the points' weights."""
    duals: Floats
    """`duals @ features` are the amounts."""


def narrowed(features: Floats) -> Floats:
    """Features with the same products between points, and no more columns than their rank if that saves much."""
    if len(features) > 1.5 * features.shape[1]:
        return features
    factor, order, rank, _ = dpstrf(features @ features.T, lower=1)
    return np.asarray(np.tril(factor)[order.argsort(), :rank])


class MixedModel:
    def __init__(self, features: Floats, target: Floats, weights: Floats) -> None:
        self.target, self.count, self.weights = target, len(target), weights / weights.mean()
        self.roots = np.sqrt(self.weights)
        self.features = features * self.roots[:, None]
        self.gram = self.features.T @ self.features
        self.unit = float(self.gram.trace()) / self.count or 1.0
        self.variance = float(self.centred(target) @ target) / (self.count - 1) + 1e-300

    def centred(self, values: Floats) -> Floats:
        """As the residuals of a constant."""
        return np.asarray(self.weights * (values - self.weights @ values / self.count))

    def constant(self) -> Selection:
        mean, nothing = float(self.weights @ self.target) / self.count, np.empty(0, np.intp)
        return Selection(
            0, self.variance, nothing, mean, np.empty(0), self.centred(self.target), 0 * self.target
        )

    def fit(self, terms: Floats, ridge: float) -> Selection:
        """The fit with all of the (n, k) terms, under one ridge."""
        columns, penalty = self._columns(terms), ridge * self.unit
        factor = cho_factor(self.gram / penalty + np.eye(len(self.gram)), check_finite=False)
        left = columns - self.features @ cho_solve(
            factor, self.features.T @ columns / penalty, check_finite=False
        )
        gram = columns.T @ left
        coefficients = np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1])[0]
        residuals = left[:, -1] - left[:, :-1] @ coefficients
        noise = max(float(residuals @ columns[:, -1]), 0) / max(self.count - len(coefficients), 1)
        loss = (
            math.log(max(noise / self.variance, _ROUNDING))
            + 2 * np.log(factor[0].diagonal()).sum() / self.count
        )
        residuals *= self.roots
        return Selection(
            loss,
            noise,
            np.arange(terms.shape[1]),
            coefficients[0],
            coefficients[1:],
            residuals,
            residuals / penalty,
        )

    def select(self, terms: Floats, costs: Floats, most: int) -> tuple[Selection, Selection]:
        """The best fit with at most `most` of the (n, k) terms, and the best without a smooth part."""
        (values, basis), columns, ridges = self._spectrum, self._columns(terms), _RIDGES * self.unit
        left = 1 / (1 + values / ridges[:, None])  # the share of each direction that the smooth part leaves
        inside = basis.T @ columns
        outside = columns - basis @ inside
        grams = outside.T @ outside + (inside.T * left[:, None]) @ inside
        used = self._stepwise(grams, costs, most)
        losses = self._loss(grams[:, -1, -1], used.sum(axis=1)) + used @ costs - np.log(left).sum(axis=1)

        def selection(ridge: int) -> Selection:
            (chosen,) = np.nonzero(used[ridge])
            fixed = np.append(0, chosen + 1)
            coefficients = grams[ridge, fixed, -1]
            rest = columns[:, -1] - columns[:, fixed] @ coefficients
            shrunk = basis.T @ rest / (values + ridges[ridge])
            return Selection(
                float(losses[ridge]) / self.count,
                max(float(grams[ridge, -1, -1]), 0) / self.count,
                chosen,
                float(coefficients[0]),
                coefficients[1:],
                self.roots * (rest - basis @ (shrunk * values)),
                self.roots * (basis @ shrunk),
            )

        return selection(int(losses.argmin())), selection(0)

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        """The features' squared singular values, and their left singular vectors."""
        values, vectors = np.linalg.eigh(self.gram)
        kept = values > 1e-11 * values.max(initial=0)
        return values[kept], self.features @ (vectors[:, kept] / np.sqrt(values[kept]))

    def _columns(self, terms: Floats) -> Floats:
        return np.asarray(np.column_stack([np.ones(self.count), terms, self.target]) * self.roots[:, None])

    def _stepwise(self, grams: Floats, costs: Floats, most: int) -> Bools:
        """Sweep each ridge's matrix on the intercept, then on whichever term gains most. Says which terms are in."""
        _sweep(grams, np.arange(len(grams)), np.zeros(len(grams), np.intp))
        pivots, squares = (
            grams.diagonal(0, 1, 2)[:, 1:-1],
            grams[:, -1, -1:],
        )  # views, which follow the sweeps
        least, used = _COLLINEAR * pivots + _ROUNDING * self.count, np.zeros(pivots.shape, bool)
        for _ in range(3 * most):
            sizes, steps = used.sum(axis=1, keepdims=True), 1 - 2 * used
            allowed = used | ((pivots > least) & (sizes < most))
            after = squares - grams[:, -1, 1:-1] ** 2 / np.where(allowed, pivots, np.inf)
            gains = (self._loss(squares, sizes) - self._loss(after, sizes + steps) - steps * costs) * allowed
            (moving,) = np.nonzero(gains.max(axis=1) > 1e-6)
            if not moving.size:
                break
            picks = gains[moving].argmax(axis=1)
            _sweep(grams, moving, picks + 1)
            used[moving, picks] ^= True
        return used

    def _loss(self, squares: Floats, terms: Ints) -> Floats:
        shares = squares / (self.variance * np.maximum(self.count - 1 - terms, 1))
        return self.count * np.log(np.maximum(shares, _ROUNDING))


def _sweep(grams: Floats, which: Ints, pivots: Ints) -> None:
    """Sweep some symmetric matrices, each on its own pivot. A second sweep on a pivot undoes the first."""
    rows = grams[which, pivots]
    own = np.arange(len(which)), pivots
    sizes = rows[own]
    scaled = rows / sizes[:, None]
    grams[which] -= rows[:, :, None] * scaled[:, None, :]
    scaled *= np.sign(sizes)[:, None]
    scaled[own] = -1 / sizes
    grams[which, pivots] = grams[which, :, pivots] = scaled
