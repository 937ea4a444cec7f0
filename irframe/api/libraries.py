"""Recognising other libraries' objects."""

import sys


def is_a(value: object, library: str, name: str) -> bool:
    """Whether a value is of a library's class, without importing the library."""
    return isinstance(value, getattr(sys.modules.get(library), name, ()))
