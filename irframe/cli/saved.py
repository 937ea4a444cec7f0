"""Reading what `irframe explain` has saved."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from irframe.errors import InputError
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure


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
