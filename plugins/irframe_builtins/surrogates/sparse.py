"""Contributions where a few of many concepts matter, from a few dozen answers that may be noisy.

Formulas are drawn in proportion to their probability, each with coefficients that the answers allow and a small weight
for every other concept. A concept's contribution is the mean of its Shapley values in those, and its error is
their spread.
"""

from itertools import combinations
from typing import ClassVar

import attrs
import numpy as np

from irframe import Bools, Design, Fit, Floats, Formula, Ints, Pair
from irframe_builtins.surrogates._candidates import Search, Term, Terms
from irframe_builtins.surrogates.smooth import Smooth

_DRAWS = 128
# The shares of the residuals that small weights may explain.
_SHARES = np.array([0, 0.1, 0.25, 0.5, 0.7, 0.85, 0.95, 0.99, 0.999])
_NONE = 0.5  # the prior chance that there are none
_MATERIAL = 0.25  # of the largest weight, for a pair
_DOUBT = 0.4  # of the coefficients' noise that a sampler sees: which concepts matter is worth more queries


@attrs.frozen(kw_only=True)
class Sparse:
    """Shapley values of a few concepts among many, which may each be enough or all be needed.

    They are a mean over the short formulas that fit the answers, so an interval is wide wherever another concept, or
    noise, could explain those as well. If every mask was tried they are the model's own.

    noisy: whether the model may sample its answers. It then takes more of them to make a finding.
    """

    modalities: ClassVar[tuple[str, ...]] = ("masks",)
    anchored: ClassVar[bool] = True
    least_points: ClassVar[int] = 1

    noisy: bool = False

    def fit(self, design: Design, rng: np.random.Generator) -> Fit:
        assert design.baseline is not None
        count, points = design.concepts.shape[1], len(design.concepts)
        if not design.replicates and points == 2**count:
            return Smooth().fit(design, rng)
        inner = design.concepts.any(axis=1) & ~design.concepts.all(axis=1)
        masks = np.concatenate([design.concepts[inner], np.array([[False], [True]]).repeat(count, axis=1)])
        target = np.append(design.target[inner], [design.baseline, design.prediction])
        draws = _Draws(masks, target, self.noisy, rng)

        total = design.prediction - design.baseline
        weights = draws.shapley(draws.means).mean(axis=0)
        weights += (total - weights.sum()) / count
        # What the formulas miss of the way from the baseline to the prediction could be any concept's.
        values = draws.shapley(draws.coefficients)
        values += (total - values.sum(axis=1, keepdims=True)) * rng.dirichlet([0.5] * count, _DRAWS)
        formula = draws.formula()
        held_out = formula.predict(design.concepts)
        held_out[inner] = draws.held_out[:-2]
        return Fit(
            intercept=design.baseline,
            weights=weights,
            used=np.argsort(-np.abs(weights), kind="stable")[: design.top],
            refits=_as_refits(weights, values),
            held_out=held_out,
            formula=formula,
            find_pairs=lambda: draws.pairs(_MATERIAL * np.abs(weights).max()),
            plausible=draws.predict,
            least_share=2 / 3 if self.noisy else 1,
        )


