"""What the engine asks of a modality."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

from irframe.modalities.image.records import Picture, Region
from irframe.modalities.table.records import Conditions, Row
from irframe.modalities.text.records import Text, Token
from irframe.values.arrays import Array, Bools, Ints
from irframe.values.cells import Cell
from irframe.values.images import ImageForm
from irframe.values.sampling import Locality

Concept: TypeAlias = Conditions | Region | Token
Subject: TypeAlias = Row | Picture | Text


class Concepts(Protocol):
    """The interpretable representation of one instance."""

    def __len__(self) -> int: ...

    def encode(self, points: Array) -> Bools:
        """Which concepts each point has."""

    def coordinates(self, index: int) -> list[int]:
        """Which coordinates of a point a concept depends on."""

    def label(self, index: int) -> str: ...

    def record(self, index: int) -> Concept: ...

    def phrases(self, path: Sequence[tuple[int, bool]]) -> list[str]:
        """Say that each of these concepts is present, or absent."""


class Space(ABC):
    """The points around one instance, and how they become the model's inputs."""

    locality: Locality
    units: Ints
    """For each coordinate of a point, the unit that it varies with."""
    batch_key: Hashable
    """Spaces with the same key can share a batch."""
    batch_size: int
    """How many inputs make a batch of a good size in bytes."""
    input_bytes: int
    form: ImageForm | None = None

    first_round: int
    budget: int
    """The queries to spend when the spec does not say."""
    coarser: str
    """How to get fewer concepts."""

    shelf: dict[Hashable, Any]
    """Where work is kept that other instances of the same explainer can use."""
    context: Hashable = None
    """Spaces with the same shelf and context get the same outputs for the same points."""
    warnings: tuple[str, ...] = ()
    held: tuple[str, ...] = ()
    """The names of what never varies, at the user's wish."""
    data_fingerprint: str | None = None

    @abstractmethod
    def decode(self, parts: Sequence[tuple[Self, Array]]) -> Any:
        """One batch for the model, from the points of spaces that have this one's `batch_key`."""

    @abstractmethod
    def admit(self, points: Array) -> Array | None:
        """A sampler's points in this space's own dtype, or None if they do not belong to it."""

    @abstractmethod
    def concepts(self, cells: Sequence[Cell] = ()) -> Concepts:
        """The representation. A table's is made of the cells that a discretiser chose."""

    @abstractmethod
    def subject(self, point: Array | None = None) -> Subject:
        """The instance, or another point, in the form in which it is saved."""

    @abstractmethod
    def fingerprint(self) -> str:
        """A digest of the instance."""

    @abstractmethod
    def changes(self, point: Array) -> list[str]:
        """How a point differs from the instance, a phrase for each difference."""

    @abstractmethod
    def supposing(self, changes: Sequence[str]) -> str:
        """Those phrases as one clause: "if ..." or "without ..."."""

    def describe(self, point: Array) -> str:
        """A point as an error message shows it."""
        changes = self.changes(point)
        return f"the instance, {self.supposing(changes)}" if changes else "the instance itself"

    def reveals(self, text: str) -> bool:
        """Whether other people's code has quoted a private value of the reference data."""
        return False


class MaskSpace(Space):
    """A space whose points are masks over its concepts, so that encoding changes nothing."""

    states: tuple[str, str]
    """The words for a concept that is absent, and present."""

    def __init__(self, count: int) -> None:
        self.locality = Locality(np.ones(count, bool))
        self.units = np.arange(count)
        self.shelf = {}

    def __len__(self) -> int:
        return len(self.units)

    @abstractmethod
    def label(self, index: int) -> str: ...

    @abstractmethod
    def record(self, index: int) -> Concept: ...

    def mention(self, index: int) -> str:
        """A concept's label as it stands in a sentence."""
        return self.label(index)

    def admit(self, points: Array) -> Array | None:
        return (
            points.astype(bool, copy=False) if points.dtype == bool or np.isin(points, (0, 1)).all() else None
        )

    def concepts(self, cells: Sequence[Cell] = ()) -> Concepts:
        return self

    def encode(self, points: Array) -> Bools:
        return points

    def coordinates(self, index: int) -> list[int]:
        return [index]

    def phrases(self, path: Sequence[tuple[int, bool]]) -> list[str]:
        return [f"{self.mention(index)} is {self.states[present]}" for index, present in path]

    def changes(self, point: Array) -> list[str]:
        return [self.mention(index) for index in np.flatnonzero(~point).tolist()]

    def supposing(self, changes: Sequence[str]) -> str:
        return f"without {joined(changes)}"


def joined(phrases: Sequence[str]) -> str:
    """Phrases as a list in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))
