"""What the engine asks of one instance: the points around it, their inputs to the model, and its concepts."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Hashable, Mapping, Sequence
from functools import cache
from typing import Any, Protocol, Self, TypeAlias, TypeVar
from weakref import WeakMethod

import numpy as np

from irframe.api.arrays import Array, Bools, Floats, Ints
from irframe.api.cells import Evidence, Spline
from irframe.api.decisions import Decider
from irframe.api.fitting import Fit
from irframe.api.moves import Moves
from irframe.api.records import Concept, Subject, Value
from irframe.api.sampling import Answers, Draws, Geometry, Locality, Sample
from irframe.errors import joined

_Result = TypeVar("_Result")

Task: TypeAlias = Generator[Any, Any, _Result]
"""A computation that pauses whenever it needs the model, so that several can share batches. Call with `yield from`."""


class Oracle(Protocol):
    """The model's answers for the points of one space. No point is asked about twice."""

    @property
    def queries(self) -> int: ...

    def outputs(self, points: Array) -> Task[Floats]: ...

    def in_units(self, outputs: Floats) -> Floats:
        """Outputs in the explanation's units, such as log-odds."""

    def decisions(self, points: Array, outputs: Floats, column: int | None) -> Task[Ints | None]:
        """The model's decisions for points whose outputs are known, as positions in `decider(column).labels`."""

    def decider(self, column: int | None) -> Decider | None: ...


class Stage(Oracle, Protocol):
    """The oracle of a space that may yet give way to a finer one. Its queries count against the same budget."""

    def columns(self) -> Task[list[int]]:
        """Which of the model's outputs are being explained."""

    def explain(self, queries: int) -> Task[list[Any]]:
        """An `irframe.Trace` of this space for each of those, from at most so many further queries."""


class Concepts(ABC):
    """The interpretable representation of one instance."""

    evidence: Evidence | None = None
    """What a discretiser chose them from."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def encode(self, points: Array) -> Bools:
        """Which concepts each point has."""

    @abstractmethod
    def coordinates(self, index: int) -> list[int]:
        """Which coordinates of a point a concept depends on."""

    @abstractmethod
    def label(self, index: int) -> str: ...

    @abstractmethod
    def record(self, index: int) -> Concept: ...

    @abstractmethod
    def phrases(self, path: Sequence[tuple[int, bool]]) -> list[str]:
        """Say that each of these concepts is present, or absent."""

    def raw(self, points: Array, weights: Floats) -> Evidence | None:
        """The points as `Design.raw`, if the surrogate is left to choose the concepts."""
        return None

    def record_spline(self, spline: Spline) -> Concept:
        """One of a formula's splines, as it is saved."""
        raise ValueError("only a table has splines")

    def chosen_by(self, fit: Fit) -> "Concepts":
        """The concepts that a fit's weights are of."""
        return self


