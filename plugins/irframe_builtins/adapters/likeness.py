"""A function that returns strings, as a hosted language model does."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, ClassVar

from irframe import Adapter, Scoring, Target
from irframe.api.adapter import as_responses
from irframe.errors import ModelError, blame, brief
from irframe_builtins._recipes import SOURCES

Measure = Callable[[str, str], float]


class LikenessAdapter(Adapter):
    """A function that returns a string for each input. Each is scored by how like the target it is.

    `irframe.with_likeness(function, measure)` gives it another measure than the words that the two share.
    """

    generic = True
    outputs = "responses"
    knows_reach = True  # probes would be paid for
    defaults: ClassVar = {
        **SOURCES,
        "sampler": "disputed:exact=false",
        "surrogate": "sparse:noisy=true",
        "tokeniser": "nested:refine=0",
        "segmenter": "slic:segments=16",
        "max_queries": 48,
    }

    def __init__(self, model: Any, measure: Measure | None = None) -> None:
        super().__init__(model)
        self._measure = measure

    @classmethod
    def claims_responder(cls, function: Any) -> bool:
        return True

    def scoring(self, batch: Any, response: str, targets: Sequence[Target]) -> Scoring:
        # Of a whole response, what another adds counts against it. A part need only be there.
        whole = [target.text == response.strip() for target in targets]
        measures = [self._measure or (shared_words if each else words_found) for each in whole]

        def scores(other: str) -> list[float]:
            with blame("The measure of likeness", ModelError):
                pairs = zip(measures, targets, strict=True)
                found = [float(measure(target.text, other.strip())) for measure, target in pairs]
            if not all(map(math.isfinite, found)):
                raise ModelError(f"The measure of likeness gave NaN or infinity for {brief(other, 80)}.")
            return found

        return Scoring(
            score=lambda batch: [scores(other) for other in as_responses(self(batch))],
            own=scores(response),
            units="likeness",
            measure=self._described(),
        )

    def _described(self) -> str:
        if not self._measure:
            return "the share of words, and of pairs of words, that the target has in common with a response"
        name = getattr(self._measure, "__name__", type(self._measure).__name__)
        return name if name.isidentifier() else "a function without a name"


def with_likeness(function: Any, measure: Measure) -> Adapter:
    """A function that returns strings, with `measure(target, response)` to say how alike two are."""
    if not callable(function) or not callable(measure):
        raise ModelError(
            "with_likeness() takes a function that returns strings, and a function of two strings; "
            f"not {brief(function, 80)} and {brief(measure, 80)}."
        )
    return LikenessAdapter(function, measure)


def shared_words(target: str, response: str) -> float:
    """Dice's coefficient."""
    one, other = _phrases(target), _phrases(response)
    return 2 * (one & other).total() / (one.total() + other.total())


def words_found(target: str, response: str) -> float:
    one = _phrases(target)
    return (one & _phrases(response)).total() / one.total()


def _phrases(text: str) -> Counter[str | tuple[str, str]]:
    """Words, and pairs of neighbours so that their order counts. A text without words stands for itself."""
    from irframe_builtins.text.tokenisers._words import find_words, fold

    words = [fold(text[start:end]) for start, end in find_words(text)] or [text]
    return Counter([*words, *pairwise(words)])
