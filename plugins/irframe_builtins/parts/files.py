"""Several inputs in the command line's files: JSON, or JSON Lines with an instance on each."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from irframe import Failure, Files
from irframe.errors import InputError, IrframeError, listed
from irframe_builtins.chat.modality import Chat
from irframe_builtins.parts.opening import parts_of
from irframe_builtins.parts.records import gathered
from irframe_builtins.parts.shapes import is_input

SUFFIXES = (".json", ".jsonl")


@attrs.frozen
class Instances(Sequence[Any]):
    """An instance's images are read only when it is wanted."""

    saved: Sequence[Any]
    folder: Path
    files: Files

    def __len__(self) -> int:
        return len(self.saved)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return attrs.evolve(self, saved=self.saved[place])
        if isinstance(saved := self.saved[place], Failure):
            return saved
        try:
            values, form = parts_of(saved)
            loaded = [
                self.files.image(self.folder / each["file"]) if _is_file(each) else each
                for each in values.values()
            ]
        except IrframeError as error:
            return Failure(error=type(error).__name__, message=str(error))
        return gathered(form, list(values), loaded)


def read_saved(path: Path, files: Files) -> list[Any]:
    """Each instance as JSON has it, or its `Failure`."""
    if path.suffix.lower() == ".jsonl":
        return [_parsed(line, f"Instance {place} of {path}") for place, line in enumerate(files.lines(path))]
    saved = _parsed("\n".join(files.lines(path)), str(path))
    if isinstance(saved, Failure):
        hint = " A file with an instance on each line must end in .jsonl." * ("Extra data" in saved.message)
        raise InputError(saved.message + hint)
    several = isinstance(saved, list) and all(
        isinstance(each, dict | list) and not _is_file(each) for each in saved
    )
    return list(saved) if several and not Chat.recognises(saved) else [saved]


def read_references(path: Path, instance: Any, files: Files) -> Any:
    """From other instances, or from a table if just one part is a row."""
    import pandas as pd

    values, form = parts_of(instance)
    rows = [key for key, value in values.items() if _has_cells(value)]
    if path.suffix.lower() not in SUFFIXES:
        if len(rows) != 1:
            raise InputError(
                f"The table {path} can be the data of one row, and the instance has {len(rows)}: {listed(rows)}. "
                "Give --data a .jsonl file of other instances."
            )
        table = files.table(path)
        data = {rows[0]: table if isinstance(values[rows[0]], Mapping) else table.to_numpy()}
    else:
        cases, data = read_saved(path, files), {}
        for failure in (each for each in cases if isinstance(each, Failure)):
            raise InputError(failure.message)
        for key in rows:
            try:
                cells = [case[key] for case in cases]
                data[key] = pd.DataFrame(cells) if isinstance(values[key], Mapping) else np.array(cells)
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                raise InputError(
                    f"Every instance in {path} must have the part {key!r}, in one shape."
                ) from error
    return gathered(form, list(values), [data.get(key) for key in values])


def _has_cells(value: Any) -> bool:
    """A row or a window. One that an explanation held comes back as an array, but never of an image's bytes."""
    if isinstance(value, np.ndarray):
        return value.ndim == 1 or (value.ndim == 2 and value.dtype.kind != "u")
    return isinstance(value, Mapping | list) and bool(value) and not is_input(value)


def _is_file(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["file"] and isinstance(value["file"], str)


def _parsed(text: str, where: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        return Failure(error=InputError.__name__, message=f"{where} is not valid JSON: {error}.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object has a key twice")
    return found
