"""`irframe audit`: a command for each audit."""

from collections.abc import Callable, Sequence
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from irframe.cli import options
from irframe.cli.models import load_model
from irframe.cli.outputs import check_outputs
from irframe.cli.streams import aside, note
from irframe.errors import InputError, SpecError, brief

if TYPE_CHECKING:
    from irframe.audit import Audit
    from irframe.cli.readers import Reading

_COUNT = click.IntRange(min=1)
_source = click.argument("source", required=False, type=click.Path(exists=True, path_type=Path))
_data = click.option(
    "--data", type=options.INPUT, help="The reference rows, which make the instances a table."
)
_text = click.option("--text", "texts", multiple=True, help="A text, in place of a file.")
_row = click.option("--row", default=0, type=click.IntRange(min=0), help="Which row or line, from 0.")
_most = click.option(
    "--instances", default=30, type=_COUNT, show_default=True, help="How many, from the first."
)
_seed = click.option("--seed", type=int, help="The seed of all random draws.  [default: 0]")
_categorical = options.names_option("--categorical", "Columns of numbers that stand for categories.")


def _several(flag: str, name: str, help: str, **keywords: Any) -> options.Decorator:
    return click.option(flag, name, multiple=True, help=f"{help} Repeat for more.", **keywords)


def _numbers(flag: str, kind: Callable[[str], float], help: str) -> options.Decorator:
    """A flag that takes numbers with commas between them, or ranges of whole ones as in 2..64."""

    def read(_context: object, _parameter: object, text: str | None) -> list[float] | None:
        numbers: list[float] = []
        try:
            for first, dots, last in (part.partition("..") for part in text.split(",")) if text else ():
                numbers += range(int(first), int(last) + 1) if dots else [kind(first)]
        except (ValueError, OverflowError):
            raise SpecError(f"{flag} takes numbers with commas between them, not {brief(text)}.") from None
        return numbers if text else None

    return click.option(flag, callback=read, metavar="A,B" + "|A..B" * (kind is int), help=help)


def _reported(command: Callable[..., "Audit"]) -> options.Command:
    """Print the audit that a command returns, and save it. Options that were left out keep the library's defaults."""

    @wraps(command)
    def report(files: Sequence[Path], as_json: bool, **given: Any) -> None:
        from irframe.audit._result import check_suffix

        check_outputs(files)
        for path in files:
            check_suffix(path, toml=command.__name__ == "compare")
        with aside():
            result = command(**{name: value for name, value in given.items() if value not in (None, ())})
        click.echo(result.to_json() if as_json else result)
        for path in files:
            result.save(path)
            note(f"Wrote {path}.")

    click.option("--json", "as_json", is_flag=True, help="Print JSON, with all the details.")(report)
    what = "Save as .json, .csv, .png or .svg; or compare's preferred spec as .toml. Repeat for more."
    return click.option("-o", "--output", "files", multiple=True, type=options.OUTPUT, help=what)(report)


@click.group()
def audit() -> None:
    """Measure a representation on your own model and data.

    SOURCE is an image, a folder of images, a .txt file with a text on each line or, with --data, a table.
    """


@audit.command()
@_source
@options.model_options
@_several("--occluder", "occluders", "The others are measured against the first.")
@_numbers("--segments", int, "Counts of SLIC segments.  [default: 10,40]")
@_several("--segmenter", "segmenters", "Any other segmenter.")
@_numbers("--hidden", float, "Shares of the segments to hide.  [default: 0.2,0.4,0.6,0.8,1]")
@click.option("--masks", type=_COUNT, help="For each image and share.  [default: 4]")
@_most
@options.target_option
@_seed
@_reported
def occlusion(instances: int, **settings: Any) -> "Audit":
    """How much each occluder really hides."""
    from irframe import audit

    if cuts := [*settings.pop("segments", ()), *settings.pop("segmenters", ())]:
        settings["segments"] = cuts
    model, images, _ = _inputs(settings, range(instances))
    return audit.occlusion(model, images, **settings)


