"""A linear surrogate."""

from functools import partial

import attrs
import numpy as np
from attrs import validators

from irframe import Design, Fit, Floats
from irframe_builtins.surrogates._pairs import find_pairs
from irframe_builtins.surrogates._squares import Moments

_RARE = 32  # points on a concept's rarer side, and at most this share of the sample
_FLUKE = 4  # standard errors


@attrs.frozen(kw_only=True)
class Ols:
    """Weighted least squares on the concepts. If there are more than `top`, forward selection picks them.

    intercept: fit one, or pass through zero where every concept is absent.
    ridge: the penalty on squared weights, with each sample counting about 1.
    pairs: the most pairs of concepts to report that matter only together. They do not change the weights.
    """

    intercept: bool = True
    ridge: float = attrs.field(default=0.0, validator=[validators.ge(0), validators.le(1e12)])
    pairs: int = attrs.field(default=3, validator=validators.ge(0))

    def fit(self, design: Design, rng: np.random.Generator) -> Fit:
        moments = Moments(design, self.intercept, self.ridge)
        if moments.count > design.top:
            picks = moments.select(design.top)
            # Each fold makes its own selection too, so that nothing of a point is in the fit that predicts it.
            common, own = moments.solve(picks[[0] * len(picks)], others=True), moments.solve(picks)
        else:
            picks = moments.everything()
            common = own = moments.solve(picks)
        unseen = slice(bool(design.replicates), None)
        fit = Fit(
            intercept=float(common.intercepts[0]),
            weights=common.weights[0],
            used=picks[0][moments.varies[0, picks[0]]],
            refits=common.weights[1:],
            held_out=_predicted(design, own.intercepts[unseen], own.weights[unseen]),
        )
        if self.intercept and design.replicates:
            fit = _without_flukes(fit, design, moments.variances[0], moments.means[0, :-1])
        return (
            attrs.evolve(fit, find_pairs=partial(find_pairs, design, fit, self.pairs)) if self.pairs else fit
        )


def _predicted(design: Design, intercepts: Floats, weights: Floats) -> Floats:
    """Each replicate's points, by an intercept and weights of its own."""
    used = weights.any(axis=0)
    concepts = design.concepts.T[used].view(np.uint8).astype(float)
    parts = zip(design.replicates or [slice(None)], intercepts.tolist(), weights[:, used], strict=True)
    return np.concatenate([intercept + each @ concepts[:, part] for part, intercept, each in parts])


def _without_flukes(fit: Fit, design: Design, variances: Floats, means: Floats) -> Fit:
    """Leave out concepts that hardly vary, unless they beat noise: a weight from a few points can be huge."""
    counts, total = variances[fit.used], design.weights.sum()
    noise = design.weights @ np.square(fit.held_out - design.target) / total
    fluke = (counts < min(_RARE, total / _RARE)) & (fit.weights[fit.used] ** 2 * counts < _FLUKE**2 * noise)
    if not fluke.any():
        return fit
    kept = np.ones(len(fit.weights))
    kept[fit.used[fluke]] = 0
    intercept = fit.intercept + float(fit.weights * (1 - kept) @ means)
    return attrs.evolve(
        fit, intercept=intercept, weights=fit.weights * kept, refits=fit.refits * kept, used=fit.used[~fluke]
    )
