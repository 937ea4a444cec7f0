"""`irframe plugins`: see what is installed, start a new plugin, and check components."""

import shlex
from collections import Counter
from pathlib import Path

import click

from irframe.api.hooks import ALL_KINDS, KINDS, plural
from irframe.composition.discovery import registry
from irframe.errors import IrframeError, NoExampleError, listed


@click.group(invoke_without_command=True)
@click.pass_context
def plugins(context: click.Context) -> None:
    """List the installed plugins and their problems, or write or check one."""
    if context.invoked_subcommand:
        return
    installed = registry()
    for provider, version in sorted(installed.versions.items()):
        kinds = Counter(entry.kind for entry in installed.entries if entry.provider == provider)
        offers = ", ".join(f"{count} {plural(kind) if count > 1 else kind}" for kind, count in kinds.items())
        click.echo(f"{click.style(provider, bold=True)} {version}: {offers or 'no components'}")
    for problem in installed.problems:
        click.secho(str(problem), fg="yellow")


@plugins.command()
@click.argument("name")
@click.option("--kind", required=True, type=click.Choice(ALL_KINDS), help="The kind of component.")
@click.option(
    "--folder", default=".", type=click.Path(file_okay=False, path_type=Path), help="Where to write it."
)
def new(name: str, kind: str, folder: Path) -> None:
    """Write the plugin irframe-NAME, with a working component and its tests."""
    from irframe.cli.scaffold import write_plugin

    path = write_plugin(name, kind, folder)
    quoted = shlex.quote(str(path) if path.is_absolute() else f"./{path}")
    click.echo(
        f"Wrote {path}. Install it and run its tests:\n\n  pip install -e {quoted} pytest\n  pytest {quoted}"
    )


@plugins.command()
@click.argument("kind", required=False, type=click.Choice(ALL_KINDS), metavar="[KIND]")
@click.argument("component", required=False)
def check(kind: str | None, component: str | None) -> None:
    """Run the conformance checks on every component, those of one KIND, or one COMPONENT.

    COMPONENT is a name or name:option=value. The exit status is 1 if anything fails.
    """
    import attrs

    from irframe.composition.options import options_of

    installed = registry()
    outcomes: Counter[str] = Counter()
    if kind and component:
        outcomes[_check(kind, component)] += 1
    else:
        for entry in installed.of_kind(kind) if kind else installed.entries:
            name = installed.name_of(entry)
            try:
                options = list(options_of(entry.load()).values()) if entry.kind in KINDS else []
                if required := [option.name for option in options if option.default is attrs.NOTHING]:
                    advice = f"It needs {listed(required)}. See irframe.testing.check, which takes options."
                    outcomes[_report("skipped", f"{entry.kind} {name}", advice)] += 1
                else:
                    outcomes[_check(entry.kind, name)] += 1
            except IrframeError as error:
                outcomes[_report("failed", f"{entry.kind} {name}", str(error))] += 1
        for problem in installed.problems:
            outcomes[_report("failed", f"plugin {problem.provider}", str(problem))] += 1
    click.echo(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    if outcomes["failed"]:
        raise click.exceptions.Exit(1)


def _check(kind: str, component: str) -> str:
    from irframe.testing import results

    try:
        found = results(kind, component)
    except NoExampleError as error:
        return _report("skipped", f"{kind} {component}", str(error))
    faults = [f"{result.name}: {result.message}" for result in found if not result.passed]
    return _report("failed" if faults else "passed", f"{kind} {component}", *faults)


def _report(outcome: str, what: str, *details: str) -> str:
    colour = {"passed": "green", "skipped": "yellow", "failed": "red"}[outcome]
    click.echo(f"\n{'':10}".join([f"{click.style(f'{outcome:7}', fg=colour)} {what}", *details]))
    return outcome
