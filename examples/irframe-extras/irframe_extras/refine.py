"""A sampler that refines around what it has found."""

from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge

import irframe


@attrs.frozen(kw_only=True)
class Refine:
    """Vary every concept at first. Later, vary the leading ones and their neighbours, and mostly keep the rest.

    rounds: How many rounds share the budget.
    leading: How many concepts each later round looks around.
    """

    modalities: ClassVar = ("masks",)
    adaptive: ClassVar = True

    rounds: int = attrs.field(default=4, validator=ge(1))
    leading: int = attrs.field(default=3, validator=ge(1))

    def sample(self, around: irframe.Locality, draws: irframe.Draws) -> irframe.Sample:
        keep = np.full(len(around.instance), 0.5)
        if around.history and around.history.effects is not None and around.geometry:
            found = np.argsort(-np.abs(around.history.effects), kind="stable")[: self.leading]
            pairs = around.geometry.neighbours
            keep[:] = 0.9
            keep[np.union1d(found, pairs[np.isin(pairs, found).any(axis=1)])] = 0.5
        count = min(draws.room, -(-(draws.start + draws.room) // self.rounds))
        return irframe.Sample(draws.resized(count).uniform(len(keep)) < keep, more=True)
