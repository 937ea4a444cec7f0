"""The changes that a counterfactual may make, and what each costs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from irframe.api.arrays import Array, Bools, Floats, Ints
from irframe.api.sampling import Locality


class Alternatives(NamedTuple):
    """The other values that one unit of a point may take."""

    coordinates: Ints
    values: Array
    """(k, coordinates), in order if they have one. The instance's own is not among them."""
    costs: Floats


class Moves(NamedTuple):
    units: Sequence[Alternatives]
    budget: int
    """The queries to spend on the search when the spec does not say."""
    drawn: Ints | None = None
    """(n, units): the neighbourhood's points, if all are allowed, as 0 for no change or an alternative from 1."""
    possible: Callable[[Array], Bools] | None = None
    """Which of some points may be suggested, if not all."""
    scope: str = "change"
    """What is tried, to follow "No"."""

    @classmethod
    def seen_in(cls, points: Array, around: Locality, units: Ints, budget: int) -> "Moves":
        """Each unit may take any value that it has in the points, at a cost of 1."""
        differs, found = around.differs(points), []
        drawn = np.zeros((len(points), units.max() + 1), np.int32)
        for unit, choices in enumerate(drawn.T):
            (coordinates,) = np.nonzero(units == unit)
            (donors,) = np.nonzero(differs[:, coordinates].any(axis=1))
            values = points[np.ix_(donors, coordinates)]
            _, first, inverse = np.unique(values, True, True, axis=0 if len(coordinates) > 1 else None)
            choices[donors] = inverse.ravel() + 1
            found.append(Alternatives(coordinates, values[first], np.ones(len(first))))
        return cls(found, budget, drawn)
