"""Sorting rows into a discretiser's cells, when all that it tells is which concepts hold for one row."""

import copy
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from irframe.api.arrays import Bools, Floats, Ints
from irframe.api.cells import Cell, Evidence, cells_from, encode
from irframe.api.choice import Choice


class _Subset(NamedTuple):
    """The rows that have some concepts. Cells that begin with the same concepts share the search for them."""

    members: Ints
    narrower: dict[Cell, "_Subset"]


def cells_of(
    discretiser: Choice, evidence: Evidence, rng: np.random.Generator, instance: Floats
) -> list[Cell]:
    """The concepts that a discretiser gives any row, from the same evidence and randomness."""
    return cells_from(discretiser, attrs.evolve(evidence, instance=instance), copy.deepcopy(rng))


def patterns(encoded: Bools) -> Ints:
    """Number the distinct rows of a binary encoding."""
    if not encoded.shape[1]:
        return np.zeros(len(encoded), int)
    packed = np.ascontiguousarray(np.packbits(encoded, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]


def cover(rows: Floats, concepts_of: Callable[[Floats], list[Cell]]) -> Ints:
    """Number each row's cell. The first row without one starts a cell, of the rest that have all its concepts."""
    if (leaves := _leaves(rows, concepts_of)) is not None:
        return leaves
    cells, count = np.full(len(rows), -1), 0
    everything = _Subset(np.arange(len(rows)), {})
    for place in range(len(rows)):
        if cells[place] < 0:
            subset = everything
            for concept in concepts_of(rows[place]):
                if len(subset.members) == 1:
                    break
                if concept not in subset.narrower:
                    left = subset.members[cells[subset.members] < 0]
                    subset.narrower[concept] = _Subset(left[concept.holds(rows[left])], {})
                subset = subset.narrower[concept]
            cells[subset.members[cells[subset.members] < 0]], count = count, count + 1
    return cells


def _leaves(rows: Floats, concepts_of: Callable[[Floats], list[Cell]]) -> Ints | None:
    """The cells at once, if each concept rules out one whole cell, as a tree's do. That saves a fit for each leaf.

    Then no row lacks two concepts, and a row from another cell divides the rows in the same way.
    """
    first = encode(concepts_of(rows[0]), rows)
    lacks = (~first).sum(axis=1)
    if lacks.max() != 1:
        return None
    second = encode(concepts_of(rows[lacks.argmax()]), rows)
    cells = patterns(first)
    alike = patterns(second).max() == cells.max() == patterns(np.hstack([first, second])).max()
    return cells if alike and (~second).sum(axis=1).max() == 1 else None