class Space(ABC):
    """The points around one instance, and how they become the model's inputs."""

    locality: Locality
    units: Ints
    """For each coordinate of a point, the unit that it varies with."""
    first_round: int
    budget: int
    """The queries to spend when the spec does not say."""
    tolerance = 0.25
    """Of the largest weight: how far from the leading weights their intervals may reach once sampling has settled."""
    piloted = False
    """Whether `concepts` needs a labelled round of its own."""
    reserve = 0
    """The queries that `follow_up` needs, which are kept back under `samples` or `max_queries`."""
    wants_counterfactuals = False
    """They are looked for under any surrogate, and not only under one that asks for them."""
    parents: Ints | None = None
    """If `probe` gave it after a first explanation: for each coordinate, the one that it is part of in that space.
    An adaptive sampler then goes on from the first explanation's points."""
    recipe: Mapping[str, str] = {}
    """A sampler and a surrogate that suit this instance better. Unless any were chosen, it is opened anew with them."""
    coarser = "Use fewer concepts."
    """The advice when there are too many."""

    batch_key: Hashable = None
    """Spaces with the same key can share a batch. With None, this one shares with no other."""
    batch_size = 256
    input_bytes = 1
    family: Hashable = None
    """Spaces of one family share their random draws, and those with the same `context` also their answers."""
    context: Hashable = None

    warnings: tuple[str, ...] = ()
    held: tuple[str, ...] = ()
    """The names of what never varies, at the user's wish."""
    data_fingerprint: str | None = None
    id: Value = None
    """The user's own key for the instance."""

    @abstractmethod
    def decode(self, parts: Sequence[tuple[Self, Array]]) -> Any:
        """The model's input, or a `Batch` that builds it, for the points of spaces with this one's `batch_key`."""

    @abstractmethod
    def validate_points(self, points: Array) -> Array | None:
        """A sampler's points in this space's own dtype, or None if they do not belong to it."""

    @abstractmethod
    def concepts(self, pilot: Answers | None) -> Concepts: ...

    @abstractmethod
    def baseline_points(self) -> Array:
        """The points whose mean output is the baseline of an anchored surrogate."""

    @abstractmethod
    def subject(self, point: Array | None = None) -> Subject:
        """The instance, or another point, in the form in which it is saved."""

    @abstractmethod
    def fingerprint(self) -> str:
        """A digest of the instance."""

    @abstractmethod
    def changes(self, point: Array) -> list[str]:
        """How a point differs from the instance, a phrase for each difference."""

    def moves(self, points: Array) -> Moves:
        """What a counterfactual may change, given the neighbourhood's points."""
        return Moves.seen_in(points, self.locality, self.units, self.budget)

    def describe_changes(self, changes: Sequence[str]) -> str:
        return f"without {joined(changes)}"

    def describe(self, point: Array) -> str:
        """A point as an error message shows it."""
        changes = self.changes(point)
        return f"the instance, {self.describe_changes(changes)}" if changes else "the instance itself"

    def refusal(self, reason: str) -> str:
        """The error when a plain function fails on the instance itself, with any advice on what it is given."""
        return reason

    def reveals(self, text: str) -> bool:
        """Whether other people's code has quoted a private value of the reference data."""
        return False

    def probe(self, oracle: Stage, budget: int) -> Task["Space"]:
        """The space to explain in, which may depend on some of the model's answers, or on a first explanation.

        Under `samples` or `max_queries`, that space gets what is left of `budget`. Otherwise it gets its own.
        """
        yield from ()
        return self

    def follow_up(self, trace: Any, oracle: Oracle, budget: int) -> Task[dict[str, Any]]:
        """Fields to replace in a finished `irframe.Trace`'s explanation, such as `details`, from a few more queries.

        `oracle.queries` must stay within `budget`.
        """
        yield from ()
        return {}

    def pilot(self, draws: Draws) -> Sample | None:
        """The pilot's points, if they are not the sampler's."""
        return None

    def reweigh(self, answers: Answers) -> Floats:
        """The weights that a neighbourhood is fitted with."""
        return answers.weights

    def owners(self) -> Ints:
        """For each element of the subject, such as a pixel, the unit that it belongs to, or -1. Audits use it."""
        extents = np.array([self.concepts(None).record(each).extent(self.subject()) for each in self.units])
        return np.where(extents.any(axis=0), extents.argmax(axis=0), -1)

    def refilled(self, fill: Any) -> dict[str, Any]:
        """Settings that give the same units, with `fill` in place of the absent ones. Audits use it."""
        return {}


class MaskSpace(Space, Concepts):
    """A space whose points are masks over its concepts. A subclass needs `inputs`, `label`, `record` and `subject`."""

    states = ("absent", "present")

    def __init__(self, count: int) -> None:
        geometry: Any = WeakMethod(
            self.geometry
        )  # a cycle would keep a large image until the next collection
        self.locality = Locality(np.ones(count, bool), geometry_of=cache(lambda: geometry()()))
        self.units = np.arange(count)
        self.first_round = max(256, 4 * count)
        self.budget = 1024 if count <= 10 else max(512, 4 * count + 1)  # 10 concepts can be exact

    def __len__(self) -> int:
        return len(self.units)

    @abstractmethod
    def inputs(self, masks: Bools) -> Any:
        """What the model takes for (n, concepts) masks."""

    def decode(self, parts: Sequence[tuple[Self, Array]]) -> Any:
        if len(parts) == 1:
            return self.inputs(parts[0][1])
        return [each for space, masks in parts for each in space.inputs(masks)]

    def geometry(self) -> Geometry:
        """How the concepts lie. Unless this is overridden, they are of one size and in a row."""
        return Geometry.in_a_row(len(self))

    def mention(self, index: int) -> str:
        """A concept's label as it stands in a sentence."""
        return self.label(index)

    def fingerprint(self) -> str:
        return self.subject().fingerprint()

    def validate_points(self, points: Array) -> Array | None:
        return (
            points.astype(bool, copy=False) if points.dtype == bool or np.isin(points, (0, 1)).all() else None
        )

    def concepts(self, pilot: Answers | None) -> Concepts:
        return self

    def baseline_points(self) -> Array:
        return ~self.locality.instance[None]

    def encode(self, points: Array) -> Bools:
        return points

    def coordinates(self, index: int) -> list[int]:
        return [index]

    def phrases(self, path: Sequence[tuple[int, bool]]) -> list[str]:
        return [f"{self.mention(index)} is {self.states[present]}" for index, present in path]

    def changes(self, point: Array) -> list[str]:
        return [self.mention(index) for index in np.flatnonzero(~point).tolist()]
