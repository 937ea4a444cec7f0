"""Conditions on a table's coded columns, and the evidence from which a discretiser chooses them."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from irframe.api.arrays import Bools, Floats
from irframe.api.choice import Choice
from irframe.api.table import Table


@attrs.frozen
class Condition:
    """A test of one column: `low < x <= high`, or `x in levels` where those are given.

    A missing value passes only if `missing` is set. `negated` turns the whole test round.
    """

    column: int
    low: float = -math.inf
    high: float = math.inf
    levels: frozenset[float] | None = None
    missing: bool = False
    negated: bool = False

    @classmethod
    def equal_to(cls, column: int, value: float) -> "Condition":
        """The test for one value, which may be missing."""
        if math.isnan(value):
            return cls(column, levels=frozenset(), missing=True)
        return cls(column, levels=frozenset([float(value)]))

    def __invert__(self) -> "Condition":
        return attrs.evolve(self, negated=not self.negated)

    def accepts(self, value: float) -> bool:
        """Whether one value passes."""
        if math.isnan(value):
            return self.missing != self.negated
        if self.levels is not None:
            return (value in self.levels) != self.negated
        return ((self.low < value or self.low == -math.inf) and value <= self.high) != self.negated

    def holds(self, values: Floats) -> Bools:
        """Which of a column's values pass."""
        if self.levels is not None:
            passed = np.zeros(values.shape, bool)
            for level in self.levels:
                passed |= values == level
        elif self.low == -math.inf:
            passed = values <= self.high
        else:
            passed = values > self.low
            if self.high != math.inf:
                passed &= values <= self.high
        if self.missing:
            passed |= np.isnan(values)
        return ~passed if self.negated else passed


@attrs.frozen
class Cell:
    """A concept of a table: the rows that pass all the conditions or, if `negated`, those that do not."""

    conditions: tuple[Condition, ...]
    negated: bool = False

    @classmethod
    def of(cls, *conditions: Condition) -> "Cell":
        return cls(conditions)

    def __invert__(self) -> "Cell":
        if len(self.conditions) == 1 and not self.negated:
            return Cell.of(~self.conditions[0])
        return Cell(self.conditions, not self.negated)

    def contains(self, row: Sequence[float]) -> bool:
        for test in self.conditions:
            if not test.accepts(row[test.column]):
                return self.negated
        return not self.negated

    def holds(self, rows: Floats) -> Bools:
        """Which of the (n, columns) rows are in the cell."""
        first, *others = self.conditions
        inside = first.holds(rows[:, first.column])
        for condition in others:
            inside &= condition.holds(rows[:, condition.column])
        return ~inside if self.negated else inside


@attrs.frozen(eq=False)
class Spline:
    """A function of one coded column. It is straight between its knots, and level beyond them.

    If it is not `ordered`, the knots are categories, and any other gets 0.
    """

    column: int
    knots: Floats
    """In rising order."""
    values: Floats
    missing: float = 0.0
    ordered: bool = True

    def at(self, values: Floats) -> Floats:
        if not len(self.knots):
            return np.isnan(values) * self.missing
        found = np.interp(values, self.knots, self.values)
        if not self.ordered:
            found *= self.knots.take(self.knots.searchsorted(values), mode="clip") == values
        found[np.isnan(values)] = self.missing
        return found


def encode(cells: Sequence[Cell], rows: Floats) -> Bools:
    """The (n, cells) matrix of which rows are in which cells."""
    inside = np.empty((len(cells), len(rows)), bool)
    for index, cell in enumerate(cells):
        inside[index] = cell.holds(rows)
    return inside.T


@attrs.frozen(kw_only=True, eq=False)
class Evidence:
    """What a discretiser learns from: see `Capabilities.learns_from`."""

    table: Table
    instance: Floats
    """The coded row that is being explained."""
    rows: Floats
    weights: Floats
    outputs: Floats | None = None
    """(n, k) values to follow: the target's output, or one column for each class in an audit."""
    top: int | None = None
    """The most concepts that the surrogate will use."""


def cells_from(discretiser: Choice, evidence: Evidence, rng: np.random.Generator) -> list[Cell]:
    with discretiser.running():
        cells = list(discretiser.component.discretise(evidence, rng))
    check_cells(cells, evidence.table, evidence.instance, discretiser)
    return cells


def check_cells(cells: Sequence[Cell], table: Table, instance: Floats, source: Choice) -> None:
    columns = range(len(table.columns))
    source.expect(
        all(isinstance(cell, Cell) and cell.conditions for cell in cells)
        and all(
            isinstance(test, Condition) and test.column in columns
            for cell in cells
            for test in cell.conditions
        ),
        "return a list of irframe.Cell, with conditions on the table's columns",
    )
    with source.running():
        row = instance.tolist()
        source.expect(
            all(cell.contains(row) for cell in cells), "return only cells that contain the instance"
        )
