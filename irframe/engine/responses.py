"""A model that responds, as the explanation of one instance sees it: a score for each target."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from irframe.api.adapter import Adapter, Target, Units
from irframe.api.arrays import Array, Floats
from irframe.api.space import Space, Task
from irframe.engine.cache import PredictionCache, Question
from irframe.errors import ModelError, brief
from irframe.models.model import Model
from irframe.results.parts import Response


class Scored(Model):
    def __init__(self, adapter: Adapter, space: Space, response: str, targets: Sequence[Any]) -> None:
        """`response` is to the instance of `space`. A target of None means all of it."""
        super().__init__(adapter)
        self.text, instance = str(response), space.locality.instance[None]
        self.targets = list(dict.fromkeys(_located(target, self.text) for target in targets))
        self.classes, self.width = [target.text for target in self.targets], len(self.targets)
        self.scoring = self._call(
            lambda batch: adapter.scoring(batch, response, self.targets), space.decode([(space, instance)])
        )
        self.cache = PredictionCache(scorer=self.start)
        self.cache.add(space, instance, self._checked([self.scoring.own], 1, lambda _: "the instance itself"))

    @property
    def kind(self) -> str:
        return "values"

    @property
    def units(self) -> Units:
        units: Units = self.scoring.units
        return units

    def start(self, batch: Any, count: int, shown: Callable[[int], str]) -> Callable[[], Floats]:
        scores = self._checked(self._call(self.scoring.score, batch), count, shown)
        return lambda: scores

    def column(self, target: Any) -> int:
        return self.targets.index(_located(target, self.text))

    def response(self, column: int) -> Response:
        return Response(text=self.text, span=self.targets[column].span, measure=self.scoring.measure)


def first_answer(model: Model, space: Space) -> Task[Array | None]:
    """The response to the instance, or its outputs. It is asked about alone, since calls may turn out to be dear."""
    try:
        answer: Array = yield Question(space, space.locality.instance[None], start=model.respond)
    except ModelError as error:
        error.args = (space.refusal(str(error)),)
        raise
    return answer if answer.size else None


def check_request(model: Model, targets: Sequence[Any]) -> None:
    """Refuse what makes no sense for a model that responds."""
    given = {"classes": model.given_classes, "threshold": model.threshold, "units": model.given_units}
    for name in (name for name, value in given.items() if value is not None):
        raise ModelError(f"The model {model.adapter.name} responds with text. Leave {name}= out.")
    for target in targets:
        if target is not None and not (isinstance(target, str) and target.strip()):
            raise ModelError(f"target= is a part of the response or another response, not {brief(target)}.")


def _located(target: str | None, response: str) -> Target:
    """A part's first place as whole words, since "no" is not meant of "not". Some scripts do not space their words."""
    text = (response if target is None else target).strip()
    if not text:
        raise ModelError("The model's response is empty. Name another to explain, with target=.")
    joined = r"[^\W_\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff]"
    edge = rf"(?:(?<!{joined})|(?!{joined}))"
    found = re.search(edge + re.escape(text) + edge, response)
    return Target(text, found.span() if found else None)
