"""Writing many explanations as JSON Lines, and taking up a file that an earlier run left.

Each line starts with its `source`: the run's identity, and which input it is for. So the file is its own journal.
"""

import json
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from irframe import files
from irframe.cli.batch import RUN_PARTS, Batch, Line
from irframe.cli.isolation import Isolated
from irframe.cli.streams import note
from irframe.errors import InputError, listed
from irframe.report.progress import progress_bar

_OPENING = b'{"source": {"run": "'
_AFRESH = "Delete it to start again, or choose another name after -o."
_SHOWN_FAILURES = 3
_LONG_RUN = 50  # of failures, which is likelier the model's fault than each instance's


class _Done(NamedTuple):
    """What earlier runs have written, up to their last explanation."""

    lines: int = 0
    end: int = 0
    """In bytes."""
    failed: Sequence[int] = ()
    trailing: int = 0
    """How many failures follow."""


def write_lines(given: Batch, destination: Path | IO[str]) -> None:
    """Write a line for each instance that `destination` has no explanation for."""
    with _writing(destination if isinstance(destination, Path) else "the results"), ExitStack() as stack:
        # A child could not write to the streams of a program that has called the command and replaced them.
        batch = stack.enter_context(closing(Isolated(given))) if sys.stderr is sys.__stderr__ else given
        count, group, run = batch.outline()
        if not count:
            raise InputError(f"{given.path} holds nothing to explain.")
        done, out = _Done(), destination
        if isinstance(out, Path):
            done = _resume(out, run, batch, stack)
            out = stack.enter_context(out.open("a", encoding="ascii", newline="\n"))
            out.truncate(done.end)

        # A rerun goes on for longer, so that it gets past instances that all fail by themselves.
        failures, streak, longest = 0, 0, _LONG_RUN + 2 * done.trailing
        places = range(done.lines - done.lines % group if done.lines < count else count, count)
        lines = stack.enter_context(closing(_shown(batch, places, not out.isatty())))
        for line in islice(lines, done.lines - places.start, None):
            out.write(line.text)
            out.flush()
            failures, streak = (failures, 0) if line.failure is None else (failures + 1, streak + 1)
            if streak and failures <= _SHOWN_FAILURES:
                note(f"Instance {line.place} failed: {line.failure}", "yellow")
            if streak == longest:
                raise InputError(
                    f"Stopped at instance {line.place} of {count:,}, after {streak:,} failures in a row. With -o "
                    f"NAME.jsonl, the same command tries them again and goes further. The last: {line.failure}"
                )
    failures += len(done.failed)
    if failures == count:
        raise InputError(f"None of the {failures:,} instances could be explained. Each line says why.")
    if failures or isinstance(destination, Path):
        where = f" in {destination}" if isinstance(destination, Path) else ""
        note(f"{count - failures:,} explained and {failures:,} failed{where}.")


def _shown(batch: Batch | Isolated, places: Sequence[int], bar: bool = True) -> Generator[Line, None, None]:
    with (
        progress_bar("explained", len(places), bar and sys.stderr.isatty()) as advance,
        closing(batch.lines(places)) as lines,
    ):
        for line in lines:
            advance(1)
            yield line


def _resume(path: Path, run: str, batch: Batch | Isolated, stack: ExitStack) -> _Done:
    """Lock a results file, check that this run can add to it, and try its failures again."""
    _lock(path, stack)
    done = _scan(path, run)
    if not done.lines:
        return done
    note(f"Resuming {path}, which has {done.lines - len(done.failed):,} explained.")
    if change := batch.changes_since(path, done.lines):
        raise InputError(f"{path} holds the results of another model. {_AFRESH}\n{change}")
    if done.failed:
        _retry(path, done, batch, stack)
        return _scan(path, run)._replace(trailing=done.trailing)
    return done


def _retry(path: Path, done: _Done, batch: Batch | Isolated, stack: ExitStack) -> None:
    """Replace the file by a copy with a new line for each failure. A run that is killed leaves it as it was."""
    with files.whole(path) as scratch, path.open("rb") as old, scratch.open("wb") as new:
        _lock(scratch, stack)
        copied = 0
        for line in _shown(batch, done.failed):
            new.writelines(islice(old, line.place - copied))
            new.write(line.text.encode())
            next(old)
            copied = line.place + 1
        new.writelines(old)


def _scan(path: Path, run: str) -> _Done:
    done, failed, end, other = _Done(), [], 0, ""
    with path.open("rb") as file:
        for place, line in enumerate(file):
            if not line.endswith(b"\n") and _OPENING.startswith(line[: len(_OPENING)]):
                break
            try:
                record = json.loads(line)
                source = record["source"]
                if source["index"] != place or not line.endswith(b"\n"):
                    raise ValueError
                other = other or (str(source["run"]) if source["run"] != run else "")
            except (ValueError, TypeError, KeyError, RecursionError):
                raise InputError(
                    f"Line {place + 1} of {path} is not the next result of a run. {_AFRESH}"
                ) from None
            end += len(line)
            if "error" in record:
                failed.append(place)
            else:
                done = _Done(place + 1, end)
    # A run in which everything failed may be tried again with anything mended.
    if other and done.lines:
        pairs = zip(RUN_PARTS, run.split("-"), other.split("-"), strict=False)
        changed = listed(part for part, own, theirs in pairs if own != theirs)
        raise InputError(f"{path} holds the results of a run that differs in its {changed}. {_AFRESH}")
    earlier = [place for place in failed if place < done.lines]
    return done._replace(failed=earlier, trailing=len(failed) - len(earlier))


def _lock(path: Path, stack: ExitStack) -> None:
    path.open("ab").close()
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(stack.enter_context(path.open("ab")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another run is writing {path}. Wait for it, or choose another name after -o."
            ) from None


@contextmanager
def _writing(where: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {where}: {error.strerror}. The same command will resume.") from error
