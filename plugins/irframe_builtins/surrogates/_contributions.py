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
"""

from functools import cached_property

import attrs
import numpy as np

from irframe import Bools, Design, Floats, Ints
from irframe.api.fitting import Link, linked

_STEPS, _VARYING = 128, 24  # the most concepts that get a step in the regression, and one that varies
_RIDGE = 10.0  # in pairs: the evidence that it takes to believe that a step varies


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Game:
    """One instance against the references, in the concepts that the model does not ignore."""

    concepts: Ints
    prediction: float
    outputs: Floats
    """(references,) the model's."""
    differs: Floats
    """(references, concepts) 1 where a reference is unlike the instance, and otherwise 0."""
    share: float
    """Of all the references, if these are a sample."""

    link: Link
    """The surrogate adds up a part for each concept, under this."""
    parts: Floats
    """(references, concepts)"""
    totals: Floats
    """(references,) their sums, with the intercept."""
    own: Floats
    """The instance's parts."""
    total: float

    @cached_property
    def sizes(self) -> Floats:
        return self.differs @ np.ones(len(self.concepts))

    @cached_property
    def rises(self) -> Floats:
        """The surrogate's, from each reference to the instance."""
        return linked(np.array(self.total), self.link) - linked(self.totals, self.link)

    @cached_property
    def slopes(self) -> Floats:
        """The link's mean slope on that way. Times the change in a part, it is nearly the surrogate's own value."""
        runs = self.total - self.totals
        here = np.diff(linked(self.total + np.array([-1e-6, 1e-6]), self.link)) / 2e-6
        return np.asarray(np.divide(self.rises, runs, out=here.repeat(len(runs)), where=np.abs(runs) > 1e-6))

    @cached_property
    def missed(self) -> Floats:
        """How much more the model rises."""
        return np.asarray(self.prediction - self.outputs - self.rises)

    @cached_property
    def straight(self) -> Floats:
        """The mean over the references of slope times change, for each concept."""
        return np.asarray((self.own * self.slopes.sum() - self.slopes @ self.parts) / len(self.slopes))


