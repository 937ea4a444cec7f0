"""Running a `Batch` in a child process, so that a model which ends its process does not end the command.

The child loads the model itself, so that need not be picklable and is held once. It takes calls on its standard
input and answers on its standard output.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, cast

import cloudpickle

from irframe.cli.batch import Batch, Line, Outline
from irframe.errors import ModelError
from irframe.parallel.groups import GROUP
from irframe.parallel.serialisation import portable
from irframe.parallel.workers import leave_with
from irframe.results.explanation import Explanation

_CHILD = "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from irframe.cli.isolation import serve; serve()"
_GRACE = 3  # seconds for the child to release its workers


class _Ended(ModelError):
    """The child has gone without an answer."""


class Isolated:
    """Stands in for a `Batch`."""

    def __init__(self, batch: Batch) -> None:
        self._packed = cloudpickle.dumps(batch)
        self._start()

    def outline(self) -> Outline:
        return cast(Outline, self._result("outline"))

    def changes_since(self, path: Path, lines: int) -> str | None:
        return cast(str | None, self._result("changes_since", path, lines))

    def lines(self, places: Sequence[int]) -> Generator[Line, None, None]:
        """After a crash the next instances go one at a time, and one that crashes alone has failed."""
        outline, done, alone = self.outline(), 0, 0
        latest: deque[str] = deque(maxlen=outline.group)
        while done < len(places):
            try:
                for line in self._call("lines", places[done:], alone):
                    done, alone = done + 1, max(0, alone - 1)
                    latest.extend([line.text] if line.failure is None else [])
                    yield line
            except _Ended:
                self.close()
                self._start()
                change = self._result("changes_in", list(map(Explanation.from_json, latest)))
                if change or self.outline() != outline:
                    raise ModelError(
                        f"The model was loaded again after a crash, and it or its input has changed. {change or ''}"
                    ) from None
                if alone:
                    yield from self._call("crashed", places[done])
                done, alone = (done + 1, alone - 1) if alone else (done, GROUP)

    def close(self) -> None:
        for pipe in (self._calls, self._answers):
            with suppress(OSError):
                pipe.close()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(_GRACE)
        self._child.kill()
        self._child.wait()

    def _start(self) -> None:
        command = [sys.executable, "-c", _CHILD, *sys.path]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._child.stdin and self._child.stdout
        self._calls, self._answers = self._child.stdin, self._child.stdout
        self._calls.write(self._packed)

    def _result(self, method: str, *arguments: Any) -> Any:
        (result,) = self._call(method, *arguments)
        return result

    def _call(self, method: str, *arguments: Any) -> Iterator[Any]:
        """What a method of the batch returns or yields."""
        try:
            cloudpickle.dump((method, arguments), self._calls)
            self._calls.flush()
            while not isinstance(answer := pickle.load(self._answers), BaseException):
                yield answer
        except (EOFError, OSError, pickle.UnpicklingError):
            raise _Ended(
                "The process that loads and runs the model has ended: the model crashed or exited, or memory ran out."
            ) from None
        if not isinstance(answer, StopIteration):
            raise answer


def serve() -> None:
    """The child's part. The pipes are moved aside, so that the model can neither read nor print into them."""
    leave_with(os.getppid())
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with (
        suppress(EOFError, OSError, KeyboardInterrupt),
        calls,
        answers,
    ):  # the command has finished or stopped
        batch = pickle.load(calls)
        while True:
            with closing(_answers(batch, *pickle.load(calls))) as found:
                for answer in found:
                    cloudpickle.dump(answer, answers)
                    answers.flush()


def _answers(batch: Batch, method: str, arguments: tuple[Any, ...]) -> Generator[Any, None, None]:
    try:
        result = getattr(batch, method)(*arguments)
        yield from result if isinstance(result, Iterator) else [result]
        yield StopIteration()
    except Exception as error:
        yield portable(error)
