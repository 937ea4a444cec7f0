"""Keeping standard output for the result, and everything else on standard error."""

import os
import re
import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

import click

from irframe.report.safety import printable

_KEYWORDS = "batch_size|categorical|channels|classes|data|derived|frozen|groups|max_queries|outputs|samples|target|top"
_MORE = "actions|names|id|column|kind|threshold|n_jobs|scheduler|value_range"
_SLOTS = "segmenter|occluder|tokeniser|discretiser|sampler|surrogate"
_KEYWORD = re.compile(rf"(?:^|(?<= ))({_KEYWORDS}|{_MORE}|{_SLOTS})=(?:'([^' ]*)'|(\d+)|(?=[ .,:]|$))")


def reserve_stdout() -> None:
    """Move the process's descriptor 1 to standard error, so that native code and workers cannot print into a result."""
    own = sys.__stdout__
    if own is None or sys.stdout is not own or sys.stderr is None:
        return
    own.flush()
    encoding = "utf-8" if own.encoding.lower() in ("ascii", "ansi_x3.4-1968") else own.encoding
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=encoding, errors="backslashreplace")
    os.dup2(2, 1)


def settle_stdout() -> None:
    """Drop output that cannot be written, as to a closed pipe, which Python would complain of as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def aside() -> AbstractContextManager[Any]:
    """Send what the user's code prints inside the block to standard error."""
    return redirect_stdout(sys.stderr)


def with_flags(message: str) -> str:
    """A library message with its keywords, such as `outputs='logits'`, spelt as flags."""

    def flag(match: re.Match[str]) -> str:
        name = {"groups": "group", "actions": "action", "names": "name", "n_jobs": "jobs"}.get(
            match[1], match[1]
        ).replace("_", "-")
        return f"--{name} {match[2] or match[3] or ''}".rstrip()

    return _KEYWORD.sub(flag, message)


def note(message: str, colour: str | None = None) -> None:
    """Say something on standard error, with no control codes from users' text."""
    click.secho(printable(message, keep="\n"), err=True, fg=colour)


def complain(message: str) -> None:
    note(f"Error: {with_flags(message)}", "red")
