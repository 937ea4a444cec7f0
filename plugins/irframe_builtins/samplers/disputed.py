"""Adaptive group testing: asking about the masks on which the fits so far disagree most."""

from typing import ClassVar

import attrs
import numpy as np

from irframe import Bools, Draws, Floats, Locality, Sample
from irframe_builtins.samplers.contiguous import Contiguous
from irframe_builtins.samplers.masks import every_mask

_FIRST, _LEAST_ROUND, _GROWTH = 6, 2, 0.25
_OFFERED = 512
_LOW, _HIGH = 0.1, 0.9


@attrs.frozen(kw_only=True)
class Disputed:
    """A few masks at a time, each the one on which the surrogate's plausible fits disagree most.

    A concept that matters is found among n in little more than log2(n) queries. Under a surrogate that offers no
    such fits, as `sparse` does, the masks are random.

    exact: whether to try every mask if all fit in the budget, and take the answers as free of noise.
    """

    modalities: ClassVar[tuple[str, ...]] = ("masks",)
    adaptive: ClassVar[bool] = True

    exact: bool = True

    def sample(self, around: Locality, draws: Draws) -> Sample:
        count, history = len(around.instance), around.history
        if not history and (count == 1 or (self.exact and 2**count <= draws.budget)):
            return Contiguous().sample(around, draws)
        size = min(max(_LEAST_ROUND, int(draws.start * _GROWTH)) if history else _FIRST, draws.room)
        offered = _offered(count, history.points if history else np.empty((0, count), bool), size, draws.rng)
        if not history or not history.plausible or len(offered) <= size:
            return Sample(offered[:size])
        return Sample(offered[_disputed([predict(offered) for predict in history.plausible], size)])


def _offered(count: int, asked: Bools, size: int, rng: np.random.Generator) -> Bools:
    """Masks of all sizes that have not been asked about. The two ends always have."""
    if (every := every_mask(count, _OFFERED)) is not None:
        masks = rng.permutation(every)
    else:
        shares = rng.uniform(_LOW, _HIGH, (_OFFERED + size, 1))
        shares[:_FIRST] = 0.5
        masks = rng.random((len(shares), count)) < shares
    known = {mask.tobytes() for mask in (*asked, np.ones(count, bool), np.zeros(count, bool))}
    places = {mask.tobytes(): place for place, mask in enumerate(masks)}
    return masks[[place for key, place in places.items() if key not in known]]


def _disputed(predictions: list[Floats], size: int) -> list[int]:
    """From each target's (fits, masks) predictions. What one chosen mask will settle counts for no other."""
    doubts = np.array([(each - each.mean(axis=0)) / (np.ptp(each) or 1) for each in predictions])
    chosen: list[int] = []
    for _ in range(size):
        spreads = (doubts**2).sum(axis=(0, 1))
        spreads[chosen] = -1
        chosen.append(int(spreads.argmax()))
        own = doubts[:, :, chosen[-1:]]
        doubts -= own @ (own.transpose(0, 2, 1) @ doubts) / ((own**2).sum(axis=1, keepdims=True) + 1e-12)
    return chosen
