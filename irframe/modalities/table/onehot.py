"""Recognising the columns that one category was spread over."""

import re
from collections.abc import Hashable
from itertools import groupby

import numpy as np

from irframe.values.arrays import Floats

# Flags that are never set together are one group if, were they independent, they would have been this often.
_COINCIDENCES = 15
_COINCIDENCES_IF_NAMED_ALIKE = 2


def find_groups(flags: dict[Hashable, Floats]) -> list[list[Hashable]]:
    """Groups among columns of 0 and 1. Their first level may have been dropped."""
    if len(flags) < 2:
        return []
    names = list(flags)
    matrix = np.array(list(flags.values()), np.float32)
    overlap, rows = matrix @ matrix.T > 0, matrix.shape[1]
    np.fill_diagonal(overlap, False)
    counts = matrix.sum(axis=1, dtype=float)
    free = counts < rows
    groups: list[list[int]] = []

    def take(members: list[int], coincidences: float) -> None:
        own = counts[members]
        if np.count_nonzero(own) < 2 or not free[members].all() or overlap[np.ix_(members, members)].any():
            return
        if own.sum() == rows or (own.sum() ** 2 - (own**2).sum()) / (2 * rows) >= coincidences:
            groups.append(members)
            free[members] = False

    for members in _named_alike(names):
        take(members, _COINCIDENCES_IF_NAMED_ALIKE)
    for complete in (True, False):
        for first in np.flatnonzero(free & (counts > 0)).tolist():
            members, open_ = [first], free & ~overlap[first] & (np.arange(len(names)) > first)
            while free[first] and (covered := counts[members].sum()) < rows:
                beside = np.arange(len(names)) == members[-1] + 1
                telling = counts * covered / rows >= _COINCIDENCES
                (others,) = np.nonzero(open_ & (telling | beside | (complete & (counts > 0))))
                if not others.size:
                    break
                members.append(int(others[0]))
                open_ &= ~overlap[others[0]] & (np.arange(len(names)) > others[0])
            take(members, np.inf if complete else _COINCIDENCES)
    return [[names[member] for member in members] for members in groups]


def _named_alike(names: list[Hashable]) -> list[list[int]]:
    """The sets of columns whose names share a prefix that ends in a separator, the shortest prefix first."""
    prefixes = sorted(
        (match.end(), name[: match.end()], index)
        for index, name in enumerate(names)
        if isinstance(name, str)
        for match in re.finditer(r"(?<=.)[_=:.]", name)
    )
    return [[index for _, _, index in same] for _, same in groupby(prefixes, key=lambda entry: entry[1])]
