"""What a sampler is given, and what it gives back."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import attrs
import numpy as np

from irframe.api.arrays import Array, Bools, Floats, Ints, read_only
from irframe.api.table import Table

REPLICATES = 8
_BITS = 24  # a float32 holds this many exactly

_Result = TypeVar("_Result")


class Geometry(NamedTuple):
    """How the concepts of a mask lie to each other."""

    sizes: Floats
    """(d,) in pixels, characters or the like."""
    centres: Floats
    """(d, axes) positions, in the same unit."""
    neighbours: Ints
    """(pairs, 2) concepts that touch."""

    @classmethod
    def in_a_row(cls, count: int) -> "Geometry":
        places = np.arange(count)
        return cls(np.ones(count), places[:, None] + 0.5, cls.pairs(places[:-1], places[1:]))

    @staticmethod
    def pairs(some: Ints, others: Ints) -> Ints:
        """`neighbours`, from the concepts on the two sides of each boundary between elements."""
        apart = some != others
        return np.unique(np.sort(np.column_stack([some[apart], others[apart]]), axis=1), axis=0)


class Answers(NamedTuple):
    """Points, and the model's output for the target at each."""

    points: Array
    target: Floats
    weights: Floats
    effects: Floats | None = None
    """Each concept's weight in the latest fit, once there are points enough for one."""
    plausible: tuple[Callable[[Bools], Floats], ...] = ()
    """`Fit.plausible` for each of the targets, if the surrogate offers it."""


@attrs.frozen(eq=False)
class Locality:
    """What a neighbourhood is drawn around: a coded row and its table, or a mask with every concept present."""

    instance: Array
    table: Table | None = None
    history: Answers | None = None
    """The earlier rounds, for an adaptive sampler."""
    geometry_of: Callable[[], Geometry] | None = None

    @property
    def geometry(self) -> Geometry | None:
        """Of masks. It is worked out when it is first wanted."""
        return self.geometry_of() if self.geometry_of else None

    def differs(self, points: Array) -> Bools:
        """Which of the points' values are not the instance's. One missing value equals another."""
        unlike: Bools = points != self.instance
        if (missing := np.isnan(self.instance)).any():
            unlike &= ~(np.isnan(points) & missing)
        return unlike


@attrs.frozen(eq=False)
class Sample:
    """One round of a neighbourhood."""

    points: Array
    """(n, d) boolean masks or coded rows."""
    weights: Floats | None = None
    """How much each point counts, with a mean near 1. Equal, if left out."""
    kernel: Callable[[Bools], Floats] | None = None
    """Further weights, from the points' (n, concepts) encoding."""
    exact: bool = False
    """The points are the whole neighbourhood, so the fit has no sampling noise."""
    shared: bool = False
    """The points do not depend on the instance, so one labelling serves every row."""
    replicates: Ints | None = None
    """Which independent part of the sample each point is in, from 0, if not as `Draws.uniform` lays them out."""
    scoring: Floats | None = None
    """Weights to measure fidelity under, if those of the fit would flatter it."""
    sources: Ints | None = None
    """For each point, which of `Space.baseline_points` gave it the values that are not the instance's."""
    more: bool = False
    """Another round follows, however settled the fit looks."""


@attrs.frozen(kw_only=True, eq=False)
class Draws:
    """The randomness for one round. It depends on the seed and the round, never on the instance."""

    count: int
    """How many points are wanted."""
    seed: int = 0
    start: int = 0
    """How many points earlier rounds gave, the pilot apart."""
    room: int = 0
    """The most points that an adaptive sampler may give."""
    budget: int = 0
    """The most points that an exact sample may have."""
    pilot: bool = False
    """This round is for the discretiser, and is left out of the fit."""
    piloted: bool = False
    """The explanation has a pilot, whose points the other rounds should not repeat."""
    _memory: dict[Hashable, Any] = attrs.field(factory=dict, init=False, repr=False)

    @property
    def rng(self) -> np.random.Generator:
        """A new generator for this round, in the same state each time."""
        return np.random.default_rng([self.seed, self.pilot, self.start, 1])

    def resized(self, count: int) -> "Draws":
        """These draws for a round of another size."""
        return attrs.evolve(self, count=count)

    def uniform(self, dimensions: int) -> Floats:
        """(count, dimensions) numbers in [0, 1), more evenly spread than random ones.

        They continue 8 independently scrambled Sobol sequences, laid out as `replicate_of` says. Keep
        their order: the differences between the sequences give the standard errors.
        """
        scrambles = 1 if self.pilot else REPLICATES
        sizes = np.bincount(replicate_of(self.count, scrambles), minlength=scrambles)
        first = -(-self.start // scrambles)
        sequence = _sobol(dimensions, int(first + sizes.max() - 1).bit_length())
        rng = np.random.default_rng([self.seed, self.pilot])
        digits = np.empty((dimensions, self.count), np.uint32)
        for size, end in zip(sizes, np.cumsum(sizes), strict=True):
            shift = rng.integers(2**_BITS, size=(dimensions, 1), dtype=np.uint32)
            part = sequence[rng.permutation(dimensions), first : first + size]
            np.bitwise_xor(part, shift, out=digits[:, end - size : end])
        return np.multiply(digits.view(np.int32), np.float32(2.0**-_BITS), dtype=np.float32).T

    def remember(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Compute something that does not depend on the instance once, for all rows of a table."""
        if key not in self._memory:
            self._memory[key] = compute()
        result: _Result = self._memory[key]
        return result


def component_rng(seed: int) -> np.random.Generator:
    """A new generator for a discretiser or a surrogate."""
    return np.random.default_rng([seed, 4])


def replicate_of(count: int, replicates: int = REPLICATES) -> Ints:
    """Which independent replicate each point of a round belongs to: equal runs, in order."""
    return np.arange(count) * replicates // max(count, 1)


@lru_cache(maxsize=16)
def _sobol(dimensions: int, log_count: int) -> Array:
    """The (dimensions, 2 ** log_count) digits of the start of Sobol's sequence."""
    from scipy.stats.qmc import Sobol

    points = Sobol(dimensions, scramble=False, bits=_BITS).random_base2(log_count)
    return read_only(np.ascontiguousarray((points.T * 2**_BITS).astype(np.uint32)))
