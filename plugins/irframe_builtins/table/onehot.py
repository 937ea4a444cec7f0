"""Recognising the columns that one category was spread over, and coding them as that category."""

import copy
import re
from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd

from irframe.api.arrays import Bools, Floats
from irframe.api.records import Value
from irframe.api.table import Column
from irframe_builtins.table.codecs import Codec, Levels, array_of
from irframe_builtins.table.names import level_in_words, one_hot_level, one_hot_name, one_hot_prefix

# Flags that are never set together are one group if, were they independent, they would have been this often.
_COINCIDENCES = 15
_COINCIDENCES_IF_NAMED_ALIKE = 3
_FLAG_TYPES = (int, float, np.integer, np.floating, np.bool_)


class OneHot(Codec):
    """Columns of which one is set in each row. A level is a pattern of them."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.sources = tuple(frame.columns)
        numbers = frame.to_numpy(float)
        flags = numbers > 0
        active = np.where(flags.any(axis=1), flags.argmax(axis=1), flags.shape[1])
        _, first, codes = np.unique(active, return_index=True, return_inverse=True)
        self.patterns, self.coded = flags[first], codes.astype(float)
        self.code_of = {tuple(pattern): float(code) for code, pattern in enumerate(numbers[first].tolist())}
        self.states = [_off_and_on(frame[name]) for name in self.sources]
        self.prefix, self.flag_names = one_hot_prefix(self.sources), dict[str, str]()
        self.column = Column(one_hot_name(self.sources), "category", len(first))

    def encode(self, value: Sequence[Any]) -> tuple[float, Self]:
        if not all(issubclass(kind, _FLAG_TYPES) for kind in set(map(type, value))):
            raise self._refuse(value, "one-hot flag")
        if (code := self.code_of.get(tuple(value))) is not None:
            return code, self
        pattern = np.array(value, float) > 0
        if not np.allclose(
            value, [float(pair[int(on)]) for pair, on in zip(self.states, pattern, strict=True)]
        ):
            raise self._refuse(value, "one-hot flag")
        (matches,) = np.nonzero((self.patterns == pattern).all(axis=1))
        if matches.size:
            return float(matches[0]), self
        wider = copy.copy(self)
        wider.patterns = np.vstack([self.patterns, pattern])
        return float(self.column.levels), wider

    def decode(self, numbers: Floats) -> list[Any]:
        flags = self.patterns.T.astype(np.intp).take(numbers.astype(np.intp), axis=1, mode="clip")
        return [pair.take(column) for pair, column in zip(self.states, flags, strict=True)]

    def level(self, number: float) -> Value:
        return one_hot_level(self.sources, self.patterns[min(int(number), len(self.patterns) - 1)])

    def level_name(self, level: Value) -> str:
        return level_in_words(str(level), self.prefix, self.flag_names)


def flags_of(codec: Codec) -> Bools | None:
    """Where a column is set, if it is a flag: 0 and 1, booleans, or those standardised."""
    if isinstance(codec, Levels):
        if codec.has_gaps or len(codec.levels) > 2 or any(level not in (0, 1) for level in codec.levels):
            return None
        return np.array(codec.levels, bool)[codec.coded.astype(np.intp)]
    if codec.column.kind not in ("number", "integer") or len(set(codec.coded[:8].tolist())) > 2:
        return None
    off, on = codec.extremes
    scaled = off < 0 < on < np.inf
    if (scaled or (off == 0 and on in (0, 1))) and ((codec.coded == off) | (codec.coded == on)).all():
        return codec.coded > 0
    return None


def find_groups(flags: dict[Hashable, Bools]) -> list[list[Hashable]]:
    """Groups among flags. Their first level may have been dropped."""
    if len(flags) < 2:
        return []
    names = list(flags)
    search = _Search(np.array(list(flags.values()), np.float32))
    for members in _named_alike(names):
        search.take(members, _COINCIDENCES_IF_NAMED_ALIKE)
    # Whole groups go first, so that a stray rare flag cannot join part of one.
    for first in range(len(names)):
        members, others = search.chain(first)
        search.take(sorted(members + others), np.inf)
        search.take(members, np.inf)
    for first in range(len(names)):
        search.take(search.chain(first)[0], _COINCIDENCES)
    return [[names[member] for member in members] for members in search.groups]


class _Search:
    def __init__(self, flags: Floats) -> None:
        self.overlap, self.rows = flags @ flags.T > 0, flags.shape[1]
        np.fill_diagonal(self.overlap, False)
        self.counts = flags.sum(axis=1, dtype=float)
        self.free = self.counts < self.rows
        self.groups: list[list[int]] = []

    def take(self, members: list[int], coincidences: float) -> None:
        """Make a group of flags that exclude each other, if they cover every row or that is no accident."""
        own = self.counts[members]
        if np.count_nonzero(own) < 2 or own.sum() > self.rows or not self.free[members].all():
            return
        telling = own.sum() == self.rows or (own.sum() ** 2 - own @ own) / (2 * self.rows) >= coincidences
        if telling and not self.overlap[np.ix_(members, members)].any():
            self.groups.append(members)
            self.free[members] = False

    def chain(self, first: int) -> tuple[list[int], list[int]]:
        """The flags that join `first` by standing next in line or by excluding it too well for chance; and
        the other flags that exclude them all."""
        if not self.free[first] or not self.counts[first]:
            return [], []
        members, covered = [first], self.counts[first]
        possible = self.free & ~self.overlap[first]
        possible[first] = False
        while covered < self.rows:
            likely = self.counts * covered >= _COINCIDENCES * self.rows
            likely[members[-1] + 1 : members[-1] + 2] = True
            likely &= possible
            if not likely[member := int(likely.argmax())]:
                break
            members.append(member)
            covered += self.counts[member]
            possible &= ~self.overlap[member]
            possible[member] = False
        return sorted(members), np.flatnonzero(possible & (self.counts > 0)).tolist()


def _named_alike(names: list[Hashable]) -> list[list[int]]:
    """The sets of columns whose names share a prefix that ends in a separator, the shortest prefix first."""
    prefixes = sorted(
        (match.end(), name[: match.end()], index)
        for index, name in enumerate(names)
        if isinstance(name, str)
        for match in re.finditer(r"(?<=.)[_=:.]", name)
    )
    return [[index for _, _, index in same] for _, same in groupby(prefixes, key=lambda entry: entry[1])]


def _off_and_on(values: "pd.Series[Any]") -> Any:
    """A flag's two values, in its own dtype."""
    numbers = values.to_numpy(float)
    if numbers.max() > 0:
        return array_of(values).take([numbers.argmin(), numbers.argmax()])
    off = values.iloc[0]
    pair = pd.Series([off, type(off)(1)], dtype=object)
    return array_of(pair if isinstance(values.dtype, pd.CategoricalDtype) else pair.astype(values.dtype))
