"""Checking the arguments that several audits share."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import attrs

from irframe.api.choice import Choice
from irframe.api.hooks import KINDS
from irframe.composition.choice import choose
from irframe.composition.options import options_of, plain
from irframe.composition.spec import Spec, setting_names
from irframe.errors import SpecError, brief
from irframe.explainer import Explainer


def whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise SpecError(f"{name}= must be a whole number from {least}, not {brief(value)}.")
    return int(value)


def several(name: str, value: Any) -> list[Any]:
    """One thing or many, as a list that is not empty."""
    found = list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
    if not found:
        raise SpecError(f"{name}= is empty. Give at least one.")
    return found


def components(kind: str, given: Iterable[Any]) -> dict[str, Choice]:
    """Checked components, each under the name that it was given by."""
    found: dict[str, Choice] = {}
    for value in given:
        choice = choose(kind, value)
        if not any(choice == other and choice.component == other.component for other in found.values()):
            found[unused(value if isinstance(value, str) else title(choice), found)] = choice
    return found


def title(choice: Choice) -> str:
    """A component's shorthand, without the options that have their defaults."""
    cls: type = type(choice.component)
    options = options_of(cls)
    changed = {key: value for key, value in choice.options.items() if value != plain(options[key].default)}
    return str(attrs.evolve(choice, options=changed))


def unused(name: str, taken: Mapping[str, Any]) -> str:
    return name if name not in taken else f"{name} ({len(taken) + 1})"


def explainers_for(model: Any, data: Any, specs: Any, settings: Mapping[str, Any]) -> dict[str, Explainer]:
    """A named explainer for each spec. `settings` override a spec, and a mapping of settings overrides them."""
    named = isinstance(specs, Mapping) and not set(specs) <= {"spec", *setting_names()}
    explainers: dict[str, Explainer] = {}
    for name, spec in specs.items() if named else [(None, each) for each in several("specs", specs)]:
        own = spec if isinstance(spec, Mapping) else {"spec": None if spec == "default" else spec}
        explainer = Explainer(model, data, **{**settings, **own})
        explainers[unused(str(_name(spec) if name is None else name), explainers)] = explainer
    return explainers


def _name(spec: Any) -> str:
    if isinstance(spec, str | os.PathLike):
        return Path(spec).stem
    settings = spec.settings() if isinstance(spec, Spec) else spec or {}
    words = (
        f"{key}={title(choose(key, value)) if key in KINDS and not isinstance(value, str | None) else value}"
        for key, value in settings.items()
        if key != "seed" or value
    )
    return " ".join(words) or "default"
