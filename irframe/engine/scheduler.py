"""Serving several instances at once, with their questions to the model in shared batches."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from irframe.api.adapter import built
from irframe.api.arrays import Floats, cut
from irframe.api.space import Task
from irframe.engine.cache import Question, SharedWork
from irframe.engine.threads import one_blas_thread
from irframe.errors import IrframeError
from irframe.models.model import Model

_MOST_BATCH_BYTES = 2**28
_WITHHELD = "(words that quote other rows of the data, and are left to the traceback)"

_Result = TypeVar("_Result")


class Scheduler:
    def __init__(
        self, model: Model, batch_size: int | None, asked: Callable[[int], None] | None = None
    ) -> None:
        """`asked` is told the size of each batch that the model has been given."""
        self.model, self.batch_size, self.asked = model, batch_size, asked
        self._fits = sys.maxsize
        """The largest batch that has not been seen to exhaust a device's memory."""

    def finish(self, task: Task[_Result]) -> _Result:
        """Run one task to its end."""
        (outcome,) = self.finish_all([task])
        if isinstance(outcome, IrframeError):
            raise outcome
        return outcome

    @one_blas_thread()
    def finish_all(self, tasks: Sequence[Task[_Result]]) -> list[_Result | IrframeError]:
        """Run tasks in step with each other. One that fails ends as its error, and the rest go on."""
        outcomes: dict[int, _Result | IrframeError] = {}
        answers: dict[int, Any] = dict.fromkeys(range(len(tasks)))
        while answers:
            pools: dict[Any, dict[int, Question]] = {}
            for index, answer in sorted(answers.items()):
                try:
                    task = tasks[index]
                    need = task.throw(answer) if isinstance(answer, IrframeError) else task.send(answer)
                    while isinstance(need, SharedWork):
                        self._share(need)
                        need = next(task)
                    key = (
                        need.space
                        if need.space.batch_key is None
                        else (type(need.space), need.space.batch_key)
                    )
                    pools.setdefault((key, need.verdicts, need.start), {})[index] = need
                except StopIteration as stop:
                    outcomes[index] = stop.value
                except IrframeError as error:
                    outcomes[index] = error
            answers = {}
            for pool in pools.values():
                answers.update(zip(pool, self._answer_apart_on_error(list(pool.values())), strict=True))
        return [outcomes[index] for index in range(len(tasks))]

    def _share(self, need: SharedWork) -> None:
        cache = need.entry.cache
        with need.entry.lock:
            if need.key not in need.entry.values:
                start = len(cache.batches)
                value = need.work(lambda points: self.finish(cache.ask(need.space, [points]))[0])
                cache.merge(start)
                need.entry.values[need.key] = value, list(cache.batches)

    def _answer_apart_on_error(self, questions: list[Question]) -> Sequence[Floats | IrframeError]:
        try:
            return self._answer(questions)
        except IrframeError as error:
            if len(questions) == 1:
                return [error]
        return [self._answer_apart_on_error([question])[0] for question in questions]

    @one_blas_thread(False)
    def _answer(self, questions: list[Question]) -> list[Floats]:
        # Every batch is started before any is read, so a device never waits for the host.
        outputs = [read() for read in self._start_all(questions)]
        joined = outputs[0] if len(outputs) == 1 else np.concatenate(outputs)
        return cut(joined, (len(each.points) for each in questions))

    def _start_all(self, questions: list[Question]) -> list[Callable[[], Floats]]:
        while True:
            size = min(self._size(questions), self._fits)
            try:
                return [self._start(batch) for batch in _batches(questions, size)]
            except IrframeError as error:
                if self.batch_size or size == 1 or type(error.__cause__).__name__ != "OutOfMemoryError":
                    raise
            self._fits = size // 2

    def _size(self, questions: list[Question]) -> int:
        preferred = self.model.adapter.batch_size
        if self.batch_size or not preferred:
            return self.batch_size or min(each.space.batch_size for each in questions)
        return max(1, min(preferred, _MOST_BATCH_BYTES // questions[0].space.input_bytes))

    def _start(self, batch: list[Question]) -> Callable[[], Floats]:
        parts = [(each.space, each.points) for each in batch]
        space, count, verdicts = batch[0].space, sum(len(points) for _, points in parts), batch[0].verdicts
        blamed = []

        def shown(index: int) -> str:
            owner, point = [(owner, point) for owner, points in parts for point in points][index]
            blamed.append((owner, point[None]))
            return owner.describe(point)

        def guarded(step: Callable[[], _Result]) -> _Result:
            try:
                return step()
            except IrframeError as error:
                error.input = built(space.decode(blamed)) if blamed else None
                if space.reveals(error.quoted):
                    error.args = (str(error).replace(error.quoted, _WITHHELD),)
                raise

        if verdicts:
            flags = guarded(lambda: self.model.verdicts(space.decode(parts), count, shown))
            return lambda: flags
        start = batch[0].start or self.model.start
        read = guarded(lambda: start(space.decode(parts), count, shown))
        if self.asked:
            self.asked(count)
        return lambda: guarded(read)


def _batches(questions: list[Question], size: int) -> Iterator[list[Question]]:
    batch: list[Question] = []
    room = size
    for question in questions:
        points = question.points
        while len(points):
            batch.append(question._replace(points=points[:room]))
            points, room = points[room:], room - len(batch[-1].points)
            if not room:
                yield batch
                batch, room = [], size
    if batch:
        yield batch
