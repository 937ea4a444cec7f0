"""The options that several commands share. Each decorator hands its command one argument in their place."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irframe.api.hooks import KINDS
from irframe.errors import SpecError, brief

if TYPE_CHECKING:
    from irframe.composition.spec import Spec

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)


def _names(_context: object, _parameter: object, given: Sequence[str]) -> list[str] | None:
    """The names in a repeated flag, each of which is a line of CSV."""
    import csv

    lines = [" ".join(value.splitlines()) for value in given]
    return [
        name.strip() for line in lines for name in next(csv.reader([line], skipinitialspace=True))
    ] or None


def _definitions(_context: object, parameter: click.Parameter, given: Sequence[str]) -> dict[str, Any] | None:
    definitions: dict[str, Any] = {}
    for text in given:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value or name in definitions:
            raise SpecError(
                f"{parameter.opts[0]} takes {parameter.metavar}, once for each name; not {brief(text)}."
            )
        definitions[name] = value
    return definitions or None


def _groups(context: object, parameter: click.Parameter, given: Sequence[str]) -> dict[str, Any] | None:
    groups = _definitions(context, parameter, given)
    return groups and {name: _names(None, None, [value]) for name, value in groups.items()}


def _actions(context: object, parameter: click.Parameter, given: Sequence[str]) -> dict[str, Any] | None:
    actions = _groups(context, parameter, given)
    return actions and {
        name: _cell(words[0]) if len(words) == 1 else list(map(_cell, words))
        for name, words in actions.items()
    }


def _parts(context: object, parameter: click.Parameter, given: Sequence[str]) -> dict[str, Any] | None:
    from irframe.composition.shorthand import Typed

    parts: dict[str, Any] = {}
    for name, value in (_definitions(context, parameter, given) or {}).items():
        part, _, setting = name.rpartition(".")
        parts.setdefault(part, {})[setting] = Typed(value).readings()[0]
    return parts or None


def _cell(word: str) -> str | float | None:
    """A number only if that loses nothing of its spelling, since 007 may be a category."""
    for kind in (int, float):
        with suppress(ValueError):
            if str(number := kind(word)) == word:
                return number
    return word or None


def _threshold(_context: object, _parameter: object, given: str | None) -> float | dict[str, float] | None:
    if given is None:
        return None
    name, _, number = given.rpartition("=")
    try:
        return {name.strip(): float(number)} if name else float(number)
    except ValueError:
        raise SpecError(
            f"--threshold takes CLASS=NUMBER, or a number for a score; not {brief(given)}."
        ) from None


def names_option(flag: str, help: str) -> Decorator:
    """A flag that takes a list of names, with commas between them or by being repeated."""
    return click.option(flag, multiple=True, callback=_names, metavar="A,B", help=help)


def _bundle(argument: str, build: Callable[..., Any], **options: Decorator) -> Decorator:
    """A decorator that adds `options`, and passes the command `argument=build(**their values)`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def bundled(*positional: Any, **given: Any) -> Any:
            values = {name: given.pop(name) for name in options}
            return command(*positional, **given, **{argument: build(**values)})

        for option in reversed(options.values()):
            option(bundled)
        return bundled

    return decorate


def _spec(
    spec: str | None, own: dict[str, str] | None, text_columns: list[str] | None, **settings: Any
) -> "Spec":
    from irframe.composition.shorthand import Typed
    from irframe.composition.spec import Spec

    settings["text"] = text_columns  # --text gives a text to explain
    given = {name: value for name, value in settings.items() if value is not None}
    given |= {name: Typed(value) for name, value in (own or {}).items()}
    return Spec(**given) if spec is None else Spec.load(spec).replace(**given)


def _reading(**values: Any) -> Any:
    from irframe.cli.readers import Reading

    return Reading(**{name: value for name, value in values.items() if value is not None})


