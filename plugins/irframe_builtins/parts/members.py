"""The parts of an instance with their own spaces, and how their concepts lie."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from irframe import Array, Concepts, Geometry, Ints, Space
from irframe_builtins.parts.records import Key


@attrs.frozen(eq=False, slots=False)
class Member:
    """One part, with its own space."""

    key: Key
    modality: str
    space: Space
    fixed: tuple[int, ...] = ()
    """The coordinates of its space that keep the instance's value."""
    frozen: bool = False
    """All of them do, at the user's wish."""
    share: float = 1.0
    """Of the reference data, if its space was given a sample."""

    @cached_property
    def free(self) -> Ints:
        return np.setdiff1d(np.arange(0 if self.frozen else len(self.space.units)), self.fixed)

    @cached_property
    def concepts(self) -> Concepts:
        return self.space.concepts(None)

    @cached_property
    def varied(self) -> list[int]:
        """Those of its concepts that are explained."""
        free = set(self.free.tolist())
        return [at for at in range(len(self.concepts)) if free.issuperset(self.concepts.coordinates(at))]

    @property
    def masked(self) -> bool:
        return bool(self.varied) and self.space.locality.instance.dtype == bool

    def points(self, values: Array) -> Array:
        """Its space's own points, from values of the free coordinates."""
        own = self.space.locality.instance
        if len(self.free) == len(own):
            return values.astype(own.dtype, copy=False)
        points = np.tile(own, (len(values), 1))
        points[:, self.free] = values
        return points


@attrs.frozen(eq=False, slots=False)
class Layout:
    """The members' geometries, one after another along the first axis. No concept touches one of another part."""

    members: Sequence[Member]

    def __call__(self) -> Geometry:
        return self._geometry

    @cached_property
    def _geometry(self) -> Geometry:
        each = [
            member.space.locality.geometry or Geometry.in_a_row(len(member.free))
            for member in self.members
            if member.varied
        ]
        counts = np.cumsum([0, *(len(own.sizes) for own in each)])
        centres, edge = np.zeros((counts[-1], max(own.centres.shape[1] for own in each))), 0.0
        for own, start in zip(each, counts, strict=False):
            block = centres[start : start + len(own.sizes)]
            block[:, : own.centres.shape[1]] = own.centres
            block[:, 0] += edge
            edge = block[:, 0].max() + own.centres.max()
        sizes = np.concatenate([own.sizes / own.sizes.mean() for own in each])
        return Geometry(
            sizes, centres, np.vstack([own.neighbours + at for own, at in zip(each, counts, strict=False)])
        )
