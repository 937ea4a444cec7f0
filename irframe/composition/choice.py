"""Filling one slot of a spec with a component."""

from collections.abc import Mapping
from typing import Any

from irframe.api.choice import Choice
from irframe.composition import shorthand
from irframe.composition.discovery import registry
from irframe.composition.options import bind, options_of, written
from irframe.errors import IrframeError, PluginError, SpecError, blame, brief

METHODS = {
    "segmenter": "segment",
    "occluder": "fill",
    "tokeniser": "tokenise",
    "discretiser": "discretise",
    "sampler": "sample",
    "surrogate": "fit",
}
OBJECT = "object/"
"""The prefix of the name of a component that no plugin offers."""


def choose(kind: str, value: object) -> Choice:
    """Make a choice from a name, shorthand, a mapping with the key "name", or a component."""
    if isinstance(value, Choice) and value.kind == kind:
        return value if value.component is not None else _build(kind, value.name, value.options)
    if isinstance(value, str):
        return _build(kind, *shorthand.parse(value))
    if isinstance(value, Mapping):
        options = dict(value)
        name = options.pop("name", None)
        if not isinstance(name, str):
            raise SpecError(f'The {kind} needs a name, as in {{"name": "...", "option": value}}.')
        return _build(kind, name, options)
    return _adopt(kind, value)


def _build(kind: str, name: str, options: Mapping[str, Any]) -> Choice:
    if name.startswith(OBJECT):
        raise SpecError(f"The {kind} {name!r} was a Python object. Pass it again as {kind}=...")
    entry = registry().find(kind, name)
    cls = entry.load()
    try:
        with blame(f"The {kind} {name!r} from {entry.provider}", PluginError):
            try:
                component = cls(**bind(options_of(cls), options))
            except (ValueError, TypeError) as error:  # as attrs validators and converters raise
                raise SpecError(f"{error.args[0] if error.args else error}".rstrip(".") + ".") from error
    except PluginError:
        raise
    except IrframeError as error:
        raise SpecError(f"In the {kind} {name!r}: {error}") from error
    choice = Choice(kind, name, written(component), component, entry.provider)
    choice.expect(callable(getattr(component, METHODS[kind], None)), f"have the method {METHODS[kind]}()")
    return choice


def _adopt(kind: str, component: object) -> Choice:
    if isinstance(component, type) or not callable(getattr(component, METHODS[kind], None)):
        raise SpecError(
            f"The {kind} cannot be {brief(component)}. Give a name, 'name:option=value', a mapping, "
            f"or an object with the method {METHODS[kind]}()."
        )
    cls = type(component)
    for entry in registry().of_kind(kind):
        if entry.target == f"{cls.__module__}:{cls.__qualname__}":
            return Choice(kind, registry().name_of(entry), written(component), component, entry.provider)
    return Choice(kind, OBJECT + cls.__name__, written(component), component)
