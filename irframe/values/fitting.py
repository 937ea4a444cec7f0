"""What a surrogate is given, and what it gives back."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from irframe.values.arrays import Bools, Floats, Ints
from irframe.values.cells import Cell, Evidence


@attrs.frozen(kw_only=True, eq=False)
class Design:
    """A labelled neighbourhood. The instance has every concept present."""

    concepts: Bools
    """(n, d) presence of each concept at each point."""
    outputs: Floats
    """(n, c) outputs of the model."""
    column: int = 0
    """Which output is being explained."""
    probabilities: bool = False
    """The outputs are class probabilities."""
    decisions: Ints | None = None
    """(n,) the model's decision at each point, for a surrogate that sets `reads_decisions`, if it makes any.
    It is the column of a class or, for a score with a cut-off, 0 or 1."""
    weights: Floats
    replicates: tuple[slice, ...]
    """Like parts of the sample, whose disagreement measures its noise. An exact sample has none."""
    top: int
    raw: Evidence | None = None
    """The points as a table's rows, in place of concepts, with the discretiser `none`."""

    @property
    def target(self) -> Floats:
        return self.outputs[:, self.column]

    def fit_linear(self, solve: Callable[[Bools, Floats, Floats], tuple[float, Floats]]) -> "Fit":
        """Make a whole fit from `solve(concepts, target, weights) -> (intercept, coefficients)`.

        It is called once on all points and once without each replicate. Concepts with a coefficient of
        zero count as unused.
        """
        intercept, coefficients = solve(self.concepts, self.target, self.weights)
        held_out = intercept + self.concepts @ coefficients
        refits = np.empty((len(self.replicates), len(coefficients)))
        for index, part in enumerate(self.replicates):
            rest = np.delete(np.arange(len(self.weights)), part)
            base, refits[index] = solve(self.concepts[rest], self.target[rest], self.weights[rest])
            held_out[part] = base + self.concepts[part] @ refits[index]
        used = np.flatnonzero(coefficients)
        return Fit(intercept=intercept, weights=coefficients, used=used, refits=refits, held_out=held_out)


@attrs.frozen(kw_only=True, eq=False)
class Node:
    """A node of a tree surrogate. A split names a concept, and the positions of its two children."""

    values: Floats
    """The (c,) outputs that the tree predicts here."""
    concept: int | None = None
    present: int = 0
    absent: int = 0


@attrs.frozen(kw_only=True, eq=False)
class Pair:
    """Two concepts whose joint presence adds `weight` to the sum of their separate effects."""

    concepts: tuple[int, int]
    weight: float
    refits: Floats
    """The weight without each replicate."""


@attrs.frozen(kw_only=True, eq=False)
class Fit:
    """A fitted surrogate. Its prediction for the instance is `intercept + weights[used].sum()`."""

    intercept: float
    weights: Floats
    """(d,) effects of presence. For a concept that was passed over: what it would get, or zero."""
    used: Ints
    refits: Floats
    """(replicates, d) weights, each time fitted without one replicate."""
    held_out: Floats
    """(n,) predictions by a fit that did not see the point, or NaN. For an exact sample, by the fit itself."""
    followed: Floats | None = None
    """(n,) values that the surrogate follows in place of the target, such as crisp classes."""
    find_pairs: Callable[[], Sequence[Pair]] = tuple
    """Called once, if this is the last fit."""
    tree: tuple[Node, ...] = ()
    """The nodes of a tree, the root first and each parent before its children."""
    cells: tuple[Cell, ...] = ()
    """The concepts that the surrogate chose for itself from `Design.raw`."""
