"""Where one explanation goes: the terminal, JSON, or files that are none of the inputs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irframe import files, limits
from irframe.cli.streams import note
from irframe.errors import InputError

if TYPE_CHECKING:
    from irframe.results.explanation import Explanation

_FILE_OPTION = re.compile(r"""= *["']?([^=,"'\n]{1,250}\.[A-Za-z]+)""")  # as in given:labels=mask.png


def check_outputs(outputs: Sequence[Path]) -> None:
    """Refuse, before any work, an output that has nowhere to go or that would replace an input."""
    for output in outputs:
        if not output.resolve().parent.is_dir():
            raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
        if output.exists() and any(source.exists() and output.samefile(source) for source in _inputs()):
            raise InputError(
                f"{output} is one of the inputs, and would be lost. Choose another name after -o."
            )


def _inputs() -> Iterator[Path]:
    """What the running command's arguments name: files, a folder's images, and files in components' options."""
    from irframe.cli.models import model_file
    from irframe.cli.readers.images import find_images

    context = click.get_current_context()
    for parameter in context.command.params:
        given = context.params.get(parameter.name or "")
        for value in filter(None, given if isinstance(given, tuple) else [given]):
            if isinstance(parameter.type, click.Path) and parameter.type.exists:
                yield from find_images(value) if value.is_dir() else [value]
            elif parameter.name == "model":
                yield from filter(None, [model_file(value)])
            elif parameter.name in ("spec", "specs") and Path(value).is_file():
                yield from map(
                    Path, [value, *_FILE_OPTION.findall(files.read_text(value, limits.SPEC_BYTES))]
                )
            elif isinstance(value, str) and parameter.name not in ("text", "texts"):
                yield from map(Path, _FILE_OPTION.findall(value))


def present(explanation: "Explanation", as_json: bool, outputs: Sequence[Path]) -> None:
    from irframe.report import export, terminal

    for output in outputs:
        export.save(explanation, output)
    if as_json:
        click.echo(explanation.to_json())
    else:
        terminal.show(explanation)
    for output in outputs:
        note(f"Wrote {output}.")
