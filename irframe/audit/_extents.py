"""Explanations on common ground: the pixels, characters or columns that their concepts cover."""

import numpy as np

from irframe.engine.inference import LEADING
from irframe.modalities.image.records import Picture, Region
from irframe.modalities.space import Concept, Subject
from irframe.modalities.table.records import Conditions, Row
from irframe.modalities.text.records import Text
from irframe.results.explanation import Explanation
from irframe.results.parts import Effect
from irframe.values.arrays import Bools, Floats, Ints


def extent(concept: Concept, subject: Subject) -> Bools:
    """Which of the instance's pixels, characters or columns a concept covers."""
    if isinstance(concept, Region):
        return concept.mask.ravel()
    if isinstance(concept, Conditions):
        assert isinstance(subject, Row)
        columns = set(concept.columns)
        return np.array([name in columns for name in subject.columns])
    covered = np.zeros(_size(subject), bool)
    for start, end in concept.spans:
        covered[start:end] = True
    return covered


def credit(effects: list[Effect], subject: Subject) -> Floats:
    """Each effect's weight, shared evenly over its extent."""
    total = np.zeros(_size(subject))
    for effect in effects:
        covered = extent(effect.concept, subject)
        total[covered] += effect.weight / covered.sum()
    return total


def by_unit(values: Floats | Bools, owners: Ints) -> Floats:
    """The sum of `values` over each unit that `owners` numbers."""
    return np.bincount(owners + 1, values)[1:].astype(float)


def agreement(one: Explanation, other: Explanation) -> float:
    """The overlap, over the union, of what two explanations' leading effects cover."""
    first, second = (credit(each.effects[:LEADING], each.subject) != 0 for each in (one, other))
    return float((first & second).sum() / (first | second).sum()) if (first | second).any() else 1.0


def predict_masks(explanation: Explanation, masks: Bools, owners: Ints) -> Floats:
    """The surrogate's output for masks over other units than its own. A concept counts as far as it is shown."""

    def shown(concept: Concept) -> Floats:
        covered = extent(concept, explanation.subject)
        shares: Floats = 1 - ~masks @ by_unit(covered, owners) / covered.sum()
        return shares

    predictions = np.zeros(len(masks))
    if not explanation.tree:
        for effect in explanation.effects:
            predictions += effect.weight * shown(effect.concept)
        return predictions + explanation.intercept
    reach: dict[int, Floats] = {0: np.ones(len(masks))}
    for place, node in enumerate(explanation.tree):
        if node.concept is None:
            predictions += reach[place] * node.prediction
        else:
            reach[node.present] = reach[place] * shown(node.concept)
            reach[node.absent] = reach[place] - reach[node.present]
    return predictions


def _size(subject: Subject) -> int:
    if isinstance(subject, Picture):
        return subject.shape[0] * subject.shape[1]
    return len(subject.text) if isinstance(subject, Text) else len(subject.columns)
