"""Splits of an instance's concepts in two, each with one of several references, for estimating Shapley values.

A split gives a pair of points: one keeps the concepts on its first side and takes the rest from the reference, and the
other does the opposite. Every size of the first side is as likely, and this stays so among any subset of the concepts,
such as those in which the reference differs from the instance. `surrogates/_contributions.py` relies on that.
"""

import numpy as np
from scipy.special import comb

from irframe import Bools, Floats, Ints

_REPLICATES = 32


def draw_splits(
    count: int, concepts: int, references: int, rng: np.random.Generator
) -> tuple[Ints, Bools, Ints]:
    """Each split's reference, its (count, concepts) first side, and its replicate."""
    sizes = rng.integers(1, max(concepts, 2), (count, 1))
    kept = rng.permuted(np.arange(concepts) < sizes, axis=1)
    return (
        rng.integers(references, size=count),
        kept,
        np.arange(count) * _REPLICATES // max(count, _REPLICATES),
    )


def all_splits(differs: Bools, most: int) -> tuple[Ints, Bools, Floats] | None:
    """Every split of the concepts in which each reference `differs`, unless that makes more than `most` points.

    Returns each split's reference, its first side, and its chance given the reference.
    """
    sizes = differs.sum(axis=1)
    counts = np.exp2(np.clip(sizes - 1, 0, 64))  # the last concept is never on the first side
    if 2 * counts.sum() > most:
        return None
    places = np.repeat(np.arange(len(differs)), counts.astype(int))
    numbers = np.arange(len(places)) - (counts.cumsum() - counts).astype(int)[places]
    bits = (differs.cumsum(axis=1) - differs)[places]
    kept = differs[places] & (numbers[:, None] >> bits & 1 > 0)
    sizes = sizes[places]
    return places, kept, np.where(sizes > 0, 2, 1) * chances_of(sizes, kept.sum(axis=1))


def chances_of(count: int | Ints, sizes: Ints) -> Floats:
    """Of one mask of each of these sizes, if every size is as likely. They are the weights of a Shapley value."""
    return np.asarray(1 / ((count + 1) * comb(count, sizes)))


def in_pairs(kept: Bools) -> Bools:
    """Each mask, followed by its complement."""
    masks = np.empty((2 * len(kept), kept.shape[1]), bool, order="F")
    masks[::2], masks[1::2] = kept, ~kept
    return masks
