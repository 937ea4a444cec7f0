"""Shapley values against many references, from complementary pairs of points. Nothing here knows what a concept is.

If a reference differs from the instance in d concepts, and v(S) is the output with the instance's values in S:

    value of j = (v(all) - v(none)) / d + the sum over k < d of d / (k (d - k)) mean(v(S) ([j in S] - k / d), |S| = k)

The values wanted are the mean of these over the references. The first term is known for each. The second is sampled,
with a fresh reference for each pair of complements, and only half the difference within a pair enters it.

The sum is linear in v, so anything whose values are known can be taken off v and its values added back. That changes
no expectation, and removes most of the noise. Three things are taken off:

1. an additive surrogate under a link, whose own values are simulated, as it costs nothing to ask;
2. a regression of what is left on the concepts, in which each has a step that may depend on the reference;
3. functions of the size of S alone, which give every concept the same.

Arrays have a row for each concept, and a column for each reference or pair.
"""

from functools import cached_property

import attrs
import numpy as np

from irframe import Bools, Design, Floats, Ints
from irframe.api.fitting import Link, linked

_STEPS, _VARYING = 128, 48  # the most concepts that get a step in the regression, and one that varies
_RIDGE = 30.0  # in pairs: the evidence that it takes to believe that a step varies
_PAIRS_A_WALK = 4
_WALKED = 2**21  # steps, which bounds the memory


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Game:
    """One instance against the references, in the concepts that the model does not ignore."""

    concepts: Ints
    prediction: float
    outputs: Floats
    """The model's, for the references."""
    differs: Floats
    """1 where a reference is unlike the instance, and otherwise 0."""
    share: float
    """Of all the references, if these are a sample."""

    link: Link
    """The surrogate adds up a part for each concept, under this. It is "identity" or "logit"."""
    parts: Floats
    totals: Floats
    """Each reference's sum of parts, with the intercept."""
    fitted: Floats
    """The surrogate's outputs for them."""
    own: Floats
    """The instance's parts."""
    total: float

    @cached_property
    def sizes(self) -> Floats:
        return np.ones(len(self.concepts)) @ self.differs

    @cached_property
    def rises(self) -> Floats:
        """The surrogate's, from each reference to the instance."""
        return linked(np.array(self.total), self.link) - self.fitted

    @cached_property
    def slopes(self) -> Floats:
        """The link's mean slope on that way. Times a part's change, it is nearly the surrogate's own value."""
        runs = self.total - self.totals
        level = np.abs(runs) < 1e-6
        slopes: Floats = self.rises / np.where(level, 1, runs)
        slopes[level] = np.diff(linked(self.total + np.array([-1e-6, 1e-6]), self.link)) / 2e-6
        return slopes

    @cached_property
    def missed(self) -> Floats:
        """How much more the model rises."""
        return np.asarray(self.prediction - self.outputs - self.rises)

    @cached_property
    def straight(self) -> Floats:
        """The mean over the references of slope times change, for each concept."""
        return np.asarray((self.own * self.slopes.sum() - self.parts @ self.slopes) / len(self.slopes))


