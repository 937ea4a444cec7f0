"""Running groups on a Dask cluster."""

import logging
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker

from irframe.errors import IrframeError, blame, brief
from irframe.parallel.groups import Job, Outcome, without_crashes
from irframe.parallel.serialisation import WorkerJob, pack_group, pack_job, unpack_outcomes

_AHEAD = 4  # groups for each thread of the cluster
_PATIENCE = 60  # seconds to wait for a worker, when there is none
_POLL = 1  # seconds between looks at whether there is any


class _JobPlugin(WorkerPlugin):  # type: ignore[misc]
    """The scheduler gives a plugin to each worker once, also to one that joins late. No worker's death loses it."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    def setup(self, worker: Any) -> None:
        self.job, self.packed = WorkerJob(self.packed), b""


class _ReleasePlugin(SchedulerPlugin):  # type: ignore[misc]
    """Takes a job back from the cluster if its client goes without doing so."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self.client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)


def on_cluster(job: Job, groups: Iterable[list[Any]], scheduler: Any) -> Iterator[Outcome]:
    """The outcomes in order. `scheduler` is a client, which is left open, or an address or a cluster."""
    with ExitStack() as stack:
        cluster, ahead = _Cluster(job, scheduler, stack), _AHEAD
        for place, group in enumerate(groups):
            if not place % ahead:  # workers come and go
                ahead = _AHEAD * max(1, cluster.threads())
            cluster.pending.append((group, cluster.submit(group)))
            while len(cluster.pending) >= ahead:
                yield from cluster.next_outcomes()
        while cluster.pending:
            yield from cluster.next_outcomes()


class _Cluster:
    """A cluster that holds one job until `stack` closes."""

    def __init__(self, job: Job, scheduler: Any, stack: ExitStack) -> None:
        self.name, self.culprit = f"irframe-{uuid.uuid4().hex}", f"The Dask cluster {brief(scheduler, 80)}"
        self.pending: deque[tuple[list[Any], Any]] = deque()
        with blame(self.culprit, IrframeError):
            self.client = scheduler
            if not isinstance(scheduler, Client):
                self.client = stack.enter_context(Client(scheduler, set_as_default=False, timeout=10))
            self._need_a_worker()
            stack.callback(self._release)
            self.client.register_plugin(_ReleasePlugin(self.name, self.client.id), name=self.name)
            self.client.register_plugin(_JobPlugin(pack_job(job)), name=self.name)

    def threads(self) -> int:
        with blame(self.culprit, IrframeError):
            return sum(self.client.nthreads().values())

    def submit(self, group: list[Any]) -> Any:
        with blame(self.culprit, IrframeError):
            return self.client.submit(_explain, self.name, pack_group(group), pure=False)

    def next_outcomes(self) -> Iterable[Outcome]:
        group, future = self.pending.popleft()
        if (outcomes := self._result(future)) is not None:
            return outcomes
        for (
            _,
            other,
        ) in self.pending:  # Dask blames every task of a worker that dies, so the rest finish first
            self._result(other)
        return without_crashes(group, lambda some: self._result(self.submit(some)))

    def _result(self, future: Any) -> list[Outcome] | None:
        """None if Dask has given the task up, as several workers died with it."""
        with blame(self.culprit, IrframeError):
            while True:
                try:
                    future.exception(timeout=_POLL)
                    return unpack_outcomes(future.result(timeout=_PATIENCE))  # it can be lost on its way
                except KilledWorker:
                    return None
                except TimeoutError:
                    self._need_a_worker()

    def _need_a_worker(self) -> None:
        if not self.threads():
            logging.getLogger("irframe").warning(
                "%s has no workers. Waiting up to %d seconds for one.", self.culprit, _PATIENCE
            )
            try:
                self.client.wait_for_workers(1, timeout=_PATIENCE)
            except TimeoutError:
                raise IrframeError(
                    f"{self.culprit} has had no workers for {_PATIENCE} seconds. Start some, and run it again."
                ) from None

    def _release(self) -> None:
        with suppress(Exception):  # a cluster that has gone holds nothing, and its error is on its way
            self.client.cancel([future for _, future in self.pending])
            self.client.unregister_scheduler_plugin(self.name)
            self.client.unregister_worker_plugin(self.name)


def _explain(name: str, group: bytes) -> bytes:
    job: WorkerJob = get_worker().plugins[name].job
    return job.explain(group)
