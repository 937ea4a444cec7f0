"""Masks that hide whole regions: patches of an image, or runs of words."""

from typing import ClassVar

import attrs
import numpy as np
from attrs import validators
from scipy.special import comb, ndtri

from irframe import Bools, Draws, Floats, Ints, Locality, Sample
from irframe.api.sampling import REPLICATES
from irframe_builtins._smoothing import diffusion
from irframe_builtins.samplers.masks import every_mask

_ROUNDS = 4
_FIRST_ROUND = 128  # masks at most, so that a generous budget need not be spent
_UNSETTLED = 250  # masks before the fit may count as settled
KS = (0, 2, 8)
POW = 1.0


@attrs.frozen(kw_only=True)
class Contiguous:
    """Masks of every size in which neighbours tend to be hidden together, each with its complement.

    If all the masks fit in the budget, each is tried once.

    focus: how far later rounds lean towards showing only the concepts that help most so far, and hiding only those.
        With 0, no mask depends on the model's answers.
    """

    modalities: ClassVar[tuple[str, ...]] = ("masks",)
    adaptive: ClassVar[bool] = True

    focus: float = attrs.field(default=0.7, validator=[validators.ge(0), validators.le(10)])

    def sample(self, around: Locality, draws: Draws) -> Sample:
        count = len(around.instance)
        if (masks := every_mask(count, draws.budget)) is not None:
            return Sample(masks, 2**count / (count + 1) / comb(count, masks.sum(axis=1)), exact=True)

        size, rng = _round_size(draws), draws.rng
        pairs = -(-size // 2)
        fields = _fields(around, pairs, rng)
        effects = around.history.effects if around.history else None
        if effects is not None:
            fields += self.focus * _normal_scores(effects)
        shares = (rng.permutation(pairs) + rng.random(pairs)) / pairs
        if effects is not None:
            shares **= POW
        shown = _highest(fields, 1 + (shares * (count - 1)).astype(int))
        return Sample(
            np.stack([shown, ~shown], axis=1).reshape(-1, count)[:size],
            replicates=_replicates(draws.start, size),
            more=draws.start + size < _UNSETTLED,
        )


def _round_size(draws: Draws) -> int:
    """A quarter of a small budget. Under a large one, each round adds half as many again."""
    size = max(min((draws.start + draws.room) // _ROUNDS, _FIRST_ROUND), draws.start // 2, 2 * REPLICATES)
    return draws.room if draws.room < 1.5 * size else size + size % 2


def _replicates(start: int, size: int) -> Ints:
    return np.arange(size) // 2 % REPLICATES


def _fields(around: Locality, count: int, rng: np.random.Generator) -> Floats:
    """(count, concepts) standard normal values, alike among neighbours, and smoother in some rows than in others."""
    concepts = len(around.instance)
    step, noise = diffusion(around.geometry, concepts), rng.standard_normal((concepts, count))
    for done in range(max(KS)):
        first = count * sum(k <= done for k in KS) // len(KS)
        noise[:, first:] = step @ noise[:, first:]
    noise -= noise.mean(axis=0)
    fields: Floats = (noise / (noise.std(axis=0) + 1e-300)).T
    return fields


def _normal_scores(effects: Floats) -> Floats:
    """The effects' ranks as normal quantiles, so that their scale does not matter. Equal ones share a rank."""
    _, groups, sizes = np.unique(effects, return_inverse=True, return_counts=True)
    scores: Floats = ndtri((sizes.cumsum() - sizes / 2) / len(effects))[groups]
    return scores


def _highest(fields: Floats, sizes: Ints) -> Bools:
    cuts = np.sort(fields, axis=1)[np.arange(len(fields)), -sizes]
    return fields >= cuts[:, None]
