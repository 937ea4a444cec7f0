"""The instances that a command's arguments name: rows, images or texts."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import attrs

from irframe.cli.readers import Reading
from irframe.cli.readers.plugged import ModalityFiles, claimant, reads_files
from irframe.errors import InputError, IrframeError
from irframe.parallel.groups import GROUP
from irframe.results.failure import Failure

_TABLES = (".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".xlsm", ".xls")


@attrs.frozen(kw_only=True, slots=False)
class Inputs:
    path: Path
    modality: str
    files: list[Path]
    """One that holds all the instances, or one for each."""
    starting_at: Callable[[int], Iterator[Any]]
    """Each instance from a position on, or the `Failure` that says why it cannot be read."""
    counter: Callable[[], int]

    @cached_property
    def count(self) -> int:
        return self.counter()

    def file_of(self, index: int) -> Path:
        return self.files[index if self.modality == "image" else 0]

    @property
    def group(self) -> int:
        """How many instances share their batches."""
        return 1 if self.modality == "image" else GROUP

    def pick(self, indices: Iterable[int]) -> Iterator[Any]:
        """The instances at some rising positions. A file that holds several is read once."""
        instances, place = None, 0
        for index in indices:
            if instances is None or (index > place and len(self.files) > 1):
                instances, place = self.starting_at(index), index
            yield from islice(instances, index - place, index - place + 1)
            place = index + 1

    def at(self, index: int) -> Any:
        instance = next(self.starting_at(index), None)
        if instance is None:
            raise InputError(f"There is no --row {index}: {self.path} has {self.count:,}, counted from 0.")
        if isinstance(instance, Failure):
            raise InputError(instance.message)
        return instance


def modality_of(path: Path, has_data: bool, named: str | None = None) -> str:
    """`named` is the spec's own."""
    from irframe.cli.readers.images import SUFFIXES

    if plugged := claimant(path, named, has_data):
        return plugged
    suffix = path.suffix.lower()
    pictures = path.is_dir() or suffix in SUFFIXES
    if has_data and pictures:
        raise InputError(
            f"--data is for tables, and {path} is {'a folder' if path.is_dir() else 'an image'}."
        )
    if not has_data and suffix in _TABLES:
        raise InputError(f"{path} is a table, which needs reference rows. Pass them, as in --data train.csv.")
    if not has_data and not pictures and suffix not in (".txt", ".text", ""):
        raise InputError(
            f"Cannot tell what {path} holds. Give a table with --data, a .txt file with a text on each line, "
            f"an image ({', '.join(SUFFIXES)}) or a folder of images."
        )
    return "table" if has_data else "image" if pictures else "text"


def open_inputs(
    path: Path, data: Path | None, model: Any, reading: Reading, named: str | None = None
) -> tuple[Inputs, Any]:
    """The instances, and their reference data or None."""
    modality, reference = modality_of(path, data is not None, named), None
    if reads_files(modality):
        files = ModalityFiles(modality, reading)
        found = files.instances(path)
        inputs = Inputs(
            path=path,
            modality=modality,
            files=[path],
            starting_at=lambda start: iter(found[start:]),
            counter=found.__len__,
        )
        sound = (each for each in found if not isinstance(each, Failure))
        return inputs, files.data(data, next(sound, None)) if data else None
    if data:
        from irframe.cli.readers.reference import read_reference

        reference = read_reference(data, model, reading, path)
    return _opened(path, modality, reference, reading), reference


def _opened(path: Path, modality: str, data: Any, reading: Reading) -> Inputs:
    if modality == "table":
        from irframe.cli.readers.rows import Rows

        rows = Rows(path, data, reading)
        return Inputs(
            path=path, modality=modality, files=[path], starting_at=rows.starting_at, counter=rows.count
        )
    if modality == "image":
        from irframe.cli.readers.images import find_images

        files = find_images(path) if path.is_dir() else [path]
        return Inputs(
            path=path,
            modality=modality,
            files=files,
            starting_at=lambda start: map(_image, files[start:]),
            counter=lambda: len(files),
        )
    from irframe.cli.readers.texts import is_assumed, read_texts

    is_assumed(path, reading)
    return Inputs(
        path=path,
        modality=modality,
        files=[path],
        starting_at=lambda start: islice(read_texts(path, reading), start, None),
        counter=lambda: sum(1 for _ in read_texts(path, reading)),
    )


def _image(path: Path) -> Any:
    from irframe.cli.readers.images import read_image

    try:
        return read_image(path)
    except IrframeError as error:
        return Failure(error=type(error).__name__, message=str(error))
