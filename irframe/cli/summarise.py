"""`irframe summarise`: which concepts drive a set of explanations."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from irframe import files
from irframe.cli.options import INPUT, OUTPUT
from irframe.cli.outputs import check_outputs
from irframe.cli.streams import note
from irframe.errors import InputError

if TYPE_CHECKING:
    from irframe.report.summary import Kind

_PICTURES = (".png", ".svg")
_SUFFIXES = (".csv", ".html", *_PICTURES)


@click.command()
@click.argument("results", type=INPUT)
@click.option(
    "-o", "--output", "outputs", multiple=True, type=OUTPUT, help="Write .csv, .html, .png or .svg."
)
@click.option("--long", is_flag=True, help="Give the CSV a row for each effect, not for each concept.")
@click.option(
    "--matrix", is_flag=True, help="Give the CSV a row for each instance, with each concept's weight."
)
@click.option(
    "--reasons", is_flag=True, help="Give the CSV a row for each instance, with its leading reasons."
)
@click.option("--top", type=int, help="How many --reasons.  [default: 4]")
@click.option(
    "--kind", type=click.Choice(["bars", "beeswarm", "dependence"]), help="Of picture.  [default: bars]"
)
@click.option("--column", help="For --kind dependence.  [default: the most important]")
@click.option("--target", metavar="CLASS", help="Make all weights speak of this class.")
def summarise(
    results: Path,
    outputs: tuple[Path, ...],
    long: bool,
    matrix: bool,
    reasons: bool,
    top: int | None,
    kind: "Kind | None",
    column: str | None,
    target: str | None,
) -> None:
    """Rank the concepts in the JSON Lines that `irframe explain` wrote for many instances.

    \b
      irframe summarise results.jsonl -o summary.html
      irframe summarise results.jsonl --reasons -o reasons.csv
      irframe summarise results.jsonl --kind dependence --column age -o age.png
    """
    from irframe.cli.saved import read_results
    from irframe.report import export, summarising

    check_outputs(outputs)
    suffixes = {each.suffix.lower() for each in outputs}
    if strange := [each for each in outputs if each.suffix.lower() not in _SUFFIXES]:
        raise InputError(
            f"Cannot tell what to write to {strange[0]}. End its name with one of: {', '.join(_SUFFIXES)}."
        )
    for wrong, message in (
        (long + matrix + reasons > 1, "A CSV file takes one of --long, --matrix and --reasons."),
        (top is not None and not reasons, "--top says how many --reasons to give. Pass that too."),
        ((matrix or reasons) and outputs and ".csv" not in suffixes, "Name a .csv file after -o, or none."),
        (
            (kind or column) and suffixes.isdisjoint(_PICTURES),
            "For a picture, name a .png or .svg file after -o.",
        ),
    ):
        if wrong:
            raise InputError(message)
    made = summarising.summarise(read_results(results))
    if made.instances.empty:
        raise InputError(f"There are no explanations in {results}.")
    chosen = made.towards(target)
    if matrix and chosen.instances["target"].nunique() > 1:
        note(
            "Each row's weights are for its own class, and the classes differ. Choose one with --target.",
            "yellow",
        )
    table = (
        chosen.matrix()
        if matrix
        else chosen.reasons(4 if top is None else top)
        if reasons
        else chosen.to_frame(long=long)
    )
    for output in outputs:
        if output.suffix.lower() == ".csv":
            export.to_csv(table, output)
        elif output.suffix.lower() == ".html":
            with files.whole(output) as scratch:
                scratch.write_text(chosen.to_html(), encoding="utf-8")
        else:
            export.save_figure(made.plot(kind=kind or "bars", column=column, target=target), output)
    click.echo(export.to_csv(table).rstrip("\n") if (matrix or reasons) and not outputs else str(chosen))
    for output in outputs:
        note(f"Wrote {output}.")
