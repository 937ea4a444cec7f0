"""`Spec`: the checked settings of an explainer, to and from TOML."""

import math
import os
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import attrs
import tomli_w
from msgspec import Meta

from irframe import files, limits
from irframe.api.choice import Choice
from irframe.api.hooks import KINDS
from irframe.composition import modalities
from irframe.composition.choice import OBJECT, choose
from irframe.composition.options import Opaque, Option, bind, options_of, plain
from irframe.composition.pairing import check_pairing, fitting, owners
from irframe.errors import IrframeError, SpecError, brief, unknown

FORMAT = 2

_Samples = Annotated[int, Meta(ge=2, le=limits.SAMPLES)]
_Count = Annotated[int, Meta(ge=1, le=2**31)]


@attrs.frozen(init=False, repr=False, kw_only=True)
class Spec:
    """How to explain: six slots for components, the size of the job, and its modality's own settings.

    A slot takes a name, "name:option=value,...", a mapping or a component. What is left out takes the
    preset's value, then the modality's default. Everything is checked here, before any query.
    """

    preset: str | None = None
    modality: str | None = None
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
    units: Literal["log-odds"] | None = None
    own: dict[str, Any] = attrs.field(factory=dict, hash=False, alias="own")
    """The modalities' own settings, which read as attributes too."""

    def __init__(self, /, **settings: Any) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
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
        self._set(checked)
        if self.modality:
            modalities.find(self.modality)
        check_pairing(self.settings())
        self._check_values()

    def __getattr__(self, name: str) -> Any:
        if (
            name != "own"
            and not name.startswith("_")
            and (name in self.own or name in modalities.own_settings())
        ):
            return self.own.get(name)
        raise AttributeError(f"A spec has no setting {name!r}.")

    def __repr__(self) -> str:
        shown = {name: str(value) if name in KINDS else value for name, value in self.settings().items()}
        return f"Spec({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    def settings(self) -> dict[str, Any]:
        """The keywords that make this spec."""
        return {name: value for name in _common() if (value := getattr(self, name)) is not None} | self.own

    def replace(self, /, **settings: Any) -> "Spec":
        """A checked copy with some settings changed. None unsets one."""
        return Spec(**self.settings() | settings)

    @property
    def modalities(self) -> tuple[str, ...]:
        """The modalities that this spec can explain."""
        return fitting(self.settings())

    @property
    def implied(self) -> str | None:
        """The modality that the settings are for: the only one that fits, or the first to have any as its own."""
        fit = self.modalities
        return fit[0] if len(fit) == 1 or any(map(owners, self.settings())) else None

    def resolve(self, modality: str, for_model: Mapping[str, Any] | None = None) -> "Spec":
        """This spec with the preset, the adapter's defaults and the modality's written out."""
        chosen = modalities.configured(modality, self.own)
        check_pairing(self.settings(), modality)
        preset = chosen.presets[self.preset] if self.preset else {}
        usual = {
            name: each
            for name, each in (for_model or {}).items()
            if name in chosen.defaults or not owners(name)
        }
        if self.samples or "samples" in preset:
            usual.pop("max_queries", None)
        settings = {**chosen.defaults_for(self), **usual, **preset, **self.settings(), "preset": None}
        if self.samples is None and "samples" in preset and self.max_queries:
            settings["samples"] = min(preset["samples"], self.max_queries)
        resolved = Spec(**settings | {"modality": None})
        if resolved.implied != modality:
            resolved = Spec(**settings)
        chosen.check(resolved)
        return resolved

    def to_mapping(self) -> dict[str, Any]:
        """The spec as plain data, with its format version."""
        mapping: dict[str, Any] = {"format": FORMAT}
        for name, value in self.settings().items():
            mapping[name] = {"name": value.name, **value.options} if name in KINDS else plain(value)
        return mapping

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any], *, load: bool = True, installed: bool = True) -> "Spec":
        """Read what `to_mapping` wrote.

        Without `load`, the components need not be installed. Without `installed`, nor need the modality.
        """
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
        foreign = (
            {}
            if installed
            else {name: settings.pop(name) for name in list(settings) if name not in _common()}
        )
        spec = cls.__new__(cls)
        spec._set(slots | _bound(settings) | foreign)
        if installed:
            check_pairing({"preset": spec.preset} if spec.preset else {})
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
        if source in modalities.presets():
            return cls(preset=source)
        if isinstance(source, str) and re.fullmatch(r"\w{1,99}", source) and not Path(source).exists():
            raise SpecError(
                f"{unknown('preset', source, modalities.presets())} No file has that name either."
            )
        text = files.read_text(source, limits.SPEC_BYTES)
        try:
            return cls.from_toml(text)
        except SpecError as error:
            raise SpecError(f"{source}: {error}") from error

    def _set(self, settings: dict[str, Any]) -> None:
        own = {name: settings.pop(name) for name in sorted(settings) if name not in _common()}
        self.__attrs_init__(**settings, own=own)

    def _check_values(self) -> None:
        if self.samples and self.max_queries and self.samples > self.max_queries:
            raise SpecError(
                f"samples={self.samples} is more than max_queries={self.max_queries}. Change either."
            )
        cut_offs = (
            list(self.threshold.values()) if isinstance(self.threshold, dict) else [self.threshold or 0]
        )
        if len(cut_offs) != 1 or not math.isfinite(cut_offs[0]):
            raise SpecError(
                f"threshold= is one number, or one class with its number, as in {{'bad': 0.15}}; not {self.threshold}."
            )
        if implied := self.implied:
            modalities.configured(implied, self.own).check(self)


def setting_names() -> list[str]:
    return [*_common(), *modalities.own_settings()]


@cache
def _common() -> dict[str, Option]:
    return {name: option for name, option in options_of(Spec).items() if name != "own"}


def _bound(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Modalities may have a setting of the same name, so a value must suit one of them. A lone name is a list."""
    bound = {}
    for name, value in settings.items():
        options = [_common()[name]] if name in _common() else modalities.own_settings().get(name)
        if not options:
            raise SpecError(unknown("setting", name, setting_names()))
        faults = []
        for reading, option in product([value, [value]] if isinstance(value, str) else [value], options):
            try:
                bound[name] = bind({name: option}, {name: reading}, "setting")[name]
                break
            except SpecError as error:
                faults.append(error)
        else:
            raise faults[0]
    return bound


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
