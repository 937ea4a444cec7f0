"""`irframe demo`: a real model on data that scikit-learn bundles."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from irframe import files
from irframe.cli.options import OUTPUT, spec_options
from irframe.cli.outputs import check_outputs, present
from irframe.cli.streams import note
from irframe.errors import InputError

if TYPE_CHECKING:
    from irframe.composition.spec import Spec

_HOW_TO_READ = """
Read the table downwards. It starts from what the forest says of the average
wine. Each of this wine's measurements then pushes that up or down, and
together they arrive at what the forest says of this one.
"""
_NEXT = """
Try next:

  irframe demo --preset rules      a rule, and the changes that would flip the decision
  irframe demo -o report.html      a page to open in a browser
  irframe demo --save demo         this model and its data as files, for irframe explain
  irframe list                     the components that you can combine"""


@click.command()
@click.option("--row", default=0, type=click.IntRange(0, 44), help="Which held-out wine to explain.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "-o", "--output", "outputs", multiple=True, type=OUTPUT, help="Write .html, .png, .svg or .json."
)
@click.option(
    "--save", type=click.Path(path_type=Path), metavar="FOLDER", help="Save the model and its data there."
)
@spec_options
def demo(row: int, as_json: bool, outputs: tuple[Path, ...], save: Path | None, spec: "Spec") -> None:
    """Train a small model on bundled data, and explain one prediction. Needs no network."""
    from sklearn.datasets import load_wine
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import train_test_split

    from irframe.explainer import Explainer
    from irframe.report.export import check_suffix

    check_outputs(outputs)
    for output in outputs:
        check_suffix(output)
    wines = load_wine(as_frame=True)
    labels = [f"cultivar {number + 1}" for number in wines.target]
    train, test, train_labels, test_labels = train_test_split(wines.data, labels, random_state=0)
    model = RandomForestClassifier(50, random_state=0).fit(train, train_labels)
    explainer = Explainer(model, train, spec=spec)
    if save:
        _save(save, model, train, test)
    explanation = explainer.explain(test.iloc[row])
    if not as_json:
        click.echo(
            "A random forest has just learnt to tell three grape cultivars from a wine's\n"
            f"chemistry. It gets {model.score(test, test_labels):.0%} of {len(test)} held-out wines right. "
            f"Here is why it decides\nas it does for wine {row}.\n" + _HOW_TO_READ * explanation.shapley
        )
    present(explanation, as_json, outputs)
    if save:
        test_csv, train_csv, joblib = (
            shlex.quote(str(save / name)) for name in ("test.csv", "train.csv", "model.joblib")
        )
        note(f"\nNow try:\n\n  irframe explain {test_csv} --row 3 --data {train_csv} --model {joblib}")
    elif not as_json:
        click.echo(_NEXT)


def _save(folder: Path, model: Any, train: Any, test: Any) -> None:
    import joblib

    writers: dict[str, Callable[[Path], object]] = {
        "train.csv": lambda path: train.to_csv(path, index=False),
        "test.csv": lambda path: test.to_csv(path, index=False),
        "model.joblib": lambda path: joblib.dump(model, path),
    }
    if taken := [name for name in writers if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} already exists. Choose another folder after --save.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    for name, write in writers.items():
        with files.whole(folder / name) as scratch:
            write(scratch)
