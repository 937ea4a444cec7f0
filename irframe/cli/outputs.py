"""Where one explanation goes: the terminal, JSON, or files that are none of the inputs."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from irframe.cli.streams import note
from irframe.errors import InputError

if TYPE_CHECKING:
    from irframe.results.explanation import Explanation


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path | str | None]) -> None:
    """Refuse, before any work, an output that has nowhere to go or that would replace an input."""
    sources = [Path(each) for each in inputs if each]
    for output in outputs:
        if not output.resolve().parent.is_dir():
            raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
        if output.exists() and any(source.is_file() and output.samefile(source) for source in sources):
            raise InputError(
                f"{output} is one of the inputs, and would be lost. Choose another name after -o."
            )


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
