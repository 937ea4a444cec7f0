"""Shapley values and pairs, of a formula or of a table of every mask's output."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from irframe import Bools, Floats, Formula, Ints
from irframe_builtins.samplers._splits import chances_of
from irframe_builtins.samplers.masks import every_mask

_ENUMERATED = 2**10
_STEPS = 48


def codes(masks: Bools) -> Ints:
    """Each mask's place in a table."""
    return np.asarray(masks @ (1 << np.arange(masks.shape[1])))


def of_table(table: Floats) -> Floats:
    """What never changes the output gets exactly 0."""
    count, places = len(table).bit_length() - 1, np.arange(len(table))
    sizes = sum((places >> concept & 1 for concept in range(count)), np.zeros_like(places))
    weights = chances_of(count - 1, np.maximum(sizes - 1, 0))
    return np.array([weights @ (table - table[places & ~(1 << concept)]) for concept in range(count)])


def of_formula(formula: Formula, count: int) -> Floats:
    """Exact without a link, or with a few concepts.

    Otherwise each is Owen's integral of the concept's mean effect where the others are present with chance t. Their
    sum is taken as normal, for which the logistic function has a mean in closed form (MacKay's approximation).
    """
    shares = np.zeros(count)
    for members, weight in (*formula.terms.items(), *formula.alternatives.items()):
        for member in members:
            shares[member] += weight / len(members)
    if formula.link == "identity":
        return shares
    used = sorted({member for members in (*formula.terms, *formula.alternatives) for member in members})
    if used and (few := every_mask(len(used), _ENUMERATED)) is not None:
        masks = np.zeros((len(few), count), bool)
        masks[:, used] = few
        shares[used] = of_table(formula.predict(masks[::-1]))
        return shares
    t = (np.arange(_STEPS)[:, None] + 0.5) / _STEPS
    means = formula.intercept + t * (shares.sum() - shares)
    widths = np.sqrt(1 + np.pi / 8 * t * (1 - t) * (shares @ shares - shares**2))
    values: Floats = (expit((means + shares) / widths) - expit(means / widths)).mean(axis=0)
    return values


def adding_up(values: Floats, total: float, spread: Floats | float = 1.0) -> Floats:
    """Scale the positive values up and the negative ones down, or the reverse, so that all add up to `total`.

    Signs, zeros and order stay. If no value has the sign that this takes, all share the difference equally.
    """
    if total < 0:
        return -adding_up(-values, -total, spread)
    up, down = float(values.clip(min=0).sum()), -float(values.clip(max=0).sum())
    if abs(up - down - total) <= 1e-12 * (up + down):
        return values
    if up <= 1e-9 * (total + down):
        return values + (total - up + down) / len(values) * spread
    factor = (total + np.sqrt(total**2 + 4 * up * down)) / (2 * up)
    return np.asarray(np.where(values > 0, values * factor, values / factor))


def corners(predict: Callable[[Bools], Floats], contexts: Bools, weights: Floats, pairs: Ints) -> Floats:
    """(pairs, 3): the mean effect of each of two concepts without the other, and what both add to the sum of those."""
    masks = np.tile(contexts, (len(pairs), 4, 1, 1))
    for block, pair in zip(masks, pairs, strict=True):
        block[:, :, pair] = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])[:, None]
    means = predict(masks.reshape(-1, contexts.shape[1])).reshape(masks.shape[:3]) @ weights / weights.sum()
    return np.asarray(means @ np.array([[-1, -1, 1], [1, 0, -1], [0, 1, -1], [0, 0, 1]]))
