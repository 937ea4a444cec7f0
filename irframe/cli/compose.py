"""`irframe compose`: a checked spec, with every default written out."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from irframe import files
from irframe.cli.options import OUTPUT, spec_options
from irframe.cli.outputs import check_outputs
from irframe.errors import SpecError, listed

if TYPE_CHECKING:
    from irframe.composition.spec import Spec

_AUTOMATIC = {
    "samples": "the neighbourhood grows in rounds until the leading concepts settle",
    "max_queries": "the budget follows from the modality and the number of concepts",
    "batch_size": "batches are sized by bytes, and by what the model prefers",
}


@click.command()
@spec_options
@click.option("-o", "--output", type=OUTPUT, help="Write the TOML to a file, not to standard output.")
def compose(spec: "Spec", output: Path | None) -> None:
    """Check settings, and print them as a spec for --spec."""
    check_outputs([output] if output else [])
    if (modality := spec.implied) is None:
        raise SpecError(
            f"These settings fit {listed(spec.modalities)}, whose defaults differ. "
            f"Choose one, as in --modality {spec.modalities[0]}."
        )
    resolved = spec.resolve(modality)
    lines = [f"# An irframe spec for the modality {modality!r}. Use it with: irframe explain ... --spec FILE"]
    lines += [
        f"# {name} is unset: {meaning}."
        for name, meaning in _AUTOMATIC.items()
        if getattr(resolved, name) is None and not (name == "max_queries" and resolved.samples)
    ]
    text = "\n".join([*lines, resolved.to_toml()])
    if output is None:
        click.echo(text, nl=False)
        return
    with files.whole(output) as scratch:
        scratch.write_text(text, encoding="utf-8")
