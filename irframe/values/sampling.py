"""What a sampler is given, and what it gives back."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import attrs
import numpy as np

from irframe.values.arrays import Array, Bools, Floats, Ints
from irframe.values.sequences import DIGITS, NET_BITS, net, sobol
from irframe.values.table import Table

REPLICATES = 8
_LEAST_NET = 256
_DECOYS = 32
_DECOY_SHARE = np.float32(1 / 8)  # between a balanced concept and a rare one, which a net helps less

_Result = TypeVar("_Result")


@attrs.frozen(eq=False)
class Locality:
    """What a neighbourhood is drawn around: a coded row and its table, or a mask with every concept present."""

    instance: Array
    table: Table | None = None

    def differs(self, points: Array) -> Bools:
        """Which of the points' values are not the instance's. One missing value equals another."""
        unlike: Bools = (points != self.instance) & ~(np.isnan(points) & np.isnan(self.instance))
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


@attrs.frozen(kw_only=True, eq=False)
class Draws:
    """The randomness for one round. It depends on the seed and the round, never on the instance."""

    count: int
    """How many points are wanted."""
    seed: int = 0
    start: int = 0
    """How many points earlier rounds gave, the pilot apart."""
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

    def uniform(self, dimensions: int, balanced: bool = False) -> Floats:
        """(count, dimensions) numbers in [0, 1), more evenly spread than random ones.

        They continue 8 independently scrambled Sobol sequences, laid out as `replicate_of` says. Keep
        their order: the differences between the sequences give the standard errors.

        `balanced` ones are a single net, which is less noisy, but may take the joint effect of several
        dimensions for another's. See `balances` for when they are.
        """
        if balanced and self.balances(dimensions):
            rng = np.random.default_rng([self.seed, self.pilot, self.start, 2])
            runs = [net()[:, : self.count - done] for done in range(0, self.count, 2**NET_BITS)]
            spare = _scrambled([run[dimensions : dimensions + _DECOYS] for run in runs], rng)
            self._memory["decoys"] = (spare < _DECOY_SHARE) - _DECOY_SHARE
            return _scrambled([run[:dimensions] for run in runs], rng)
        scrambles = 1 if self.pilot else REPLICATES
        sizes = np.bincount(replicate_of(self.count, scrambles), minlength=scrambles)
        first = -(-self.start // scrambles)
        sequence = sobol(dimensions, int(first + sizes.max() - 1).bit_length())
        runs = [sequence[:, first : first + size] for size in sizes]
        return _scrambled(runs, np.random.default_rng([self.seed, self.pilot]))

    def balances(self, dimensions: int) -> bool:
        """Whether the net can serve this round: at least 256 points, with 12 for each of at most 128 dimensions."""
        return self.count >= max(_LEAST_NET, 12 * dimensions) and dimensions + _DECOYS <= len(net())

    @property
    def decoys(self) -> Floats | None:
        """(count, k) centred concepts from the spare dimensions of balanced numbers, which no model sees."""
        return self._memory.get("decoys")

    def remember(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Compute something that does not depend on the instance once, for all rows of a table."""
        if key not in self._memory:
            self._memory[key] = compute()
        result: _Result = self._memory[key]
        return result


def replicate_of(count: int, replicates: int = REPLICATES) -> Ints:
    """Which independent replicate each point of a round belongs to: equal runs, in order."""
    return np.arange(count) * replicates // max(count, 1)


def _scrambled(runs: list[Array], rng: np.random.Generator) -> Floats:
    """Runs of (dimensions, n) digits as one array of numbers, each run with its own shifts and order of dimensions."""
    dimensions, end = len(runs[0]), 0
    digits = np.empty((dimensions, sum(run.shape[1] for run in runs)), np.uint32)
    for run in runs:
        start, end = end, end + run.shape[1]
        shift = rng.integers(2**DIGITS, size=(dimensions, 1), dtype=np.uint32)
        np.bitwise_xor(run[rng.permutation(dimensions)], shift, out=digits[:, start:end])
    return np.multiply(digits.view(np.int32), np.float32(2.0**-DIGITS), dtype=np.float32).T
