"""Reading users' files: tables in `reference` and `rows`, and `images` and `texts`."""

from pathlib import Path

import attrs

from irframe import limits
from irframe.errors import InputError


@attrs.frozen(kw_only=True)
class Reading:
    """What the user has said about their files. Whatever is left out is read from the files themselves."""

    drop: tuple[str, ...] = attrs.field(default=(), converter=tuple)
    dates: tuple[str, ...] = attrs.field(default=(), converter=tuple)
    verbatim: tuple[str, ...] = attrs.field(default=(), converter=tuple)
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    separator: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    id: str | None = None


def check_file(path: Path) -> None:
    """Refuse what is missing, empty or too large, before it is opened."""
    if not path.is_file():
        what = "is not an ordinary file. Save the data in one" if path.exists() else "does not exist"
        raise InputError(f"{path} {what}.")
    size = path.stat().st_size
    if not size:
        raise InputError(f"{path} is empty.")
    limits.check(f"bytes in {path}", size, limits.FILE_BYTES, "Split it, or use a sample of it.")
