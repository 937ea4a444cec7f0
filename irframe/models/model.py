"""A model of any library, with checked outputs and named classes."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, get_args

import numpy as np

from irframe.api.adapter import OutputKind, Units, as_responses, built, has_strings
from irframe.api.arrays import Array, Floats
from irframe.api.decisions import CutOff, Decider
from irframe.api.fitting import linked
from irframe.api.units import log_odds
from irframe.errors import ModelError, blame, brief, unknown
from irframe.models.outputs import (
    as_matrix,
    from_labels,
    independent,
    interpreted,
    named_columns,
    unlike_probabilities,
)
from irframe.models.recognition import adapt, ask_adapters, responder_for


class Model:
    forecasts = False
    """Outputs that are not probabilities are taken for values, and not refused."""

    def __init__(
        self,
        model: Any,
        classes: Iterable[Any] | None = None,
        outputs: str | None = None,
        threshold: float | Mapping[str, float] | None = None,
        units: Units | None = None,
    ) -> None:
        if outputs is not None and outputs not in get_args(OutputKind):
            raise ModelError(unknown("kind of outputs", outputs, get_args(OutputKind)))
        if classes is not None and (isinstance(classes, str) or not isinstance(classes, Iterable)):
            raise ModelError(f"classes= must be a list with a name for each output, not {brief(classes)}.")
        self.adapter = adapt(model)
        may_respond = "responses" in (outputs, self.adapter.outputs) or (classes is None and outputs is None)
        self.responder = responder_for(self.adapter) if may_respond else None
        """The adapter that would score its responses, unless it is known to give none."""
        if outputs == "responses":
            if self.responder is None:
                raise ModelError(f"No adapter scores responses of {self.adapter.name}. Leave outputs= out.")
            self.adapter = self.responder
        self._library_settings = list(ask_adapters(lambda cls: cls.library_settings()).values())
        self.given_classes = None if classes is None else list(classes)
        self.given_outputs = outputs
        self.found_outputs: OutputKind | None = None
        if self.given_classes and len(set(map(str, self.given_classes))) < len(self.given_classes):
            raise ModelError(f"classes= names a class twice: {brief(self.given_classes)}.")
        known = self.adapter.classes
        if known is not None and self.given_classes is not None:
            self._check_names(list(known), self.given_classes)
        self.classes = (
            self.given_classes if classes is not None else None if known is None else _distinct(known)
        )
        self.width: int | None = None
        """How many outputs there are, once the model has answered."""
        self._guessing = True
        self.threshold, self.given_units = threshold, units
        if threshold is not None and self.classes:  # so that a misspelt class fails before any query
            self._stated_cut_off(len(self.classes))

    @property
    def kind(self) -> str | None:
        return self.given_outputs or self.adapter.outputs or self.found_outputs

    @property
    def exclusive(self) -> bool:
        """Whether the outputs are rival classes, of which the model chooses one."""
        return self.kind != "values" and not self.adapter.multilabel and (self.width or 0) > 1

    @property
    def units(self) -> Units:
        if self.given_units:
            return self.given_units
        if self.kind == "values" or not (self.exclusive or self.adapter.multilabel):
            return "value"
        return "score" if self.kind == "scores" else "label" if self.kind == "labels" else "probability"

    @property
    def probabilities(self) -> bool:
        """Whether the outputs add up to 1 over rival classes."""
        return self.exclusive and self.kind != "scores"

    def in_units(self, outputs: Floats) -> Floats:
        """Outputs as they are explained. Decisions are made from the model's own."""
        if not self.given_units:
            return outputs
        if self.kind in ("scores", "labels") or (outputs.size and np.abs(outputs - 0.5).max() > 0.5 + 1e-6):
            given = self.kind if self.kind in ("scores", "labels") else "numbers outside 0 to 1"
            raise ModelError(
                f"units='log-odds' needs probabilities, and the model gives {given}. Leave it out."
            )
        return log_odds(outputs)

    def from_units(self, values: Floats) -> Floats:
        return linked(values, "logit" if self.given_units else "identity")

    def decider(self, column: int | None = None) -> Decider | None:
        """What decides, if anything does. Where the outputs are no rivals, the decision is about `column`."""
        assert self.width
        stated = self._stated_cut_off(self.width)
        asks = self.adapter.decides and self.kind != "values"
        if self.exclusive:
            known = self.adapter.threshold
            own = CutOff(self._own_classes().index(known[0]), known[1]) if known else None
            labels = self.classes or range(self.width)
            return Decider(labels=labels, cut_off=stated or own, asks_model=asks and not stated)
        if stated and column in (None, stated.column):
            return Decider(labels=(False, True), cut_off=stated, yes_or_no=True)
        if self.adapter.multilabel and column is not None:
            usual = CutOff(column, 0.0 if self.units == "score" else 0.5)
            return Decider(labels=(False, True), cut_off=usual, yes_or_no=True, asks_model=asks)
        return None

    def verdicts(self, batch: Any, count: int, shown: Callable[[int], str]) -> Floats:
        """(count, c) flags: the outputs that the model's own `predict` decides for."""
        raw = named_columns(self._call(self.adapter.decide, batch))[0]
        if not self.adapter.multilabel:
            if (flags := from_labels(raw, self._own_classes())) is not None:
                return as_matrix(flags, count, shown)
        elif (states := as_matrix(raw, count, shown)).shape[1] == self.width:
            return states
        raise ModelError(
            f"The decisions of {self.adapter.name}.predict are not among its classes, "
            f"{brief(self._own_classes(), 80)}. Name its outputs, in order, with classes=."
        )

    def predict(self, batch: Any, count: int, shown: Callable[[int], str]) -> Floats:
        """The (count, c) outputs for a batch. `shown` describes the input at a position, for errors."""
        return self.start(batch, count, shown)()

    def start(self, batch: Any, count: int, shown: Callable[[int], str]) -> Callable[[], Floats]:
        """As `predict`, but outputs on another device are waited for only when the result is called."""
        if self.adapter.outputs == "responses":
            raise ModelError(
                f"This needs a model of numbers or labels, and {self.adapter.name} responds with text."
            )
        return self._started(self._call(self.adapter, batch), count, shown)

    def respond(self, batch: Any, count: int, shown: Callable[[int], str]) -> Callable[[], Array]:
        """As `start`, but responses are taken too, as (count, 1) objects."""
        raw, guessing = self._call(self.adapter, batch), self._guessing
        if self.adapter.outputs == "responses" or (self.width is None and has_strings(raw)):
            responses = np.array(as_responses(raw, count), object)[:, None]
            return lambda: responses
        try:
            read = self._started(raw, count, shown)
        except ModelError:
            if getattr(raw, "shape", None) is None:
                raise
            return lambda: np.empty(
                (count, 0)
            )  # a whole batch will show better what is wrong with such an array
        self._guessing = guessing  # the instance alone is too little to tell what the outputs are
        return read

    def _started(self, raw: Any, count: int, shown: Callable[[int], str]) -> Callable[[], Floats]:
        tensor = getattr(raw, "logits", raw)
        if getattr(tensor, "is_cpu", True):
            outputs = self._checked(raw, count, shown)
            return lambda: outputs
        kept = tensor.detach().clone()  # a compiled network writes its next outputs over these
        return lambda: self._checked(self._call(lambda there: there.cpu(), kept), count, shown)

    def _checked(self, raw: Any, count: int, shown: Callable[[int], str]) -> Floats:
        raw, names = named_columns(raw)
        if names is not None and self.classes is None:
            self.classes = names
        elif names is not None and self.classes is not None and set(names) == set(self.classes):
            raw = np.asarray(raw)[:, [names.index(name) for name in self.classes]]
        matrix = self._by_class(raw, count, shown)
        width = matrix.shape[1]
        if self.classes is not None and len(self.classes) != width:
            raise ModelError(
                f"There are {len(self.classes)} class names, {brief(self.classes, 80)}, and the model returns "
                f"{width} column{'s' * (width > 1)}. Give classes= one name for each."
            )
        if self.width not in (None, width):
            raise ModelError(f"The model returned {self.width} columns before, and {width} for {shown(0)}.")
        amounts = self.forecasts and self.given_classes is None
        unsaid = self._guessing and self.kind is None and not self.adapter.multilabel
        if unsaid and (unlike_probabilities(matrix) if amounts else independent(matrix)):
            self.found_outputs = "values"
        self.width, self._guessing = width, False
        if self.found_outputs == "values":  # logits may start within 0..1 by chance
            within = matrix.min() >= 0 and matrix.max() <= 1
            return matrix if amounts or within else interpreted(matrix, None, shown)
        return interpreted(matrix, self.kind, shown, self.adapter.multilabel)

    def label(self, column: int) -> Any:
        """An output's name. A lone score has none."""
        return self.classes[column] if self.classes else column if self.width != 1 else None

    def column(self, target: Any) -> int:
        """Which output a class label means. Labels are never taken for positions."""
        labels = self.classes or list(range(self.width or 0))
        if isinstance(target, Hashable) and target in labels:
            return labels.index(target)
        if str(target) in (words := list(map(str, labels))):
            return words.index(str(target))
        if self.width == 1 and not self.classes:
            raise ModelError(
                f"The model returns one score, so there is no class {brief(target)}. "
                "Leave target= out, and give threshold= as a plain number."
            )
        raise ModelError(
            unknown("target", target, labels) + ("" if self.classes else " Name the outputs with classes=.")
        )

    def _by_class(self, raw: Any, count: int, shown: Callable[[int], str]) -> Floats:
        """The outputs as a matrix, in which a label or one score for two classes has a column for each class."""
        classes = self.classes or ()
        if self.adapter.multilabel:
            return as_matrix(raw, count, shown)
        if self.kind == "labels" or (self.kind is None and len(classes) > 1):
            if (flags := from_labels(raw, self._own_classes() if classes else ())) is not None:
                self.found_outputs = "labels"
                return as_matrix(flags, count, shown)
            if self.kind == "labels":
                raise ModelError(
                    f"The model must return one of its classes, {brief(classes, 80)}, for each input, and returned "
                    f"{brief(raw, 80)}. Name them all in classes=."
                ).quoting(brief(raw, 80))
        matrix = as_matrix(raw, count, shown)
        if (
            matrix.shape[1] == 1
            and len(classes) == 2
            and {"scores", "logits"} & {self.kind, self.adapter.outputs}
        ):
            return np.hstack([np.zeros_like(matrix) if self.kind == "logits" else -matrix, matrix])
        return matrix

    def _call(self, method: Callable[..., Any], batch: Any) -> Any:
        batch = built(batch, unless=self.adapter.builds)
        with blame(f"The model {self.adapter.name}", ModelError), ExitStack() as stack:
            for enter in self._library_settings:
                stack.enter_context(enter())
            return method(batch)

    def _own_classes(self) -> list[Any]:
        """The classes as the model itself spells them."""
        known = self.adapter.classes
        return list(known if known is not None else self.classes or range(self.width or 0))

    def _stated_cut_off(self, width: int) -> CutOff | None:
        if self.threshold is None:
            return None
        if isinstance(self.threshold, Mapping):
            ((name, value),) = self.threshold.items()
            cut_off = CutOff(self.column(name), value)
        elif width == 1 or self.adapter.default_output is not None:
            cut_off = CutOff(self.adapter.default_output or 0, self.threshold)
        else:
            example = {str(self.label(width - 1)): self.threshold}
            raise ModelError(f"The model has {width} outputs, so threshold= must name one, as in {example}.")
        if self.probabilities and not 0 < cut_off.value <= 1:
            raise ModelError(f"threshold= is a probability, above 0 and up to 1; not {cut_off.value:g}.")
        return cut_off

    def _check_names(self, known: list[Any], given: list[Any]) -> None:
        own, new = [str(name) for name in known], [str(name) for name in given]
        if own != new and sorted(own) == sorted(new):
            raise ModelError(
                f"classes= has the model's own classes in another order. Its order is {brief(own)}."
            )


def _distinct(names: Iterable[Any]) -> list[Any]:
    """Names that each mean one output. Some ImageNet models call both the bird and the machine "crane"."""
    columns: dict[Any, int] = {}
    return [
        name if columns.setdefault(name, column) == column else f"{name} ({column})"
        for column, name in enumerate(names)
    ]
