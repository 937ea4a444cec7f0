"""`Spec`: the checked settings of an explainer, to and from TOML."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import attrs
import tomli_w
from msgspec import Meta

from irframe import files, limits
from irframe.composition.choice import OBJECT, Choice, choose
from irframe.composition.options import Opaque, bind, options_of, plain
from irframe.composition.pairing import check_pairing, check_preset, modalities_of
from irframe.composition.presets import DEFAULTS, PRESETS
from irframe.errors import IrframeError, SpecError, brief, unknown
from irframe.hookspecs import KINDS

FORMAT = 2

_Samples = Annotated[int, Meta(ge=2, le=limits.SAMPLES)]
_Count = Annotated[int, Meta(ge=1, le=2**31)]
_Names = tuple[str | int, ...]


@attrs.frozen(init=False, repr=False, kw_only=True)
class Spec:
    """How to explain: six slots for components, the size of the job, and what to know about the input.

    A slot takes a name, "name:option=value,...", a mapping or a component. What is left out takes the
    preset's value, then the modality's default. Everything is checked here, before any query.
    """

    preset: str | None = None
    segmenter: Choice | None = None
    occluder: Choice | None = None
    tokeniser: Choice | None = None
    discretiser: Choice | None = None
    sampler: Choice | None = None
    surrogate: Choice | None = None

    samples: _Samples | None = None
    max_queries: _Samples | None = None
    top: _Count | None = None
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    batch_size: _Count | None = None
    threshold: float | dict[str, float] | None = attrs.field(default=None, hash=False)

    frozen: _Names | None = None
    categorical: _Names | None = None
    groups: dict[str, _Names] | None = attrs.field(default=None, hash=False)
    derived: dict[str, Any] | None = attrs.field(default=None, hash=False)
    channels: Literal["first", "last"] | None = None
    value_range: tuple[float, float] | None = None

    def __init__(self, /, **settings: Any) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        for name in ("frozen", "categorical"):
            if isinstance(given.get(name), str):
                given[name] = [given[name]]
        checked: dict[str, Any] = {}
        faults = []
        for name, value in given.items():
            try:
                checked |= {name: choose(name, value)} if name in KINDS else _bound({name: value})
            except IrframeError as error:
                faults.append(error)
        if len(faults) == 1:
            raise faults[0]
        if faults:
            raise SpecError("\n".join(map(str, faults)))
        self.__attrs_init__(**checked)
        check_pairing(self)

    def __repr__(self) -> str:
        shown = {name: str(value) if name in KINDS else value for name, value in self.settings().items()}
        return f"Spec({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    def settings(self) -> dict[str, Any]:
        """The keywords that make this spec."""
        return {name: value for name, value in attrs.asdict(self, recurse=False).items() if value is not None}

    def replace(self, /, **settings: Any) -> "Spec":
        """A checked copy with some settings changed. None unsets one."""
        return Spec(**self.settings() | settings)

    @property
    def modalities(self) -> tuple[str, ...]:
        """The modalities that this spec can explain."""
        return modalities_of(self)

    def resolve(self, modality: str) -> "Spec":
        """This spec with the preset and the modality's defaults written out."""
        if modality not in DEFAULTS:
            raise SpecError(unknown("modality", modality, DEFAULTS))
        check_pairing(self, modality)
        preset = PRESETS[self.preset][modality] if self.preset else {}
        settings = DEFAULTS[modality] | preset | self.settings() | {"preset": None}
        if self.samples is None and "samples" in preset and self.max_queries:
            settings["samples"] = min(preset["samples"], self.max_queries)
        return Spec(**settings)

    def to_mapping(self) -> dict[str, Any]:
        """The spec as plain data, with its format version."""
        mapping: dict[str, Any] = {"format": FORMAT}
        for name, value in self.settings().items():
            mapping[name] = {"name": value.name, **value.options} if name in KINDS else plain(value)
        return mapping

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any], *, load: bool = True) -> "Spec":
        """Read what `to_mapping` wrote. Without `load`, the components need not be installed."""
        settings = dict(mapping)
        version = settings.pop("format", 1)
        if type(version) is not int or version < 1:
            raise SpecError(f"The spec's format must be a whole number from 1, not {brief(version)}.")
        if version > FORMAT:
            raise SpecError(
                f"The spec has format {version}, which is newer than this irframe's {FORMAT}. Upgrade irframe."
            )
        if version == 1 and "sampler" in settings:
            settings["sampler"] = _without_balanced(settings["sampler"])
        if load:
            return cls(**settings)
        slots: dict[str, Any] = {
            kind: _unloaded(kind, settings.pop(kind)) for kind in KINDS if kind in settings
        }
        spec = cls.__new__(cls)
        spec.__attrs_init__(**slots, **_bound(settings))
        check_preset(spec)
        return spec

    def to_toml(self) -> str:
        """The spec as TOML that `load` reads back without loss."""
        mapping = self.to_mapping()
        for name, value in mapping.items():
            if (name in KINDS and value["name"].startswith(OBJECT)) or _holds_object(value):
                raise SpecError(
                    f"The setting {name!r} holds a Python object, which TOML cannot. "
                    "Offer a component through a plugin, and write a derived column as a formula."
                )
        return tomli_w.dumps(mapping)

    @classmethod
    def from_toml(cls, text: str) -> "Spec":
        try:
            mapping = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise SpecError(f"The spec is not valid TOML: {error}.") from error
        return cls.from_mapping(mapping)

    @classmethod
    def load(cls, source: "Spec | str | os.PathLike[str]") -> "Spec":
        """The spec in a TOML file, or the preset of that name."""
        if isinstance(source, Spec):
            return source
        if not isinstance(source, str | os.PathLike):
            raise SpecError(f"A spec is a Spec, a TOML file or a preset's name, not {brief(source)}.")
        if source in PRESETS:
            return cls(preset=source)
        if isinstance(source, str) and re.fullmatch(r"\w{1,99}", source) and not Path(source).exists():
            raise SpecError(f"{unknown('preset', source, PRESETS)} No file has that name either.")
        text = files.read_text(source, limits.SPEC_BYTES)
        try:
            return cls.from_toml(text)
        except SpecError as error:
            raise SpecError(f"{source}: {error}") from error


def _bound(settings: Mapping[str, Any]) -> dict[str, Any]:
    return bind(options_of(Spec), settings, "setting")


def _without_balanced(sampler: Any) -> Any:
    """Format 1 gave two built-in samplers the option `balanced`, which changed their noise and not their meaning."""
    name = sampler.get("name") if isinstance(sampler, Mapping) else str(sampler).partition(":")[0]
    if str(name).strip().removeprefix("irframe/") not in ("masks", "marginal"):
        return sampler
    if isinstance(sampler, Mapping):
        return {option: value for option, value in sampler.items() if option != "balanced"}
    return re.sub(r",\s*balanced\s*=\s*\w+|balanced\s*=\s*\w+\s*,?", "", sampler)


def _unloaded(kind: str, value: object) -> Choice:
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        raise SpecError(f"The spec's {kind} has no name.")
    return Choice(kind, value["name"], {key: item for key, item in value.items() if key != "name"})


def _holds_object(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_object, value.values()))
    return any(map(_holds_object, value)) if isinstance(value, list) else isinstance(value, Opaque)
