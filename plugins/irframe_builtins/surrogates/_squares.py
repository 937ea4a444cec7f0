"""Weighted least squares from Gram matrices, for all folds at once.

The folds are the whole sample, then the sample less each replicate, and run along the first axis of each array. Each
replicate's products are summed once, and a fold's are the total less one of them. Forward selection grows a Cholesky
factor by a column for each pick, which leaves every other concept's variance and covariance given those picked.
"""

from typing import NamedTuple

import numpy as np

from irframe import Design, Floats, Ints

_FEW = 48  # concepts, up to which one product is quicker than several
_SINGULAR = 1e-9  # of a concept's second moment: with less variance left, it is constant or a mix of others


class Solution(NamedTuple):
    intercepts: Floats
    weights: Floats


class Moments:
    """The weighted covariances of concepts and target in each fold. Past a few concepts, rows come on demand."""

    def __init__(self, design: Design, centred: bool, ridge: float) -> None:
        self.count = count = design.concepts.shape[1]
        self.parts, self.ridge = design.replicates or (slice(None),), ridge
        self.folds = np.arange(len(design.replicates) + 1)
        self.offset = float(design.weights @ design.target / design.weights.sum()) if centred else 0.0
        self.scaled = np.empty((count + 2, len(design.weights)))
        """The concepts, the target and ones, each times the weights' roots."""
        self.scaled[:-2] = design.concepts.T.view(np.uint8)  # bytes turn into floats quicker than booleans do
        self.scaled[-2], self.scaled[-1] = design.target - self.offset, 1
        self.scaled *= np.sqrt(design.weights)
        first = np.arange(count + 2) if count <= _FEW else np.array([count, count + 1])
        products = self._products(first)

        self.sums = products[:, -1, :-1]
        self.means = self.sums / np.maximum(products[:, -1, -1:], 1e-300) * centred
        self.slots = np.full(count + 1, -1)
        self.known = np.empty((len(products), 0, count + 1))
        self._store(first[:-1], products[:, :-1])
        # A concept is its own square.
        self.variances = self.sums[:, :count] * (1 - self.means[:, :count]) + ridge
        self.floor = _SINGULAR * self.sums[[0] * len(self.folds), :count] + 1e-300
        self.varies = self.variances > self.floor + ridge

    def everything(self) -> Ints:
        """Picks of all concepts, for each fold."""
        return np.tile(np.arange(self.count), (len(self.folds), 1))

    def select(self, most: int) -> Ints:
        """Forward selection: each fold's `most` concepts, by a Cholesky factor that grows a column at a time."""
        folds, count, target = self.folds, self.count, self.known[:, self.slots[-1]]
        variances, covariances, least = self.variances.copy(), target[:, :-1].copy(), self.floor + self.ridge
        factor = np.empty((len(folds), count, most))
        picks = np.empty((most, len(folds)), np.intp)
        # Concepts that add nothing follow in their own order, then mixes of others, then constants.
        dust, last = 1e-20 * target[0, -1] + 1e-300, self.varies - 1.0
        for step, pick in enumerate(picks):
            np.putmask(variances, variances <= least, np.inf)
            gains = np.maximum(covariances * covariances / variances, dust)
            np.putmask(gains, variances == np.inf, last)
            places = gains.argmax(axis=1, out=pick)[:, None] + folds[:, None] * count
            self._need(pick, gains)
            earlier = factor[folds, pick, :step, None]
            row = self.known[folds, self.slots[pick], :-1] - (factor[:, :, :step] @ earlier)[:, :, 0]
            inverse = variances.take(places) ** -0.5
            factor[:, :, step] = row = row * inverse
            covariances -= row * (covariances.take(places) * inverse)
            variances -= row * row
            variances.put(places, np.inf)
            last.put(places, -2)
        return picks.T

    def solve(self, picks: Ints, others: bool = False) -> Solution:
        """Fit each fold's picks. With `others`, the rest get the weights they would have if added."""
        self._need(picks)
        chosen = self.folds[:, None], picks
        rows = self.known[chosen[0], self.slots[picks]]
        gram = rows.transpose(0, 2, 1)[chosen].copy()
        # A constant concept gets no weight, and a trace of ridge shares it among identical ones.
        diagonal = gram.reshape(len(picks), -1)[:, :: picks.shape[1] + 1]
        diagonal += self.floor[chosen] * np.where(self.varies[chosen], 1e-4, 1e30)
        solved = np.linalg.solve(gram, rows if others else rows[:, :, -1:])
        own = solved[:, :, -1] * self.varies[chosen]
        weights = np.zeros(self.variances.shape)
        if others:
            variances = self.variances - np.einsum("fkd,fkd->fd", rows, solved)[:, :-1]
            covariances = (self.known[:, self.slots[-1]] - (own[:, None] @ rows)[:, 0])[:, :-1]
            np.divide(covariances, variances, out=weights, where=variances > self.floor + self.ridge)
        weights[chosen] = own
        return Solution(self.offset + self.means[:, -1] - (own * self.means[chosen]).sum(axis=1), weights)

    def _need(self, concepts: Ints, promise: Floats | None = None) -> None:
        """Work out the rows of `concepts`, and with them those of the concepts likely to be picked next."""
        if self.count > _FEW and (self.slots[concepts] < 0).any():
            ranked = concepts.ravel() if promise is None else np.argsort(-promise.max(axis=0), kind="stable")
            wanted = np.union1d(concepts, ranked[self.slots[ranked] < 0][: _FEW // 2])
            wanted = wanted[self.slots[wanted] < 0]
            self._store(wanted, self._products(wanted))

    def _products(self, wanted: Ints) -> Floats:
        left = self.scaled if len(wanted) == len(self.scaled) else self.scaled[wanted]
        products = np.empty((len(self.parts) + 1, len(wanted), len(self.scaled)))
        for index, part in enumerate(self.parts, 1):
            np.matmul(left[:, part], self.scaled[:, part].T, out=products[index])
        products[0] = products[1:].sum(axis=0)
        np.subtract(products[0], products[1:], out=products[1:])
        return products[: len(self.folds)]

    def _store(self, wanted: Ints, products: Floats) -> None:
        rows = products[:, :, :-1] - self.sums[:, wanted, None] * self.means[:, None, :]
        rows[:, np.arange(len(wanted)), wanted] += self.ridge
        self.slots[wanted] = self.known.shape[1] + np.arange(len(wanted))
        self.known = np.concatenate([self.known, rows], axis=1) if self.known.size else rows
