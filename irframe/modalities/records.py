"""What the saved forms of concepts and instances have in common."""

import hashlib
import math
from typing import Any, TypeAlias, cast

import msgspec
import numpy as np

from irframe.values.arrays import Array

Value: TypeAlias = str | int | float | bool | None


class Record(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True, tag_field="type"):
    """Part of an explanation that differs by modality. It needs no model, data or plugin to be read."""


class Packed:
    """An array in a record, which is written to JSON as one string."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Packed) and np.array_equal(self.array, other.array)

    def __hash__(self) -> int:
        return hash(self.array.shape)

    def __repr__(self) -> str:
        return f"<array {self.array.shape}>"


def plain(value: Any) -> Value:
    """A cell or a class label as JSON can hold it."""
    if type(value) is float:
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or type(value) in (str, int, bool):
        return cast(Value, value)
    # A NumPy date's item() may be a bare count of nanoseconds, and a long double's is itself.
    simple = isinstance(value, np.generic) and value.dtype.char not in "mMgG"
    return plain(value.item()) if simple else str(value)


def fingerprint(*parts: str | Array) -> str:
    """A digest that changes when any part does."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(
            part.encode(errors="surrogatepass") if isinstance(part, str) else np.ascontiguousarray(part).data
        )
    return digest.hexdigest()[:32]
