"""Files of text: decoding one, and reading a text from each of its lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from bs4.dammit import UnicodeDammit

from irframe import limits
from irframe.cli.readers import Reading, check_file
from irframe.cli.streams import note
from irframe.errors import InputError

_SAMPLE_BYTES = 2**20
NAME_THE_ENCODING = "Name its encoding, as in --encoding cp1251."


@contextmanager
def open_text(path: Path, reading: Reading) -> Iterator[TextIO]:
    try:
        with path.open(encoding=reading.encoding or _encoding_of(path), newline="") as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot decode {path}: {error}. {NAME_THE_ENCODING}") from error


def lines_of(file: TextIO) -> Iterator[str]:
    while line := file.readline(limits.CHARACTERS + 1):
        if len(line) > limits.CHARACTERS:
            raise InputError(f"A line of {file.name} is over the limit of {limits.CHARACTERS:,} characters.")
        yield line


def read_texts(path: Path, reading: Reading) -> Iterator[str]:
    """A text for each line that is not blank."""
    with open_text(path, reading) as file:
        for number, line in enumerate(lines_of(file), 1):
            if "\0" in line:
                raise InputError(
                    f"Line {number} of {path} holds a NUL, so it is no text. {NAME_THE_ENCODING}"
                )
            if text := line.strip():
                yield text


def is_assumed(path: Path, reading: Reading) -> bool:
    """Whether the file is read in a code page that nobody named. If so, the user is told."""
    check_file(path)
    encoding = "utf" if reading.encoding else _encoding_of(path)
    if assumed := not encoding.startswith("utf"):
        note(f"{path} is not UTF-8, and is read as {encoding}. If that is wrong, pass --encoding.")
    return assumed


def _encoding_of(path: Path) -> str:
    """What a byte-order mark says; or else UTF-8 if that fits, and Windows-1252 if not."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
    sample += b"\0" * (len(sample) % 2)  # UTF-16 has two bytes to a line end
    # Statistical detectors are no use here: they misread tables, in which few letters are not ASCII.
    return UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding or "utf-8"
