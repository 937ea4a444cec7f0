"""Finding the units of a point that the model ignores, by changing them and nothing else.

All the suspects are changed at once, in many settings. Where that moves an output, they are changed a few at a time and
then one at a time, and those that move it are cleared. The rest are tried again. Whatever is left has never moved
anything, and a few queries show it however many they are.
"""

from collections.abc import Generator, Sequence
from itertools import pairwise

import attrs
import numpy as np

from irframe import Array, Bools, Floats, Ints

_ROUNDING = 1e-6  # of an output's range: float32 sums differ by this much from batch to batch
_PARTS = 32  # that the suspects are divided into at a time
_TRACED, _TRACED_POINTS = 6, 256  # the most settings that are gone through at once, and their points


@attrs.define
class Screen:
    points: Array
    """The settings."""
    outputs: Floats
    """(settings, c)"""
    others: Array
    """For each setting, the values to change to."""
    units: Ints
    spread: Floats
    """(c,) the outputs' range."""
    room: int
    """The queries that are left."""

    def moving(self, suspects: Ints, stages: Sequence[int]) -> Generator[Array, Floats, Bools]:
        """(units, c): which outputs each suspect was seen to move. `stages` are the ends of runs of settings.

        If there is no room to show that suspects move nothing, they count as moving everything.
        """
        moved = np.zeros((self.units.max() + 1, self.outputs.shape[1]), bool)
        for start, end in pairwise([0, *stages]):
            pending = np.arange(start, min(end, len(self.points), start + self.room // 2))
            shown = bool(start or pending.size)
            while suspects.size and pending.size and (shown := len(pending) <= self.room):
                ends = yield from self._ask(pending, suspects, np.full(len(pending), len(suspects)))
                changed = self._differ(ends, self.outputs[pending]).any(axis=1)
                pending, ends = pending[changed], ends[changed]
                count = int(np.clip(min(_TRACED_POINTS, self.room // 3) // len(suspects), 1, _TRACED))
                if not (shown := (yield from self._trace(pending[:count], ends[:count], suspects, moved))):
                    break
                # One that moves an output may hide others, so its setting is tried again without it.
                cleared = moved[suspects].any(axis=1)
                pending, suspects = pending if cleared.any() else pending[count:], suspects[~cleared]
            if not shown:
                moved[suspects] = True
                break
        return moved

    def _trace(
        self, settings: Ints, ends: Floats, suspects: Ints, moved: Bools
    ) -> Generator[Array, Floats, bool]:
        """Change ever more of the suspects, and look closer wherever an output moves. False if there is no room."""
        runs = [
            (setting, 0, len(suspects), self.outputs[setting], end)
            for setting, end in zip(settings, ends, strict=True)
        ]
        while runs:
            cuts = [
                np.linspace(low, high, min(high - low, _PARTS) + 1).astype(int) for _, low, high, _, _ in runs
            ]
            counts = [len(each) - 2 for each in cuts]
            if sum(counts) > self.room:
                return False
            inner = np.concatenate([each[1:-1] for each in cuts])
            answers = yield from self._ask(np.repeat([run[0] for run in runs], counts), suspects, inner)
            between, closer = np.split(answers, np.cumsum(counts)[:-1]), []
            for (setting, _, _, first, last), places, middle in zip(runs, cuts, between, strict=True):
                way = np.vstack([first, middle, last])
                steps, single = self._differ(way[:-1], way[1:]), np.diff(places) == 1
                moved[suspects[places[:-1][single]]] |= steps[single]
                closer += [
                    (setting, places[step], places[step + 1], way[step], way[step + 1])
                    for step in np.flatnonzero(steps.any(axis=1) & ~single)
                ]
            runs = closer
        return True

    def _ask(self, settings: Ints, suspects: Ints, counts: Ints) -> Generator[Array, Floats, Floats]:
        """The outputs in some settings, each with that many of the suspects changed."""
        if not len(settings):
            return self.outputs[:0]
        ranks = np.full(self.units.max() + 1, len(suspects))
        ranks[suspects] = np.arange(len(suspects))
        self.room -= len(settings)
        return (
            yield np.where(ranks[self.units] < counts[:, None], self.others[settings], self.points[settings])
        )

    def _differ(self, some: Floats, others: Floats) -> Bools:
        return np.abs(some - others) > _ROUNDING * self.spread
