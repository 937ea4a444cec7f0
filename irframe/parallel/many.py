"""Explaining a stream of instances, a group at a time, here or on workers."""

from collections import deque
from collections.abc import Iterable, Iterator, Sized
from contextlib import closing
from typing import Any

from msgspec.structs import replace

from irframe.api.records import Value
from irframe.errors import IrframeError, ModelError, SpecError, brief
from irframe.parallel.groups import Job, in_groups
from irframe.report.progress import progress_bar
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure


def explain_in_groups(
    job: Job,
    instances: Any,
    n_jobs: int | None,
    scheduler: Any,
    progress: bool | None,
    keep_going: bool,
) -> Iterator[Explanation | Failure]:
    """The results in order. A `Failure` among the instances stands for one that could not be read."""
    if isinstance(job.target, list | tuple):
        raise ModelError(
            "Many instances take one target=, for all of them. For several, call explain() on each."
        )
    if job.target is not None and job.engine.model.classes:
        job.engine.model.column(job.target)
    if n_jobs is not None and (isinstance(n_jobs, bool) or not hasattr(n_jobs, "__index__") or n_jobs == 0):
        raise SpecError(f"n_jobs= is a number of processes, or -1 for one on each core; not {brief(n_jobs)}.")
    if n_jobs is not None and scheduler is not None:
        raise SpecError("Give n_jobs= or scheduler=, not both: a cluster has its own number of workers.")
    return _in_order(
        job, job.engine.split(instances), n_jobs, scheduler, _count(instances), progress, keep_going
    )


def _in_order(
    job: Job,
    instances: Iterable[Any],
    n_jobs: int | None,
    scheduler: Any,
    total: int | None,
    progress: bool | None,
    keep_going: bool,
) -> Iterator[Explanation | Failure]:
    from irframe.parallel.workers import outcomes

    ids: deque[Value] = deque()

    def identified(instance: Any) -> Any:
        ids.append(job.engine.identify(instance) if keep_going else None)
        return instance

    groups = in_groups(map(identified, instances))
    with (
        progress_bar("explained", total, progress) as advance,
        closing(outcomes(job, groups, n_jobs, scheduler)) as results,
    ):
        for place, outcome in enumerate(results):
            advance(1)
            key = ids.popleft()
            if isinstance(outcome, Explanation):
                # One from a worker holds copies of the components and functions in the caller's spec.
                spec = job.engine.spec_for(
                    outcome.modality, job.engine.model.responder if outcome.response else None
                )
                if (
                    spec.surrogate != outcome.spec.surrogate and not job.engine.spec.surrogate
                ):  # a space's recipe
                    spec = spec.replace(sampler=outcome.spec.sampler, surrogate=outcome.spec.surrogate)
                yield outcome if outcome.spec is spec else replace(outcome, spec=spec)
            elif isinstance(outcome, Failure):
                if not keep_going:
                    raise IrframeError(f"Instance {place} (from 0): {outcome.message}")
                yield outcome
            elif keep_going:
                yield Failure(id=key, error=type(outcome).__name__, message=str(outcome))
            else:
                outcome.args = (f"Instance {place} (from 0): {outcome}",)
                raise outcome


def _count(instances: Any) -> int | None:
    shape: Any = getattr(instances, "shape", ())
    return int(shape[0]) if len(shape) else len(instances) if isinstance(instances, Sized) else None
