"""Reading a text file within a limit, and writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from irframe import limits
from irframe.errors import InputError, brief


def read_text(path: str | os.PathLike[str], limit: int) -> str:
    """The text of a UTF-8 file of at most `limit` bytes."""
    what, advice = f"bytes in {path}", "Is it the right file?"
    try:
        limits.check(what, Path(path).stat().st_size, limit, advice)
        data = bytearray()
        with Path(path).open("rb") as file:
            while chunk := file.read(2**20):  # a pipe does not tell its size
                data += chunk
                limits.check(f"or more {what}", len(data), limit, advice)
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error}). Save it with the encoding UTF-8.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {brief(path)}: {error}.") from error


@contextmanager
def whole(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a scratch path with the same suffix, which replaces `path` only if the block ends well."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    try:
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()
