"""Effects of several concepts together, such as a region, a phrase or a channel."""

from collections.abc import Callable, Hashable

import numpy as np
from msgspec.structs import replace

from irframe import Concept, Details, Effect, Explanation, Record
from irframe.api.arrays import largest_first


class Joined(Record, Details, frozen=True):
    effects: list[Effect]
    """Each weight is the sum of its concepts'."""

    def concepts(self) -> list[Concept]:
        return [effect.concept for effect in self.effects]


def with_effects(
    e: Explanation, effects: list[Effect], identity: Callable[[Effect], Hashable]
) -> Explanation:
    """With these in place of its own effects, largest first. A tie keeps those whose `identity` is still there."""
    effects = [effects[place] for place in largest_first(np.array([each.weight for each in effects]))]
    ranks = {identity(effect): rank for rank, effect in enumerate(effects, 1)}
    ties = [
        replace(
            tie, ranks=tuple(filter(None, (ranks.get(identity(e.effects[rank - 1])) for rank in tie.ranks)))
        )
        for tie in e.ties
    ]
    return replace(e, effects=effects, ties=ties)
