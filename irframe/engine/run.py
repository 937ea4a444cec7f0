"""Serving several instances at once: their questions to the model in shared batches, and their orders."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from irframe.engine.ledger import Asking, Order, Question
from irframe.errors import IrframeError
from irframe.models.model import Model
from irframe.values.arrays import Floats, cut

_MOST_BATCH_BYTES = 2**28
_WITHHELD = "(words that quote other rows of the data, and are left to the traceback)"

_Result = TypeVar("_Result")
_Need = TypeVar("_Need")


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
        orders: dict[Hashable, dict[int, Order]] = {}
        questions: dict[Hashable, dict[int, Question]] = {}
        while answers:
            for index, answer in answers.items():
                try:
                    task = tasks[index]
                    need = task.throw(answer) if isinstance(answer, IrframeError) else task.send(answer)
                    if isinstance(need, Order):
                        orders.setdefault(need.fill, {})[index] = need
                    else:
                        questions.setdefault((need.space.batch_key, need.verdicts), {})[index] = need
                except StopIteration as stop:
                    outcomes[index] = stop.value
                except IrframeError as error:
                    outcomes[index] = error
            # Orders go first, so that every task that will ask the model has joined its batch.
            answers = _served(orders, _fill) if orders else _served(questions, self._answer)
        return [outcomes[index] for index in range(len(tasks))]

    def _answer(self, questions: list[Question]) -> list[Floats]:
        outputs = [self._predict(batch) for batch in _batches(questions, self._size(questions))]
        joined = outputs[0] if len(outputs) == 1 else np.concatenate(outputs)
        return cut(joined, (len(each.points) for each in questions))

    def _size(self, questions: list[Question]) -> int:
        preferred = self.model.adapter.batch_size
        if self.batch_size or not preferred or not questions[0].space.form:
            return self.batch_size or min(each.space.batch_size for each in questions)
        return max(1, min(preferred, _MOST_BATCH_BYTES // questions[0].space.input_bytes))

    def _predict(self, batch: list[Question]) -> Floats:
        parts = [(each.space, each.points) for each in batch]
        space, count, verdicts = batch[0].space, sum(len(points) for _, points in parts), batch[0].verdicts
        blamed = []

        def shown(index: int) -> str:
            owner, point = [(owner, point) for owner, points in parts for point in points][index]
            blamed.append((owner, point[None]))
            return owner.describe(point)

        try:
            ask = self.model.verdicts if verdicts else self.model.predict
            answers = ask(space.decode(parts), count, space.form, shown)
        except IrframeError as error:
            error.input = space.decode(blamed) if blamed else None
            if space.reveals(error.quoted):
                error.args = (str(error).replace(error.quoted, _WITHHELD),)
            raise
        if self.asked and not verdicts:
            self.asked(count)
        return answers


def _served(
    pools: dict[Hashable, dict[int, _Need]], serve: Callable[[list[_Need]], list[Any]]
) -> dict[int, Any]:
    """Empty the pools, and give each task's answer."""
    answers: dict[int, Any] = {}
    for pool in pools.values():
        answers.update(zip(pool, _apart_on_error(serve, list(pool.values())), strict=True))
    pools.clear()
    return dict(sorted(answers.items()))


def _apart_on_error(serve: Callable[[list[_Need]], list[Any]], needs: list[_Need]) -> list[Any]:
    try:
        return serve(needs)
    except IrframeError as error:
        if len(needs) == 1:
            return [error]
    return [_apart_on_error(serve, [need])[0] for need in needs]


def _fill(orders: list[Order]) -> list[Any]:
    return orders[0].fill([order.item for order in orders])


def _batches(questions: list[Question], size: int) -> Iterator[list[Question]]:
    batch: list[Question] = []
    room = size
    for space, points, verdicts in questions:
        while len(points):
            batch.append(Question(space, points[:room], verdicts))
            points, room = points[room:], room - len(batch[-1].points)
            if not room:
                yield batch
                batch, room = [], size
    if batch:
        yield batch
