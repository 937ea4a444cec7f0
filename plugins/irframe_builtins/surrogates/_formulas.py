"""Fitting a formula to masks. Its two ends, with everything hidden and everything shown, are points of every fit.

The usual fit is a ridge regression, under the prior that neighbours have like weights. It is the best guide to a
network, whose answers are so erratic that terms picked to suit them mislead. But a model may have a simpler structure,
such as a keyword or a mark, so a search looks for that too. What it finds is used if it leaves far less unexplained.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from irframe import Bools, Design, Floats, Formula
from irframe.api.fitting import Link
from irframe_builtins._smoothing import diffusion
from irframe_builtins.surrogates._groups import SHARE, Group, improved, ranked
from irframe_builtins.surrogates._mixed import MixedModel, Selection, narrowed

_DECAY = 0.8  # of a weight that is shared, at each step to a neighbour
_RIDGE = 1.5  # noise over signal, as the usual fit takes it
_DECISIVE, _TELLING = math.log(4), math.log(1.25)  # in loss: how many times less variance is left unexplained
_PERFECT = -25  # a loss that leaves only rounding
_TEMPER = 3  # log-odds of a few times this count for little
_PASSES, _MOST_TERMS = 4, 24
_SINGLES, _SEEDS = 12, 3


class Solution(NamedTuple):
    formula: Formula
    loss: float
    searched: bool


class _Terms(NamedTuple):
    """A selection, with its terms by name."""

    fit: Selection
    weights: dict[Group, float]


class Solver:
    def __init__(self, design: Design, reach: int, rng: np.random.Generator) -> None:
        count, geometry = design.concepts.shape[1], design.around.geometry if design.around else None
        self.reach, self.rng, self.exact = reach, rng, not design.replicates
        ends = np.array([[False], [True]]).repeat(count, axis=1)
        self.masks = np.concatenate([design.concepts, ends]).astype(np.float32)
        self.outputs = np.append(design.target, [design.baseline or 0.0, design.prediction])
        self.weights = np.append(design.weights, [design.weights.mean()] * 2)
        self.step = diffusion(geometry, count)
        # A larger concept may weigh more.
        self.scales = np.sqrt(geometry.sizes) if geometry else np.ones(count)
        # What all concepts have in common is a term, and so is taken out of the smooth part.
        self.shares = SHARE.column(self.masks)
        self.features = self._smoothed((self.masks.T - self.shares) * self.scales[:, None]).T
        self.narrow = narrowed(self.features)

        chances = self.outputs.min() >= 0 and self.outputs.max() <= 1 and len(np.unique(self.outputs)) > 2
        rows = np.ones(len(self.masks), bool)
        link: Link = "logit" if chances else "identity"
        usual = found = self._fit(rows, link, False)
        if not design.interim:  # a ranking is all that the next round needs
            found = self._fit(rows, link, True)
        if chances and found.loss < usual.loss - _TELLING:
            plain = self._fit(rows, "identity", True)
            found = plain if plain.loss < max(found.loss - _DECISIVE, _PERFECT) else found
        self.best = found if self.exact or found.loss < usual.loss - _DECISIVE else usual
        self.paired = found if found.loss < usual.loss - _TELLING else self.best
        """Groups that are too rough a guide to the weights may still show which pairs act together."""

    def without(self, part: slice, like: Solution) -> Formula:
        """The formula that the other points give, with terms of its own."""
        rows = np.ones(len(self.masks), bool)
        rows[part] = False
        return self._fit(rows, like.formula.link, like.searched).formula

    def _fit(self, rows: Bools, link: Link, searches: bool) -> Solution:
        target, weights = _logits(self.outputs) if link == "logit" else (self.outputs, 1.0)
        target, weights = target[rows], (self.weights * weights)[rows]
        centre, scale = float(target[-1]), float(np.ptp(target))
        if scale <= 1e-13 * abs(centre):
            return Solution(Formula(centre, {}, link), -math.inf, searches)
        model = MixedModel(self.narrow[rows], (target - centre) / scale, weights)
        if searches:
            fit, groups = self._search(rows, model)
        else:
            fit = model.fit(self.shares[rows, None], _RIDGE)
            groups = {SHARE: float(fit.coefficients[0])}
        if link == "logit":
            # The mean of a logistic function is flatter than it is, the more so the more noise.
            flatter = (1 + math.pi / 8 * fit.noise * scale**2) ** -0.5
            centre, scale = centre * flatter, scale * flatter

        slopes = self._slopes(rows, fit) + groups.pop(SHARE, 0.0) / self.masks.shape[1]
        terms: dict[tuple[int, ...], float] = {
            (concept,): weight for concept, weight in enumerate((slopes * scale).tolist()) if weight
        }
        alternatives: dict[tuple[int, ...], float] = {}
        for group, weight in groups.items():
            kind = alternatives if group.any else terms
            kind[group.members] = kind.get(group.members, 0.0) + weight * scale
        formula = Formula(centre + scale * fit.intercept, terms, link, alternatives=alternatives)
        return Solution(formula, fit.loss, searches)

    def _search(self, rows: Bools, model: MixedModel) -> _Terms:
        """Two fits are carried from pass to pass: the best, and the best of terms alone, which may yet overtake it."""
        masks = self.masks[rows]
        points, count = masks.shape
        most = _MOST_TERMS if self.exact else min(_MOST_TERMS, points // 4)
        fits = [_Terms(model.constant(), {})]
        for _ in range(_PASSES):
            proposed = (group for terms in fits for group in self._proposals(rows, masks, terms, model))
            pool = list(dict.fromkeys([SHARE, *proposed]))
            columns = np.column_stack([group.column(masks) for group in pool])
            # Every mask is no sample, so there is little luck to guard against.
            costs = np.array([2 + 2 * math.log(count + 1) * len(group.members) for group in pool])
            found = [
                _Terms(
                    fit,
                    {
                        pool[each]: weight
                        for each, weight in zip(fit.chosen, fit.coefficients.tolist(), strict=True)
                    },
                )
                for fit in model.select(columns, costs / (10 if self.exact else 1), most)
            ]
            before = [fits[0], fits[-1]]
            fits = [min(pair, key=_loss) for pair in zip(before, found, strict=True)]
            if _loss(fits[0]) < _PERFECT or sum(map(_loss, fits)) > sum(map(_loss, before)) - _TELLING / 2:
                break
        return fits[0]

    def _proposals(self, rows: Bools, masks: Floats, terms: _Terms, model: MixedModel) -> list[Group]:
        """A fit's own terms, the concepts that its residuals follow, and groups that grow from any of those."""
        residuals = terms.fit.residuals
        leading, sizes = ranked(masks, residuals, self.rng), np.abs(self._slopes(rows, terms.fit))
        starts = []
        for group, weight in terms.weights.items():
            sizes[list(group.members)] += abs(weight)
            if len(group.members) > 1:
                starts.append((group, residuals + weight * model.centred(group.column(masks))))
        seeds = leading[:_SEEDS] + [each for each in np.argsort(-sizes)[:_SEEDS].tolist() if sizes[each]]
        starts += [
            (Group((seed,), either), residuals) for seed in dict.fromkeys(seeds) for either in (False, True)
        ]
        singles = [Group((concept,)) for concept in seeds + leading[:_SINGLES]]
        return [*terms.weights, *singles, *improved(masks, starts)]

    def _slopes(self, rows: Bools, fit: Selection) -> Floats:
        """Each concept's weight in the smooth part."""
        duals = np.zeros(len(rows))
        duals[rows] = fit.duals
        slopes = self._smoothed(duals @ self.features) * self.scales
        return np.asarray(slopes - slopes.mean())

    def _smoothed(self, values: Floats) -> Floats:
        total = values
        for _ in range(self.reach):
            total = values + _DECAY * (self.step @ total)
        return total


def _loss(terms: _Terms) -> float:
    return terms.fit.loss


def _logits(chances: Floats) -> tuple[Floats, Floats]:
    """Log-odds, and weights that fall where the model is sure. 0 and 1 move halfway to the nearest chance."""
    inner = chances[(chances > 0) & (chances < 1)]
    logits = logit(chances.clip(inner.min() / 2, min((1 + inner.max()) / 2, 1 - 1e-16)))
    tempered = expit(logits / _TEMPER)
    return logits, tempered * (1 - tempered) + 1e-4
