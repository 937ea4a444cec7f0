"""Proposing terms for a fit: concepts, and groups of which all are needed or any is enough.

A proposal is scored by how far its column alone would lower the squares of some centred residuals, which is cheap for
all concepts at once. The fit then judges the few best properly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irframe import Floats

_MOVES = 20
_GAIN = 1.03  # what a change of members must multiply a group's score by
_RAREST = 3  # points on a group's rarer side


class Group(NamedTuple):
    members: tuple[int, ...]
    any: bool = False

    def column(self, masks: Floats) -> Floats:
        if not self.members:
            return np.asarray(masks.mean(axis=1, dtype=float))
        own = masks[:, self.members]
        counted: Floats = own.max(axis=1) if self.any else own.min(axis=1)
        return counted


SHARE = Group(())
"""Stands for the share of the concepts that are present, which gives each the same weight."""


def ranked(masks: Floats, residuals: Floats, rng: np.random.Generator) -> list[int]:
    """Concepts by their scores. Chance orders those that the masks do not tell apart, so that refits differ."""
    scores = _scores(residuals.astype(masks.dtype) @ masks, masks.sum(axis=0), len(masks), 1)
    return list(np.argsort(-scores * rng.uniform(1, 1 + 1e-4, len(scores))).tolist())


def improved(masks: Floats, starts: Sequence[tuple[Group, Floats]]) -> list[Group]:
    """From each group and its residuals: the best after one change, and after members have come and gone at will.

    "Any is present" is one minus "all are absent", so both kinds are products: of the masks or of their complements.
    """
    points, count = masks.shape
    members = np.zeros((len(starts), count), bool)
    for row, (group, _) in zip(members, starts, strict=True):
        row[list(group.members)] = True
    kinds = np.array([[group.any] for group, _ in starts])
    factors = np.stack([[each for _, each in starts], np.ones((len(starts), points))], dtype=masks.dtype)
    best, found = np.zeros(len(starts)), []
    for move in range(_MOVES):
        present, sizes = members.astype(masks.dtype) @ masks.T, members.sum(axis=1, keepdims=True)
        misses = np.where(kinds, present, sizes - present)
        # Over the points that meet the group, and those that miss by one: the residuals' sum, and the count.
        parts = factors[:, None] * np.array([misses == 0, misses == 1])
        totals = parts.sum(axis=3, keepdims=True)
        shown = (parts.reshape(-1, points) @ masks).reshape(2, 2, -1, count)
        meeting = np.where(kinds, totals - shown, shown)
        sums, counts = np.where(members, totals.sum(axis=1) - meeting[:, 1], meeting[:, 0])
        scores = _scores(sums, counts, points, min(_RAREST, points // 8 + 1)) * np.where(
            members, (sizes > 2) * _GAIN**1.5, counts < totals[1, 0]
        )
        picks, tops = scores.argmax(axis=1), scores.max(axis=1)
        going = tops > _GAIN * best
        tops /= np.where(members[np.arange(len(picks)), picks], _GAIN**1.5, 1)
        members[going, picks[going]] ^= True
        ready = going if move == 0 else ~going | (move == _MOVES - 1)
        found += [
            Group(tuple(np.flatnonzero(row).tolist()), bool(kind))
            for row, (kind,) in zip(members[ready], kinds[ready], strict=True)
        ]
        members, kinds, factors, best = members[going], kinds[going], factors[:, going], tops[going]
        if not going.any():
            break
    return found


def _scores(sums: Floats, counts: Floats, points: int, rarest: int) -> Floats:
    enough = np.minimum(counts, points - counts) >= rarest
    return np.where(enough, sums * sums * points / np.maximum(counts * (points - counts), 1), 0.0)
