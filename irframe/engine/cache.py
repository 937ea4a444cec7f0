"""Remembering the model's answers, so that no input is asked about twice.

A point is known by a 64-bit hash. The answers to each question are kept as one batch, sorted by hash, so looking up
many points is a binary search in each batch, and a batch that several instances share is never copied.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from irframe.api.arrays import Array, Floats, Ints, cut, pack_bits, read_only
from irframe.api.records import fingerprint
from irframe.api.space import Space, Task

_HASHED_BYTES = 2**24
_ENTRIES = 8  # each row may have a context of its own


class Question(NamedTuple):
    space: Space
    points: Array
    verdicts: bool = False
    """Ask for the model's own decisions, and not for its outputs."""
    start: Callable[..., Callable[[], Floats]] | None = None
    """What answers in place of `Model.start`."""


class CachedBatch(NamedTuple):
    keys: Array
    answers: Floats


class PredictionCache:
    def __init__(self, verdicts: bool = False, scorer: Callable[..., Any] | None = None) -> None:
        """A `scorer` is the `Model.start` of one instance. Its answers are dear, so a point is known by its input."""
        self.verdicts, self.scorer = verdicts, scorer
        self.batches: list[CachedBatch] = []

    def __len__(self) -> int:
        return sum(len(batch.keys) for batch in self.batches)

    def adopt(self, batches: Sequence[CachedBatch]) -> None:
        known = set(map(id, self.batches))
        self.batches += [batch for batch in batches if id(batch) not in known]

    def add(self, space: Space, points: Array, answers: Floats) -> None:
        """Keep answers that were got elsewhere."""
        keys, first, _ = _distinct(self._keys(space, points))
        self.batches.append(CachedBatch(keys, answers[first]))

    def merge(self, start: int) -> None:
        """Make one batch of those from `start` on, as each costs every later question a search."""
        if len(self.batches) > start + 1:
            keys, answers = map(np.concatenate, zip(*self.batches[start:], strict=True))
            order = keys.argsort()
            self.batches[start:] = [CachedBatch(keys[order], answers[order])]

    def ask(self, space: Space, parts: Sequence[Array]) -> Task[list[Floats]]:
        """The outputs for each array of points, asking only about those that are new."""
        points = parts[0] if len(parts) == 1 else np.concatenate([part.T for part in parts], axis=1).T
        keys, first, inverse = _distinct(self._keys(space, points))
        new = np.ones(len(keys), bool)
        found = []
        for batch in self.batches:
            places = np.minimum(batch.keys.searchsorted(keys), len(batch.keys) - 1)
            (known,) = np.nonzero(new & (batch.keys[places] == keys))  # an adopted batch may repeat a point
            found.append((known, batch.answers[places[known]]))
            new[known] = False
        (fresh,) = np.nonzero(new)
        if fresh.size:
            asked = np.zeros(len(points), bool)  # in the order drawn, which puts the instance first
            asked[first[fresh]] = True
            answers = yield Question(
                space,
                points if asked.all() else points.T.compress(asked, axis=1).T,
                self.verdicts,
                self.scorer,
            )
            self.batches.append(
                CachedBatch(keys[fresh], answers.take(asked.cumsum()[first[fresh]] - 1, axis=0))
            )
            if asked.all():  # which spares two copies of what may be a thousand classes
                return cut(read_only(answers), map(len, parts))
            found.append((fresh, self.batches[-1].answers))
        rows = np.empty(len(keys), np.intp)
        rows[np.concatenate([places for places, _ in found])] = np.arange(len(keys))
        outputs = np.concatenate([answers for _, answers in found]).take(rows[inverse], axis=0)
        return cut(read_only(outputs), map(len, parts))

    def _keys(self, space: Space, points: Array) -> Array:
        if not self.scorer:
            return _keys(points)
        return np.array([int(space.subject(point).fingerprint()[:16], 16) for point in points], np.uint64)


class SharedEntry(NamedTuple):
    values: dict[Hashable, Any]
    cache: PredictionCache
    lock: threading.Lock
    """Held during shared work, as threads may reach it together."""


class SharedWork(NamedTuple):
    """A request to put `work(predict)` in a shared entry, with the answers that it took."""

    space: Space
    entry: SharedEntry
    key: Hashable
    work: Callable[[Callable[[Array], Floats]], Any]


class SharedCache:
    """What the instances of one explainer have in common: draws, prepared components, and shared samples' answers."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, SharedEntry] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedCache, ()  # a worker starts its own

    def entry(self, family: Hashable, *context: Hashable) -> SharedEntry:
        entry = self._entries.pop((family, context), None) or SharedEntry(
            {}, PredictionCache(), threading.Lock()
        )
        if family is not None:
            self._entries = dict([*self._entries.items(), ((family, context), entry)][-_ENTRIES:])
        return entry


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
    if points.dtype == object:
        return np.array([int(fingerprint(repr(point))[:16], 16) for point in points.tolist()], np.uint64)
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
