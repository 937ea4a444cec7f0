"""Keeping a noisy model's one answer for the instance from passing for many.

With few columns, a local sample holds many copies of the row itself. They share one answer, so the replicates
cannot see its noise, and it would show as an effect of every concept. A model without noise needs them all,
since they keep the columns independent of each other.
"""

import numpy as np

from irframe.api.arrays import Floats
from irframe.api.sampling import Locality

_NOISY = 0.15  # of the outputs' deviation: the typical step between rows that are almost the same
_PAIRS = 8
_FEW = 10  # with more columns, copies are too rare to matter


def discount_copies(weights: Floats, rows: Floats, target: Floats, around: Locality) -> Floats:
    """The weights, with all copies of the row counting as one if the model is noisy."""
    table = around.table
    if table is None or table.unit_count > _FEW:
        return weights
    changed = around.differs(rows)
    changes = changed.sum(axis=1)
    copies = changes == 0
    if copies.sum() < 2 or copies.all():
        return weights
    bar, measured = _NOISY * target.std(), False
    for column in np.flatnonzero(table.ordered).tolist():
        (alone,) = np.nonzero(changed[:, column] & (changes == 1))
        _, first = np.unique(rows[alone, column], return_index=True)
        if len(first) > _PAIRS:
            measured = True
            if np.median(np.abs(np.diff(target[alone[first]]))) <= bar:
                return weights
    return np.where(copies, weights / copies.sum(), weights) if measured else weights
