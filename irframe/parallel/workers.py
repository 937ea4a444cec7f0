"""Choosing where groups are explained, and running them on joblib's workers."""

import os
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from functools import cache
from typing import Any

import numpy as np

from irframe.errors import ModelError, require
from irframe.parallel.groups import Job, Outcome
from irframe.parallel.serialisation import WorkerJob, pack_group, pack_job, unpack_outcomes

# joblib reads its input on another thread and does not wait for a slow consumer, so it is fed a window at a time.
_WINDOW_GROUPS, _WINDOW_BYTES = 24, 2**26  # for each worker

_jobs: dict[str, WorkerJob] = {}
"""In a worker, the latest job."""


def outcomes(
    job: Job, groups: Iterable[list[Any]], n_jobs: int | None, scheduler: Any
) -> Generator[Outcome, None, None]:
    """The outcome for each instance, in order."""
    workers = 1
    if scheduler is None and (n_jobs is not None or "joblib" in sys.modules):
        import joblib

        backend, configured = joblib.parallel.get_active_backend()
        workers = joblib.effective_n_jobs(n_jobs or configured or 1)
        if type(backend).__name__ == "DaskDistributedBackend" and (n_jobs or configured or 1) != 1:
            scheduler = backend.client  # joblib's own way would not outlive a worker
    if scheduler is not None:
        require("distributed", "dask")
        from irframe.parallel.cluster import on_cluster

        yield from on_cluster(job, groups, scheduler)
    elif workers > 1:
        yield from _on_joblib(job, groups, workers)
    else:
        for group in groups:
            yield from job.explain(group)


def _on_joblib(job: Job, groups: Iterable[list[Any]], workers: int) -> Iterator[Outcome]:
    import joblib

    backend, token = joblib.parallel.get_active_backend()[0], uuid.uuid4().hex
    # joblib writes an array to one mapped file, and gives each task only that file's name.
    packed = job if getattr(backend, "uses_threads", False) else np.frombuffer(pack_job(job), np.uint8)
    streams = getattr(backend, "supports_return_generator", False)
    settings = {"return_as": "generator" if streams else "list", "max_nbytes": 0, "batch_size": 1}
    try:
        with joblib.Parallel(workers, **settings) as parallel:
            for window in _windows(map(pack_group, groups), workers):
                results = parallel(
                    joblib.delayed(_explain)(token, packed, group, os.getpid()) for group in window
                )
                try:
                    for result in results:
                        yield from unpack_outcomes(result)
                finally:
                    with warnings.catch_warnings(action="ignore"):  # that the caller has stopped early
                        del results
    except BrokenExecutor as error:
        raise ModelError(
            "A worker died: the model crashed, or memory ran out. Try a lower n_jobs=."
        ) from error
    finally:
        _jobs.pop(token, None)


def _windows(groups: Iterable[bytes], workers: int) -> Iterator[list[bytes]]:
    window: list[bytes] = []
    for group in groups:
        window.append(group)
        full = len(window) >= _WINDOW_GROUPS * workers or sum(map(len, window)) > _WINDOW_BYTES * workers
        if full and not len(window) % workers:
            yield window
            window = []
    if window:
        yield window


def _explain(token: str, packed: Any, group: bytes, caller: int) -> bytes:
    if os.getppid() == caller:
        _leave_with(caller)
    if (job := _jobs.get(token)) is None:
        for earlier in list(_jobs)[:-1]:  # one other is kept, for two streams that are read in turn
            _jobs.pop(earlier, None)
        job = _jobs.setdefault(token, WorkerJob(packed))
    return job.explain(group)


@cache
def _leave_with(caller: int) -> None:
    """End this worker when the caller is killed. joblib would leave it idle for minutes, holding the model."""

    def watch() -> None:
        while os.getppid() == caller:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
