"""Binding values to typed options, strictly, and writing them back as plain data."""

import math
import typing
from collections.abc import Mapping
from datetime import date, timedelta
from functools import cache
from typing import Any, Literal

import attrs
import msgspec

from irframe.composition.shorthand import Typed
from irframe.errors import SpecError, brief, unknown

UNSET = "none"
"""How TOML, which has no null, and shorthand write None."""


@attrs.frozen
class Option:
    """One field of a component."""

    name: str
    hint: Any
    default: Any
    """`attrs.NOTHING` if the option is required."""
    attribute: str


@cache
def options_of(cls: type) -> dict[str, Option]:
    """A component class's options, by name."""
    if not attrs.has(cls):
        return {}
    try:
        hints = typing.get_type_hints(cls, include_extras=True)
    except NameError:  # a class defined in a function may name types that are out of reach
        hints = {}
    return {
        field.alias: Option(field.alias, hints.get(field.name, Any), _default(field), field.name)
        for field in attrs.fields(cls)
        if field.init
    }


def bind(options: Mapping[str, Option], given: Mapping[str, Any], noun: str = "option") -> dict[str, Any]:
    """Check `given` against `options`, and report every fault at once."""
    bound, faults = {}, []
    for name, value in given.items():
        if name not in options:
            faults.append(unknown(noun, name, options))
            continue
        try:
            bound[name] = _convert(value, options[name])
        except (ValueError, OverflowError, RecursionError) as error:
            faults.append(_fault(options[name], value, error))
    required = [name for name, option in options.items() if option.default is attrs.NOTHING]
    faults += [f"The {noun} {name!r} is required." for name in required if name not in given]
    if faults:
        raise SpecError(" ".join(faults))
    return bound


def written(component: object) -> dict[str, Any]:
    """A component's options as data that TOML and JSON can hold, and `bind` reads back."""
    values = {}
    cls: type = type(component)
    for name, option in options_of(cls).items():
        value = getattr(component, option.attribute)
        if value is not None:
            values[name] = plain(value)
        elif option.default is not None:
            values[name] = UNSET
    return values


def plain(value: Any) -> Any:
    """Lists, dicts, strings and numbers in place of richer values. What has no such form is named."""
    if type(value).__name__ == "ndarray" and value.ndim > 1 and value.dtype.kind in "biuf":
        from irframe.api.packing import pack

        return pack(value)
    value = _builtin(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if value is None:
        return UNSET
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if isinstance(value, str | int | float) else Opaque(f"<{type(value).__name__}>")


class Opaque(str):
    """The name of a Python object that a saved spec cannot hold."""


def _default(field: "attrs.Attribute[Any]") -> Any:
    factory = getattr(field.default, "factory", None)
    if factory is None:
        return field.default
    return None if getattr(field.default, "takes_self", False) else factory()


def _builtin(value: Any) -> Any:
    if isinstance(value, date | timedelta) or type(value).__name__ == "datetime64":
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _builtin(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_builtin, value), key=str)
    if isinstance(value, list | tuple | range):
        return [_builtin(item) for item in value]
    return value


def _convert(value: Any, option: Option) -> Any:
    hint, choices = option.hint, typing.get_args(option.hint)
    readings = value.readings() if isinstance(value, Typed) else [value]
    # An option that is unset by default is never written as "none", so there the word can be itself.
    literal = not isinstance(value, Typed) and option.default is None and str in choices
    if type(None) in choices and isinstance(readings[-1], str) and readings[-1] == UNSET and not literal:
        return None
    if hint is Any:
        return readings[0]
    if "ndarray" in str(hint).lower():  # or NDArray, in a union or not
        return _array(readings[0])
    if isinstance(value, Typed) and hint in (str, str | None) and not isinstance(readings[0], str):
        return value.text
    if isinstance(value, str) and value in ("inf", "-inf"):  # as `plain` writes them, since JSON has neither
        readings.append(float(value))
    errors = []
    for reading in readings:
        try:
            return msgspec.convert(_builtin(reading), hint, str_keys=True)
        except msgspec.ValidationError as error:
            errors.append(ValueError(str(error)))
        except TypeError:  # a type that msgspec does not know, such as a callable: the component checks it
            return reading
    raise errors[0]


def _array(value: Any) -> Any:
    """Unpack an array that a spec holds. Anything else is left for the field's own converter."""
    from irframe.api.packing import PREFIX, unpack

    return unpack(value) if isinstance(value, str) and value.startswith(PREFIX) else value


def _fault(option: Option, value: Any, error: Exception) -> str:
    shown = value.text if isinstance(value, Typed) else value
    for hint in (option.hint, *typing.get_args(option.hint)):
        if typing.get_origin(hint) is Literal and isinstance(shown, str):
            return unknown(option.name, shown, typing.get_args(hint))
    return f"{option.name} cannot be {brief(shown)}: {error}."
