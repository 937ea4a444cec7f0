"""Telling which modality an input has, and opening its space."""

from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from typing import Any, NamedTuple

from irframe.api.adapter import Adapter
from irframe.api.modality import Context, Modality, one_by_one
from irframe.api.records import Value
from irframe.api.space import Space
from irframe.composition.modalities import built_in, configured, find, installed
from irframe.composition.spec import Spec
from irframe.errors import InputError, IrframeError, PluginError, blame, brief, joined


class Opened(NamedTuple):
    space: Space
    spec: Spec
    """With the modality's defaults written out."""
    modality: str


class Dispatcher:
    """Opens inputs of any installed modality, for the engine or for a modality that holds others.

    Built-in modalities are asked first, so installing another never changes how their inputs are explained.
    """

    def __init__(self, spec: Spec, data: Any, adapter: Adapter) -> None:
        self.spec, self.has_data, self.adapter = spec, data is not None, adapter
        self._ready: dict[str, tuple[Modality, Context]] = {}
        self._disputed: tuple[list[str], Any] | None = None
        """The data, if a generic modality recognises them as well as another."""
        self.modality = spec.modality if data is None else self.recognise(data)
        """Its name, if that does not depend on the instance."""
        if self.has_data and not spec.modality and len(claims := self.claimants(data, True)) > 1:
            self.modality, self._disputed = None, (claims, data)
        elif self.modality:
            self._prepared(self.modality, data)
        elif all(installed()[name].needs_data for name in spec.modalities):
            self._prepared(spec.modalities[0])

    def spec_for(self, modality: str, adapter: Adapter | None = None) -> Spec:
        spec: Spec = (
            self.spec.resolve(modality, adapter.defaults) if adapter else self._prepared(modality)[1].spec
        )
        return spec

    def open(self, instance: Any, adapter: Adapter | None = None, /, **changes: Any) -> Opened:
        """Another `adapter`, and `changes` to the settings, are ones that the data's preparation is the same for."""
        name = self.modality or self.recognise(instance)
        modality, context = self._prepared(name)
        if changes or adapter:
            adapter = adapter or self.adapter
            spec = self.spec.replace(**changes).resolve(name, adapter.defaults)
            context = context._replace(spec=spec, adapter=adapter)
        with blame(f"The modality {name!r}", PluginError):
            space = modality.open(instance, context)
        chosen = {*self.spec.settings(), *changes, *context.adapter.defaults}
        if space.recipe and chosen.isdisjoint(["preset", *space.recipe]):
            return self.open(instance, adapter, **changes, **space.recipe)
        return Opened(space, context.spec, name)

    def identify(self, instance: Any) -> Value:
        """The user's own key for an instance, if that much of it can be read."""
        with suppress(IrframeError), blame("Reading it", InputError):
            modality, context = self._prepared(self.modality or self.recognise(instance))
            return modality.identify(instance, context)
        return None

    def split(self, instances: Any) -> Iterator[Any]:
        name = self.recognise(instances) if self._disputed else self.modality
        return self._prepared(name)[0].split(instances) if name else one_by_one(instances)

    def _prepared(self, name: str, data: Any = None) -> tuple[Modality, Context]:
        if name not in self._ready:
            data = self._disputed[1] if self._disputed else data
            if self.adapter.outputs == "responses" and find(name).points != "masks":
                raise InputError(
                    f"The model {self.adapter.name} responds with text, which is not explained for a {name}. "
                    "Pass a function that returns numbers, or labels with classes=."
                )
            spec = self.spec.resolve(name, self.adapter.defaults)
            modality, context = configured(name, spec.settings()), Context(spec, self.adapter, data)
            if modality.needs_data and data is None:
                raise InputError(
                    f"This spec explains a {name}, which needs its reference rows. Pass them as data=."
                )
            with blame(f"The modality {name!r}", PluginError):
                self._ready[name] = modality, context._replace(data=modality.prepare(context))
        return self._ready[name]

    @staticmethod
    def claimants(given: Any, as_data: bool) -> list[str]:
        """The first built-in modality that recognises this, or all others that do; and then any generic ones."""
        claims: dict[bool, list[str]] = {False: [], True: []}
        for name, cls in installed().items():
            taken = not cls.generic and any(map(built_in, claims[False]))
            with blame(f"The modality {name!r}", PluginError):
                claims[cls.generic] += [name] * bool(
                    cls.needs_data == as_data and not taken and cls.recognises(given)
                )
        return claims[False] + claims[True]

    def recognise(self, given: Any) -> str:
        """From the reference data if there are any, and otherwise, or if they leave a doubt, from the instance."""
        if self.spec.modality:
            return self.spec.modality
        if self._disputed:
            (usual, *_, generic), data = self._disputed
            return generic if installed()[generic].suits(given, data) else usual
        candidates = {name: cls for name, cls in installed().items() if cls.needs_data == self.has_data}
        claims = self.claimants(given, self.has_data)
        claims = [name for name in claims if not candidates[name].generic] or claims
        if len(claims) > 1:
            raise InputError(
                f"The modalities {joined(claims)} all take this input. Choose one with modality=."
            )
        # Unrecognised, an input goes to the modality that the settings are for, which can best say what is wrong.
        if found := claims or [name for name in [self.spec.implied] if name in candidates]:
            return str(found[0])
        if self.has_data:
            return next(iter(candidates))
        if isinstance(given, PathLike | bytes):
            raise InputError(
                f"Cannot explain {brief(given, 80)}. Pass the image or the text itself, not its file."
            )
        shape = f" of shape {tuple(given.shape)}" if hasattr(given, "shape") else ""
        kinds = "; ".join(f"{name}: {cls.takes}" for name, cls in installed().items())
        raise InputError(
            f"Cannot explain a {type(given).__name__}{shape} without knowing what it is. "
            "If it has reference data, as a row does, pass them "
            f"as data=. Otherwise say what it is with modality=, or use explain_many for several. "
            f"The modalities are {kinds}."
        )
