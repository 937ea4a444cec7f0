"""Fitting a formula to masks: choosing its link, and in turn proposing terms and selecting among them.

The two ends, with everything hidden and with everything shown, are points of every fit.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from irframe import Bools, Design, Floats, Formula
from irframe.api.fitting import Link
from irframe_builtins._smoothing import diffusion
from irframe_builtins.surrogates._groups import Group, improved, ranked
from irframe_builtins.surrogates._mixed import MixedModel, Selection, narrowed

_REACH, _DECAY = (
    4,
    0.8,
)  # of the prior: how many neighbours away a weight is shared, and how much at each step
_TEMPER = 2.5  # log-odds of a few times this count for little
_PASSES, _MOST_TERMS = 4, 24
_SINGLES, _SEEDS = 12, 3
_PERFECT = -25  # a loss that leaves only rounding
COST = 2.0


class _Terms(NamedTuple):
    """A selection, with its terms by name. The group of no members stands for the share of concepts shown."""

    fit: Selection
    weights: dict[Group, float]


class Solver:
    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        count, self.rng = design.concepts.shape[1], rng
        self.exact = not design.replicates
        ends = np.array([[False], [True]]).repeat(count, axis=1)
        self.masks = np.concatenate([design.concepts, ends]).astype(np.float32)
        self.outputs = np.append(design.target, [design.baseline or 0.0, design.prediction])
        self.weights = np.append(design.weights, [design.weights.mean()] * 2)
        self.step = diffusion(design.around.geometry if design.around else None, count)
        # What all concepts have in common is a term, and so is taken out of the smooth part.
        self.features = self._smoothed(self.masks.T - self.masks.mean(axis=1, dtype=float)).T
        self.narrow = narrowed(self.features)

        rows = np.ones(len(self.masks), bool)
        loss, self.formula = self._fit(rows, "identity")
        chances = self.outputs.min() >= 0 and self.outputs.max() <= 1 and len(np.unique(self.outputs)) > 2
        if (
            chances and loss > _PERFECT
        ):  # log-odds tell more, so they are kept unless they leave twice the error
            other, formula = self._fit(rows, "logit")
            self.formula = formula if other < loss + math.log(2) else self.formula

    def without(self, part: slice) -> Formula:
        """The formula that the other points give, with terms of its own."""
        rows = np.ones(len(self.masks), bool)
        rows[part] = False
        return self._fit(rows, self.formula.link)[1]

    def _fit(self, rows: Bools, link: Link) -> tuple[float, Formula]:
        target, weights = _logits(self.outputs) if link == "logit" else (self.outputs, 1.0)
        target, weights = target[rows], (self.weights * weights)[rows]
        centre, scale = float(target[-1]), float(np.ptp(target))
        if scale <= 1e-13 * abs(centre):
            return -math.inf, Formula(centre, {}, link)
        fit, groups = self._search(rows, MixedModel(self.narrow[rows], (target - centre) / scale, weights))

        slopes = self._slopes(rows, fit) + groups.pop(Group(()), 0.0) / self.masks.shape[1]
        terms: dict[tuple[int, ...], float] = {
            (concept,): weight for concept, weight in enumerate((slopes * scale).tolist()) if weight
        }
        alternatives: dict[tuple[int, ...], float] = {}
        for group, weight in groups.items():
            kind = alternatives if group.any else terms
            kind[group.members] = kind.get(group.members, 0.0) + weight * scale
        return fit.loss, Formula(centre + scale * fit.intercept, terms, link, alternatives=alternatives)

    def _search(self, rows: Bools, model: MixedModel) -> _Terms:
        """Two fits are carried from pass to pass: the best, and the best of terms alone, which may yet overtake it."""
        masks = self.masks[rows]
        points, count = masks.shape
        fits = [_Terms(model.select(np.empty((points, 0)), np.empty(0), 0)[1], {})]
        for _ in range(_PASSES):
            pool = list(
                dict.fromkeys(
                    [Group(()), *(each for fit in fits for each in self._proposals(rows, fit, model))]
                )
            )
            columns = np.column_stack([group.column(masks) for group in pool])
            costs = np.array([2 + COST * math.log(count + 1) * len(group.members) for group in pool])
            most = _MOST_TERMS if self.exact else min(_MOST_TERMS, points // 4)
            found = [
                _Terms(
                    fit,
                    dict(zip([pool[each] for each in fit.chosen], fit.coefficients.tolist(), strict=True)),
                )
                for fit in model.select(columns, costs / (10 if self.exact else 1), most)
            ]
            before, fits = (
                fits,
                [min(pair, key=_loss) for pair in zip((fits[0], fits[-1]), found, strict=True)],
            )
            if (
                _loss(fits[0]) < _PERFECT
                or sum(map(_loss, fits)) > _loss(before[0]) + _loss(before[-1]) - 1e-6
            ):
                break
        return fits[0]

    def _proposals(self, rows: Bools, terms: _Terms, model: MixedModel) -> list[Group]:
        """A fit's own terms, the concepts that its residuals follow, and groups that grow from any of those."""
        masks, residuals = self.masks[rows], terms.fit.residuals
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
        slopes = self._smoothed(duals @ self.features) if duals.any() else np.zeros(self.masks.shape[1])
        return np.asarray(slopes - slopes.mean())

    def _smoothed(self, values: Floats) -> Floats:
        total = values
        for _ in range(_REACH):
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