class Splits:
    """A design's pairs of points, over those concepts in which a pair's reference differs from the instance."""

    def __init__(self, design: Design, game: Game) -> None:
        assert design.sources is not None
        present = design.concepts.T[game.concepts].T
        self.sources, self.target = design.sources[::2], design.target.reshape(-1, 2).T
        self.differs: Bools = present[::2] ^ present[1::2]
        self.first: Bools = present[::2] & self.differs
        """Which of them have the instance's value in the first point."""
        self.sizes, self.kept = self.differs.sum(axis=1), self.first.sum(axis=1)
        self.shares = self.kept / np.maximum(self.sizes, 1)

        # A pair that is just the instance and its reference says nothing, so the others stand for all.
        self.chances = design.weights[::2] * (self.sizes + 1) * (self.kept > 0) * (self.kept < self.sizes)
        self.chances *= np.mean(game.sizes > 1) / (self.chances @ (1 / np.maximum(self.sizes - 1, 1)) or 1)
        self.weights = self.chances * self.sizes / np.maximum(self.kept * (self.sizes - self.kept), 1)
        """Each pair's in the sum at the top."""
        self.centred: Floats = self.first - self.differs * self.shares[:, None]
        self.starts = np.array([part.start // 2 for part in design.replicates], np.intp)

    def odd(self, pairs: Floats, rises: Floats) -> Floats:
        """Half the difference within each pair, less its share of the whole rise from its reference."""
        return np.asarray((pairs[0] - pairs[1]) / 2 - (self.shares - 0.5) * rises[self.sources])

    def refits(self, estimate: Floats, influences: Floats) -> Floats:
        """An estimate without each replicate, from what each pair adds to it."""
        if len(self.starts) < 2:
            return np.tile(estimate, (len(self.starts), 1))
        sums, shares = np.add.reduceat(influences, self.starts), np.diff(self.starts, append=len(influences))
        shares = shares[:, None] / len(influences)
        refits: Floats = estimate - (sums - shares * sums.sum(axis=0)) / (1 - shares)
        return refits


def contributions(game: Game, splits: Splits, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """The concepts' values, those without each replicate, and the surrogate's output at each point."""
    sources, centred, exact = splits.sources, splits.centred, not len(splits.starts)
    changes = game.own - game.parts.take(sources, axis=0)
    sums = game.totals[sources] + np.einsum("pc,pc->p", changes, splits.first)
    surrogate = linked(np.array([sums, game.total + game.totals[sources] - sums]), game.link)
    straight = changes * game.slopes[sources, None]
    along = np.einsum("pc,pc->p", straight, centred)
    left = splits.odd(splits.target, game.prediction - game.outputs) - along
    # An exact sample needs no simulation, which would be its only noise.
    bend = (
        np.zeros(len(left)) if exact or game.link == "identity" else splits.odd(surrogate, game.rises) - along
    )
    steps = _Steps(game, splits, straight, bend, left - bend)

    values = steps.known + (steps.residuals * splits.weights) @ centred
    influences = centred * (steps.unseen * splits.weights)[:, None]
    if bend.any():
        simulated = (_walk(game, sources, changes, rng) - straight) * (steps.bend / len(sources))
        values += simulated.sum(axis=0)
        influences += simulated
    if game.share < 1:  # another seed would draw other references
        influences += steps.at(sources, straight) * np.sqrt(
            (1 - game.share) / len(sources) / len(game.outputs)
        )
    # Only a noisy model leaves a gap: it answers otherwise for a reference that is the same as the instance.
    values += (game.prediction - game.outputs.mean() - values.sum()) / max(len(values), 1)
    return values, splits.refits(values, influences), surrogate.T.ravel()


class _Steps:
    """The regression. A concept's step, from a reference, is a level, plus multiples of its straight value and of what
    the surrogate misses there. The model's mean Shapley values would be `known` if nothing were left over.
    """

    def __init__(self, game: Game, splits: Splits, straight: Floats, bend: Floats, target: Floats) -> None:
        self.game, count, centred = game, len(target), splits.centred
        self.surprise = game.missed - game.missed.mean()
        leading = np.argsort(-np.einsum("pc,pc->c", straight, straight), kind="stable")
        level, varying = leading[: min(_STEPS, count // 4)], leading[: min(_VARYING, count // 32)]
        shares, surprise, some = splits.shares, self.surprise[splits.sources], centred.T[varying]
        cubic = shares * (1 - shares) * (shares - 0.5)
        of_size = np.array(
            [np.ones(count), surprise, game.outputs[splits.sources], game.slopes[splits.sources]]
        )
        terms = [centred.T[level], some * straight.T[varying], some * surprise, bend[None]]
        terms += [of_size * cubic, of_size[:3] * (cubic * (shares - 0.5) ** 2)]

        roots = np.sqrt(splits.weights)
        scaled = np.concatenate(terms) * roots
        gram = scaled @ scaled.T
        ridge = np.where(np.arange(len(gram)) < len(level), 1e-9, _RIDGE / count) * gram.diagonal()
        # A term that is nothing but rounding error must not be scaled up to fit noise.
        scales = np.sqrt(gram.diagonal() + ridge)
        scales[scales < 1e-100] = np.inf
        gram = gram / scales / scales[:, None]
        np.fill_diagonal(gram, 1)
        solver = (np.linalg.inv(gram) / scales / scales[:, None]) @ scaled
        weights = solver @ (target * roots)
        self.residuals = target - np.divide(weights @ scaled, roots, out=target.copy(), where=roots > 0)
        self.unseen = self.residuals / np.maximum(1 - np.einsum("tp,tp->p", solver, scaled), 0.1)
        """Each pair's residual under a fit without it."""

        self.levels, self.scales, self.shifts = np.zeros((3, len(leading)))
        ends = np.cumsum([len(level), len(varying), len(varying), 1])
        self.levels[level], self.scales[varying], self.shifts[varying], (more,), _ = np.split(weights, ends)
        self.bend = 1 + more

    @property
    def known(self) -> Floats:
        """The mean step. What the steps leave of each reference's rise is shared equally."""
        game = self.game
        level, shift = (game.differs @ np.column_stack([self.levels, self.shifts])).T
        scaled = game.slopes * (game.own @ self.scales - game.parts @ self.scales)
        rest = (game.missed - level - shift * self.surprise - scaled) / np.maximum(game.sizes, 1)
        means = np.array([np.ones(len(rest)), self.surprise, rest]) @ game.differs / len(rest)
        known: Floats = (
            game.straight * (1 + self.scales) + means[0] * self.levels + means[1] * self.shifts + means[2]
        )
        return known

    def at(self, sources: Ints, straight: Floats) -> Floats:
        """(pairs, concepts): what `known` is the mean of, for some of the references."""
        differs = self.game.differs[sources]
        steps = straight * self.scales + differs * (self.levels + self.shifts * self.surprise[sources, None])
        rest = (self.game.missed[sources] - steps.sum(axis=1)) / np.maximum(self.game.sizes[sources], 1)
        found: Floats = straight + steps + differs * rest[:, None]
        return found


def _walk(game: Game, sources: Ints, changes: Floats, rng: np.random.Generator) -> Floats:
    """The surrogate's steps from each reference to the instance, a concept at a time: the mean of a random order and
    its reverse. Their expectation is its Shapley values.
    """
    count, width = changes.shape
    order = (rng.random((count, width), np.float32).argsort(axis=1) + np.arange(count)[:, None] * width).T
    way = np.zeros((width + 1, count))
    np.cumsum(changes.take(order), axis=0, out=way[1:])
    levels = linked(game.totals[sources] + way, game.link) - linked(game.total - way, game.link)
    steps = np.empty((count, width))
    steps.put(order, np.diff(levels, axis=0) / 2)
    return steps