spec_options = _bundle(
    "spec",
    _spec,
    spec=click.option(
        "--spec", "--preset", metavar="FILE|PRESET", help="A TOML file, or conditions, lime, slime or rules."
    ),
    **{
        kind: click.option(f"--{kind}", metavar="NAME[:OPTION=VALUE,...]", help=f"See: irframe list {kind}")
        for kind in KINDS
    },
    modality=click.option(
        "--modality", help="What the input is, where it does not say. See: irframe list modality"
    ),
    own=click.option(
        "--set",
        "own",
        multiple=True,
        callback=_definitions,
        metavar="NAME=VALUE",
        help="A setting of a plugin's modality.",
    ),
    samples=click.option(
        "--samples", type=int, help="Fix the neighbourhood's size. Unset, it grows until settled."
    ),
    max_queries=click.option("--max-queries", type=int, help="The most inputs to ask the model about."),
    top=click.option("--top", type=int, help="The most concepts that the surrogate may use."),
    seed=click.option("--seed", type=int, help="The seed of all random draws.  [default: 0]"),
    batch_size=click.option("--batch-size", type=int, help="The most inputs in one call of the model."),
    threshold=click.option(
        "--threshold",
        callback=_threshold,
        metavar="[CLASS=]NUMBER",
        help="The cut-off from which a class is decided, as in bad=0.15; or a score's.",
    ),
    units=click.option(
        "--units", metavar="log-odds", help="Explain a probability's log-odds, as in a scorecard."
    ),
    frozen=names_option("--frozen", "Columns, parts or words that are never varied or proposed."),
    categorical=names_option("--categorical", "Columns of numbers that stand for categories."),
    text_columns=click.option(
        "--text-columns",
        "text_columns",
        multiple=True,
        callback=_names,
        metavar="A,B",
        help="Columns of free text, whose words are concepts.  [default: those of mostly unique sentences]",
    ),
    groups=click.option(
        "--group",
        "--groups",
        "groups",
        multiple=True,
        callback=_groups,
        metavar="NAME=A,B",
        help="Columns that vary as one concept. Repeat for more groups.",
    ),
    derived=click.option(
        "--derived",
        multiple=True,
        callback=_definitions,
        metavar="COLUMN=FORMULA",
        help="A column that follows from others, as in ratio=debt/income. Repeat for more.",
    ),
    actions=click.option(
        "--action",
        "--actions",
        "actions",
        multiple=True,
        callback=_actions,
        metavar="COLUMN=CHANGE",
        help="What a suggestion may change: up, down, any, LOW,HIGH or some categories. Repeat for more columns.",
    ),
    names=click.option(
        "--name",
        "--names",
        "names",
        multiple=True,
        callback=_definitions,
        metavar="COLUMN=NAME",
        help="What to call a column in labels, views and exports. Repeat for more.",
    ),
    parts=click.option(
        "--part",
        "--parts",
        "parts",
        multiple=True,
        callback=_parts,
        metavar="PART.SETTING=VALUE",
        help="A setting for one of several inputs, as in passage.tokeniser=sentences. Repeat for more.",
    ),
    id=click.option("--id", metavar="COLUMN", help="The column that says whose row it is, for each result."),
    offsets=click.option(
        "--offsets", is_flag=True, default=None, help="Give a function texts that know what was removed."
    ),
    channels=click.option(
        "--channels", type=click.Choice(["first", "last"]), help="Where an image's channels are."
    ),
    value_range=click.option(
        "--value-range", type=(float, float), metavar="BLACK WHITE", help="An image's scale."
    ),
    preprocess=click.option(
        "--preprocess",
        type=click.Choice(["once", "each", "torch"]),
        help="Whether a network's resize and crop run once, or on each occluded image.",
    ),
)
"""Passes `spec`, a checked `Spec`: the file or preset, with the other flags laid over it."""

model_option = click.option(
    "--model",
    required=True,
    metavar="MODEL",
    help="A joblib, pickle or .skops file; package.module:name; file.py:name; timm:NAME; torchvision:NAME; hf:NAME.",
)
"""Passes `model`, the text for `irframe.cli.models.load_model`."""


def model_options(command: Command) -> Command:
    """Passes `model` as `model_option` does, and `classes` and `outputs` for `Explainer`."""
    kinds = click.Choice(["probabilities", "logits", "scores", "labels", "values", "responses"])
    command = click.option("--outputs", type=kinds, help="What the model returns, if it does not say.")(
        command
    )
    return model_option(names_option("--classes", "Names for the model's outputs, in order.")(command))


target_option = click.option(
    "--target",
    metavar="CLASS",
    help="The class to explain, or words of a response.  [default: the model's own]",
)

reading_options = _bundle(
    "reading",
    _reading,
    drop=names_option("--drop", "Columns that the model does not take, such as an index or the label."),
    encoding=click.option("--encoding", help="Of text files, such as cp1252 or utf-16.  [default: utf-8]"),
    decimal=click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is unclear."
    ),
    date_format=click.option(
        "--date-format", metavar="%d/%m/%Y", help="How dates are spelt, where it is unclear."
    ),
    dates=names_option("--dates", "Columns that the model takes as dates, not as text."),
    verbatim=names_option("--verbatim", "Columns that the model takes as text, exactly as they are spelt."),
    separator=click.option("--separator", metavar="CHARACTER", help="Between fields, where it is unclear."),
    header_line=click.option(
        "--header-line", type=click.IntRange(min=0), help="The header's line, from 1; 0 if none."
    ),
    sheet=click.option("--sheet", help="The workbook's sheet.  [default: the only one with a table]"),
)
"""Passes `reading`, the `Reading` that the functions of `irframe.cli.readers` take."""
