"""Putting the questions of several instances to the model, in shared batches."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from irframe.engine.ledger import Asking, Question
from irframe.errors import IrframeError
from irframe.models.model import Model
from irframe.values.arrays import Floats, cut

_MOST_BATCH_BYTES = 2**28

_Result = TypeVar("_Result")


class Run:
    """One call of `explain` or `explain_many`."""

    def __init__(
        self, model: Model, batch_size: int | None, asked: Callable[[int], None] | None = None
    ) -> None:
        """`asked` is told the size of each batch that the model has answered."""
        self.model, self.batch_size, self.asked = model, batch_size, asked
        self.labelled: dict[Hashable, Any] = {}
        """Answers for the samples that do not depend on the instance."""

    def finish(self, task: Asking[_Result]) -> _Result:
        """Run one task to its end."""
        (outcome,) = self.finish_all([task])
        if isinstance(outcome, IrframeError):
            raise outcome
        return outcome

    def finish_all(self, tasks: Sequence[Asking[_Result]]) -> list[_Result | IrframeError]:
        """Run tasks in step with each other. One that fails ends as its error, and the rest go on."""
        outcomes: dict[int, _Result | IrframeError] = {}
        answers: dict[int, Any] = dict.fromkeys(range(len(tasks)))
        while answers:
            pools: dict[Hashable, dict[int, Question]] = {}
            for index, answer in answers.items():
                try:
                    task = tasks[index]
                    question = task.throw(answer) if isinstance(answer, IrframeError) else task.send(answer)
                    pools.setdefault(question[0].batch_key, {})[index] = question
                except StopIteration as stop:
                    outcomes[index] = stop.value
                except IrframeError as error:
                    outcomes[index] = error
            answers = {}
            for pool in pools.values():
                answers.update(zip(pool, self._answer_apart_on_error(list(pool.values())), strict=True))
        return [outcomes[index] for index in range(len(tasks))]

    def _answer_apart_on_error(self, questions: list[Question]) -> Sequence[Floats | IrframeError]:
        try:
            return self._answer(questions)
        except IrframeError as error:
            if len(questions) == 1:
                return [error]
        return [self._answer_apart_on_error([question])[0] for question in questions]

    def _answer(self, questions: list[Question]) -> list[Floats]:
        outputs = [self._predict(batch) for batch in _batches(questions, self._size(questions))]
        joined = outputs[0] if len(outputs) == 1 else np.concatenate(outputs)
        return cut(joined, (len(points) for _, points in questions))

    def _size(self, questions: list[Question]) -> int:
        preferred = self.model.adapter.batch_size
        if self.batch_size or not preferred or not questions[0][0].form:
            return self.batch_size or min(space.batch_size for space, _ in questions)
        return max(1, min(preferred, _MOST_BATCH_BYTES // questions[0][0].input_bytes))

    def _predict(self, batch: list[Question]) -> Floats:
        def shown(index: int) -> str:
            space, point = [(space, point) for space, points in batch for point in points][index]
            return space.describe(point)

        space, count = batch[0][0], sum(len(points) for _, points in batch)
        outputs = self.model.predict(space.decode(batch), count, space.form, shown)
        if self.asked:
            self.asked(count)
        return outputs


def _batches(questions: list[Question], size: int) -> Iterator[list[Question]]:
    batch: list[Question] = []
    room = size
    for space, points in questions:
        while len(points):
            batch.append((space, points[:room]))
            points, room = points[room:], room - len(batch[-1][1])
            if not room:
                yield batch
                batch, room = [], size
    if batch:
        yield batch
