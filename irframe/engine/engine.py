"""All that one explainer's instances share: the model, the modalities' prepared data, and the shared cache."""

from collections.abc import Callable
from typing import Any

from irframe.api.space import Space, Task
from irframe.composition.spec import Spec
from irframe.engine.cache import SharedCache
from irframe.engine.dispatch import Dispatcher, Opened
from irframe.engine.loop import Trace, explain_instance
from irframe.engine.oracle import Oracle
from irframe.engine.scheduler import Scheduler
from irframe.models.model import Model


class Engine(Dispatcher):
    def __init__(self, model: Model, spec: Spec, data: Any) -> None:
        # The batch size cannot change a result, so it is no part of what an explanation records.
        super().__init__(spec.replace(batch_size=None), data, model.adapter)
        self.model, self.batch_size, self.shared_cache = model, spec.batch_size, SharedCache()

    def open(self, instance: Any, *more: Any, **changes: Any) -> Opened:
        opened = super().open(instance, *more, **changes)
        self.model.forecasts = self._prepared(opened.modality)[0].forecasts
        return opened

    def scheduler(self, asked: Callable[[int], None] | None = None) -> Scheduler:
        return Scheduler(self.model, self.batch_size, asked)

    def oracle(self, space: Space) -> Oracle:
        """For questions outside an explanation. It shares nothing, so it serves any seed."""
        return Oracle(space, self.model, SharedCache())

    def explain(self, opened: Opened, target: Any) -> Task[list[Trace]]:
        shares = opened.spec is self.spec_for(opened.modality)
        return explain_instance(*opened, target, self.model, self.shared_cache if shares else SharedCache())
