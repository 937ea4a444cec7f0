"""What the saved forms of concepts and instances have in common."""

import hashlib
import json
import math
from collections.abc import Sequence
from typing import Any, ClassVar, TypeAlias, cast

import msgspec
import numpy as np

from irframe.api.arrays import Array, Bools, Floats
from irframe.api.packing import pack
from irframe.errors import InputError

Value: TypeAlias = str | int | float | bool | None


class Record(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True, tag_field="type"):
    """Part of an explanation that differs by modality. It needs no model, data or plugin to be read."""


class Concept:
    """Marks a record as a concept: `class Bar(Record, Concept, frozen=True, tag="bar")`."""

    __slots__ = ()

    def extent(self, subject: Any) -> Bools:
        """Which of the subject's elements it covers."""
        raise NotImplementedError


class Subject:
    """Marks a record as an instance."""

    __slots__ = ()

    view: ClassVar[str] = ""
    """The `View` of such an instance as "module:Class", if that is not its modality's."""

    @property
    def size(self) -> int:
        """How many elements it has, such as pixels, characters or columns."""
        raise NotImplementedError

    def restore(self) -> Any:
        """The instance in the form in which it was given."""
        raise InputError("The explanation does not hold its whole instance. Pass the instance itself.")

    def fits(self, other: "Concept | Subject") -> bool:
        """Whether a concept or a counterfactual that was read from a file can belong to this instance."""
        return True

    def presence(self, concepts: Sequence[Any], inputs: Any) -> Floats:
        """(n, concepts): how far each of some other inputs has each concept, for `Explanation.predict`."""
        raise InputError("predict() takes rows of a table, and only for the explanation of a row.")

    def spread(self, concepts: Sequence[Any], weights: Sequence[float]) -> Floats:
        """Each concept's weight shared evenly over its elements, in the instance's shape."""
        total = np.zeros(self.size)
        for concept, weight in zip(concepts, weights, strict=True):
            covered = concept.extent(self)
            total[covered] += weight / covered.sum()
        return total.reshape(getattr(self, "shape", -1))

    def fingerprint(self) -> str:
        return fingerprint(json.dumps(msgspec.to_builtins(self, enc_hook=to_saved)))


class Details:
    """Marks a record as what a modality found out for its view, beyond the effects."""

    __slots__ = ()

    def concepts(self) -> Sequence[Concept]:
        """Those that it holds, which must fit the instance when they are read from a file."""
        return ()


class Unread(Concept, Subject, Details):
    """A record of a modality that is not installed. It is written back as it was read."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.saved = saved

    def spread(self, concepts: Sequence[Any], weights: Sequence[float]) -> Floats:
        raise InputError("heatmap() needs the plugin of this explanation's modality. Install it.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unread) and self.saved == other.saved


class Packed:
    """An array in a record, which is written to JSON as one string."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Packed) and np.array_equal(self.array, other.array, equal_nan=True)

    def __hash__(self) -> int:
        return hash(self.array.shape)

    def __repr__(self) -> str:
        return f"<array {self.array.shape}>"


def to_saved(value: object) -> Any:
    """What JSON holds for a part of a record that msgspec does not know."""
    return (
        pack(value.array)
        if isinstance(value, Packed)
        else value.saved
        if isinstance(value, Unread)
        else str(value)
    )


def saved_value(value: Any) -> Value:
    """A cell or a class label as JSON can hold it."""
    if type(value) is float:
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or type(value) in (str, int, bool):
        return cast(Value, value)
    # A NumPy date's item() may be a bare count of nanoseconds, and a long double's is itself.
    simple = isinstance(value, np.generic) and value.dtype.char not in "mMgG"
    return saved_value(value.item()) if simple else str(value)


def fingerprint(*parts: str | Array) -> str:
    """A digest that changes when any part does."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(
            part.encode(errors="surrogatepass") if isinstance(part, str) else np.ascontiguousarray(part).data
        )
    return digest.hexdigest()[:32]
