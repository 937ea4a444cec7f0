"""How faithful a fit is, and what a reader should be warned of."""

import math

import numpy as np

from irframe.engine.fitting import Fitted
from irframe.engine.inference import LEADING
from irframe.engine.neighbourhood import Neighbourhood
from irframe.results.parts import Effect, Fidelity, Tie

_POOR_R2 = 0.5
_WIDE_GAP = 0.3  # of the outputs' range: two deviations, or the instance's distance from their mean


def diagnose(
    around: Neighbourhood, fitted: Fitted, surrogate: float, paired: bool
) -> tuple[Fidelity, list[str]]:
    """`surrogate` is its prediction for the instance, and `paired` says that it found pairs."""
    design, fit = fitted.design, fitted.fit
    prediction = float(around.own[design.column])
    target = fitted.ranking.followed
    scored = np.isfinite(fit.held_out)
    weights = design.weights * scored
    weights /= weights.sum() or 1.0
    mean = float(weights @ target)
    deviation = math.sqrt(weights @ np.square(target - mean))
    rmse = math.sqrt(weights @ np.square(np.where(scored, fit.held_out, 0) - target))
    flat = deviation <= max(fitted.ranking.floor, 1e-13 * abs(mean))
    r2 = float(rmse <= 1e-9 * abs(mean)) if flat else 1 - (rmse / deviation) ** 2
    fidelity = Fidelity(r2=r2, rmse=rmse, gap=abs(surrogate - prediction))

    warnings = []
    if flat:
        warnings.append(
            "The model's output does not change anywhere in this neighbourhood, so nothing has an effect."
        )
    elif r2 < _POOR_R2:
        cause = " Some concepts matter only together: see the pairs." if paired else ""
        warnings.append(
            f"The surrogate is a poor fit: it accounts for {max(r2, 0):.0%} of how the output varies nearby.{cause}"
        )
    says = f"it gives {surrogate:.3g} where the model gives {prediction:.3g}"
    wide = _WIDE_GAP * max(2 * deviation, abs(prediction - mean)) + 1e-9 * abs(prediction)
    if design.probabilities and _disagrees(around.own.tolist(), design.column, surrogate):
        warnings.append(f"The surrogate disagrees with the model's decision for this instance: {says}.")
    elif fit.followed is None and fidelity.gap > wide:
        warnings.append(f"The surrogate is a poor fit at the instance itself: {says}.")
    return fidelity, warnings


def tie_warnings(ties: list[Tie], effects: list[Effect]) -> list[str]:
    """Warn when another seed could change which real effects lead, and not only their order."""
    for tie in ties:
        leading = [effects[rank - 1] for rank in tie.ranks if rank <= LEADING]
        real = any(effect.significant and effect.stderr for effect in leading)
        if real and (tie.rivals or max(tie.ranks) > LEADING):
            names = [*(effects[rank - 1].label for rank in tie.ranks), *tie.rivals]
            rest = f"; and {len(names) - 6} more" if len(names) > 6 else ""
            return [f"These are tied, too close to rank: {'; '.join(names[:6])}{rest}."]
    return []


def _disagrees(own: list[float], column: int, surrogate: float) -> bool:
    """Whether the target wins under one and loses under the other, with the other classes in proportion."""
    others = own[:column] + own[column + 1 :]
    best = max(others)
    rival = best / sum(others) if best else 1.0
    margin = surrogate - rival * (1 - surrogate)
    return abs(margin) > 1e-9 and own[column] != best and (margin > 0) != (own[column] > best)
