"""`irframe list` and `irframe show`: the components that are installed."""

import json
from contextlib import suppress
from typing import Any

import click

from irframe.api.hooks import ALL_KINDS, KINDS, plural
from irframe.cli.streams import note
from irframe.composition.discovery import BUILT_IN, Entry, registry
from irframe.errors import PluginError


@click.command("list")
@click.argument("kind", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_components(kind: str | None, as_json: bool) -> None:
    """List the installed components, or those of one KIND."""
    installed = registry()
    entries = installed.of_kind(_singular(kind)) if kind else list(installed.entries)
    for problem in installed.problems:
        note(str(problem), "yellow")
    if as_json:
        fields = ("kind", "name", "provider", "version", "summary")
        click.echo(json.dumps([{key: getattr(entry, key) for key in fields} for entry in entries], indent=2))
        return
    width = max((len(installed.name_of(entry)) for entry in entries), default=0)
    for heading in dict.fromkeys(entry.kind for entry in entries):
        click.secho(plural(heading), bold=True)
        for entry in installed.of_kind(heading):
            origin = "" if entry.provider == BUILT_IN else click.style(f" [{entry.provider}]", dim=True)
            click.echo(
                f"  {click.style(installed.name_of(entry).ljust(width), fg='cyan')}  {entry.summary}{origin}"
            )


@click.command()
@click.argument("kind")
@click.argument("name")
def show(kind: str, name: str) -> None:
    """Show a component's options and defaults, and what it combines with."""
    import inspect

    from irframe.composition.options import options_of

    entry = registry().find(_singular(kind), name)
    cls = entry.load()
    title = click.style(f"{entry.kind} {registry().name_of(entry)}", bold=True)
    click.echo(
        f"{title}, from {entry.provider} {entry.version}\n\n{inspect.cleandoc(cls.__doc__ or entry.summary)}"
    )
    options = options_of(cls).values()
    _section("Options", {f"{each.name}{_default(each.default)}": _type(each.hint) for each in options})
    if entry.kind not in KINDS:
        return
    _section("Combines with", _partners(entry))
    click.echo(
        f"\nUse it with: --{entry.kind} {registry().name_of(entry)}{':OPTION=VALUE,...' if options else ''}"
    )


def _singular(kind: str) -> str:
    return next((each for each in ALL_KINDS if plural(each) == kind), kind)


def _section(heading: str, rows: dict[str, str]) -> None:
    if rows:
        click.secho(f"\n{heading}", bold=True)
    for left, right in rows.items():
        click.echo(f"  {click.style(left.ljust(max(map(len, rows))), fg='cyan')}  {right}")


def _default(value: object) -> str:
    import attrs

    from irframe.composition.options import UNSET, plain

    if value is attrs.NOTHING:
        return " (required)"
    return f" = {UNSET if value is None else json.dumps(plain(value), ensure_ascii=False)}"


def _type(hint: Any) -> str:
    import types
    import typing

    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return " | ".join(map(json.dumps, arguments))
    if origin is typing.Annotated:
        return _type(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return " | ".join(dict.fromkeys(map(_type, arguments)))
    if origin in (tuple, list) and arguments:
        return f"list of {_type(arguments[0])}"
    name = str(getattr(origin or hint, "__name__", hint))
    return {"NoneType": "none", "ndarray": "array", "NDArray": "array", "dict": "table", "Any": "any"}.get(
        name, name
    )


def _partners(entry: Entry) -> dict[str, str]:
    """For each modality that the component serves, the other slots' components that can join it."""
    from irframe.api.choice import Capabilities, capabilities_of
    from irframe.composition.pairing import serves

    declared: dict[Entry, Capabilities] = {}
    for other in registry().components:
        with suppress(PluginError, ValueError):
            declared[other] = capabilities_of(other.kind, other.load())
    declared[entry] = capabilities_of(entry.kind, entry.load())
    served = serves(entry.kind, declared[entry])
    partners: dict[str, list[str]] = {"modalities": list(served)}
    for other, can in declared.items():
        pair = {entry.kind: declared[entry], other.kind: can}
        raw = pair.get("discretiser", Capabilities()).learns_from == "nothing"
        clash = raw and "surrogate" in pair and not pair["surrogate"].reads_columns
        if other.kind != entry.kind and not clash and set(served) & set(serves(other.kind, can)):
            partners.setdefault(f"{other.kind}s", []).append(registry().name_of(other))
    return {heading: ", ".join(names) for heading, names in partners.items()}
