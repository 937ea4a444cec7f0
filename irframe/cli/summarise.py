"""`irframe summarise`: which concepts drive a set of explanations."""

from pathlib import Path

import click

from irframe import files
from irframe.cli.options import INPUT, OUTPUT
from irframe.cli.outputs import check_outputs
from irframe.cli.streams import note
from irframe.errors import InputError

_SUFFIXES = (".csv", ".html", ".png", ".svg")


@click.command()
@click.argument("results", type=INPUT)
@click.option(
    "-o", "--output", "outputs", multiple=True, type=OUTPUT, help="Write .csv, .html, .png or .svg."
)
@click.option("--long", is_flag=True, help="Give the CSV a row for each effect, not for each concept.")
def summarise(results: Path, outputs: tuple[Path, ...], long: bool) -> None:
    """Rank the concepts in the JSON Lines that `irframe explain` wrote for many instances."""
    from irframe.cli.saved import read_results
    from irframe.report import export, summary

    check_outputs(outputs)
    if strange := [each for each in outputs if each.suffix.lower() not in _SUFFIXES]:
        raise InputError(
            f"Cannot tell what to write to {strange[0]}. End its name with one of: {', '.join(_SUFFIXES)}."
        )
    made = summary.summarise(read_results(results))
    if not made.fits:
        raise InputError(f"There are no explanations in {results}.")
    for output in outputs:
        if output.suffix.lower() == ".csv":
            made.to_csv(output, long=long)
        elif output.suffix.lower() == ".html":
            with files.whole(output) as scratch:
                scratch.write_text(made.to_html(), encoding="utf-8")
        else:
            export.save_figure(made.plot(), output)
    click.echo(str(made))
    for output in outputs:
        note(f"Wrote {output}.")
