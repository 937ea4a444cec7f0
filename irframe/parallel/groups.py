"""The groups of instances whose queries are pooled.

A model's last digits can depend on what else is in its batch, so the groups follow from the instances alone.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from irframe.api.space import Task
from irframe.engine.engine import Engine
from irframe.engine.loop import Trace
from irframe.errors import IrframeError, ModelError, blame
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

    def __init__(self, engine: Engine, target: Any) -> None:
        self.engine, self.target = engine, target

    def explain(self, group: list[Any]) -> list[Outcome]:
        """Explain as many instances in step as their neighbourhoods leave room for."""
        outcomes: list[Outcome] = []
        tasks, held = list[Task[Outcome]](), 0
        for instance in group:
            task, size = self._task(instance)
            if held + size > _NEIGHBOURHOOD_BYTES:
                outcomes += self.engine.scheduler().finish_all(tasks)
                tasks, held = [], 0
            tasks.append(task)
            held += size
        return outcomes + self.engine.scheduler().finish_all(tasks)

    def _task(self, instance: Any) -> tuple[Task[Outcome], int]:
        """The task that explains an instance, and the most bytes of points that it will hold."""
        if isinstance(instance, Failure):
            return _ended(instance), 0
        try:
            with blame("Explaining it", IrframeError):
                (space, spec, _), task = self.engine.start(instance, self.target)
        except IrframeError as error:
            return _ended(error), 0
        points = spec.samples or spec.max_queries or space.budget
        return self._explained(task), points * space.locality.instance.nbytes

    def _explained(self, task: Task[list[Trace]]) -> Task[Outcome]:
        with blame("Explaining it", IrframeError):
            return (yield from task)[0].explanation


def _ended(outcome: Outcome) -> Task[Outcome]:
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
