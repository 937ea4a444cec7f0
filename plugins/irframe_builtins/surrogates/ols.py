"""A linear surrogate."""

from functools import partial

import attrs
import numpy as np
from attrs import validators

from irframe import Design, Fit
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
        moments = Moments(
            design.concepts, design.target, design.weights, design.replicates, self.intercept, self.ridge
        )
        (varied,) = np.nonzero(moments.variances[0] > moments.least)
        selects = len(varied) > design.top
        picks = moments.select(design.top) if selects else varied[None]
        common = moments.solve(picks[0], others=selects)
        # Each fold makes its own selection too, so that nothing of a point is in the fit that predicts it.
        agree = len(set(picks.ravel().tolist())) == picks.shape[1]
        held_out = moments.held_out(common if agree else moments.solve(picks), picks)
        fit = Fit(
            intercept=float(common.intercepts[0]),
            weights=common.weights[0],
            used=picks[0],
            refits=common.weights[1:],
            held_out=held_out,
        )
        if self.intercept and design.replicates:
            fit = _without_flukes(fit, design, moments)
        return (
            attrs.evolve(fit, find_pairs=partial(find_pairs, design, fit, self.pairs)) if self.pairs else fit
        )


def _without_flukes(fit: Fit, design: Design, moments: Moments) -> Fit:
    """Leave out concepts that hardly vary, unless they beat noise: a weight from a few points can be huge."""
    counts, total = moments.variances[0, fit.used], design.weights.sum()
    noise = design.weights @ np.square(fit.held_out - design.target) / total
    fluke = (counts < min(_RARE, total / _RARE)) & (fit.weights[fit.used] ** 2 * counts < _FLUKE**2 * noise)
    if not fluke.any():
        return fit
    kept = np.ones(len(fit.weights))
    kept[fit.used[fluke]] = 0
    intercept = fit.intercept + float(fit.weights * (1 - kept) @ moments.means[0, :-1])
    return attrs.evolve(
        fit, intercept=intercept, weights=fit.weights * kept, refits=fit.refits * kept, used=fit.used[~fluke]
    )
