"""The installed modalities, and the settings and presets that they bring."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from irframe.api.modality import Modality
from irframe.composition.discovery import BUILT_IN, Entry, registry
from irframe.composition.options import Option, options_of
from irframe.errors import PluginError, SpecError


def installed() -> dict[str, type[Modality]]:
    """By name, the built-in ones first. One that is broken is left out, so that it stops no other."""
    return _loaded(registry().entries)


def find(name: str) -> type[Modality]:
    """A modality by name, or the error that says why it is not there."""
    return installed().get(name) or registry().find("modality", name).load()


def built_in(name: str) -> bool:
    return registry().find("modality", name).provider == BUILT_IN


def configured(name: str, settings: Mapping[str, Any]) -> Modality:
    """A modality with those of the settings that are its own."""
    cls: type = find(name)
    try:
        modality: Modality = cls(**{key: settings[key] for key in options_of(cls) if key in settings})
    except (ValueError, TypeError) as error:  # as attrs validators raise
        raise SpecError(f"{error.args[0] if error.args else error}".rstrip(".") + ".") from error
    return modality


def own_settings() -> dict[str, list[Option]]:
    """Each setting that any modality has, as each of them declares it."""
    settings: dict[str, list[Option]] = {}
    classes: list[type] = list(installed().values())
    for cls in classes:
        for name, option in options_of(cls).items():
            settings.setdefault(name, []).append(option)
    return settings


def presets() -> dict[str, tuple[str, ...]]:
    """Each preset's name, and the modalities that have it."""
    names = dict.fromkeys(name for cls in installed().values() for name in cls.presets)
    return {name: tuple(each for each, cls in installed().items() if name in cls.presets) for name in names}


@lru_cache(maxsize=1)
def _loaded(entries: tuple[Entry, ...]) -> dict[str, type[Modality]]:
    classes = {}
    for entry in (entry for entry in entries if entry.kind == "modality"):
        with suppress(PluginError):
            classes[registry().name_of(entry)] = entry.load()
    return classes
