"""`irframe verify`: whether a saved explanation still holds."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby, islice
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
    from irframe.verification import Verification

_Results = Iterator[tuple[int, "Verification"]]
_NOTES = 10  # shown for a whole file


@click.command()
@click.argument("saved", metavar="EXPLANATION", type=INPUT)
@click.argument("image", required=False, type=INPUT)
@model_option
@click.option("--data", type=INPUT, help="For a row: the reference rows that it was explained with.")
@click.option(
    "--row", type=click.IntRange(min=0), help="Verify only this result of a .jsonl file, counted from 0."
)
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
    """Replay a saved explanation, or each in a .jsonl file, against a model.

    The exit status is 0 if all hold, and 1 if not. A row or a text is taken from the explanation, and an image
    from the file IMAGE or, in a .jsonl file, from the file that its line names. For an image among several
    inputs, IMAGE is the instance's JSON file.
    """
    import json

    whole = row is None and saved.suffix.lower() == ".jsonl"
    if whole and image:
        raise InputError(f"Choose the result that {image} belongs to with --row, or leave it out.")
    results = _replayed(saved, _read(saved, row), image, model, data, reading)
    with aside():
        text, report = _summary(results) if whole else _single(results)
    click.echo(json.dumps(report) if as_json else printable(text, keep="\n"))
    if not report["holds"]:
        raise click.exceptions.Exit(1)


def _read(path: Path, row: int | None) -> Iterator[tuple[int, "Explanation"]]:
    """The explanations to verify, and their places in the file."""
    from irframe.cli.saved import read_results
    from irframe.results.explanation import Explanation

    if row is None and path.suffix.lower() != ".jsonl":
        text = files.read_text(path, limits.EXPLANATION_BYTES)
        try:
            return iter([(0, Explanation.from_json(text))])
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    chosen = islice(enumerate(read_results(path)), row, None if row is None else row + 1)
    found = ((place, each) for place, each in chosen if isinstance(each, Explanation))
    if (first := next(found, None)) is None:
        where = "" if row is None else f" at --row {row}, counted from 0"
        raise InputError(f"{path} has no explanation{where}.")
    return chain([first], found)


def _replayed(
    path: Path,
    explanations: Iterator[tuple[int, "Explanation"]],
    image: Path | None,
    model: str,
    data: Path | None,
    reading: "Reading",
) -> _Results:
    from irframe.cli.models import load_model
    from irframe.cli.readers.plugged import ModalityFiles
    from irframe.explainer import Explainer
    from irframe.verification import recorded_settings, replay

    load, read = cache(load_model), cache(lambda name, file: ModalityFiles(name, reading).instances(file))
    for _, alike in groupby(explanations, lambda pair: (pair[1].modality, recorded_settings(pair[1]))):
        explainer = None
        for place, each in alike:
            pictured = not _is_restorable(each)
            source = image or (pictured and (each.source or {}).get("file"))
            needs = (source, pictured, "the IMAGE file after it"), (data, each.provenance.data, "--data")
            for given, needed, how in needs:
                if bool(given) != bool(needed):
                    verb = "leave out" if given else "give"
                    raise InputError(f"{path} has the modality {each.modality!r}, so {verb} {how}.")
            instance = _instance(each, Path(str(source)), read) if source else None
            if explainer is None:
                reference = _reference(each, instance, data, load(model), reading) if data else None
                explainer = Explainer(load(model), reference, **recorded_settings(each))
            yield place, replay(each, explainer, instance)


def _is_restorable(explanation: "Explanation") -> bool:
    """An image is saved only as a preview."""
    try:
        explanation.subject.restore()
    except InputError:
        return False
    return True


def _instance(explanation: "Explanation", file: Path, read: Callable[[str, Path], Sequence[Any]]) -> Any:
    from irframe.cli.readers.images import read_image
    from irframe.cli.readers.plugged import reads_files
    from irframe.results.failure import Failure

    if not reads_files(explanation.modality):
        return read_image(file)
    instances, place = read(explanation.modality, file), (explanation.source or {}).get("index")
    if len(instances) > 1 and place not in range(len(instances)):
        raise InputError(
            f"{file} has {len(instances):,} instances. Give a file of the one that was explained."
        )
    if isinstance(found := instances[int(place or 0) if len(instances) > 1 else 0], Failure):
        raise InputError(found.message)
    return found


def _single(results: _Results) -> tuple[str, dict[str, Any]]:
    ((_, result),) = results
    return str(result), {"holds": result.holds, "differences": result.differences, "notes": result.notes}


def _summary(results: _Results) -> tuple[str, dict[str, Any]]:
    from irframe.report.progress import progress_bar

    count, broken, notes = 0, {}, dict[str, None]()
    with progress_bar("verified", None) as advance:
        for place, result in results:
            count, notes = count + 1, notes | dict.fromkeys(result.notes[: _NOTES - len(notes)])
            if not result:
                broken[place] = [f"Row {place}: {line}" for line in result.differences]
            advance(1)
    verdict = f"Of {count:,} explanations, " + (f"{len(broken):,} no longer hold." if broken else "all hold.")
    shown = [*(lines[0] for lines in broken.values()), *notes]
    report = {"holds": not broken, "differences": list(chain(*broken.values())), "notes": list(notes)}
    return "\n- ".join([verdict, *shown]), report | {"explanations": count, "rows": list(broken)}


def _reference(explanation: "Explanation", instance: Any, path: Path, model: Any, reading: "Reading") -> Any:
    """The data, with the columns and kinds that the explained row has."""
    from irframe.cli.readers.plugged import ModalityFiles, reads_files
    from irframe.cli.readers.reference import read_reference

    if reads_files(explanation.modality):
        instance = explanation.subject.restore() if instance is None else instance
        return ModalityFiles(explanation.modality, reading).data(path, instance)
    row: Any = explanation.subject
    named = all(isinstance(name, str) for name in row.columns)
    frame = read_reference(path, model, reading, row.columns if named else None)
    return frame.to_numpy() if row.form == "array" and not named else frame
