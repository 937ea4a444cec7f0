"""Running groups on a Dask cluster."""

import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

from distributed import Client, WorkerPlugin, get_worker

from irframe.errors import IrframeError, blame, brief
from irframe.parallel.groups import Job, Outcome
from irframe.parallel.serialisation import WorkerJob, pack_group, pack_job, unpack_outcomes

_AHEAD = 4  # groups for each thread of the cluster
_PATIENCE = 60  # seconds to wait for a first worker


class _JobPlugin(WorkerPlugin):  # type: ignore[misc]
    """The scheduler gives a plugin to each worker once, also to one that joins late. No worker's death loses it."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    def setup(self, worker: Any) -> None:
        self.job, self.packed = WorkerJob(self.packed), b""


def on_cluster(job: Job, groups: Iterable[list[Any]], scheduler: Any) -> Iterator[Outcome]:
    """The outcomes in order. `scheduler` is a client, which is left open, or an address or a cluster."""
    name = f"irframe-{uuid.uuid4().hex}"
    pending: deque[Any] = deque()
    culprit = f"The Dask cluster {brief(scheduler, 80)}"
    with ExitStack() as stack:
        with blame(culprit, IrframeError):
            client = scheduler
            if not isinstance(scheduler, Client):
                client = stack.enter_context(Client(scheduler, set_as_default=False, timeout=10))
            client.wait_for_workers(1, timeout=_PATIENCE)
            stack.callback(_tidy, client, name, pending)
            client.register_plugin(_JobPlugin(pack_job(job)), name=name)
        ahead = _AHEAD
        for place, group in enumerate(groups):
            with blame(culprit, IrframeError):
                if not place % ahead:  # workers come and go
                    ahead = _AHEAD * max(1, sum(client.nthreads().values()))
                pending.append(client.submit(_explain, name, pack_group(group), key=f"{name}-{place}"))
            while len(pending) >= ahead:
                yield from _next(pending, culprit)
        while pending:
            yield from _next(pending, culprit)


def _next(pending: deque[Any], culprit: str) -> list[Outcome]:
    with blame(culprit, IrframeError):
        return unpack_outcomes(pending.popleft().result())


def _tidy(client: Any, name: str, pending: deque[Any]) -> None:
    with suppress(Exception):  # a cluster that has gone has nothing to tidy, and its error is on its way
        client.cancel(list(pending))
        client.unregister_worker_plugin(name)


def _explain(name: str, group: bytes) -> bytes:
    job: WorkerJob = get_worker().plugins[name].job
    return job.explain(group)
