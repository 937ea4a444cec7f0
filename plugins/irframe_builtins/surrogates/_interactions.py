"""Pairs of concepts that act together, from the same splits as the contributions.

If effects simply add up, a split's two points add up to the instance and its reference. They fall short by the
interaction of each pair of concepts that the split separates, so regressing the shortfall on which pairs it separates
gives those interactions.
"""

from functools import cache

import numpy as np
from scipy.special import ndtri

from irframe import Floats, Ints, Pair
from irframe.api.arrays import largest_first
from irframe_builtins.surrogates._contributions import Game, Splits

_MATERIAL = 0.25  # of the largest contribution, or of the outputs' deviation if that is larger
_SEARCHED, _FITTED = 128, 8  # concepts


def find_interactions(game: Game, splits: Splits, values: Floats, most: int) -> list[Pair]:
    shortfall = game.prediction + game.outputs[splits.sources] - splits.target[0] - splits.target[1]
    least = _MATERIAL * max(np.abs(values).max(initial=0), splits.target.std()) + 1e-12 * abs(game.prediction)
    if len(values) < 2 or np.abs(shortfall).max() < least:
        return []
    chosen, sides = _suspects(splits, shortfall, values), _pairs(min(len(values), _FITTED))
    ones, others = chosen[sides[0]], chosen[sides[1]]
    apart = (splits.first[ones] ^ splits.first[others]) & splits.differs[ones] & splits.differs[others]
    roots = np.sqrt(splits.weights)
    terms = np.vstack([apart.view(np.uint8), splits.separated - apart.sum(axis=0, dtype=np.int16)])
    terms *= roots
    gram = terms @ terms.T
    inverse = np.linalg.inv(gram + np.diag(1e-9 * gram.diagonal() + 1e-100))
    effects = inverse @ (terms @ (shortfall * roots))
    residuals = shortfall * roots - effects @ terms

    # A pair does nothing from a reference that already has one of the two values.
    both, (large,) = np.zeros(len(ones)), np.nonzero(np.abs(effects[:-1]) > least)
    both[large] = [
        game.differs[ones[each]] @ game.differs[others[each]] / len(game.outputs) for each in large
    ]
    weights, found = effects[:-1] * both, []
    bound = -ndtri(0.05 / (len(values) * (len(values) - 1))) if len(splits.starts) else 0  # Bonferroni's
    for place in largest_first(weights)[:most].tolist():
        if abs(weight := float(weights[place])) > least:
            one, other = int(ones[place]), int(others[place])
            influences = inverse[place] @ terms * residuals * both[place]
            if abs(weight) > bound * np.linalg.norm(influences):
                pair = int(game.concepts[one]), int(game.concepts[other])
                refits = splits.refits(weights[[place]], splits.by_replicate(influences).sum(axis=0)[None])[
                    :, 0
                ]
                found.append(
                    Pair(
                        concepts=pair,
                        weight=weight,
                        refits=refits,
                        alone=_alone(game, splits, one, other, weight),
                    )
                )
    return found


@cache
def _pairs(count: int) -> tuple[Ints, Ints]:
    return np.triu_indices(count, 1)


def _alone(game: Game, splits: Splits, one: int, other: int, weight: float) -> tuple[float, float]:
    """What each of a pair contributes from the references that differ in both, less its half of the interaction."""
    rises, both = game.prediction - game.outputs, splits.differs[one] & splits.differs[other]
    equal = np.mean(game.differs[one] * game.differs[other] * rises / np.maximum(game.sizes, 1))
    odd = splits.odd(splits.target, rises[splits.sources])
    first, second = (
        equal + splits.centred[[one, other]] @ (odd * splits.weights * both) - weight / 2
    ).tolist()
    return first, second


def _suspects(splits: Splits, shortfall: Floats, values: Floats) -> Ints:
    """The concepts of the pairs whose separation goes most with the shortfall. They may contribute nothing."""
    if len(values) <= _FITTED:
        return np.arange(len(values))
    leading, separated = largest_first(values)[:_SEARCHED], splits.separated
    usual = splits.weights @ (separated * shortfall) / (splits.weights @ separated**2 or 1)
    surplus = (shortfall - usual * separated) * splits.weights
    first = splits.first[leading]
    scores = (first * surplus) @ (splits.differs[leading] ^ first).T.astype(float)
    scores = np.abs(scores + scores.T).max(axis=1)
    return np.sort(leading[largest_first(scores)[:_FITTED]])
