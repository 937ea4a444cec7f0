"""Masks over the concepts of an image or a text."""

from typing import ClassVar, Literal

import attrs
import numpy as np
from attrs import validators
from scipy.special import gammaln

from irframe import Bools, Draws, Floats, Locality, Sample


@attrs.frozen(kw_only=True)
class Masks:
    """Hide concepts at random, or in every way if all the masks fit in the budget.

    sizes: how many concepts a mask keeps. "binomial" keeps each with probability `keep`; "uniform" makes
        every number as likely, as LIME does for text.
    keep: see `sizes`.
    width: of LIME's kernel on a mask's cosine distance from the instance. Masks are drawn from the kernel,
        rather than drawn evenly and then weighted by it, so that each query counts in full.
    """

    modalities: ClassVar[tuple[str, ...]] = ("masks",)

    sizes: Literal["binomial", "uniform"] = "binomial"
    keep: float = attrs.field(default=0.65, validator=[validators.gt(0), validators.lt(1)])
    width: float | None = attrs.field(default=None, validator=validators.optional(validators.ge(1e-3)))

    def sample(self, around: Locality, draws: Draws) -> Sample:
        count = len(around.instance)
        wanted = self._size_shares(count)
        if (masks := every_mask(count, draws.budget)) is not None:
            each = np.log(np.maximum(wanted, 1e-300)) - _log_ways(count)
            return Sample(masks, np.exp(each - each.max())[masks.sum(axis=1)], exact=True)

        # Each mask keeps every concept with one chance. The weights mend what that misses of the wanted sizes.
        kept = np.arange(count + 1)
        shares: Floats
        if self.sizes == "binomial":
            chances, shares = np.array([wanted @ kept / count]), np.ones(1)
            uniform = draws.uniform(count)
            masks = uniform < np.float32(chances[0])
        else:
            chances, shares = (kept + 0.5) / (count + 1), wanted
            uniform = draws.uniform(count + 1)
            picks = np.searchsorted(np.cumsum(shares), uniform[:, 0]).clip(max=count)
            masks = uniform[:, 1:] < chances[picks, None].astype(np.float32)
        sizes = np.add.reduce(masks.view(np.uint8), axis=1, dtype=np.int16)
        return Sample(masks, wanted[sizes] / (shares @ _binomial(count, chances))[sizes])

    def _size_shares(self, count: int) -> Floats:
        """The probability that a mask keeps 0, 1, ... `count` concepts."""
        shares = (
            _binomial(count, np.array([self.keep]))[0] if self.sizes == "binomial" else np.ones(count + 1)
        )
        if self.width is not None:
            distances = 1 - np.sqrt(np.arange(count + 1) / count)
            shares = shares * np.exp(-0.5 * (distances / self.width) ** 2)
        total: float = shares.sum()
        return shares / total


def every_mask(count: int, budget: int) -> Bools | None:
    """All the masks over `count` concepts, the instance first, if they are within the budget."""
    if count >= 63 or 2**count > budget:
        return None
    return (np.arange(2**count)[::-1, None] >> np.arange(count) & 1).astype(bool)


def _log_ways(count: int) -> Floats:
    kept = np.arange(count + 1)
    return np.asarray(gammaln(count + 1) - gammaln(kept + 1) - gammaln(count - kept + 1))


def _binomial(count: int, chances: Floats) -> Floats:
    """(chances, count + 1) probabilities of keeping each number of concepts."""
    kept, chance = np.arange(count + 1), chances.clip(1e-12, 1 - 1e-12)[:, None]
    return np.asarray(np.exp(_log_ways(count) + kept * np.log(chance) + (count - kept) * np.log1p(-chance)))
