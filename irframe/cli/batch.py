"""The part of `irframe explain` that runs the model, for many instances."""

import hashlib
import json
import math
import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import cached_property
from itertools import groupby, islice, tee
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import msgspec

from irframe.api.records import fingerprint
from irframe.api.space import Task
from irframe.cli.inputs import Inputs, open_inputs
from irframe.cli.models import load_model, model_file
from irframe.cli.readers import Reading
from irframe.cli.saved import read_results
from irframe.cli.streams import with_flags
from irframe.engine.responses import first_answer
from irframe.errors import InputError
from irframe.explainer import Explainer
from irframe.parallel.groups import CRASHED
from irframe.results.comparison import Comparison
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure

RUN_PARTS = ("input", "--data", "model", "settings")


class Outline(NamedTuple):
    instances: int
    group: int
    """Begin at a multiple of this, and instances share their batches as they do in a whole run."""
    run: str
    """A digest of each of `RUN_PARTS`, which decide the results."""


class Line(NamedTuple):
    place: int
    text: str
    failure: str | None


@attrs.frozen(kw_only=True, slots=False)
class Batch:
    """What the command's arguments name. Nothing is loaded before it is used, so another process can do that."""

    path: Path | None
    data: Path | None
    model: str
    reading: Reading
    settings: dict[str, Any]
    """For `Explainer`."""
    options: dict[str, Any]
    """For `Explainer.stream`."""

    @cached_property
    def _predictor(self) -> Any:
        return load_model(self.model)

    @cached_property
    def _opened(self) -> tuple[Inputs, Any]:
        assert self.path
        return open_inputs(
            self.path, self.data, self._predictor, self.reading, self.settings["spec"].modality
        )

    @property
    def inputs(self) -> Inputs:
        return self._opened[0]

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self._predictor, self._opened[1] if self.data else None, **self.settings)

    def outline(self) -> Outline:
        return Outline(self.inputs.count, self.inputs.group, self._run)

    def lines(self, places: Sequence[int], alone: int = 0) -> Generator[Line, None, None]:
        """A line for each of these instances. The first `alone` are explained one at a time."""
        instances, pending = self.inputs.pick(places), iter(places)
        for size in [*[1] * alone, None]:
            with closing(self._stream(islice(instances, size))) as outcomes:
                yield from (self.line(next(pending), outcome) for outcome in outcomes)

    def line(self, place: int, outcome: Explanation | Failure) -> Line:
        failure = with_flags(outcome.message) if isinstance(outcome, Failure) else None
        if failure is not None:
            outcome = msgspec.structs.replace(outcome, message=failure)
        fields = msgspec.to_builtins(outcome) if failure is not None else json.loads(outcome.to_json())
        fields.pop("source", None)
        source = {"run": self._run, "file": str(self.inputs.file_of(place)), "index": place}
        return Line(place, json.dumps({"source": source, **fields}) + "\n", failure)

    def crashed(self, place: int) -> Line:
        """The line for an instance that ended the process."""
        key = self.explainer.engine.identify(next(self.inputs.pick([place])))
        return self.line(place, Failure(id=key, error="ModelError", message=CRASHED))

    def changes_since(self, path: Path, lines: int) -> str | None:
        """How the model differs from the one that wrote a file, since it can change behind the code that loads it.

        It is asked about every instance there. The group whose outputs moved most, and the last, are explained again.
        """
        results = islice(read_results(path), lines)
        saved, ahead = tee(each for each in results if isinstance(each, Explanation))
        pairs = zip(saved, self.inputs.pick(map(_place, ahead)), strict=True)
        run = self.explainer.engine.scheduler()
        most, moved, last = 0.0, [], []
        for _, members in groupby(pairs, lambda pair: _place(pair[0]) // self.inputs.group):
            group = list(members)
            drifts = run.finish_all([self._drift(*pair) for pair in group])
            last = [explanation for explanation, _ in group]
            if (drift := max(each if isinstance(each, float) else math.inf for each in drifts)) > most:
                most, moved = drift, last
        return self.changes_in(moved) or (None if moved is last else self.changes_in(last))

    def changes_in(self, saved: list[Explanation]) -> str | None:
        """The first way in which these explanations no longer hold."""
        with closing(self._stream(self.inputs.pick(map(_place, saved)))) as outcomes:
            for then, now in zip(saved, outcomes, strict=False):
                if isinstance(now, Failure):
                    raise InputError(f"Instance {_place(then)} was explained, and now fails: {now.message}")
                if differences := Comparison(then, now).differences:
                    return f"Instance {_place(then)}: {differences[0]}"
        return None

    def _drift(self, saved: Explanation, instance: Any) -> Task[float]:
        engine = self.explainer.engine
        if saved.response:
            space = engine.open(instance, engine.model.responder).space
            own = yield from first_answer(engine.model, space)
            return float(own is None or own.tolist() != [[saved.response.text]])
        outputs = yield from engine.oracle(engine.open(instance).space).own()
        column = 0 if saved.target is None else self.explainer.model.column(saved.target)
        return abs(float(self.explainer.model.in_units(outputs)[column]) - saved.prediction)

    def _stream(self, instances: Iterable[Any]) -> Generator[Explanation | Failure, None, None]:
        yield from self.explainer.stream(instances, **self.options, progress=False)

    @cached_property
    def _run(self) -> str:
        inputs, model = self.inputs, self.explainer.model
        code = model_file(self.model)
        spec = self.explainer.engine.spec_for(inputs.modality).to_mapping()
        names = [str(each.relative_to(inputs.path)) for each in inputs.files]
        settings = spec, self.options["target"], model.given_classes, model.given_outputs, self.reading
        parts = (
            fingerprint(*names, *map(_digest, inputs.files)),
            _digest(self.data),
            fingerprint(_digest(code), "" if code == Path(self.model) else self.model.rpartition(":")[2]),
            fingerprint(repr(settings)),
        )
        return "-".join(part[:10] for part in parts)


def _place(explanation: Explanation) -> int:
    assert explanation.source
    return int(explanation.source["index"])


def _digest(path: Path | None) -> str:
    try:
        with open(path or os.devnull, "rb") as file:  # noqa: PTH123
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # whatever reads it will say so
        return "unread"
