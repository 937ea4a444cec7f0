"""`Explainer` and `explain`: the way in from Python."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, overload

from irframe.composition.spec import Spec
from irframe.engine.engine import Engine
from irframe.engine.loop import Trace
from irframe.errors import ModelError
from irframe.models.model import Model
from irframe.parallel.groups import Job
from irframe.parallel.many import explain_in_groups
from irframe.report.progress import progress_bar
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure


class Explainer:
    """Explains the predictions of one model, which must not change while the explainer is in use.

    `data` holds the reference rows of a table. `spec` is a `Spec`, a TOML file or a preset's name, and
    `settings` are keywords of `Spec` that override it. `classes` names the model's outputs, and `outputs`
    says that they are "logits" or "values" if they are not probabilities.
    """

    def __init__(
        self,
        model: Any,
        data: Any = None,
        *,
        spec: Spec | str | os.PathLike[str] | None = None,
        classes: Iterable[Any] | None = None,
        outputs: str | None = None,
        **settings: Any,
    ) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        self.spec = Spec(**given) if spec is None else Spec.load(spec).replace(**given)
        self.model = Model(model, classes, outputs, self.spec.threshold, self.spec.units)
        self.engine = Engine(self.model, self.spec, data)

    def __repr__(self) -> str:
        return f"Explainer({self.model.adapter.name}, spec={self.spec!r})"

    @overload
    def explain(self, instance: Any, target: list[Any], *, progress: bool = False) -> list[Explanation]: ...
    @overload
    def explain(
        self, instance: Any, target: str | float | None = None, *, progress: bool = False
    ) -> Explanation: ...
    def explain(self, instance: Any, target: Any = None, *, progress: bool = False) -> Any:
        """Explain the predicted class, or `target`. A list of targets gives a list, from the same queries."""
        explanations = [trace.explanation for trace in self._traces(instance, target, progress, {})]
        return explanations if isinstance(target, list | tuple) else explanations[0]

    def trace(self, instance: Any, target: Any = None, **changes: Any) -> Trace:
        """An explanation with its points, answers, design and fit. `changes` are to the seed or the components."""
        if isinstance(target, list | tuple):
            raise ModelError("A trace or an audit takes one target=. For several, run it for each.")
        return self._traces(instance, target, False, changes)[0]

    def _traces(self, instance: Any, target: Any, progress: bool, changes: dict[str, Any]) -> list[Trace]:
        with progress_bar("queries", None, progress) as advance:
            _, task = self.engine.start(instance, target, **changes)
            return self.engine.scheduler(advance).finish(task)

    def explain_many(
        self,
        instances: Any,
        target: Any = None,
        *,
        n_jobs: int | None = None,
        scheduler: Any = None,
        progress: bool | None = None,
    ) -> list[Explanation]:
        """Explain each row of a table, or each item of any iterable, in order. The first failure raises."""
        job = Job(self.engine, target)
        outcomes = explain_in_groups(job, instances, n_jobs, scheduler, progress, keep_going=False)
        return [outcome for outcome in outcomes if isinstance(outcome, Explanation)]

    def stream(
        self,
        instances: Any,
        target: Any = None,
        *,
        n_jobs: int | None = None,
        scheduler: Any = None,
        progress: bool | None = None,
    ) -> Iterator[Explanation | Failure]:
        """As `explain_many`, but yield each result as it is ready, and a `Failure` for a bad instance."""
        job = Job(self.engine, target)
        return explain_in_groups(job, instances, n_jobs, scheduler, progress, keep_going=True)


def explain(model: Any, instance: Any, data: Any = None, *, target: Any = None, **settings: Any) -> Any:
    """Explain one prediction: `Explainer(model, data, **settings).explain(instance, target)`."""
    return Explainer(model, data, **settings).explain(instance, target)
