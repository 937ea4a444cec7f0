"""Remembering the model's answers, so that no input is asked about twice."""

from collections.abc import Callable, Generator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from irframe.modalities.space import Space
from irframe.values.arrays import Array, Floats, Ints, cut, pack_bits, read_only

_Result = TypeVar("_Result")
_HASHED_BYTES = 2**24


class Question(NamedTuple):
    space: Space
    points: Array
    verdicts: bool = False
    """Ask for the model's own decisions, and not for its outputs."""


class Order(NamedTuple):
    """Work that is quicker for several instances at once: `fill` gives a result for each of their items."""

    fill: Callable[[list[Any]], list[Any]]
    item: Any


Asking: TypeAlias = Generator[Question | Order, Any, _Result]
"""A computation that pauses whenever it needs the model or has an order, so that several can share batches."""


class Page(NamedTuple):
    """The answers to one question, by the sorted keys of its points."""

    keys: Array
    answers: Floats


class Ledger:
    def __init__(self, spent: int = 0, verdicts: bool = False) -> None:
        self.verdicts = verdicts
        self.pages: list[Page] = []
        self.spent = spent
        """Queries that were no points of the space, such as probes of how much of a text is read."""

    def __len__(self) -> int:
        return self.spent + sum(len(page.keys) for page in self.pages)

    def ask(self, space: Space, parts: Sequence[Array]) -> Asking[list[Floats]]:
        """The outputs for each array of points, asking only about those that are new."""
        points = parts[0] if len(parts) == 1 else np.concatenate([part.T for part in parts], axis=1).T
        keys, first, inverse = _distinct(_keys(points))
        new = np.ones(len(keys), bool)
        found = []
        for page in self.pages:
            places = np.minimum(page.keys.searchsorted(keys), len(page.keys) - 1)
            (known,) = np.nonzero(page.keys[places] == keys)
            found.append((known, page.answers[places[known]]))
            new[known] = False
        (fresh,) = np.nonzero(new)
        if fresh.size:
            asked = np.zeros(len(points), bool)  # in the order drawn, which puts the instance first
            asked[first[fresh]] = True
            answers = yield Question(
                space, points if asked.all() else points.T.compress(asked, axis=1).T, self.verdicts
            )
            self.pages.append(Page(keys[fresh], answers.take(asked.cumsum()[first[fresh]] - 1, axis=0)))
            found.append((fresh, self.pages[-1].answers))
        rows = np.empty(len(keys), np.intp)
        rows[np.concatenate([places for places, _ in found])] = np.arange(len(keys))
        outputs = np.concatenate([answers for _, answers in found]).take(rows[inverse], axis=0)
        return cut(read_only(outputs), map(len, parts))


def _distinct(keys: Array) -> tuple[Array, Ints, Ints]:
    """As `np.unique` with the index and the inverse, without its stable sort, which is five times slower."""
    order = keys.argsort()
    ordered = keys[order]
    begins = np.ones(len(keys), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    inverse = np.empty(len(keys), np.intp)
    inverse[order] = begins.cumsum() - 1
    return ordered[begins], np.minimum.reduceat(order, begins.nonzero()[0]), inverse


def _keys(points: Array) -> Array:
    """A 64-bit hash of each point. Among a million points, two collide once in 30 million explanations."""
    if points.nbytes > _HASHED_BYTES and len(points) > 1:  # hashing takes two copies
        return np.concatenate([_keys(half) for half in np.array_split(points, 2)])
    if points.dtype == bool:
        packed = pack_bits(points)
        padded = np.zeros((len(points), -(-packed.shape[1] // 8) * 8), np.uint8)
        padded[:, : packed.shape[1]] = packed
        words = padded.view(np.uint64)
    else:
        words = points.view(np.uint64)
    mixed = words + _salts(words.shape[1])
    shifted = np.empty_like(mixed)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # as in SplitMix64
        mixed ^= np.right_shift(mixed, np.uint64(31), out=shifted)
        mixed *= np.uint64(multiplier)
    mixed ^= np.right_shift(mixed, np.uint64(31), out=shifted)
    keys: Array = mixed.sum(axis=1)
    return keys


@lru_cache(maxsize=16)
def _salts(count: int) -> Array:
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)
