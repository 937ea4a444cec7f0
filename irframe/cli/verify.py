"""`irframe verify`: whether a saved explanation still holds."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irframe import files, limits
from irframe.cli.options import INPUT, model_option, reading_options
from irframe.cli.streams import aside
from irframe.errors import InputError
from irframe.report.safety import printable

if TYPE_CHECKING:
    from irframe.cli.readers import Reading
    from irframe.results.explanation import Explanation


@click.command()
@click.argument("saved", metavar="EXPLANATION", type=INPUT)
@click.argument("image", required=False, type=INPUT)
@model_option
@click.option("--data", type=INPUT, help="For a row: the reference rows that it was explained with.")
@click.option("--row", type=click.IntRange(min=0), help="Which result of a .jsonl file, counted from 0.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reading_options
def verify(
    saved: Path,
    image: Path | None,
    model: str,
    data: Path | None,
    row: int | None,
    as_json: bool,
    reading: "Reading",
) -> None:
    """Replay a saved explanation against a model.

    The exit status is 0 if it holds, and 1 if not. A row or a text is taken from the explanation, and an image
    from the file IMAGE.
    """
    import json

    from irframe import verification
    from irframe.cli.models import load_model

    explanation = _read(saved, row)
    for given, modality, how in ((image, "image", "the IMAGE file after it"), (data, "table", "--data")):
        if bool(given) != (explanation.modality == modality):
            verb = "leave out" if given else "give"
            raise InputError(f"{saved} has the modality {explanation.modality!r}, so {verb} {how}.")
    with aside():
        predictor, instance = load_model(model), None
        if image:
            from irframe.cli.readers.images import read_image

            instance = read_image(image)
        reference = _reference(explanation, data, predictor, reading) if data else None
        result = verification.verify(explanation, predictor, instance, data=reference)
    report = {"holds": result.holds, "differences": result.differences, "notes": result.notes}
    click.echo(json.dumps(report) if as_json else printable(result, keep="\n"))
    if not result:
        raise click.exceptions.Exit(1)


def _read(path: Path, row: int | None) -> "Explanation":
    from irframe.cli.lines import read_results
    from irframe.results.explanation import Explanation

    if row is None and path.suffix.lower() != ".jsonl":
        text = files.read_text(path, limits.EXPLANATION_BYTES)
        try:
            return Explanation.from_json(text)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    result = None if row is None else next(islice(read_results(path), row, None), None)
    if not isinstance(result, Explanation):
        raise InputError(f"Choose one of the explanations in {path} with --row, counted from 0.")
    return result


def _reference(explanation: "Explanation", path: Path, model: Any, reading: "Reading") -> Any:
    """The data, with the columns and kinds that the explained row has."""
    from irframe.cli.readers.reference import read_reference
    from irframe.modalities.table.records import Row

    row = explanation.subject
    assert isinstance(row, Row)
    named = all(isinstance(name, str) for name in row.columns)
    frame = read_reference(path, model, reading, row.columns if named else None)
    return frame.to_numpy() if row.form == "array" and not named else frame
