"""All that one explainer's instances share: the model, the modalities' prepared data, and the shared cache."""

from collections.abc import Callable
from functools import partial
from typing import Any

from irframe.api.adapter import Adapter
from irframe.api.space import Space, Task
from irframe.composition.spec import Spec
from irframe.engine.cache import PredictionCache, SharedCache
from irframe.engine.dispatch import Dispatcher, Opened
from irframe.engine.loop import Trace, explain_instance, targets_of
from irframe.engine.oracle import Oracle
from irframe.engine.responses import Scored, check_request, first_answer
from irframe.engine.scheduler import Scheduler
from irframe.errors import InputError, IrframeError
from irframe.models.model import Model


class Engine(Dispatcher):
    def __init__(self, model: Model, spec: Spec, data: Any) -> None:
        # The batch size cannot change a result, so it is no part of what an explanation records.
        super().__init__(spec.replace(batch_size=None), data, model.adapter)
        self.model, self.batch_size, self.shared_cache = model, spec.batch_size, SharedCache()

    def open(self, instance: Any, adapter: Adapter | None = None, /, **changes: Any) -> Opened:
        opened = super().open(instance, adapter, **changes)
        self.model.forecasts = self._prepared(opened.modality)[0].forecasts
        return opened

    def scheduler(self, asked: Callable[[int], None] | None = None) -> Scheduler:
        return Scheduler(self.model, self.batch_size, asked)

    def oracle(self, space: Space) -> Oracle:
        """For questions outside an explanation. It shares nothing, so it serves any seed."""
        return Oracle(space, self.model, SharedCache())

    def start(self, instance: Any, target: Any, **changes: Any) -> tuple[Opened, Task[list[Trace]]]:
        """The instance as it is first opened, and the task that explains it."""
        reopen, refusal = partial(self.open, instance, self.model.responder, **changes), None
        try:
            opened = self.open(instance, **changes)
        except InputError as error:
            if self.model.responder in (None, self.adapter):
                raise
            try:  # the function may respond, and a prompt's sentences be within a limit that its words are past
                opened, refusal = reopen(), error
            except IrframeError:
                raise error from error.__cause__
        return opened, self._explain(opened, target, reopen, refusal)

    def _explain(
        self, opened: Opened, target: Any, reopen: Callable[[], Opened], refusal: InputError | None
    ) -> Task[list[Trace]]:
        model, space, cache = self.model, opened.space, None
        if known := model.responder is self.adapter:
            check_request(model, targets_of(target))
        if model.responder and self._prepared(opened.modality)[0].points == "masks":
            own = yield from first_answer(model, space)
            if own is not None and own.dtype == object:
                check_request(model, targets_of(target))
                opened = opened if known or refusal else reopen()
                scored = Scored(model.responder, opened.space, own.item(), targets_of(target))
                return (yield from explain_instance(*opened, target, scored, SharedCache(), scored.cache))
            if own is not None:
                (cache := PredictionCache()).add(space, space.locality.instance[None], own)
        if refusal:
            raise refusal
        shared_cache = self.shared_cache if opened.spec is self.spec_for(opened.modality) else SharedCache()
        return (yield from explain_instance(*opened, target, model, shared_cache, cache))
