"""How faithful a fit is, and what a reader should be warned of."""

import math

import numpy as np

from irframe.api.space import Task
from irframe.api.units import CERTAIN
from irframe.engine.fitting import Fitted
from irframe.engine.inference import LEADING
from irframe.engine.oracle import Oracle
from irframe.results.parts import Z95, Effect, Fidelity, Tie

_POOR_R2 = 0.5
_RARE = 0.005
_MAIN = 0.2  # of the largest weight
_REASONS = 4  # as many as a notice to an applicant gives
_KNOWN = 0.25  # of a weight: a margin with which its size is not in doubt
_WIDE_GAP = 0.3  # of the outputs' range: two deviations, or the instance's distance from their mean


def diagnose(
    oracle: Oracle, fitted: Fitted, surrogate: float, paired: bool
) -> Task[tuple[Fidelity, list[str]]]:
    """`surrogate` is its prediction for the instance, and `paired` says that it found pairs."""
    design, fit = fitted.design, fitted.fit
    prediction = design.prediction
    target = fitted.ranking.followed
    scored = np.isfinite(fit.held_out)
    weights = (
        next(each for each in (fit.scoring, design.scoring, design.weights) if each is not None) * scored
    )
    weights /= weights.sum() or 1.0
    mean = float(weights @ target)
    deviation = math.sqrt(weights @ np.square(target - mean))
    rmse = math.sqrt(weights @ np.square(np.where(scored, fit.held_out, 0) - target))
    flat = deviation <= max(fitted.ranking.floor, 1e-13 * abs(mean))
    r2 = float(rmse <= 1e-9 * abs(mean)) if flat else 1 - (rmse / deviation) ** 2
    fidelity = Fidelity(r2=r2, rmse=rmse, gap=abs(surrogate - prediction))

    warnings = []
    if oracle.model.units == "log-odds" and (certain := np.mean(np.abs(design.target) == CERTAIN)) > _RARE:
        warnings.append(
            f"The model gives a probability of 0 or 1 for {certain:.0%} of the samples. Their log-odds were taken as "
            f"+/-{CERTAIN:g}, so the weights' sizes are arbitrary. Leave units= out to explain the probability."
        )
    if flat:
        warnings.append(
            "The model's output does not change anywhere in this neighbourhood, so nothing has an effect."
        )
    elif r2 < _POOR_R2 and not fit.shapley:
        cause = " Some concepts act together: see the pairs." if paired else ""
        warnings.append(
            f"The surrogate is a poor fit: it accounts for {max(r2, 0):.0%} of how the output varies nearby.{cause}"
        )
    if design.baseline is not None:  # contributions add up to the prediction, whatever the formula gives
        return fidelity, warnings
    says = f"it gives {surrogate:.3g} where the model gives {prediction:.3g}"
    wide = _WIDE_GAP * max(2 * deviation, abs(prediction - mean)) + 1e-9 * abs(prediction)
    if (yield from _disagrees(oracle, fitted, surrogate)):
        warnings.append(f"The surrogate disagrees with the model's decision for this instance: {says}.")
    elif fit.followed is None and fidelity.gap > wide:
        warnings.append(f"The surrogate is a poor fit at the instance itself: {says}.")
    return fidelity, warnings


def tie_warnings(ties: list[Tie], effects: list[Effect], shapley: bool) -> list[str]:
    """Warn when another seed could change which main effects lead, and not only their order.

    Shapley values that are tied though each is well known are simply about equal, as the views say.
    """
    places = _REASONS if shapley else LEADING
    for tie in ties:
        leading = [effects[rank - 1] for rank in tie.ranks if rank <= places]
        main = [effect for effect in leading if abs(effect.weight) >= _MAIN * abs(effects[0].weight)]
        if not any(effect.significant and effect.stderr for effect in main):
            continue
        names = [effects[rank - 1].label for rank in tie.ranks]
        if tie.rivals:
            return [
                f"These are tied for the last places that top= allows: {_listed([*names, *tie.rivals])}. "
                "Raise top= to see them all."
            ]
        known = shapley and all(Z95 * effect.stderr <= _KNOWN * abs(effect.weight) for effect in main)
        if max(tie.ranks) > places and not known:
            more = ", or raise samples= to tell them apart" * shapley
            return [f"These are tied, too close to rank: {_listed(names)}. Report them together{more}."]
    return []


def _listed(names: list[str]) -> str:
    return "; ".join(names[:6]) + (f"; and {len(names) - 6} more" if len(names) > 6 else "")


def _disagrees(oracle: Oracle, fitted: Fitted, surrogate: float) -> Task[bool]:
    """Whether the target would win under one and lose under the other."""
    model, around, own, column = oracle.model, fitted.around, fitted.around.own, fitted.design.column
    decider, decision = model.decider(column), (yield from oracle.decision(own, column))
    if decider is None or (model.exclusive and not model.probabilities):
        return False
    surrogate = float(model.from_units(np.array(surrogate)))
    others = own.sum() - own[column]
    supposed = own * (1 - surrogate) / others if others > 0 else np.full(len(own), 1 - surrogate)
    supposed = supposed if model.probabilities else own.copy()  # the other classes keep their proportions
    supposed[column] = surrogate
    target = 1 if decider.yes_or_no else column
    before, after = decider.margins(np.array([own, supposed]), target).tolist()
    if min(abs(before), abs(after)) <= 1e-9 or (after > 0) == (decision == target):
        return False
    if not decider.asks_model:
        return True
    # The model's cut-off may be anywhere, so it is asked about the point whose output is nearest the surrogate's.
    nearest = [int(np.abs(around.outputs[:, column] - surrogate).argmin())]
    there = yield from oracle.decisions(around.points[nearest], around.outputs[nearest], column)
    return there is not None and (there[0] == target) != (decision == target)
