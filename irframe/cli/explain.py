"""`irframe explain`: one instance or many."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import click

from irframe.cli.options import INPUT, OUTPUT, model_options, reading_options, spec_options, target_option
from irframe.cli.outputs import check_outputs, present
from irframe.cli.streams import aside
from irframe.errors import InputError

if TYPE_CHECKING:
    from irframe.cli.readers import Reading
    from irframe.composition.spec import Spec


@click.command()
@click.argument("path", metavar="[INPUT]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--text", help="A text to explain, in place of INPUT. With a table, the same as --text-columns."
)
@click.option(
    "--row", type=click.IntRange(min=0), help="Explain only this row, line or image, counted from 0."
)
@click.option("--data", type=INPUT, help="A table's reference rows, such as those the model was trained on.")
@model_options
@target_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "-o",
    "--output",
    "files",
    multiple=True,
    type=OUTPUT,
    help="Write .html, .png, .svg or .json (repeat for several); or .jsonl for many, which resumes.",
)
@click.option("--jobs", type=int, help="Processes for many instances; -1 for one on each core.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, for many instances.")
@spec_options
@reading_options
def explain(
    path: Path | None,
    text: str | None,
    row: int | None,
    data: Path | None,
    model: str,
    classes: list[str] | None,
    outputs: str | None,
    target: str | None,
    as_json: bool,
    files: tuple[Path, ...],
    jobs: int | None,
    scheduler: str | None,
    spec: "Spec",
    reading: "Reading",
) -> None:
    """Explain a row, an image or a text; or each of many, as JSON Lines.

    INPUT is a table (CSV, TSV, Parquet or xlsx), an image, a folder of images, a .txt file with a text on
    each line, or a .json or .jsonl file of chats or of instances that have several inputs.

    \b
      irframe explain test.csv --row 3 --data train.csv --model model.joblib
      irframe explain test.csv --data train.csv --model model.joblib -o results.jsonl
      irframe explain cat.jpg --model timm:resnet18.a1_in1k -o report.html
      irframe explain --text "Not bad at all." --model sentiment.py:predict
    """
    from irframe.cli.batch import Batch
    from irframe.cli.inputs import modality_of
    from irframe.cli.readers.plugged import ModalityFiles, reads_files
    from irframe.composition.modalities import find
    from irframe.report.export import check_suffix

    if path and data and text:  # as text= in Python
        spec, text = spec.replace(text=[name.strip() for name in text.split(",")]), None
    if (path is None) == (text is None) or (path is None and (data or row is not None)):
        raise InputError("Give either an INPUT file or --text. Only a file takes --row and --data.")
    modality = modality_of(path, data is not None, spec.modality) if path else "text"
    spec.resolve(modality)
    suffixes = [each.suffix.lower() for each in files]
    several = path is not None and (modality != "image" or path.is_dir())
    if path and reads_files(modality):
        if data or not find(modality).generic:  # which yields to any that recognises the instance
            spec = spec.replace(modality=modality)
        several = row is None and not files and len(ModalityFiles(modality, reading).instances(path)) > 1
    many = path is not None and row is None and (suffixes == [".jsonl"] or (several and not files))
    for each in [] if many else files:
        check_suffix(each)
    check_outputs(files)

    batch = Batch(
        path=path,
        data=data,
        model=model,
        reading=attrs.evolve(reading, id=spec.id),
        settings={"spec": spec, "classes": classes, "outputs": outputs},
        options={"target": target, "n_jobs": jobs, "scheduler": scheduler},
    )
    stdout = sys.stdout
    with aside():
        if many:
            from irframe.cli.lines import write_lines

            write_lines(batch, files[0] if files else stdout)
            return
        if path and row is None and batch.inputs.count > 1:
            raise InputError(
                f"{path} has {batch.inputs.count:,} instances. Choose one with --row, or write them all with "
                "-o results.jsonl"
            )
        instance = batch.inputs.at(row or 0) if path else text
        explanation = batch.explainer.explain(instance, target, progress=sys.stderr.isatty())
    present(explanation, as_json, files)
