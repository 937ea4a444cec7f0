"""Run the benchmarks: python -m tests.benchmarks [NAME ...] [--quick]"""

import importlib
import warnings

import click

NAMES = (
    "speed",
    "contributions",
    "estimators",
    "fidelity",
    "counterfactuals",
    "recourse",
    "noise",
    "curves",
    "marks",
    "seeds",
    "series",
    "parts",
    "generation",
    "components",
    "devices",
)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--quick", is_flag=True, help="A tiny run, which only shows that the benchmark works.")
def main(names, quick):
    warnings.simplefilter("ignore")
    for name in names or NAMES:
        module = importlib.import_module(f"tests.benchmarks.{name}")
        click.echo(f"# {module.__doc__.splitlines()[0]}\n")
        for frame in module.run(quick):
            click.echo(frame.to_string(float_format="{:.3f}".format, na_rep="") + "\n")


main()
