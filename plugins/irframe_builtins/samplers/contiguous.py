"""Masks that hide whole regions: patches of an image, or runs of words.

A mask shows the concepts where a smooth random field is highest. Once there is a fit, the field leans towards its
ranking, and the mask's size towards those at which the model's answer is in doubt.
"""

from typing import ClassVar

import attrs
import numpy as np
from attrs import validators
from scipy.special import ndtri

from irframe import Answers, Draws, Floats, Locality, Sample
from irframe.api.sampling import REPLICATES
from irframe_builtins._smoothing import diffusion
from irframe_builtins.samplers._splits import chances_of, in_pairs
from irframe_builtins.samplers.masks import every_mask

_ROUNDS = 4
_FIRST_ROUND = 128  # masks at most, so that a generous budget need not be spent
_UNSETTLED = 250  # masks before the fit may count as settled
_BANDS, _FLOOR = 10, 0.03


@attrs.frozen(kw_only=True)
class Contiguous:
    """Masks of every size in which neighbours tend to be hidden together, each with its complement.

    If all the masks fit in the budget, each is tried once.

    reach: in how many steps from neighbour to neighbour the largest patches are smoothed. With 0, concepts are hidden
        independently. Unset, it is 12 across an image, and 2 along a text, where one word in a run may be the cause.
    focus: how far later masks lean, on average, towards showing only the concepts that help most so far, and hiding
        only those. With 0, only their sizes depend on the model's answers.
    """

    modalities: ClassVar[tuple[str, ...]] = ("masks",)
    adaptive: ClassVar[bool] = True

    reach: int | None = attrs.field(
        default=None, validator=validators.optional([validators.ge(0), validators.le(256)])
    )
    focus: float = attrs.field(default=0.5, validator=[validators.ge(0), validators.le(10)])

    def sample(self, around: Locality, draws: Draws) -> Sample:
        count = len(around.instance)
        if (masks := every_mask(count, draws.budget)) is not None:
            return Sample(masks, 2**count * chances_of(count, masks.sum(axis=1)), exact=True)

        size, rng = _round_size(draws), draws.rng
        pairs = -(-size // 2)
        history, effects = around.history, around.history and around.history.effects
        fields, sizes = self._fields(around, pairs, rng), np.arange(1, count)
        if effects is not None:
            fields += self.focus * rng.exponential(size=(pairs, 1)) * _normal_scores(effects)
        orders = np.argsort(-fields, axis=1)
        # Sizes near a half are likelier, as such a mask tells the most.
        chances = np.tile(np.minimum(sizes, count - sizes, dtype=float), (pairs, 1))
        if history and effects is not None:
            chances *= _doubts(effects[orders].cumsum(axis=1)[:, :-1], history, effects)
        bounds, evenly = chances.cumsum(axis=1), (rng.permutation(pairs) + rng.random(pairs)) / pairs
        kept = 1 + (bounds < evenly[:, None] * bounds[:, -1:]).sum(axis=1, keepdims=True)
        shown = np.empty(orders.shape, bool)
        np.put_along_axis(shown, orders, np.arange(count) < kept, axis=1)
        return Sample(
            in_pairs(shown)[:size],
            replicates=np.arange(size) // 2 % REPLICATES,
            more=draws.start + size < _UNSETTLED,
        )

    def _fields(self, around: Locality, count: int, rng: np.random.Generator) -> Floats:
        """(count, concepts) standard normal values that are alike among neighbours, the more so in later rows."""
        concepts, geometry, reach = len(around.instance), around.geometry, self.reach
        if reach is None:
            reach = 12 if geometry and geometry.centres.shape[1] > 1 else 2
        step, noise = diffusion(geometry, concepts), rng.standard_normal((concepts, count))
        for done in range(reach):
            first = count * (done + 1) // (reach + 1)
            noise[:, first:] = step @ noise[:, first:]
        noise -= noise.mean(axis=0)
        return np.asarray((noise / (noise.std(axis=0) + 1e-300)).T)


def _round_size(draws: Draws) -> int:
    """A quarter of a small budget. Under a large one, each round adds half as many again."""
    size = max(min((draws.start + draws.room) // _ROUNDS, _FIRST_ROUND), draws.start // 2, 2 * REPLICATES)
    return draws.room if draws.room < 1.5 * size else size + size % 2


def _doubts(sums: Floats, history: Answers, effects: Floats) -> Floats:
    """For masks whose effects have these sums, and their complements: how far answers have varied at like sums."""
    earlier, spread = history.points @ effects, np.ptp(history.target) or 1
    bands = np.array_split(earlier.argsort(), min(_BANDS, max(len(earlier) // 4, 1)))
    middles = [earlier[band].mean() for band in bands]
    variances = [(history.target[band] / spread).var() for band in bands]
    doubts = np.interp(sums, middles, variances) + np.interp(effects.sum() - sums, middles, variances)
    return np.asarray(doubts + _FLOOR * doubts.max() + 1e-12)


def _normal_scores(effects: Floats) -> Floats:
    """The effects' ranks as normal quantiles, so that their scale does not matter. Equal ones share a rank."""
    _, groups, sizes = np.unique(effects, return_inverse=True, return_counts=True)
    return np.asarray(ndtri((sizes.cumsum() - sizes / 2) / len(effects))[groups])
