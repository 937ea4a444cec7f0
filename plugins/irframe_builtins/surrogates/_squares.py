"""Weighted least squares from Gram matrices: on the whole sample and without each replicate, all at once."""

from typing import NamedTuple

import numpy as np

from irframe import Bools, Floats, Ints

_BLOCK = 48
_SINGULAR = 1e-9  # of a concept's second moment: with less variance left, it is constant or a mix of others


class Solution(NamedTuple):
    """The first axis of each array is the fold: the whole sample, then the sample less each replicate."""

    intercepts: Floats
    weights: Floats


class Moments:
    """The weighted covariances of concepts and target in each fold. Rows of them are worked out on demand."""

    def __init__(
        self,
        concepts: Bools,
        target: Floats,
        weights: Floats,
        replicates: tuple[slice, ...],
        centred: bool,
        ridge: float,
    ) -> None:
        self.count = count = concepts.shape[1]
        self.parts = replicates or (slice(None),)
        self.offset = float(weights @ target / weights.sum()) if centred else 0.0
        self.ridge = ridge
        roots = np.sqrt(weights)
        self.scaled = np.empty((count + 2, len(weights)))
        np.multiply(concepts.T, roots, out=self.scaled[:count])
        self.scaled[count], self.scaled[count + 1] = roots * (target - self.offset), roots

        # A few concepts are quicker to cover in one product than in several.
        first = np.arange(count + 2) if count <= _BLOCK else np.array([count, count + 1])
        products = self._products(first)
        self.sums = products[:, -1, :-1]
        self.means = self.sums / np.maximum(products[:, -1, -1:], 1e-300) * centred
        self.slots = np.full(count + 1, -1)
        self.known = np.empty((len(products), 0, count + 1))
        self._store(first[:-1], products[:, :-1])
        self.variances = (
            self.sums[:, :count] * (1 - self.means[:, :count]) + ridge
        )  # a concept is its own square
        self.floor = _SINGULAR * self.sums[0, :count] + 1e-300
        self.covariances = self.known[:, self.slots[count], :count]
        self.folds = np.arange(len(products))

    def rows(self, concepts: Ints) -> Floats:
        """(folds, k, concepts + 1) covariances of each fold's k concepts with all, the target last."""
        self._need(concepts)
        return self.known[self.folds[:, None], self.slots[concepts]]

    def select(self, most: int) -> Ints:
        """Forward selection: each fold's `most` concepts, by a Cholesky factor that grows a column at a time."""
        folds, count = self.folds, self.count
        variances, covariances = self.variances.copy(), self.covariances.copy()
        factor = np.zeros((len(folds), most, count))
        picks = np.empty((len(folds), most), np.intp)
        taken = np.zeros((len(folds), count))
        dust = 1e-20 * self.known[0, self.slots[count], count]
        for step in range(most):
            usable = variances > self.floor + self.ridge
            scales = np.where(usable, variances, np.inf)
            # Concepts that add nothing follow in their own order, and those that cannot vary come last.
            gains = np.maximum(covariances * covariances / scales, dust + 1e-300) * usable + taken
            picks[:, step] = pick = gains.argmax(axis=1)
            self._need(pick, gains)
            row = self.known[folds, self.slots[pick], :count]
            row -= (factor[folds, None, :step, pick] @ factor[:, :step])[:, 0]
            inverse = scales[folds, pick, None] ** -0.5
            factor[:, step] = row = row * inverse
            covariances -= row * (covariances[folds, pick, None] * inverse)
            variances -= row * row
            taken[folds, pick] = -np.inf
        return picks

    def solve(self, picks: Ints, others: bool = False) -> Solution:
        """Fit each fold's picks. With `others`, every other concept gets the weight it would have if added."""
        rows = self.rows(picks)
        folds, steps = self.folds[:, None], np.arange(picks.shape[1])
        gram = rows[folds[:, :, None], steps[:, None], picks[:, None, :]]
        # A constant concept gets no weight, and a trace of ridge shares it among identical ones.
        constant = self.variances[folds, picks] <= self.floor[picks] + self.ridge
        gram[:, steps, steps] += self.floor[picks] * np.where(constant, 1e30, 1e-4)
        solved = np.linalg.solve(gram, rows if others else rows[:, :, -1:])
        own = solved[:, :, -1]
        weights = np.zeros(self.variances.shape)
        if others:
            variances = self.variances - np.einsum("fkd,fkd->fd", rows[:, :, :-1], solved[:, :, :-1])
            covariances = self.covariances - (own[:, None] @ rows[:, :, :-1])[:, 0]
            np.divide(covariances, variances, out=weights, where=variances > self.floor + self.ridge)
        weights[folds, picks] = own
        return Solution(
            self.offset + self.means[:, -1] - (own * self.means[folds, picks]).sum(axis=1), weights
        )

    def _need(self, concepts: Ints, promise: Floats | None = None) -> None:
        """Work out the rows of `concepts`, and with them those of the concepts likely to be picked next."""
        if (self.slots[concepts] < 0).any():
            ranked = concepts.ravel() if promise is None else np.argsort(-promise.max(axis=0))
            wanted = np.union1d(concepts, ranked[self.slots[ranked] < 0][: _BLOCK // 2])
            wanted = wanted[self.slots[wanted] < 0]
            self._store(wanted, self._products(wanted))

    def _products(self, wanted: Ints) -> Floats:
        left = self.scaled if len(wanted) == len(self.scaled) else self.scaled[wanted]
        products = np.empty((len(self.parts) + 1, len(wanted), len(self.scaled)))
        for index, part in enumerate(self.parts, 1):
            np.matmul(left[:, part], self.scaled[:, part].T, out=products[index])
        products[0] = products[1:].sum(axis=0)
        np.subtract(products[0], products[1:], out=products[1:])
        return products if len(self.parts) > 1 else products[:1]

    def _store(self, wanted: Ints, products: Floats) -> None:
        rows = products[:, :, :-1] - self.sums[:, wanted, None] * self.means[:, None, :]
        rows[:, np.arange(len(wanted)), wanted] += self.ridge
        self.slots[wanted] = self.known.shape[1] + np.arange(len(wanted))
        self.known = np.concatenate([self.known, rows], axis=1)
