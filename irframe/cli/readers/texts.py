"""Files of text: decoding one, and reading a text from each of its lines."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bs4.dammit import UnicodeDammit

from irframe import limits
from irframe.cli.readers import Reading, check_file
from irframe.cli.streams import note
from irframe.errors import InputError

_SAMPLE_BYTES = 2**20
NAME_THE_ENCODING = "Name its encoding, as in --encoding cp1251."


def read_lines(path: Path, reading: Reading) -> Iterator[str]:
    """A file's lines with their ends, one at a time."""
    check_file(path)
    try:
        with path.open(encoding=reading.encoding or encoding_of(path), newline="") as file:
            for number, line in enumerate(iter(partial(file.readline, limits.CHARACTERS + 1), ""), 1):
                if len(line) > limits.CHARACTERS:
                    raise InputError(
                        f"Line {number} of {path} is over the limit of {limits.CHARACTERS:,} characters."
                    )
                yield line.removeprefix("\ufeff") if number == 1 else line
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot decode {path}: {error}. {NAME_THE_ENCODING}") from error


def read_texts(path: Path, reading: Reading) -> Iterator[str]:
    """A text for each line that is not blank."""
    for number, line in enumerate(read_lines(path, reading), 1):
        if "\0" in line:
            raise InputError(f"{path} is not a file of texts: line {number} holds a NUL. {NAME_THE_ENCODING}")
        if text := line.strip():
            yield text


def is_assumed(path: Path, reading: Reading) -> bool:
    """Whether the file is read in a code page that nobody named. If so, the user is told."""
    check_file(path)
    encoding = "utf" if reading.encoding else encoding_of(path)
    if assumed := not encoding.startswith("utf"):
        note(f"{path} is not UTF-8, and is read as {encoding}. If that is wrong, pass --encoding.")
    return assumed


def encoding_of(path: Path) -> str:
    """What a byte-order mark says; or else UTF-8 if that fits, and Windows-1252 if not."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
    sample += b"\0" * (len(sample) % 2)  # UTF-16 has two bytes to a line end
    # Statistical detectors are no use here: they misread tables, in which few letters are not ASCII.
    return UnicodeDammit(sample, user_encodings=["utf-8", "windows-1252"]).original_encoding or "utf-8"
