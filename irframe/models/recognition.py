"""Finding the adapter for a model, among those that plugins offer."""

import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, get_args

from irframe.api.adapter import Adapter, OutputKind
from irframe.composition.discovery import Entry, registry
from irframe.errors import ModelError, PluginError, blame, brief, listed, unknown

_Answer = TypeVar("_Answer")


def adapt(model: Any) -> Adapter:
    """The adapter through which a model is asked. A function that none claims is called as it is."""
    if isinstance(model, Adapter):
        return _checked(model)
    claims = ask_adapters(lambda cls: cls.claims(model) and cls)
    claims = {entry: cls for entry, cls in claims.items() if not cls.generic} or claims
    if len(claims) > 1:
        raise ModelError(
            f"The adapters {listed(entry.qualified for entry in claims)} each claim the model "
            f"{type(model).__name__}. Wrap it in the one that you mean: {listed(entry.target for entry in claims)}."
        )
    for entry, cls in claims.items():
        with blame(
            f"Inspecting the model {type(model).__name__}, the adapter {entry.qualified!r}", ModelError
        ):
            return _checked(cls(model))
    if callable(model) and not isinstance(model, type):
        return Adapter(model)
    raise ModelError(
        f"Cannot use {brief(model, 80)} as a model. Give a function of a batch, or a model that one of these "
        f"adapters takes: {listed(entry.name for entry in registry().of_kind('adapter'))}. "
        "`irframe list adapter` describes them."
    )


def responder_for(adapter: Adapter) -> Adapter | None:
    """The adapter itself, if its model responds. For a plain function, the one that it gets if it turns out to."""
    if type(adapter) is not Adapter:
        return adapter if adapter.outputs == "responses" else None
    claims = ask_adapters(lambda cls: cls.claims_responder(adapter.model) and cls).values()
    return next((_checked(cls(adapter.model)) for cls in sorted(claims, key=lambda cls: cls.generic)), None)


def ask_adapters(question: Callable[[Any], _Answer | None]) -> dict[Entry, _Answer]:
    """The answers of the adapter classes that have one. Those whose library is not in use are not even imported."""
    answers = {}
    for entry in registry().of_kind("adapter"):
        if not entry.library or entry.library in sys.modules:
            try:
                with blame(f"The adapter {entry.qualified!r}", PluginError):
                    if answer := question(entry.load()):
                        answers[entry] = answer
            except PluginError as error:
                warnings.warn(f"{str(error).rstrip('.')}. It is left out.", stacklevel=1)
    return answers


def _checked(adapter: Adapter) -> Adapter:
    """Refuse a misspelt capability, which would otherwise be passed over in silence."""
    known, title = (
        [name for name in dir(Adapter) if name[0] != "_"],
        f"In the adapter {type(adapter).__name__}",
    )
    for name in dir(adapter):
        if name[0] != "_" and name not in known:
            raise PluginError(f"{title}: {unknown('capability', name, known)} Begin your own names with _.")
    if adapter.outputs not in (None, *get_args(OutputKind)):
        raise PluginError(f"{title}: {unknown('kind of outputs', adapter.outputs, get_args(OutputKind))}")
    return adapter
