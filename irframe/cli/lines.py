"""Writing many explanations as JSON Lines, and taking up a file that a killed run left.

Each line starts with its `source`: the run's identity, and which input it is for. So the file is its own journal.
"""

import hashlib
import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec

from irframe.cli.inputs import Inputs
from irframe.cli.models import model_file
from irframe.cli.readers import Reading
from irframe.cli.streams import note, with_flags
from irframe.errors import InputError, listed
from irframe.explainer import Explainer
from irframe.modalities.records import fingerprint
from irframe.report.progress import progress_bar
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure

_PARTS = ("input", "--data", "model", "settings")
_OPENING = b'{"source": {"run": "'
_AFRESH = "Delete it to start again, or choose another name after -o."
_SHOWN_FAILURES = 3


class _Done(NamedTuple):
    """What earlier runs have written."""

    lines: int = 0
    failures: int = 0
    witness: tuple[int, float] | None = None
    """The position and the prediction of the last explanation."""


def identify(
    inputs: Inputs, data: Path | None, model: str, explainer: Explainer, target: Any, reading: Reading
) -> str:
    """A digest of each thing that decides the results."""
    code = model_file(model)
    settings = explainer.spaces.spec_for(inputs.modality).to_mapping()
    names = [str(each.relative_to(inputs.path)) for each in inputs.files]
    parts = (
        fingerprint(*names, *map(_digest, inputs.files)),
        _digest(data),
        fingerprint(_digest(code), "" if code == Path(model) else model.rpartition(":")[2]),
        fingerprint(
            repr((settings, target, explainer.model.given_classes, explainer.model.given_outputs, reading))
        ),
    )
    return "-".join(part[:10] for part in parts)


def write_lines(
    inputs: Inputs,
    run: str,
    explain: Callable[[Iterator[Any]], Iterator[Explanation | Failure]],
    destination: Path | IO[str],
) -> None:
    """Write a line for each instance that `destination` lacks."""
    if not inputs.count:
        raise InputError(f"{inputs.path} holds nothing to explain.")
    with ExitStack() as stack:
        done, out = _Done(), destination
        if isinstance(out, Path):
            done, out = _resumed(out, run, stack)
        # The last explanation is made again, since a model can change while the file that names it does not.
        checked = done.witness[0] if done.witness and done.lines - done.witness[0] < 64 else done.lines
        start, failures = inputs.group_start(checked), done.failures
        in_terminal = sys.stderr.isatty() and not out.isatty()
        advance = stack.enter_context(progress_bar("explained", inputs.count - done.lines, in_terminal))
        outcomes = explain(inputs.starting_at(start))
        stack.callback(getattr(outcomes, "close", tuple))
        for index, outcome in enumerate(outcomes, start):
            if done.witness and index == done.witness[0]:
                _check_witness(outcome, done.witness[1], destination)
            if index < done.lines:
                continue
            source = {"run": run, "file": str(inputs.file_of(index)), "index": index}
            if isinstance(outcome, Failure):
                outcome = msgspec.structs.replace(outcome, message=with_flags(outcome.message))
                failures += 1
                if failures - done.failures <= _SHOWN_FAILURES:
                    note(f"Instance {index} failed: {outcome.message}", "yellow")
            _write(out, source, outcome)
            advance(1)
    if failures == inputs.count:
        raise InputError(f"None of the {failures:,} instances could be explained. Each line says why.")
    if failures or isinstance(destination, Path):
        where = f" in {destination}" if isinstance(destination, Path) else ""
        note(f"{inputs.count - failures:,} explained and {failures:,} failed{where}.")


def read_results(path: Path) -> Iterator[Explanation | Failure]:
    """Each line of a results file."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield _result(line, f"Line {number} of {path}")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _result(line: bytes, where: str) -> Explanation | Failure:
    try:
        return Explanation.from_json(line)
    except InputError as error:
        try:
            return msgspec.convert(json.loads(line), Failure)
        except (ValueError, RecursionError, msgspec.ValidationError):
            cut = "" if line.endswith(b"\n") else " If a run was killed, run it again to finish the file."
            raise InputError(f"{where}: {error}{cut}") from error


def _write(out: IO[str], source: dict[str, Any], outcome: Explanation | Failure) -> None:
    fields = (
        msgspec.structs.asdict(outcome) if isinstance(outcome, Failure) else json.loads(outcome.to_json())
    )
    fields.pop("source", None)
    try:
        out.write(json.dumps({"source": source, **fields}) + "\n")
        out.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write the results: {error.strerror}. The same command will resume."
        ) from error


def _resumed(path: Path, run: str, stack: ExitStack) -> tuple[_Done, IO[str]]:
    """Open a results file to add to, without the piece of a line that it may end in."""
    try:
        out = path.open("a", encoding="ascii", newline="\n", buffering=1)
        stack.callback(_close, out)
        _lock(out, path)
        with path.open("rb") as file:
            done, end = _scan(file, path, run)
        out.truncate(end)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    if done.lines:
        note(f"Resuming {path}, which has {done.lines:,} done.")
    return done, out


def _scan(file: IO[bytes], path: Path, run: str) -> tuple[_Done, int]:
    lines, failures, witness, end, other = 0, 0, None, 0, ""
    for line in file:
        if not line.endswith(b"\n") and _OPENING.startswith(line[: len(_OPENING)]):
            break
        try:
            record = json.loads(line)
            source = record["source"]
            if source["index"] != lines:
                raise ValueError
            other = other or (str(source["run"]) if source["run"] != run else "")
            witness = witness if "error" in record else (lines, float(record["prediction"]))
        except (ValueError, TypeError, KeyError, RecursionError):
            raise InputError(
                f"Line {lines + 1} of {path} is not the next result of a run. {_AFRESH}"
            ) from None
        lines, failures, end = lines + 1, failures + ("error" in record), end + len(line)
        if other and witness:
            changed = [
                part
                for part, *pair in zip(_PARTS, run.split("-"), other.split("-"), strict=False)
                if len(set(pair)) > 1
            ]
            raise InputError(
                f"{path} holds the results of a run that differs in its {listed(changed)}. {_AFRESH}"
            )
    # A run in which everything failed is being tried again, with something mended.
    return (_Done(lines, failures, witness), end) if witness else (_Done(), 0)


def _check_witness(outcome: Explanation | Failure, prediction: float, path: object) -> None:
    if isinstance(outcome, Failure):
        raise InputError(f"An instance that is explained in {path} now fails: {outcome.message}")
    if not math.isclose(outcome.prediction, prediction, rel_tol=1e-4, abs_tol=1e-12):
        raise InputError(
            f"{path} holds the results of another model: it predicted {prediction:.6g} where this one predicts "
            f"{outcome.prediction:.6g}. {_AFRESH}"
        )


def _lock(out: IO[str], path: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(out, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another run is writing {path}. Wait for it, or choose another name after -o."
            ) from None


def _close(out: IO[str]) -> None:
    with suppress(OSError):  # each line was flushed, so a full disk has been reported
        out.close()


def _digest(path: Path | None) -> str:
    try:
        with open(path or os.devnull, "rb") as file:  # noqa: PTH123
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # whatever reads it will say so
        return "unread"
