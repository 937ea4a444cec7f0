"""Rasouli & Yu's hit and fidelity, for their linear surrogate gL and their tree gD."""

import attrs
import numpy as np
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from irframe.api.arrays import Floats, Ints
from irframe.api.fitting import Design
from irframe.composition.choice import choose

_LINEAR = "ols:ridge=1,pairs=0"


def in_sample(design: Design, own: Floats, decisions: Ints | None, size: int) -> dict[str, float]:
    """Fit both on `size` concepts, and score them on the same points.

    `own` is the model's output for the instance, and `decisions` are for the instance and then each point.
    """
    if not design.concepts.shape[1]:
        return {}
    whole = attrs.evolve(design, top=size, replicates=())
    fit = choose("surrogate", _LINEAR).component.fit(whole, np.random.default_rng(0))
    chosen, slopes = design.concepts[:, fit.used], fit.weights[fit.used]
    measures = {
        "hit_gL": abs(float(fit.intercept + slopes.sum() - own[design.column])),
        "fidelity_gL": r_squared(design.target, fit.intercept + chosen @ slopes, design.weights),
    }
    if not len(slopes):
        return measures
    if decisions is None:
        tree = DecisionTreeRegressor(random_state=0).fit(chosen, design.target, design.weights)
        return measures | {"fidelity_gD": r_squared(design.target, tree.predict(chosen), design.weights)}
    # As in the paper, the instance is one of the tree's points, with the largest weight.
    rows = np.vstack([np.ones(len(slopes), bool), chosen])
    classes, weights = decisions, np.append(0.0, design.weights)
    weights[0] = weights.max()
    predicted = DecisionTreeClassifier(random_state=0).fit(rows, classes, weights).predict(rows)
    return measures | {
        "hit_gD": float(predicted[0] == classes[0]),
        "fidelity_gD": float(
            f1_score(classes, predicted, average="weighted", sample_weight=weights, zero_division=0)
        ),
    }


def r_squared(truth: Floats, predicted: Floats, weights: Floats) -> float:
    """Weighted, and NaN where the truth does not vary."""
    mean = np.average(truth, weights=weights)
    variance = float(np.average(np.square(truth - mean), weights=weights))
    if variance <= (1e-12 * mean) ** 2:
        return np.nan
    return 1 - float(np.average(np.square(truth - predicted), weights=weights)) / variance
