"""Choosing a window's stretches: short where the model's answer is made, and long elsewhere.

A walk goes from a reference window to the instance, a channel at a time. Within a channel it does one half and then the
other, and likewise within each half. So every block of 2 ** k steps is one run of the walk, the output's rise over that
run is the block's effect, and halving a block costs one query for each walk. The blocks that do most are halved again
and again. Then neighbours with like effects for each step are joined.

The walks are the same under every seed, and so are the stretches. Their weights come from a fresh sample.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from irframe import Array, Bools, Floats, Ints, Task

_WALKS = 16
_LEAST_HALVED, _MOST_HALVED = 6, 20  # blocks in each round. A small budget has fewer walks first
_CUTS = 20  # the most that are kept, over all channels. A small budget can weigh fewer stretches
_ALIKE = 0.03  # of all effects: joining two neighbours may move this much from one to the other
_ROUNDING = 1e-6  # of the outputs' range


class Span(NamedTuple):
    channel: int
    start: int
    stop: int


class Walks:
    """A point of a walk is its number and a place: the cells whose `places` are lower have the instance's values."""

    def __init__(self, references: int, steps: int, channels: int, room: int) -> None:
        self.steps, self.levels = steps, (steps - 1).bit_length()
        pairs = int(np.clip(room // (channels + 1 + _LEAST_HALVED * self.levels), 2, _WALKS)) // 2
        rng = np.random.default_rng(0)
        self.sources = np.resize(rng.permutation(references)[: 2 * pairs], 2 * pairs)
        # Half of the walks are the others in reverse.
        order = rng.permuted(np.tile(np.arange(channels), (pairs, 1)), axis=1)
        flips = rng.integers(2**self.levels, size=(pairs, channels))
        forward = order << self.levels | flips
        self._keys = np.vstack([forward, (channels << self.levels) - 1 - forward])

    def start(self, channel: int, step: int, level: int) -> Ints:
        """Where each walk enters the block of 2 ** level steps that holds a step."""
        return np.asarray((self._keys[:, channel] ^ step) >> level << level)

    def points(self, places: Ints) -> Ints:
        """From (any, walks) places."""
        return np.column_stack([np.resize(np.arange(len(self.sources)), places.size), places.ravel()])

    def shown(self, points: Ints) -> Bools:
        """(n, steps, channels): which cells have the instance's values."""
        return np.asarray(self._keys[points[:, :1]] ^ np.arange(self.steps)[:, None] < points[:, 1:, None])


class _Block(NamedTuple):
    span: Span
    level: int
    before: Floats
    """(walks, targets) outputs on entering it."""
    after: Floats


class _Effect(NamedTuple):
    span: Span
    rises: Floats
    """(walks, targets), each as a share of its target's range."""


def narrow(
    walks: Walks, channels: list[int], ask: Callable[[Ints], Task[Floats]], room: int
) -> Task[list[Span]]:
    """`ask` gives the targets for points of the walks, which are numbered over `channels`."""
    count = len(walks.sources)

    def outputs(places: list[Ints]) -> Task[Floats]:
        return (yield from ask(walks.points(np.array(places)))).reshape(len(places), count, -1)

    spans = [Span(channel, 0, walks.steps) for channel in range(len(channels))]
    cuts, room = min(_CUTS, room // 12), room // count - len(spans) - 1
    if room > 0:
        starts = [walks.start(span.channel, 0, walks.levels) for span in spans]
        ends = yield from outputs(starts + [start + 2**walks.levels for start in starts])
        scale = np.ptp(ends, axis=(0, 1)) + 1e-300
        blocks = [_Block(span, walks.levels, *ends[place :: len(spans)]) for place, span in enumerate(spans)]
        width = min(-(-room // max(walks.levels, 1)), _MOST_HALVED)
        while chosen := _most_promising(blocks, scale)[: min(width, room)]:
            room -= len(chosen)
            halving = [_halving(walks, blocks[place]) for place in chosen]
            middles = yield from outputs([middle for _, _, middle in halving])
            for place, (level, forward, _), middle in sorted(zip(chosen, halving, middles, strict=True))[
                ::-1
            ]:
                blocks[place : place + 1] = _halves(blocks[place], level, forward[:, None], middle)
        spans = _joined([_Effect(each.span, (each.after - each.before) / scale) for each in blocks], cuts)
    return [span._replace(channel=channels[span.channel]) for span in spans]


def _most_promising(blocks: list[_Block], scale: Floats) -> list[int]:
    """Effects that cancel within a block still make its rise differ from walk to walk."""
    mean, error = _measured(np.array([each.after - each.before for each in blocks]) / scale)
    scores = (mean + error) * [each.span.stop - each.span.start > 1 for each in blocks]
    order = np.argsort(-scores.round(5), kind="stable")
    return list(order[scores[order] > _ROUNDING].tolist())


def _halving(walks: Walks, block: _Block) -> tuple[int, Bools, Ints]:
    """The level of a block's halves, which walks do the earlier half first, and their places between the two."""
    channel, start, stop = block.span
    level = (stop - start - 1).bit_length() - 1
    earlier, later = (walks.start(channel, step, level) for step in (start, start + 2**level))
    return level, earlier < later, np.maximum(earlier, later)


def _halves(block: _Block, level: int, forward: Bools, middle: Floats) -> list[_Block]:
    first, second = np.array([block.before, middle]), np.array([middle, block.after])
    cut = block.span.start + 2**level
    return [
        _Block(block.span._replace(stop=cut), level, *np.where(forward, first, second)),
        _Block(block.span._replace(start=cut), level, *np.where(forward, second, first)),
    ]


def _joined(effects: list[_Effect], most: int) -> list[Span]:
    total = _measured(np.array([each.rises for each in effects]))[0].sum()
    costs = [_cost(*pair, total) for pair in pairwise(effects)]
    while costs and (min(costs) < _ALIKE or np.isfinite(costs).sum() > most):
        place = int(np.argmin(np.round(costs, 5)))
        one, other = effects[place : place + 2]
        effects[place : place + 2] = [
            _Effect(one.span._replace(stop=other.span.stop), one.rises + other.rises)
        ]
        first = max(place - 1, 0)
        costs[first : place + 2] = [_cost(*pair, total) for pair in pairwise(effects[first : place + 2])]
    return [each.span for each in effects]


def _cost(one: _Effect, other: _Effect, total: float) -> float:
    """The share of the total that joining two would put in the wrong one, beyond what noise accounts for."""
    if one.span.channel != other.span.channel:
        return np.inf
    sizes = [each.span.stop - each.span.start for each in (one, other)]
    mean, error = _measured(2 * (one.rises * sizes[1] - other.rises * sizes[0]) / sum(sizes))
    # Steps that the model reads are kept apart from those that it never does, however little they do here.
    read = sorted((np.abs(each.rises) > _ROUNDING).any(axis=1).mean() for each in (one, other))
    return float(max(float(mean - error), 0) / (total or 1) + _ALIKE * (read[0] == 0 and read[1] > 0.5))


def _measured(rises: Floats) -> tuple[Array, Array]:
    """The size of the mean over the walks, and its standard error, each summed over the targets."""
    return np.abs(rises.mean(axis=-2)).sum(axis=-1), rises.std(axis=-2).sum(axis=-1) / np.sqrt(
        rises.shape[-2]
    )
