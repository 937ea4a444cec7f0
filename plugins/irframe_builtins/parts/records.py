"""Several inputs and their concepts, as an explanation saves them."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np

from irframe import Bools, Concept, Details, Effect, Floats, Record, Subject
from irframe.api.arrays import cut

Key: TypeAlias = str | int
Form: TypeAlias = Literal["dict", "list", "tuple"]


def title(key: Key) -> str:
    return key if isinstance(key, str) else f"part {key}"


def gathered(form: Form, keys: Sequence[Key], values: Sequence[Any]) -> Any:
    """A value for each part, held as the instance holds its parts."""
    return (
        dict(zip(keys, values, strict=True))
        if form == "dict"
        else list(values)
        if form == "list"
        else (*values,)
    )


class InPart(Record, Concept, frozen=True, tag="in part"):
    """A concept of one part. It has that concept's attributes too, such as `spans`, `mask`, `columns` or `index`."""

    part: Key
    concept: Concept | None = None
    """None stands for the whole part."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.concept, name)

    def extent(self, subject: "Parts") -> Bools:
        def within(part: Part) -> Bools:
            if part.key == self.part and self.concept is not None:
                return self.concept.extent(part.subject)
            return np.full(part.subject.size, part.key == self.part)

        return np.concatenate([within(part) for part in subject.parts])


class Part(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    key: Key
    modality: str
    """Empty for a list of strings, and for what no modality reads."""
    subject: Subject
    masked: bool = False
    """Its concepts vary, and an absent one is removed or hidden: it takes no other case's value."""

    @property
    def label(self) -> str:
        return title(self.key)


class Parts(Record, Subject, frozen=True, tag="parts"):
    parts: list[Part]
    form: Form

    def locate(self, concept: Any) -> tuple[Key, Any]:
        """The part that a concept is of, and the concept as that part has it."""
        return concept.part, concept.concept

    def fits(self, other: Concept | Subject) -> bool:
        if isinstance(other, Parts):
            return [part.key for part in other.parts] == [part.key for part in self.parts]
        return isinstance(other, InPart) and any(
            part.key == other.part and (other.concept is None or part.subject.fits(other.concept))
            for part in self.parts
        )

    @property
    def size(self) -> int:
        return sum(part.subject.size for part in self.parts)

    def restore(self) -> Any:
        return self._gathered([part.subject.restore() for part in self.parts])

    def apart(self, heatmap: Floats) -> Any:
        """An explanation's `heatmap()`, which has the elements of each part in turn, as one for each part."""
        own = zip(cut(heatmap, (part.subject.size for part in self.parts)), self.parts, strict=True)
        return self._gathered(
            [values.reshape(getattr(part.subject, "shape", len(values))) for values, part in own]
        )

    def _gathered(self, values: Sequence[Any]) -> Any:
        return gathered(self.form, [part.key for part in self.parts], values)


class Found(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """What a part's own modality found out for its view."""

    key: Key
    details: Details

    @property
    def label(self) -> str:
        return title(self.key)


class Totals(Record, Details, frozen=True, tag="part totals"):
    totals: list[Effect]
    """For each part that is not frozen, the sum of its concepts' weights, whatever `top` leaves out."""
    found: list[Found]

    def concepts(self) -> list[Concept]:
        inner = (InPart(each.key, concept) for each in self.found for concept in each.details.concepts())
        return [*(total.concept for total in self.totals), *inner]


class Item(Record, Concept, frozen=True, tag="item"):
    """One of a list of strings."""

    index: int

    def extent(self, subject: Subject) -> Bools:
        return np.asarray(np.arange(subject.size) == self.index)


class Items(Record, Subject, frozen=True, tag="items"):
    items: tuple[str, ...]

    def fits(self, other: Concept | Subject) -> bool:
        return isinstance(other, Item) and 0 <= other.index < len(self.items)

    @property
    def size(self) -> int:
        return len(self.items)

    def restore(self) -> list[str]:
        return list(self.items)


class Constant(Record, Subject, frozen=True, tag="constant"):
    """A frozen part that no modality reads, such as a number."""

    shown: str
    digest: str
    saved: str | None
    """As JSON, if it reads back from that."""

    def fits(self, other: Concept | Subject) -> bool:
        return False

    @property
    def size(self) -> int:
        return 0

    def restore(self) -> Any:
        return super().restore() if self.saved is None else msgspec.json.decode(self.saved)
