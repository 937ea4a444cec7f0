"""The groups of instances whose queries are pooled.

A model's last digits can depend on what else is in its batch, so the groups follow from the instances alone.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from irframe.composition.spec import Spec
from irframe.engine.ledger import Asking
from irframe.engine.loop import investigate
from irframe.engine.run import Run
from irframe.errors import IrframeError, ModelError, blame
from irframe.modalities.dispatch import Spaces
from irframe.modalities.space import Space
from irframe.models.model import Model
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure

GROUP = 16
"""The most instances in a group."""
CRASHED = (
    "The process ended while explaining this instance alone: the model crashed or exited, or memory ran out."
)
_GROUP_BYTES = 2**17  # an instance this large fills batches by itself
_NEIGHBOURHOOD_BYTES = 2**27

Outcome: TypeAlias = Explanation | IrframeError | Failure


class Job:
    """One call of `explain_many`, as one process sees it."""

    def __init__(self, model: Model, spaces: Spaces, batch_size: int | None, target: Any) -> None:
        self.model, self.spaces, self.batch_size, self.target = model, spaces, batch_size, target
        self._own = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self.model, self.spaces, self.batch_size, self.target)

    def explain(self, group: list[Any]) -> list[Outcome]:
        """Explain as many instances in step as their neighbourhoods leave room for."""
        outcomes: list[Outcome] = []
        tasks, held = list[Asking[Outcome]](), 0
        for instance in group:
            task, size = self._task(instance)
            if held + size > _NEIGHBOURHOOD_BYTES:
                outcomes += self._run.finish_all(tasks)
                tasks, held = [], 0
            tasks.append(task)
            held += size
        return outcomes + self._run.finish_all(tasks)

    @property
    def _run(self) -> Run:
        """Each thread keeps one, since it holds the samples that instances share."""
        run: Run = vars(self._own).setdefault("run", Run(self.model, self.batch_size))
        return run

    def _task(self, instance: Any) -> tuple[Asking[Outcome], int]:
        """The task that explains an instance, and the most bytes of points that it will hold."""
        if isinstance(instance, Failure):
            return _ended(instance), 0
        try:
            with blame("Explaining it", IrframeError):
                space, spec = self.spaces.open(instance)
        except IrframeError as error:
            return _ended(error), 0
        points = spec.samples or spec.max_queries or space.budget
        return self._explained(space, spec), points * space.locality.instance.nbytes

    def _explained(self, space: Space, spec: Spec) -> Asking[Outcome]:
        with blame("Explaining it", IrframeError):
            return (yield from investigate(space, spec, self.target, self._run))[0]


def _ended(outcome: Outcome) -> Asking[Outcome]:
    yield from ()
    return outcome


def in_groups(instances: Iterable[Any]) -> Iterator[list[Any]]:
    """A group ends at each multiple of `GROUP`, and sooner if its instances are large."""
    group, size = list[Any](), 0
    for count, instance in enumerate(instances, 1):
        group.append(instance)
        size += _bytes(instance)
        if not count % GROUP or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _bytes(instance: Any) -> int:
    """What an instance says of its size. One that gives only its sides is taken to have four bytes in a cell."""
    match getattr(instance, "nbytes", None), getattr(instance, "size", None):
        case int(size), _:
            return size
        case _, (int(width), int(height)):
            return 4 * width * height
    return 0


def without_crashes(
    group: list[Any], explain: Callable[[list[Any]], list[Outcome] | None]
) -> Iterator[Outcome]:
    """The outcomes of a group that may hold an instance which ends its process.

    `explain` runs some instances on a worker, with nothing else running, and gives None if the worker dies.
    """
    if (outcomes := explain(group)) is not None:
        yield from outcomes
    elif len(group) == 1:
        yield ModelError(CRASHED)
    else:
        for instance in group:
            yield from without_crashes([instance], explain)
