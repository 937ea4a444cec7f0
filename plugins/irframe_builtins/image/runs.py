"""An image's segments as runs of pixels along its rows, of which a large photo has a hundredth as many."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from irframe import Array, Bools, Floats, Geometry, Ints
from irframe.api.arrays import cut


@dataclass(frozen=True)
class Runs:
    shape: tuple[int, int]
    starts: Ints
    lengths: Ints
    owners: Ints
    """Each run's segment."""

    @classmethod
    def of(cls, labels: Array) -> Self:
        """Segments are numbered in reading order."""
        begins = np.ones(labels.shape, bool)
        np.not_equal(labels[:, 1:], labels[:, :-1], out=begins[:, 1:])
        starts = np.flatnonzero(begins)
        _, first, owners = np.unique(labels.take(starts), return_index=True, return_inverse=True)
        numbers = first.argsort().argsort().astype(np.int32)
        return cls(labels.shape, starts, np.diff(starts, append=labels.size), numbers[owners])

    def renumbered(self, numbers: Ints) -> Self:
        return replace(self, owners=numbers.astype(np.int32)[self.owners])

    def labels(self) -> Ints:
        return np.repeat(self.owners, self.lengths).reshape(self.shape)

    def at(self, pixels: Ints) -> Ints:
        """The segments of some pixels, which are counted along the rows."""
        return self.owners[self.starts.searchsorted(pixels, "right") - 1]

    def sizes_within(self, top: int, bottom: int, left: int, right: int) -> Floats:
        rows, columns = np.divmod(self.starts, self.shape[1])
        lengths = (columns + self.lengths).clip(left, right) - columns.clip(left, right)
        return np.bincount(self.owners, lengths * ((top <= rows) & (rows < bottom))).astype(float)

    def thicker_than(self, down: int, across: int) -> Bools:
        """Which segments reach more than so many pixels down and across from some point."""
        below = self.starts + down * self.shape[1]
        reaches = (
            (self.lengths > across)
            & (below < self.shape[0] * self.shape[1])
            & (self.at(below) == self.owners)
        )
        return np.bincount(self.owners, reaches) > 0

    @cached_property
    def count(self) -> int:
        return int(self.owners.max()) + 1

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.owners, self.lengths).astype(float)

    @cached_property
    def centres(self) -> Floats:
        rows, columns = np.divmod(self.starts, self.shape[1])
        sums = [
            np.bincount(self.owners, self.lengths * each) for each in (rows + 0.5, columns + self.lengths / 2)
        ]
        return np.column_stack(sums) / self.sizes[:, None]

    @cached_property
    def neighbours(self) -> Ints:
        """Of two runs that touch, one follows the other, or starts just above or below it."""
        height, width = self.shape
        rows, columns = np.divmod(self.starts, width)
        steps = ((-1, columns > 0), (-width, rows > 0), (width, rows < height - 1))
        others = [self.at(self.starts + step * possible) for step, possible in steps]
        return Geometry.pairs(np.tile(self.owners, 3), np.concatenate(others))

    @cached_property
    def by_segment(self) -> list[Ints]:
        """The (start, length) of each segment's runs."""
        order = self.owners.astype(np.int16).argsort(kind="stable")  # NumPy sorts short integers by radix
        runs = np.column_stack([self.starts, self.lengths]).astype(np.int32).take(order, axis=0)
        return cut(runs, np.bincount(self.owners).tolist())
