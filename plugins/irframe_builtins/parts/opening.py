"""Opening each part of an instance by its own modality, with the settings that are meant for it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import attrs

from irframe import Adapter, Dispatcher, Spec, limits
from irframe.errors import InputError, IrframeError, SpecError, brief, unknown
from irframe_builtins.parts.members import Member
from irframe_builtins.parts.plain import FixedSpace, ItemSpace
from irframe_builtins.parts.records import Form, Key
from irframe_builtins.parts.shapes import is_strings
from irframe_builtins.text.frozen import occurrences

_MOST_PARTS = 100
_SHARED = ("tokeniser", "segmenter", "occluder", "sampler", "surrogate")


def parts_of(given: Any, what: str = "instance") -> tuple[dict[Key, Any], Form]:
    if not isinstance(given, Mapping | list | tuple) or not given:
        raise InputError(f"The {what} must be a dict or a list of parts, not {brief(given, 80)}.")
    limits.check(f"parts in the {what}", len(given), _MOST_PARTS, "For several instances, use explain_many.")
    if not isinstance(given, Mapping):
        return dict(enumerate(given)), "list" if isinstance(given, list) else "tuple"
    for key in given:
        if type(key) not in (str, int):
            raise InputError(f"The {what}'s parts must be named by strings or integers, not by {brief(key)}.")
    return dict(given), "dict"


@contextmanager
def in_part(key: Key) -> Iterator[None]:
    try:
        yield
    except IrframeError as error:
        error.args = (f"In the part {key!r}: {error}",)
        raise


def key_called(name: Any, keys: Iterable[Key]) -> Key | None:
    """The command line and TOML have only strings for names."""
    return next((key for key in keys if isinstance(name, str | int) and str(key) == str(name)), None)


def part_spec(spec: Spec, key: Key, **settings: Any) -> Spec:
    """A part's own settings, over those of the whole that are for its modality."""
    own = Spec(**{"seed": spec.seed, **settings, **(spec.parts or {}).get(str(key), {})})
    shared = {slot: getattr(spec, slot) for slot in _SHARED if getattr(spec, slot) and not getattr(own, slot)}
    fitting = {
        slot: choice for slot, choice in shared.items() if own.modality in Spec(**{slot: choice}).modalities
    }
    return own.replace(**fitting)


def sort_frozen(entries: Sequence[Any], values: Mapping[Key, Any]) -> tuple[set[Key], dict[Key, list[Any]]]:
    """The parts that are frozen whole, and what is frozen within each of the others."""
    whole, within = set[Key](), {key: list[Any]() for key in values}
    for entry in entries:
        name, *inner = entry if isinstance(entry, tuple) and entry else (entry,)
        if (key := key_called(name, values)) is not None and not inner:
            whole.add(key)
        elif key is not None:
            within[key].append(inner[0] if len(inner) == 1 else tuple(inner))
        elif holders := [key for key, value in values.items() if not inner and _holds(value, name)]:
            for key in holders:
                within[key].append(name)
        else:
            raise InputError(
                f"In frozen=: {unknown('part', name, values)} No part holds such words or such a column either."
            )
    return whole, within


def _holds(value: Any, name: Any) -> bool:
    if not isinstance(name, str):
        return False
    return bool(occurrences(name, value)) if isinstance(value, str) else is_strings(value) and name in value


def open_members(
    instance: Any, spec: Spec, adapter: Adapter, opened: Mapping[Key, Member], frozen: Sequence[Any]
) -> list[Member]:
    """Those with reference data are `opened` already."""
    values, _ = parts_of(instance)
    for name in spec.parts or ():
        if key_called(name, values) is None:
            raise InputError(f"In parts=: {unknown('part', name, values)}")
    whole, within = sort_frozen(frozen, values)
    usual = adapter if adapter.outputs == "responses" else Adapter(adapter.model)
    adapters = adapter.of_parts(instance) or [usual] * len(values)
    members = []
    for (key, value), own in zip(values.items(), adapters, strict=True):
        with in_part(key):
            member = opened.get(key) or _open(key, value, spec, own, key in whole, within[key])
        members.append(attrs.evolve(member, frozen=key in whole))
    if not any(member.varied for member in members):
        raise InputError("Every part is frozen or empty, so there is nothing to explain with.")
    return members


def _open(key: Key, value: Any, spec: Spec, adapter: Adapter, frozen: bool, within: list[Any]) -> Member:
    named = part_spec(spec, key).modality
    # A frozen text that the model cuts short is opened too, so that its end stays out of view.
    if (
        isinstance(value, str)
        and not named
        and ((frozen and adapter.reads(value) is None) or not value.strip())
    ):
        return Member(key, "text", FixedSpace(str(value)))
    if is_strings(value) and not named:
        return Member(key, "", ItemSpace(value, within))
    if (name := recognised(value, spec, key)) is None:
        if frozen:
            return Member(key, "", FixedSpace(value))
        if value is None:
            raise InputError(
                f"It is missing. Give a text as an empty string, or hold it with frozen=[{key!r}]."
            )
        shape = tuple(getattr(value, "shape", ()))
        what = f"a {type(value).__name__} of shape {shape}" if shape else brief(value, 80)
        raise InputError(
            f"Cannot explain {what} without knowing what it is. Numbers need reference data: give them as a row, "
            f"with a table of such rows in data=. Otherwise hold the part with frozen=[{key!r}], or name its "
            f"modality, as in parts={{{str(key)!r}: {{'modality': 'image'}}}}."
        )
    settings = part_spec(spec, key, modality=name, frozen=within or None)
    space = Dispatcher(settings, None, adapter).open(value).space
    if space.piloted or space.locality.instance.dtype != bool:
        raise SpecError(
            f"the modality {name!r} has neither masks nor reference data, so it cannot be a part."
        )
    return Member(key, name, space)


def recognised(value: Any, spec: Spec, key: Key, data: bool = False) -> str | None:
    """A part's modality, from its value or its data. That is never one of several inputs again."""
    claims = [name for name in Dispatcher.claimants(value, data) if name not in ("parts", "mixed")]
    return part_spec(spec, key).modality or (claims[0] if len(claims) == 1 else None)
