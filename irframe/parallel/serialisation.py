"""What travels between the caller and its workers: the job, groups of instances, and their outcomes."""

import pickle
import threading
import traceback
from typing import Any

import cloudpickle

from irframe.errors import InputError, IrframeError, ModelError, blame
from irframe.parallel.groups import Job, Outcome


def pack_job(job: Job) -> bytes:
    with blame("Pickling the model and its data for the workers", ModelError):
        return bytes(cloudpickle.dumps(job))


def pack_group(group: list[Any]) -> bytes:
    with blame("Pickling an instance for the workers", InputError):
        return bytes(cloudpickle.dumps(group))


def unpack_group(packed: bytes) -> list[Any]:
    return list(pickle.loads(packed))


class WorkerJob:
    """A worker's copy of a job, which is unpacked once. Threads are given the job itself."""

    def __init__(self, packed: Any) -> None:
        self._packed, self._lock = packed, threading.Lock()
        self._job = packed if isinstance(packed, Job) else None

    def explain(self, group: bytes) -> bytes:
        with (
            self._lock,
            blame("Unpickling the model on a worker, which needs the same packages,", ModelError),
        ):
            if self._job is None:
                self._job, self._packed = pickle.loads(self._packed), None
        outcomes = self._job.explain(unpack_group(group))
        return bytes(cloudpickle.dumps([(outcome, _cause(outcome)) for outcome in outcomes]))


def unpack_outcomes(packed: bytes) -> list[Outcome]:
    pairs = pickle.loads(packed)
    for outcome, cause in pairs:
        if cause is not None:
            outcome.__cause__ = cause
    return [outcome for outcome, _ in pairs]


def _cause(outcome: Outcome) -> BaseException | None:
    cause = outcome.__cause__ if isinstance(outcome, IrframeError) else None
    return None if cause is None else portable(cause)


def portable(error: BaseException) -> BaseException:
    """A copy that can be pickled, with its traceback and causes as a note, since pickling loses them."""
    try:
        copy: BaseException = pickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note("In another process:\n" + "".join(traceback.format_exception(error)))
    return copy
