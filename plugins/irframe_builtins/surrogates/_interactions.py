"""Pairs of concepts that act together, from the same splits as the contributions.

If effects simply add up, a split's two points add up to the instance and its reference. They fall short by the
interaction of each pair of concepts that the split separates, so regressing the shortfall on which pairs it separates
gives those interactions.
"""

import numpy as np
from scipy.special import ndtri

from irframe import Floats, Ints, Pair
from irframe_builtins.surrogates._contributions import Game, Splits

_MATERIAL = 0.25  # of the largest contribution, or of the outputs' deviation if that is larger
_SEARCHED, _FITTED = 128, 8  # concepts


def find_interactions(game: Game, splits: Splits, values: Floats, most: int) -> list[Pair]:
    shortfall = game.prediction + game.outputs[splits.sources] - splits.target.sum(axis=0)
    least = _MATERIAL * max(np.abs(values).max(initial=0), splits.target.std()) + 1e-12 * abs(game.prediction)
    if len(values) < 2 or np.abs(shortfall).max() < least:
        return []
    chosen = _suspects(splits, shortfall, values)
    ones, others = (chosen[side] for side in np.triu_indices(len(chosen), 1))
    first, second = splits.first.T, splits.differs.T & ~splits.first.T
    apart = (first[ones] & second[others]) | (second[ones] & first[others])
    unlisted = splits.kept * (splits.sizes - splits.kept) - apart.sum(axis=0)

    roots = np.sqrt(splits.weights)
    terms = np.vstack([apart, unlisted]) * roots
    gram = terms @ terms.T
    solver = np.linalg.inv(gram + np.diag(1e-9 * gram.diagonal() + 1e-100)) @ terms
    effects = solver @ (shortfall * roots)
    residuals = (shortfall * roots - effects @ terms) / np.maximum(
        1 - np.einsum("tp,tp->p", solver, terms), 0.1
    )
    # A pair does nothing from a reference that already has one of the two values.
    together = game.differs.T[chosen] @ game.differs[:, chosen] / len(game.outputs)
    both = np.append(together[np.triu_indices(len(chosen), 1)], 0)
    weights, influences = effects * both, solver * residuals * both[:, None]

    real = np.abs(weights) > least
    if len(splits.starts):  # Bonferroni's bound, over all pairs
        bound = -ndtri(0.05 / (len(values) * (len(values) - 1)))
        real &= np.abs(weights) > bound * np.linalg.norm(influences, axis=1)
    ranked = np.argsort(-np.abs(weights).astype(np.float32), kind="stable")
    return [
        Pair(
            concepts=(int(game.concepts[ones[place]]), int(game.concepts[others[place]])),
            weight=float(weights[place]),
            refits=splits.refits(weights[[place]], influences[place, :, None])[:, 0],
            alone=_alone(game, splits, ones[place], others[place], weights[place]),
        )
        for place in ranked[real[ranked]][:most].tolist()
    ]


def _alone(game: Game, splits: Splits, one: int, other: int, weight: float) -> tuple[float, float]:
    """What each of a pair contributes from the references that differ in both, less its half of the interaction."""
    rises, both = game.prediction - game.outputs, splits.differs[:, one] & splits.differs[:, other]
    equal = np.mean(game.differs[:, one] * game.differs[:, other] * rises / np.maximum(game.sizes, 1))
    unequal = (splits.odd(splits.target, rises) * splits.weights * both) @ splits.centred[:, [one, other]]
    first, second = (equal + unequal - weight / 2).tolist()
    return first, second


def _suspects(splits: Splits, shortfall: Floats, values: Floats) -> Ints:
    """The concepts of the pairs whose separation goes most with the shortfall. They may contribute nothing."""
    if len(values) <= _FITTED:
        return np.arange(len(values))
    leading = np.argsort(-np.abs(values), kind="stable")[:_SEARCHED]
    separated = splits.kept * (splits.sizes - splits.kept)
    usual = splits.weights @ (separated * shortfall) / (splits.weights @ separated**2 or 1)
    surplus = (shortfall - usual * separated) * splits.weights
    first, differs = splits.first[:, leading], splits.differs[:, leading]
    scores = (first.T * surplus) @ (differs & ~first)
    scores = np.abs(scores + scores.T).max(axis=1)
    return np.sort(leading[np.argsort(-scores.astype(np.float32), kind="stable")[:_FITTED]])
