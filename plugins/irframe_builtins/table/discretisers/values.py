"""The row's own values as its concepts."""

import attrs
import numpy as np

from irframe import Cell, Condition, Evidence


@attrs.frozen(kw_only=True)
class Values:
    """Make a concept of each column's value in the row, as in `duration = 36`."""

    def discretise(self, evidence: Evidence, rng: np.random.Generator) -> list[Cell]:
        return [
            Cell((Condition.equal_to(place, value),))
            for place, value in enumerate(evidence.instance.tolist())
        ]
