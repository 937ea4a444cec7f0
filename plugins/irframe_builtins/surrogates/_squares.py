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
        roots = np.sqrt(weights) + 1e-100  # never zero, so that `held_out` can divide by them
        self.scaled = np.empty((count + 2, len(weights)))
        self.scaled[:count] = concepts.T.view(np.uint8)  # bytes turn into floats quicker than booleans do
        self.scaled[count], self.scaled[count + 1] = target - self.offset, 1
        self.scaled *= roots

        # A few concepts are quicker to cover in one product than in several.
        first = np.arange(count + 2) if count <= _BLOCK else np.array([count, count + 1])
        products = self._products(first)
        self.sums = products[:, -1, :-1]
        self.means = self.sums / np.maximum(products[:, -1, -1:], 1e-300) * centred
        self.slots = np.full(count + 1, -1)
        self.known = np.empty((len(products), 0, count + 1))
        self._store(first[:-1], products[:, :-1])
        # A concept is its own square.
        self.variances = self.sums[:, :count] * (1 - self.means[:, :count]) + ridge
        self.floor = _SINGULAR * self.sums[0, :count] + 1e-300
        self.least = self.floor + ridge
        """A concept with no more variance than this cannot be used."""
        self.folds = np.arange(len(products))

    def select(self, most: int) -> Ints:
        """Forward selection: each fold's `most` concepts, by a Cholesky factor that grows a column at a time."""
        folds, count, target = self.folds, self.count, self.slots[self.count]
        variances, covariances = self.variances.copy(), self.known[:, target, :count].copy()
        factor = np.empty((len(folds), count, most))
        picks = np.empty((most, len(folds)), np.intp)
        # Concepts that add nothing follow in their own order, and those that cannot vary come last.
        dust, last = 1e-20 * self.known[0, target, count] + 1e-300, np.zeros(variances.shape)
        starts = folds * count
        for step, pick in enumerate(picks):
            np.putmask(variances, variances <= self.least, np.inf)
            gains = np.maximum(covariances * covariances / variances, dust)
            np.putmask(gains, variances == np.inf, last)
            places = gains.argmax(axis=1, out=pick) + starts
            self._need(pick, gains)
            earlier = factor.reshape(-1, most, 1).take(places, axis=0)[:, :step]
            row = self.known[folds, self.slots.take(pick), :count] - (factor[:, :, :step] @ earlier)[:, :, 0]
            inverse = variances.take(places[:, None]) ** -0.5
            row *= inverse
            factor[:, :, step] = row
            covariances -= row * (covariances.take(places[:, None]) * inverse)
            variances -= row * row
            variances.put(places, np.inf)
            last.put(places, -1)
        return picks.T

    def solve(self, picks: Ints, others: bool = False) -> Solution:
        """Fit the (k,) picks of all folds, or the (folds, k) of each.

        With `others`, every other concept gets the weight that it would have if added.
        """
        self._need(picks)
        folds, count = self.folds[:, None], picks.shape[-1]
        chosen = (slice(None), picks) if picks.ndim == 1 else (folds, picks)
        rows = self.known[chosen[0], self.slots[picks]]
        gram = rows.transpose(0, 2, 1)[chosen].copy()
        # A constant concept gets no weight, and a trace of ridge shares it among identical ones.
        constant = self.variances[chosen] <= self.least[picks]
        gram.reshape(len(folds), -1)[:, :: count + 1] += self.floor[picks] * np.where(constant, 1e30, 1e-4)
        solved = np.linalg.solve(gram, rows if others else rows[:, :, -1:])
        own = solved[:, :, -1]
        weights = np.zeros(self.variances.shape)
        if others:
            variances = self.variances - np.einsum("fkd,fkd->fd", rows, solved)[:, :-1]
            covariances = (self.known[:, self.slots[-1]] - (own[:, None] @ rows)[:, 0])[:, :-1]
            np.divide(covariances, variances, out=weights, where=variances > self.least)
        weights[chosen] = own
        return Solution(self.offset + self.means[:, -1] - (own * self.means[chosen]).sum(axis=1), weights)

    def held_out(self, solution: Solution, picks: Ints) -> Floats:
        """Each part's predictions from the (folds, k) picks of the fold that leaves it out."""
        weights = np.zeros((len(self.folds), len(self.scaled)))
        chosen = self.folds[:, None], picks
        weights[chosen], weights[:, -1] = solution.weights[chosen], solution.intercepts
        used = slice(None) if self.count <= _BLOCK else weights.any(axis=0)
        scaled, weights = self.scaled[used], weights[-len(self.parts) :, used]
        parts = [fold @ scaled[:, part] for fold, part in zip(weights, self.parts, strict=True)]
        predictions: Floats = np.concatenate(parts) / self.scaled[-1]
        return predictions

    def _need(self, concepts: Ints, promise: Floats | None = None) -> None:
        """Work out the rows of `concepts`, and with them those of the concepts likely to be picked next."""
        if self.known.shape[1] <= self.count and (self.slots[concepts] < 0).any():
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
        if self.ridge:
            rows[:, np.arange(len(wanted)), wanted] += self.ridge
        self.slots[wanted] = self.known.shape[1] + np.arange(len(wanted))
        self.known = np.concatenate([self.known, rows], axis=1)
