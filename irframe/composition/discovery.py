"""Finding what the installed plugins offer. A broken plugin becomes a reported problem, not an exception."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import NamedTuple

import pluggy

from irframe.api import hooks as hookspecs
from irframe.api.hooks import ALL_KINDS, BASES, Offer, plural
from irframe.errors import PluginError, SpecError, blame, listed, unknown

BUILT_IN = "irframe"


class Entry(NamedTuple):
    """An offered component, and the distribution that it came from."""

    kind: str
    name: str
    target: str
    summary: str
    library: str
    provider: str
    version: str

    @property
    def qualified(self) -> str:
        return f"{self.provider}/{self.name}"

    def load(self) -> type:
        """Import the component's class."""
        with blame(f"Importing the {self.kind} {self.qualified!r}", PluginError):
            loaded = resolve_name(self.target)
        base = BASES.get(self.kind)
        if not isinstance(loaded, type) or not (
            issubclass(loaded, resolve_name(base)) if base else hasattr(loaded, "__attrs_attrs__")
        ):
            wanted = f"a subclass of {base.replace(':', '.')}" if base else "an attrs class"
            raise PluginError(f"The {self.kind} {self.qualified!r} must be {wanted}, not {loaded!r}.")
        return loaded


class Problem(NamedTuple):
    """Something wrong with a plugin."""

    provider: str
    message: str

    def __str__(self) -> str:
        return f"The plugin {self.provider} {self.message}"


class Registry(NamedTuple):
    """Everything that is installed."""

    entries: tuple[Entry, ...]
    problems: tuple[Problem, ...]
    versions: dict[str, str]

    @property
    def components(self) -> list[Entry]:
        """The entries that fill a spec's slots."""
        return [entry for entry in self.entries if entry.kind not in BASES]

    def of_kind(self, kind: str) -> list[Entry]:
        if kind not in ALL_KINDS:
            raise SpecError(unknown("kind", kind, ALL_KINDS))
        return [entry for entry in self.entries if entry.kind == kind]

    def find(self, kind: str, name: str) -> Entry:
        """The component called `name` or `distribution/name`. A built-in keeps its bare name in a clash."""
        provider, _, bare = name.rpartition("/")
        entries = self.of_kind(kind)
        found = [entry for entry in entries if entry.name == bare]
        if provider:
            found = [entry for entry in found if entry.provider == _normalised(provider)]
        found = [entry for entry in found if entry.provider == BUILT_IN] or found
        if len(found) > 1:
            raise SpecError(f"The {kind} {name!r} is ambiguous. Write one of: {_qualified(found)}.")
        if not found:
            names = dict.fromkeys(entry.qualified if provider else entry.name for entry in entries)
            elsewhere = [
                f"{name!r} is among the {plural(entry.kind)}." for entry in self.entries if entry.name == name
            ][:1]
            raise SpecError(" ".join([unknown(kind, name, names), *elsewhere, *map(str, self.problems)]))
        return found[0]

    def name_of(self, entry: Entry) -> str:
        """The shortest name that selects `entry`."""
        rivals = [other for other in self.of_kind(entry.kind) if other.name == entry.name]
        return entry.name if entry.provider == BUILT_IN or len(rivals) == 1 else entry.qualified


@cache
def registry() -> Registry:
    """What the installed distributions offer, read once for each process."""
    return discover(entry_points(group="irframe"))


def discover(points: Iterable[EntryPoint]) -> Registry:
    """Load each entry point on its own, so that one plugin's fault leaves the others working."""
    entries: list[Entry] = []
    problems: list[Problem] = []
    versions: dict[str, str] = {}
    for point in points:
        metadata = point.dist.metadata.json if point.dist else {}
        provider = _normalised(str(metadata.get("name", point.name)))
        versions[provider] = str(metadata.get("version", ""))
        offers, faults = _ask(point)
        entries += [Entry(kind, *offer, provider, versions[provider]) for kind, offer in offers]
        problems += [Problem(provider, fault) for fault in faults]
    entries.sort(key=lambda entry: (ALL_KINDS.index(entry.kind), entry.provider != BUILT_IN, entry.provider))
    return Registry(tuple(entries), (*problems, *_clashes(entries)), versions)


def _ask(point: EntryPoint) -> tuple[list[tuple[str, Offer]], list[str]]:
    """One plugin's offers, by kind, and its faults."""
    manager = pluggy.PluginManager("irframe")
    manager.add_hookspecs(hookspecs)
    try:
        plugin = point.load()
        manager.register(plugin)
    except (Exception, SystemExit) as error:
        return [], [f"failed to load {point.value}: {type(error).__name__}: {error}"]
    hooks = {f"irframe_{plural(kind)}": kind for kind in ALL_KINDS}
    implemented = [caller.name for caller in manager.get_hookcallers(plugin) or []]
    faults = [f"has a fault. {unknown('hook', name, hooks)}" for name in implemented if name not in hooks]
    offers: list[tuple[str, Offer]] = []
    for hook, kind in hooks.items():
        if hasattr(plugin, hook) and hook not in implemented:
            faults.append(f"defines {hook} without @irframe.hookimpl.")
        try:
            offers += [(kind, _checked(offer)) for given in getattr(manager.hook, hook)() for offer in given]
        except (Exception, SystemExit) as error:
            faults.append(f"failed in {hook}: {type(error).__name__}: {error}")
    return offers, faults


def _checked(offer: object) -> Offer:
    if not isinstance(offer, Offer) or not all(isinstance(part, str) for part in offer):
        raise TypeError(f'expected a list of irframe.Offer("name", "module:Class"), and found {offer!r}')
    if not re.fullmatch(r"[\w.-]+", offer.name):
        raise ValueError(f"the name {offer.name!r} may hold only letters, digits, '_', '.' and '-'")
    return offer


def _clashes(entries: list[Entry]) -> list[Problem]:
    first: dict[tuple[str, str], Entry] = {}
    return [
        Problem(
            entry.provider,
            f"offers the {entry.kind} {entry.name!r}, as {owner.provider} does. Write {entry.qualified!r} for it.",
        )
        for entry in entries
        if (owner := first.setdefault((entry.kind, entry.name), entry)) is not entry
    ]


def _qualified(entries: list[Entry]) -> str:
    return listed(entry.qualified for entry in entries)


def _normalised(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()
