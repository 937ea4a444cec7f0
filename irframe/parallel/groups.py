"""The groups of instances whose queries are pooled.

A model's last digits can depend on what else is in its batch, so the groups follow from the instances alone.
"""

import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from irframe.engine.ledger import Asking
from irframe.engine.loop import investigate
from irframe.engine.run import Run
from irframe.errors import IrframeError, blame
from irframe.modalities.dispatch import Spaces
from irframe.models.model import Model
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure

GROUP = 16
"""How many rows or texts make a group."""
_GROUP_BYTES = 2**17  # a photo fills batches by itself, and makes a group of one

Outcome: TypeAlias = Explanation | IrframeError | Failure


class Job:
    """One call of `explain_many`, as one process sees it."""

    def __init__(self, model: Model, spaces: Spaces, batch_size: int | None, target: Any) -> None:
        self.model, self.spaces, self.batch_size, self.target = model, spaces, batch_size, target
        self._own = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self.model, self.spaces, self.batch_size, self.target)

    def explain(self, group: list[Any]) -> list[Outcome]:
        if not hasattr(self._own, "run"):  # it is kept, since it holds the samples that instances share
            self._own.run = Run(self.model, self.batch_size)
        run: Run = self._own.run
        return list(run.finish_all([self._one(instance, run) for instance in group]))

    def _one(self, instance: Any, run: Run) -> Asking[Explanation | Failure]:
        if isinstance(instance, Failure):
            return instance
        with blame("Explaining it", IrframeError):
            return (yield from investigate(instance, self.target, self.spaces, run))[0]


def in_groups(instances: Iterable[Any]) -> Iterator[list[Any]]:
    group: list[Any] = []
    size = 0
    for instance in instances:
        group.append(instance)
        size += _image_bytes(instance)
        if len(group) == GROUP or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _image_bytes(instance: Any) -> int:
    if hasattr(instance, "getbands"):
        return int(instance.width * instance.height * len(instance.getbands()))
    return int(getattr(instance, "nbytes", 0)) if len(getattr(instance, "shape", ())) > 1 else 0
