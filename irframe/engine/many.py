"""Explaining a stream of instances, a group at a time."""

from collections.abc import Iterator, Sized
from itertools import islice
from typing import TYPE_CHECKING, Any

from irframe.engine.loop import investigate
from irframe.engine.run import Run
from irframe.errors import IrframeError, ModelError
from irframe.report.progress import progress_bar
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure

if TYPE_CHECKING:
    from irframe.engine.explainer import Explainer

_GROUP = 16


def explain_in_groups(
    explainer: "Explainer",
    instances: Any,
    target: Any,
    n_jobs: int | None,
    scheduler: Any,
    progress: bool | None,
    keep_going: bool,
) -> Iterator[Explanation | Failure]:
    if isinstance(target, list | tuple):
        raise ModelError(
            "Many instances take one target=, for all of them. For several, call explain() on each."
        )
    total = (
        instances.shape[0]
        if hasattr(instances, "shape")
        else len(instances)
        if isinstance(instances, Sized)
        else None
    )
    stream = explainer.spaces.split(instances)
    run = Run(explainer.model, explainer.spec.batch_size)
    with progress_bar("explained", total, progress) as advance:
        while group := list(islice(stream, _GROUP)):
            for outcome in run.finish_all(
                [investigate(each, target, explainer.spaces, run) for each in group]
            ):
                if isinstance(outcome, IrframeError) and not keep_going:
                    raise outcome
                advance(1)
                yield (
                    Failure(error=type(outcome).__name__, message=str(outcome))
                    if isinstance(outcome, IrframeError)
                    else outcome[0]
                )
