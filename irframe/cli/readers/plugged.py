"""Files that a modality reads for itself, and the readers that it may borrow."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs

from irframe.api.arrays import Array
from irframe.cli.readers import Reading, check_file
from irframe.composition.modalities import find, installed
from irframe.errors import InputError, PluginError, blame, joined


def reads_files(modality: str | None) -> bool:
    return modality in installed() and bool(find(modality).suffixes)


def claimant(path: Path, named: str | None, has_data: bool) -> str | None:
    """The modality that reads a file, unless that is left to the command line."""
    if named:
        return named if reads_files(named) else None
    claims = [name for name, cls in installed().items() if path.suffix.lower() in cls.suffixes]
    claims = [name for name in claims if find(name).needs_data == has_data] or claims
    if len(claims) > 1:
        raise InputError(f"The modalities {joined(claims)} all read {path}. Choose one with --modality.")
    return claims[0] if claims else None


@attrs.frozen
class ModalityFiles:
    modality: str
    reading: Reading

    def instances(self, path: Path) -> Sequence[Any]:
        check_file(path)
        with blame(f"Reading {path}, the modality {self.modality!r}", PluginError):
            found = find(self.modality).read(path, self)
        if not len(found):
            raise InputError(f"{path} holds nothing to explain.")
        return found

    def data(self, path: Path, instance: Any) -> Any:
        check_file(path)
        with blame(f"Reading {path}, the modality {self.modality!r}", PluginError):
            return find(self.modality).read_data(path, instance, self)

    def table(self, path: Path) -> Any:
        from irframe.cli.readers.reference import read_reference

        return read_reference(path, None, self.reading, all_dates=True)

    def lines(self, path: Path) -> Iterator[str]:
        from irframe.cli.readers.texts import is_assumed, read_texts

        is_assumed(path, self.reading)
        return read_texts(path, self.reading)

    def image(self, path: Path) -> Array:
        from irframe.cli.readers.images import read_image

        return read_image(path)
