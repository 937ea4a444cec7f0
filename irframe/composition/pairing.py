"""Which settings make sense together, and for which modality."""

import math
from typing import TYPE_CHECKING

from irframe.composition.discovery import registry
from irframe.composition.presets import MODALITIES, PRESETS
from irframe.errors import PluginError, SpecError, brief, listed, unknown

if TYPE_CHECKING:
    from irframe.composition.spec import Spec

_ONLY_FOR = {
    "table": ("discretiser", "frozen", "categorical", "groups", "derived"),
    "image": ("segmenter", "occluder", "channels", "value_range"),
    "text": ("tokeniser",),
}
_PLURAL = {"table": "tables", "image": "images", "text": "text"}


def serves(setting: str, component: object = None) -> tuple[str, ...]:
    """The modalities that a setting is for, given the component (or its class) that fills it."""
    own = tuple(modality for modality, settings in _ONLY_FOR.items() if setting in settings)
    return own or tuple(getattr(component, "modalities", MODALITIES))


def modalities_of(spec: "Spec") -> tuple[str, ...]:
    demands = _demands(spec).values()
    return tuple(modality for modality in MODALITIES if all(modality in served for served in demands))


def check_pairing(spec: "Spec", modality: str | None = None) -> None:
    """Refuse a spec whose parts do not fit each other, or the modality."""
    check_preset(spec)
    demands = _demands(spec)
    said = {what: f"{what} is for {_plurals(served)}" for what, served in demands.items()}
    if not modalities_of(spec):
        narrow = [said[what] for what, served in demands.items() if len(served) < len(MODALITIES)]
        raise SpecError(f"These do not go together: {'; '.join(narrow)}.")
    if misfits := [what for what, served in demands.items() if modality and modality not in served]:
        hint = "" if modality == "table" else " A table needs its reference rows, as data=."
        raise SpecError(
            f"This explains {_plurals((str(modality),))}, but {'; '.join(said[what] for what in misfits)}."
            + (hint if spec.modalities == ("table",) else "")
            + _other_samplers(spec, str(modality))
        )
    _check_columns_reader(spec)
    if spec.samples and spec.max_queries and spec.samples > spec.max_queries:
        raise SpecError(f"samples={spec.samples} is more than max_queries={spec.max_queries}. Change either.")
    for name, rule in (spec.derived or {}).items():
        if not isinstance(rule, str) and not callable(rule):
            raise SpecError(f"The derived column {name!r} needs a formula or a function, not {brief(rule)}.")
    if spec.threshold is not None:
        values = list(spec.threshold.values()) if isinstance(spec.threshold, dict) else [spec.threshold]
        if len(values) != 1 or not math.isfinite(values[0]):
            raise SpecError(
                f"threshold= is one number, or one class with its number, as in {{'bad': 0.15}}; not {spec.threshold}."
            )
    if spec.value_range and not -math.inf < spec.value_range[0] < spec.value_range[1] < math.inf:
        raise SpecError(f"value_range must be (lowest, highest), not {spec.value_range}.")


def check_preset(spec: "Spec") -> None:
    if spec.preset is not None and spec.preset not in PRESETS:
        raise SpecError(unknown("preset", spec.preset, PRESETS))


def _demands(spec: "Spec") -> dict[str, tuple[str, ...]]:
    demands = {f"the preset {spec.preset!r}": tuple(PRESETS[spec.preset])} if spec.preset else {}
    for name, value in spec.settings().items():
        what = f"the {name} {value.name!r}" if hasattr(value, "component") else f"the setting {name!r}"
        demands[what] = serves(name, getattr(value, "component", None))
    return demands


def _check_columns_reader(spec: "Spec") -> None:
    if not spec.discretiser or getattr(spec.discretiser.component, "learns_from", None) != "nothing":
        return
    if spec.surrogate and not getattr(spec.surrogate.component, "reads_columns", False):
        raise SpecError(
            f"The surrogate {spec.surrogate.name!r} needs concepts, and the discretiser "
            f"{spec.discretiser.name!r} makes none. Use the surrogate 'tree', or the discretiser 'interval'."
        )


def _other_samplers(spec: "Spec", modality: str) -> str:
    if not spec.sampler or modality in serves("sampler", spec.sampler.component):
        return ""
    names = []
    for entry in registry().of_kind("sampler"):
        try:
            names += [entry.name] if modality in serves("sampler", entry.load()) else []
        except PluginError:
            continue
    return f" Samplers for {_PLURAL[modality]}: {listed(names)}."


def _plurals(modalities: tuple[str, ...]) -> str:
    return " and ".join(_PLURAL.get(modality, modality) for modality in modalities)