class Splits:
    """A design's pairs of points, over those concepts in which a pair's reference differs from the instance."""

    def __init__(self, design: Design, game: Game) -> None:
        assert design.sources is not None
        self.sources, self.target = design.sources[::2].copy(), design.target.reshape(-1, 2).T
        present = design.concepts.T[game.concepts]
        self.differs: Bools = present[:, ::2] ^ present[:, 1::2]
        self.first: Bools = present[:, ::2] & self.differs
        """Which of them have the instance's value in the first point."""
        self.sizes, self.kept = game.sizes[self.sources], self.first.sum(axis=0, dtype=np.int16)
        self.shares = self.kept / np.maximum(self.sizes, 1)
        self.centred: Floats = self.differs * -self.shares
        self.centred += self.first
        self.separated = self.kept * (self.sizes - self.kept)
        """How many pairs of concepts are on different sides."""

        # A pair that is just the instance and its reference says nothing, so the others stand for all.
        chances = design.weights[::2] * (self.sizes + 1) * (self.separated > 0)
        chances *= np.mean(game.sizes > 1) / ((chances / np.maximum(self.sizes - 1, 1)).sum() or 1)
        self.weights: Floats = chances * self.sizes / np.maximum(self.separated, 1)
        """Each pair's in the sum at the top."""
        self.starts = np.array([part.start // 2 for part in design.replicates], np.intp)
        self._replicates = self.starts[1:].searchsorted(np.arange(len(self.sources)), "right")

    def odd(self, pairs: Floats, rises: Floats) -> Floats:
        """Half the difference within each pair, less its share of the whole rise from its reference."""
        return np.asarray((pairs[0] - pairs[1]) / 2 - (self.shares - 0.5) * rises)

    def by_replicate(self, influences: Floats, pairs: Ints | slice = slice(None)) -> Floats:
        """(pairs, replicates), which sums in each replicate what it is multiplied with, times the `influences`."""
        matrix = np.zeros((len(influences), max(len(self.starts), 1)))
        matrix[np.arange(len(influences)), self._replicates[pairs]] = influences
        return matrix

    def refits(self, estimates: Floats, errors: Floats) -> Floats:
        """(replicates, estimates) without each replicate, from what each replicate adds to each estimate."""
        if len(self.starts) < 2:
            return np.tile(estimates, (len(self.starts), 1))
        shares = np.bincount(self._replicates)[:, None] / len(self.sources)
        return np.asarray(estimates - (errors.T - shares * errors.sum(axis=1)) / (1 - shares))


class Contributions:
    """The concepts' `values`, and what each replicate adds to their error: `noise` from the model's answers, which has
    these `variances`, and `other_noise` from the simulation and the choice of references.
    """

    def __init__(self, game: Game, splits: Splits, rng: np.random.Generator) -> None:
        self.game, self.splits, sources, centred = game, splits, splits.sources, splits.centred
        self.straight = straight = self.changes(sources)
        starts, slopes, along = (
            game.totals[sources],
            game.slopes[sources],
            np.einsum("cp,cp->p", straight, centred),
        )
        straight *= slopes
        run = along + splits.shares * (game.total - starts)
        self.sums = np.array([starts + run, game.total - run])
        self.fitted = linked(self.sums, game.link)
        """(2, pairs) the surrogate's outputs."""

        left = splits.odd(splits.target, game.prediction - game.outputs[sources]) - along * slopes
        # An exact sample needs no simulation, which would be its only noise.
        bent = len(splits.starts) > 0 and game.link == "logit"
        bend = splits.odd(self.fitted, game.rises[sources]) - along * slopes if bent else np.zeros(len(left))
        steps = _Steps(game, splits, straight, bend, left - bend)
        influences = steps.unseen * splits.weights
        self.bend, self.noise = steps.bend, centred @ splits.by_replicate(influences)
        self.variances: Floats = np.einsum("cp,cp,p->c", centred, centred, influences**2)

        self.simulated, self.other_noise = np.zeros(len(straight)), np.zeros(self.noise.shape)
        if bent:
            # Walks take time, and a few do unless the surrogate leaves little other noise.
            few = len(left) > 256 and bend.var() < steps.residuals.var()
            some = slice(None, None, max(_PAIRS_A_WALK if few else 1, straight.size // _WALKED))
            walks = (
                _walk(game, starts[some], self.changes(sources[some]), rng) - straight[:, some]
            ) * steps.bend
            self.simulated, shares = walks.mean(axis=1), np.full(walks.shape[1], 1 / walks.shape[1])
            self.other_noise += (walks - self.simulated[:, None]) @ splits.by_replicate(shares, some)
        if game.share < 1:
            some = slice(None, None, max(1, straight.size // _WALKED))
            known = steps.at(sources[some], straight[:, some])
            shares = np.full(known.shape[1], np.sqrt((1 - game.share) / known.shape[1] / len(game.outputs)))
            self.other_noise += (known - known.mean(axis=1, keepdims=True)) @ splits.by_replicate(
                shares, some
            )
        self.values: Floats = steps.known + centred @ (steps.residuals * splits.weights) + self.simulated
        # Only a noisy model leaves a gap: it answers otherwise for a reference that is the same as the instance.
        self.values += self._gap / max(len(straight), 1)

    def changes(self, sources: Ints) -> Floats:
        """In each of the surrogate's parts, from some references to the instance."""
        parts = self.game.parts.take(sources, axis=1)
        return np.asarray(np.subtract(self.game.own[:, None], parts, out=parts))

    def add_up(self) -> None:
        """Make the values lead from the baseline to the prediction again. The least certain give way most."""
        shares = self.variances / self.variances.sum()
        self.values += shares * self._gap
        self.noise -= np.outer(shares, self.noise.sum(axis=0))

    @property
    def _gap(self) -> float:
        return float(self.game.prediction - self.game.outputs.mean() - self.values.sum())


class _Steps:
    """The regression. A concept's step from a reference is a level, plus multiples of its straight value and of what
    the surrogate misses there. The model's mean Shapley values would be `known` if nothing were left over.
    """

    def __init__(self, game: Game, splits: Splits, straight: Floats, bend: Floats, target: Floats) -> None:
        self.game, count, centred = game, len(target), splits.centred
        self.surprise = game.missed - game.missed.mean()
        leading = np.argsort(-np.einsum("cp,cp->c", straight, straight), kind="stable")
        level, varying = leading[: min(_STEPS, count // 4)], leading[: min(_VARYING, count // 32)]
        ends = np.cumsum([len(level), len(varying), len(varying), 1])

        shares, surprise, roots = splits.shares, self.surprise[splits.sources], np.sqrt(splits.weights)
        cubic = shares * (1 - shares) * (shares - 0.5) * roots
        of_size = np.array(
            [np.ones(count), surprise, game.outputs[splits.sources], game.slopes[splits.sources]]
        )
        terms = np.empty((ends[-1] + 7, count))
        levels, scales, shifts, bends, others = np.split(terms, ends)
        np.multiply(centred[level], roots, out=levels)
        np.multiply(levels[: len(varying)], straight[varying], out=scales)
        np.multiply(levels[: len(varying)], surprise, out=shifts)
        bends[0], others[:4], others[4:] = (
            bend * roots,
            of_size * cubic,
            of_size[:3] * (cubic * (shares - 0.5) ** 2),
        )

        ridge = np.where(np.arange(len(terms)) < len(level), 0, _RIDGE / count)
        weights, residuals, unseen = regress(terms, target * roots, ridge)
        self.residuals, self.unseen = np.array([residuals, unseen]) / np.where(roots > 0, roots, 1)
        self.levels, self.scales, self.shifts = np.zeros((3, len(leading)))
        self.levels[level], self.scales[varying], self.shifts[varying], (more,), _ = np.split(weights, ends)
        self.bend = 1 + more

    @property
    def known(self) -> Floats:
        """The mean step. What the steps leave of each reference's rise is shared equally."""
        game = self.game
        level, shift = self.levels @ game.differs, self.shifts @ game.differs
        scaled = game.slopes * (self.scales @ game.own - self.scales @ game.parts)
        rest = (game.missed - level - shift * self.surprise - scaled) / np.maximum(game.sizes, 1)
        level, shift, rest = (
            game.differs @ each / len(rest) for each in (np.ones(len(rest)), self.surprise, rest)
        )
        return np.asarray(
            game.straight * (1 + self.scales) + level * self.levels + shift * self.shifts + rest
        )

    def at(self, sources: Ints, straight: Floats) -> Floats:
        """What `known` is the mean of, for some of the references."""
        differs, surprise = self.game.differs[:, sources], self.surprise[sources]
        steps = straight * self.scales[:, None] + differs * (
            self.levels[:, None] + np.outer(self.shifts, surprise)
        )
        rest = (self.game.missed[sources] - steps.sum(axis=0)) / np.maximum(self.game.sizes[sources], 1)
        return np.asarray(straight + steps + differs * rest)


def regress(terms: Floats, target: Floats, ridge: Floats | float = 0.0) -> tuple[Floats, Floats, Floats]:
    """Least squares on (terms, n): the weights, the residuals, and those of a fit without each point.

    The last take the terms to be unrelated, as they nearly are. `ridge` is a share of each term's own size.
    `terms` is overwritten.
    """
    gram = terms @ terms.T
    sizes = gram.diagonal() * (1 + 1e-9 + ridge)
    scales = np.divide(1, np.sqrt(sizes), out=np.zeros(len(sizes)), where=sizes > 1e-280)
    gram = gram * scales * scales[:, None]
    np.fill_diagonal(gram, 1)
    weights = scales * np.linalg.solve(gram, scales * (terms @ target))
    residuals = target - weights @ terms
    return weights, residuals, residuals / np.maximum(1 - scales**2 @ np.square(terms, out=terms), 0.25)


def _walk(game: Game, starts: Floats, changes: Floats, rng: np.random.Generator) -> Floats:
    """The surrogate's steps from some references to the instance, a concept at a time: the mean of a random order and
    its reverse. Their expectation is its Shapley values.
    """
    width, count = changes.shape
    order = rng.random((count, width), np.float32).argsort(axis=1).T * count + np.arange(count)
    way = np.vstack([np.zeros(count), changes.take(order)])
    for step in range(width):  # several times as quick as cumsum along this axis
        way[step + 1] += way[step]
    # The logistic function is (1 + tanh(x / 2)) / 2, and quicker so.
    levels = (np.tanh((starts + way) / 2) - np.tanh((game.total - way) / 2)) / 2
    steps = np.empty((width, count))
    steps.put(order, np.diff(levels, axis=0) / 2)
    return steps
