"""Which settings make sense together, and for which modality."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from irframe.api.choice import Capabilities, Choice, capabilities_of
from irframe.composition.discovery import registry
from irframe.composition.modalities import installed, presets
from irframe.composition.options import options_of
from irframe.errors import PluginError, SpecError, joined, listed, unknown


def owners(setting: str) -> tuple[str, ...]:
    """The modalities whose own setting or slot this is. None owns one that all have."""
    classes: dict[str, Any] = installed()
    return tuple(name for name, cls in classes.items() if setting in cls.slots or setting in options_of(cls))


def serves(setting: str, can: Capabilities | None = None) -> tuple[str, ...]:
    """The modalities that a setting is for, given what the component that fills it declares."""
    named = can and can.modalities
    return owners(setting) or tuple(
        name for name, cls in installed().items() if not named or name in named or cls.points in named
    )


def fitting(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """The modalities that all the settings are for."""
    return _meeting(_demands(settings))


def check_pairing(settings: Mapping[str, Any], modality: str | None = None) -> None:
    """Refuse settings that do not fit each other, or the modality."""
    demands = _demands(settings)
    fit = _meeting(demands)
    if fit and modality in (None, *fit):
        return
    said = {what: f"{what} is for {_plurals(served)}" for what, served in demands.items()}
    if not fit:
        narrow = [said[what] for what, served in demands.items() if len(served) < len(installed())]
        raise SpecError(f"These do not go together: {'; '.join(narrow)}.")
    if misfits := [said[what] for what, served in demands.items() if modality and modality not in served]:
        needy = installed()[fit[0]].needs_data and not installed()[str(modality)].needs_data
        raise SpecError(
            f"This explains {_plurals((str(modality),))}, but {'; '.join(misfits)}."
            + f" A {fit[0]} needs its reference rows, as data=." * needy
            + _other_samplers(settings.get("sampler"), str(modality))
        )


def _demands(settings: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    demands: dict[str, tuple[str, ...]] = {}
    for name, value in settings.items():
        if name == "preset":
            if value not in presets():
                raise SpecError(unknown("preset", value, presets()))
            demands[f"the preset {value!r}"] = presets()[value]
        elif name == "modality":
            demands[f"modality={value!r}"] = (value,)
        elif isinstance(value, Choice):
            _check_names(value)
            demands[f"the {name} {value.name!r}"] = serves(name, value.can)
        else:
            demands[f"the setting {name!r}"] = serves(name)
    return demands


def _meeting(demands: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(name for name in installed() if all(name in served for served in demands.values()))


def _check_names(choice: Choice) -> None:
    """A component may name a modality that is not installed, but not nearly name one that is."""
    known = [*installed(), "masks", "rows"]
    for name in choice.can.modalities or ():
        if name not in known and get_close_matches(name, known, cutoff=0.8):
            raise PluginError(f"{choice.title} has a fault. {unknown('modality', name, known)}")


def _other_samplers(sampler: Choice | None, modality: str) -> str:
    if not sampler or modality in serves("sampler", sampler.can):
        return ""
    names = []
    for entry in registry().of_kind("sampler"):
        try:
            names += [entry.name] * (modality in serves("sampler", capabilities_of("sampler", entry.load())))
        except (PluginError, ValueError):
            continue
    return f" Samplers for {_plurals((modality,))}: {listed(names)}."


def _plurals(modalities: tuple[str, ...]) -> str:
    return (
        joined([getattr(installed().get(name), "plural", "") or name for name in modalities])
        or "nothing installed"
    )
