"""Choosing where groups are explained, and running them on joblib's workers."""

import os
import sys
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from irframe.errors import require
from irframe.parallel.groups import Job, Outcome, without_crashes
from irframe.parallel.serialisation import WorkerJob, pack_group, pack_job, unpack_group, unpack_outcomes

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
    task = partial(joblib.delayed(_explain), token, packed, os.getpid())

    def until_a_crash(window: Iterable[bytes]) -> Iterator[list[Outcome]]:
        with suppress(BrokenExecutor):
            results = parallel(map(task, window))
            try:
                yield from map(unpack_outcomes, results)
            finally:
                with warnings.catch_warnings(action="ignore"):  # that the caller has stopped early
                    del results

    def alone(group: list[Any]) -> list[Outcome] | None:
        found = list(until_a_crash([pack_group(group)]))
        return found[0] if found else None

    try:
        with joblib.Parallel(workers, **settings) as parallel:
            for window in _windows(map(pack_group, groups), workers):
                while window:
                    for found in until_a_crash(window.copy()):
                        window.popleft()
                        yield from found
                    # Any that are left were lost in a crash, and the first few were running.
                    for _ in range(min(workers, len(window))):
                        yield from without_crashes(unpack_group(window.popleft()), alone)
    finally:
        _jobs.pop(token, None)


def _windows(groups: Iterable[bytes], workers: int) -> Iterator[deque[bytes]]:
    window: deque[bytes] = deque()
    for group in groups:
        window.append(group)
        full = len(window) >= _WINDOW_GROUPS * workers or sum(map(len, window)) > _WINDOW_BYTES * workers
        if full and not len(window) % workers:
            yield window
            window = deque()
    if window:
        yield window


def _explain(token: str, packed: Any, caller: int, group: bytes) -> bytes:
    if os.getppid() == caller:
        leave_with(caller)
    if (job := _jobs.get(token)) is None:
        for earlier in list(_jobs)[:-1]:  # one other is kept, for two streams that are read in turn
            _jobs.pop(earlier, None)
        job = _jobs.setdefault(token, WorkerJob(packed))
    return job.explain(group)


@cache
def leave_with(caller: int) -> None:
    """End this process when the one that started it is killed, so that it does not go on holding the model."""

    def watch() -> None:
        while os.getppid() == caller:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
