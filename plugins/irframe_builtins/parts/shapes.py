"""Telling what a part or its data is from its shape alone."""

from collections.abc import Mapping
from numbers import Number
from typing import Any


def is_strings(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)


def is_input(value: Any) -> bool:
    """Whether it is more than a cell of a row."""
    if isinstance(value, list | tuple):
        return bool(value) and is_strings(value)
    return value is not None and not isinstance(value, Number | Mapping)


def is_stacked(data: Any) -> bool:
    """Whether it holds more than one value for each case."""
    if not isinstance(data, list | tuple):
        return len(getattr(data, "shape", ())) > 1
    first = data[0] if data else ()
    return bool(getattr(first, "shape", ())) or (
        isinstance(first, list | tuple | Mapping) and not is_strings(first)
    )
