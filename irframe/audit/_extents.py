"""Explanations on common ground: the pixels, characters or columns that their concepts cover."""

from collections.abc import Sequence

import numpy as np

from irframe.api.arrays import Bools, Floats, Ints
from irframe.api.records import Concept, Subject
from irframe.engine.inference import LEADING
from irframe.results.explanation import Explanation
from irframe.results.parts import Effect


def credit(effects: list[Effect], subject: Subject) -> Floats:
    """Each effect's weight, shared evenly over its extent."""
    return subject.spread([each.concept for each in effects], [each.weight for each in effects]).ravel()


def by_unit(values: Floats | Bools, owners: Ints) -> Floats:
    """The sum of `values` over each unit that `owners` numbers."""
    return np.bincount(owners + 1, values)[1:].astype(float)


def agreement(one: Explanation, other: Explanation) -> float:
    """The overlap, over the union, of what two explanations' leading effects cover."""
    first, second = (credit(each.effects[:LEADING], each.subject) != 0 for each in (one, other))
    return float((first & second).sum() / (first | second).sum()) if (first | second).any() else 1.0


def predict_masks(explanation: Explanation, masks: Bools, owners: Ints) -> Floats:
    """The surrogate's output for masks over other units than its own. A concept counts as far as it is shown."""

    def shown(concepts: Sequence[Concept]) -> Floats:
        covered = [
            by_unit(extent := each.extent(explanation.subject), owners) / extent.sum() for each in concepts
        ]
        return np.asarray(1 - ~masks @ np.reshape(covered, (len(concepts), masks.shape[1])).T)

    return explanation.evaluate(shown)
