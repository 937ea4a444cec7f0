"""The errors that a user can cause. Each says where, what, and how to mend it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any, Self

SEE_RECIPES = "For one entity, box, region or similarity, see the recipes in docs/recipes.md."


class IrframeError(Exception):
    """The base of every error that a user can cause."""

    input: Any = None
    """What the model was given, as a batch of one, if the error is about one input."""
    quoted = ""
    """The part of the message that other people's code wrote."""

    def quoting(self, text: str) -> Self:
        self.quoted = text
        return self


class SpecError(IrframeError):
    """A spec names something unknown, or its parts do not fit together."""


class InputError(IrframeError):
    """The data, the instance or a file cannot be used."""


class ModelError(IrframeError):
    """The model raised, or returned something that cannot be explained."""


class PluginError(IrframeError):
    """A component raised, or broke its protocol."""


class NoExampleError(IrframeError):
    """A plugin cannot be checked without an input of its own."""


def unknown(what: str, name: object, choices: Iterable[object]) -> str:
    """The message for a name that is not one of `choices`: the nearest, then the others."""
    from difflib import get_close_matches

    names = [str(choice) for choice in choices]
    near = get_close_matches(str(name)[:100], names, n=1, cutoff=0.5)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return f"Unknown {what} {brief(name)}.{hint} Choose from: {listed(names) or '(none)'}."


def listed(names: Iterable[object], most: int = 20) -> str:
    """Names with commas between them, cut short when there are many."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def joined(phrases: Sequence[str]) -> str:
    """Phrases as a list in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def brief(value: object, most: int = 200) -> str:
    """A value's repr, short enough for a message."""
    text = repr(value)
    return text if len(text) <= most else text[:most] + "..."


@contextmanager
def blame(culprit: str, kind: type[IrframeError]) -> Iterator[None]:
    """Turn an exception in other people's code into an error that names `culprit` and keeps the cause."""
    try:
        yield
    except IrframeError:
        raise
    except (Exception, SystemExit) as error:
        raise kind(f"{culprit} raised {type(error).__name__}: {error}").quoting(str(error)) from error


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or give the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise IrframeError(
            f"This needs {module}, which could not be imported ({error}). "
            f'Install it with: pip install "irframe[{extra}]"'
        ) from error
