"""The model as one instance sees it: its outputs and decisions for points, each asked for once."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np

from irframe.api.arrays import Array, Floats, Ints
from irframe.api.decisions import Decider
from irframe.api.space import Space, Task
from irframe.engine.cache import PredictionCache, SharedCache, SharedWork
from irframe.models.model import Model

_Value = TypeVar("_Value")


class Oracle:
    def __init__(
        self,
        space: Space,
        model: Model,
        shared_cache: SharedCache,
        spent: int = 0,
        cache: PredictionCache | None = None,
    ) -> None:
        """`spent` counts queries that were made before the space was. A given `cache` holds all their answers."""
        self.space, self.model, self.spent = space, model, spent
        self.cache, self.verdicts = cache or PredictionCache(), PredictionCache(verdicts=True)
        self._elsewhere = 0 if cache else spent
        self.family = shared_cache.entry(space.family)
        self.shared = shared_cache.entry(space.family, space.context)

    @property
    def queries(self) -> int:
        return self._elsewhere + len(self.cache)

    def outputs(self, points: Array) -> Task[Floats]:
        return (yield from self.cache.ask(self.space, [points]))[0]

    def in_units(self, outputs: Floats) -> Floats:
        return self.model.in_units(outputs)

    def own(self) -> Task[Floats]:
        """The outputs for the instance."""
        outputs: Floats = (yield from self.outputs(self.space.locality.instance[None]))[0]
        return outputs

    def once(self, key: Hashable, work: Callable[[Callable[[Array], Floats]], _Value]) -> Task[_Value]:
        """`work(predict)`, done for the first instance that needs it. Its queries count for each that does."""
        value: _Value
        if key not in self.shared.values:
            yield SharedWork(self.space, self.shared, key, work)
        value, batches = self.shared.values[key]
        self.cache.adopt(batches)
        return value

    def decider(self, column: int | None) -> Decider | None:
        return self.model.decider(column)

    def decisions(self, points: Array, outputs: Floats, column: int | None) -> Task[Ints | None]:
        """The model's decisions for points whose outputs are known, if it makes any."""
        if (decider := self.model.decider(column)) is None:
            return None
        verdicts = (yield from self.verdicts.ask(self.space, [points])) if decider.asks_model else []
        return decider.decide(outputs, *verdicts)

    def decision(self, own: Floats, column: int | None) -> Task[int | None]:
        """The model's decision for the instance."""
        decisions = yield from self.decisions(self.space.locality.instance[None], own[None], column)
        return None if decisions is None else int(decisions[0])

    def column(self, own: Floats, target: object = None) -> Task[int]:
        """The output that a target means. None means the decided class, or else the largest value."""
        if target is not None:
            return self.model.column(target)
        if self.model.adapter.default_output is not None:
            return self.model.adapter.default_output
        decider = self.model.decider()
        if decider and decider.yes_or_no and decider.cut_off:
            return decider.cut_off.column
        decision = yield from self.decision(own, None)
        return int(np.argmax(own)) if decision is None else decision