class _Draws:
    """Each draw is a row of coefficients: for the constant, each concept alone, and each larger term."""

    def __init__(self, masks: Bools, target: Floats, noisy: bool, rng: np.random.Generator) -> None:
        self.count, centre, scale = masks.shape[1], target.mean(), float(np.ptp(target))
        scaled = (target - centre) / (scale or 1)
        search = Search(masks, scaled)
        drawn = _resampled(search.run(noisy), rng)
        simple = [each for terms in drawn for term in terms for each in term.expanded()]
        singles = [Term((concept,)) for concept in range(self.count)]
        self.terms = list(dict.fromkeys([*singles, Term(), *simple]))
        places = {term: place for place, term in enumerate(self.terms, 1)}

        self.means, noise = np.zeros((2, _DRAWS, 1 + len(self.terms)))
        residuals, unseen = np.zeros((2, _DRAWS, len(target)))
        roots = np.sqrt(search.weights)
        for terms, rows in drawn.items():
            design, expansion = search.designs([terms])[0], np.zeros((1 + len(terms), 1 + len(self.terms)))
            expansion[0, 0] = 1
            for row, term in zip(expansion[1:], terms, strict=True):
                row[[places[each] for each in term.expanded()]] = list(term.expanded().values())
            solver = np.linalg.pinv((design * roots).T, 1e-3) * roots
            self.means[rows] = (coefficients := solver @ scaled) @ expansion
            residuals[rows] = left = scaled - coefficients @ design
            unseen[rows] = left / np.maximum(1 - (solver * design).sum(axis=0), 0.1)
            deviation = np.sqrt(left**2 @ search.weights / max(len(left) - len(design), 1))
            noise[rows] = (
                deviation * rng.standard_normal(residuals[rows].shape) / roots @ solver.T @ expansion
            )

        slopes, spread, explained = _small_weights(masks, residuals.mean(axis=0), roots, rng)
        for coefficients, own in ((self.means, slopes), (noise, spread)):
            coefficients[:, 1 : 1 + self.count] += own
            coefficients[:, 0] -= own @ masks.mean(axis=0)
        self.means *= scale
        self.means[:, 0] += centre
        self.coefficients = self.means + scale * noise
        # To leave an answer out, a draw counts for more the worse it fits that answer (importance sampling).
        unseen -= explained
        odds = np.exp(np.minimum(unseen**2 / (2 * np.mean(unseen**2, axis=1, keepdims=True) + 1e-12), 5))
        self.held_out = target - scale * (odds * unseen).sum(axis=0) / odds.sum(axis=0)

    def predict(self, masks: Bools) -> Floats:
        larger = [term.column(masks) for term in self.terms[self.count :]]
        coefficients = self.means + _DOUBT * (self.coefficients - self.means)
        return np.asarray(coefficients @ np.vstack([np.ones(len(masks)), masks.T, *larger]))

    def shapley(self, coefficients: Floats) -> Floats:
        """A term's members share it equally."""
        values = coefficients[:, 1 : 1 + self.count].copy()
        for term, own in zip(self.terms[self.count :], coefficients.T[1 + self.count :], strict=True):
            values[:, list(term.members) or slice(None)] += own[:, None] / (len(term.members) or self.count)
        return values

    def formula(self) -> Formula:
        intercept, *means = self.means.mean(axis=0).tolist()
        kinds: tuple[dict[tuple[int, ...], float], ...] = {}, {}
        for term, weight in zip(self.terms, means, strict=True):
            shared = 0.0 if len(term.members) > 1 else means[self.count] / self.count
            if term.members and weight + shared:
                kinds[bool(term.either)][term.members] = weight + shared
        return Formula(intercept, kinds[False], alternatives=kinds[True])

    def pairs(self, least: float) -> list[Pair]:
        """Shapley interactions. The other k - 2 members of a term leave it to the pair once in k - 1 orders."""
        joint: dict[tuple[int, int], Floats] = {}
        for term, own in zip(self.terms, self.coefficients.T[1:], strict=True):
            for pair in combinations(term.members, 2):
                joint[pair] = joint.get(pair, 0) + own * (-1 if term.either else 1) / (len(term.members) - 1)
        leading = sorted(joint, key=lambda pair: -abs(joint[pair].mean()))[:3]
        return [
            Pair(
                concepts=pair,
                weight=(mean := joint[pair].mean()),
                refits=_as_refits(mean, joint[pair]),
                alone=self._alone(pair),
            )
            for pair in leading
            if abs(joint[pair].mean()) > least
        ]

    def _alone(self, pair: tuple[int, int]) -> tuple[float, float]:
        """The effect of each where the other is absent."""
        effects = [0.0, 0.0]
        for term, weight in zip(self.terms, self.means.mean(axis=0)[1:].tolist(), strict=True):
            shared = [each in term.members for each in pair]
            for side in (0, 1):
                if shared[side] and (term.either or not all(shared)):
                    effects[side] += weight / (len(term.members) - all(shared))
        return effects[0], effects[1]


def _resampled(scores: dict[Terms, float], rng: np.random.Generator) -> dict[Terms, slice]:
    """The formulas that are drawn, and the draws of each."""
    edges = np.cumsum(np.exp(np.array(list(scores.values())) - max(scores.values())))
    ends = ((np.arange(_DRAWS) + rng.random()) / _DRAWS * edges[-1]).searchsorted(edges).tolist()
    rows = zip(scores, [0, *ends], ends, strict=False)
    return {terms: slice(start, end) for terms, start, end in rows if start < end}


def _small_weights(
    masks: Bools, residuals: Floats, roots: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """A Bayesian ridge regression of the residuals, averaged over how much of them it may explain.

    Returns the mean weights, each draw's difference from them, and what they make of each answer without seeing it.
    """
    count = masks.shape[1]
    features = (masks - masks.mean(axis=0)) * roots[:, None] * 2 / np.sqrt(count)
    values, basis = np.linalg.eigh(features @ features.T)
    along = basis.T @ (residuals * roots)
    variances = _SHARES[:, None] * values.clip(0) + 1 - _SHARES[:, None]
    sizes = (along**2 / variances).mean(axis=1) + 1e-300
    scores = -(len(along) * np.log(sizes) + np.log(variances).sum(axis=1)) / 2
    chances = np.exp(scores - scores.max()) * np.where(_SHARES, (1 - _NONE) / (len(_SHARES) - 1), _NONE)
    chances /= chances.sum()

    def solved(kinds: Ints, rotated: Floats) -> Floats:
        return np.asarray(_SHARES[kinds, None] * (rotated / variances[kinds]) @ basis.T @ features)

    mean = chances @ solved(np.arange(len(_SHARES)), along)
    # A draw from the prior, less what the regression makes of the answers that it would give (Matheron's rule).
    kinds = rng.choice(len(_SHARES), _DRAWS, p=chances)
    prior = np.sqrt(sizes * _SHARES)[kinds, None] * rng.standard_normal((_DRAWS, count))
    noise = np.sqrt(sizes * (1 - _SHARES))[kinds, None] * rng.standard_normal((_DRAWS, len(along)))
    drawn = prior + solved(kinds, along - prior @ features.T @ basis - noise)
    missed = chances @ (((along / variances) @ basis.T) / ((1 / variances) @ (basis**2).T))
    return mean * 2 / np.sqrt(count), (drawn - mean) * 2 / np.sqrt(count), residuals - missed / roots


def _as_refits(estimate: Floats | float, draws: Floats) -> Floats:
    """Refits whose jackknife error is the draws' deviation."""
    return np.asarray(estimate + (draws - draws.mean(axis=0)) / np.sqrt(len(draws) - 1))