@audit.command()
@click.argument("source", metavar="TABLE", type=options.INPUT)
@click.option("--label", metavar="COLUMN", help="The column whose purity is measured.")
@click.option("--model", metavar="MODEL", help="Measure that of a model's predictions instead.")
@click.option("--outputs", type=click.Choice(["probabilities", "logits", "values"]), help="What it returns.")
@_several("--discretiser", "discretiser", "Unless given, quartile.")
@_numbers("--leaves", int, "Add a tree of each of these widths.")
@click.option("--loss", type=click.Choice(["gini", "mse"]), help="[default: mse for floats, else gini]")
@_several("--scope", "scope", "Unless given, global.", type=click.Choice(["global", "local"]))
@click.option(
    "--radius", type=float, help="Of a local scope, as a share of the largest distance.  [default: 0.6]"
)
@click.option("--instances", type=_COUNT, help="Random rows for a local scope.  [default: all]")
@click.option("--folds", type=int, help="Also score held-out rows, in this many folds.")
@_categorical
@_seed
@options.reading_options
@_reported
def purity(source: Path, reading: "Reading", label: str = "", model: str = "", **settings: Any) -> "Audit":
    """How uniform a discretiser's cells are, and how many it takes."""
    from irframe import audit
    from irframe.cli.readers.reference import read_labelled, read_reference

    if bool(label) == bool(model):
        raise InputError("Say whose purity to measure, with either --label COLUMN or --model MODEL.")
    if label:
        return audit.purity(*read_labelled(source, label, reading), **settings)
    loaded = load_model(model)
    return audit.purity(read_reference(source, loaded, reading), model=loaded, **settings)


def _one_instance(command: options.Command) -> options.Command:
    shared = (_source, _row, _text, _data, options.model_options, options.target_option, options.spec_options)
    return _decorated(command, *shared)


def _many_instances(command: options.Command) -> options.Command:
    frozen = options.names_option("--frozen", "Columns that are never varied.")
    samples = click.option("--samples", type=int, help="The size of each neighbourhood.")
    shared = (_source, _most, _text, _data, options.model_options, samples, frozen, _categorical, _seed)
    return _decorated(command, *shared)


def _decorated(command: options.Command, *decorators: options.Decorator) -> options.Command:
    command = _reported(command)
    for decorate in reversed((*decorators, options.reading_options)):
        command = decorate(command)
    return command


@audit.command()
@_one_instance
def coefficients(row: int, **settings: Any) -> "Audit":
    """What the weights of one linear explanation are made of."""
    from irframe import audit

    model, (instance,), data = _inputs(settings, range(row, row + 1))
    return audit.coefficients(model, instance, data, **settings)


@audit.command()
@_several("--change", "changes", "Such as occluder=blur. Unless given, each installed component is tried.")
@_one_instance
def robustness(row: int, changes: Sequence[str] = (), **settings: Any) -> "Audit":
    """Which findings about one instance survive a change of representation."""
    from irframe import audit

    model, (instance,), data = _inputs(settings, range(row, row + 1))
    tried = [dict([change.split("=", 1)]) if "=" in change else change for change in changes]
    return audit.robustness(model, instance, data, changes=tried or None, **settings)


@audit.command()
@_several("--sampler", "samplers", "The others are measured against the first.")
@_many_instances
def neighbourhood(instances: int, **settings: Any) -> "Audit":
    """How near and how varied each sampler's points are."""
    from irframe import audit

    return audit.neighbourhood(*_inputs(settings, range(instances)), **settings)


@audit.command()
@_several("--spec", "specs", "A TOML file, a preset or 'default'. Unless given, default and lime.")
@click.option("--top", type=int, help="The most concepts, for every spec.")
@click.option(
    "--reruns", type=int, help="Further explanations of each instance, for agreement.  [default: 1]"
)
@click.option(
    "--fresh", type=int, help="New points from each spec's sampler.  [default: 1024 rows or 128 masks]"
)
@_several("--fill", "fills", "An occluder, or a word in place of a token, that no spec uses.")
@_numbers("--sizes", int, "Numbers of concepts to try for the in-sample measures.")
@options.target_option
@_many_instances
def compare(instances: int, **settings: Any) -> "Audit":
    """Score several specs on the same instances, and say which to prefer."""
    from irframe import audit

    return audit.compare(*_inputs(settings, range(instances)), **settings)


def _inputs(settings: dict[str, Any], wanted: range) -> tuple[Any, list[Any], Any]:
    """Take the options that name the inputs out of `settings`, and read the model, instances and reference rows."""
    from irframe.cli.inputs import modality_of, open_inputs
    from irframe.cli.readers import Reading
    from irframe.results.failure import Failure

    source, data, texts = (settings.pop(name, None) for name in ("source", "data", "texts"))
    name, reading = settings.pop("model"), settings.pop("reading", Reading())
    if bool(source) == bool(texts) or (texts and (data or wanted.start)):
        raise InputError("Give either a SOURCE or --text. Only a file takes --row and --data.")
    if texts:
        return load_model(name), list(texts[: wanted.stop]), None
    named = getattr(settings.get("spec"), "modality", None)
    modality_of(source, data is not None, named)
    model = load_model(name)
    reading = attrs.evolve(reading, id=getattr(settings.get("spec"), "id", None))
    inputs, reference = open_inputs(source, data, model, reading, named)
    found = list(islice(inputs.starting_at(wanted.start), len(wanted))) or [inputs.at(wanted.start)]
    if failures := [each for each in found if isinstance(each, Failure)]:
        raise InputError(failures[0].message)
    return model, found, reference
