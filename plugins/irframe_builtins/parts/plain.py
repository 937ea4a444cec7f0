"""The parts that no modality reads: a list of strings, and whatever is passed on as it is."""

import pickle
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from irframe import Array, Bools, Concept, Geometry, MaskSpace, Subject, limits
from irframe.api.libraries import is_a
from irframe.api.records import fingerprint
from irframe.errors import InputError, brief
from irframe_builtins.parts.records import Constant, Item, Items
from irframe_builtins.parts.shapes import is_strings
from irframe_builtins.text.records import Text


class ItemSpace(MaskSpace):
    """Each string of a list is a concept, and an absent one is left out of the list."""

    batch_key = "items"
    coarser = "Join some of the strings."

    def __init__(self, items: Sequence[str], frozen: Iterable[Any] = ()) -> None:
        limits.check("strings in the list", len(items), limits.TOKENS, self.coarser)
        self.items, held = tuple(map(str, items)), set[int]()
        for entry in frozen:
            if not (found := {at for at, item in enumerate(self.items) if entry in (at, item)}):
                raise InputError(
                    f"In frozen=: {brief(entry, 80)} is neither one of its {len(items):,} strings nor a position."
                )
            held |= found
        self.varied = [at for at in range(len(items)) if at not in held]
        super().__init__(len(self.varied))
        self.held = tuple(self._label(at) for at in sorted(held))
        self.input_bytes = sum(map(len, self.items)) + 1

    def inputs(self, masks: Bools) -> list[list[str]]:
        kept = np.ones((len(masks), len(self.items)), bool)
        kept[:, self.varied] = masks
        return [list(compress(self.items, flags)) for flags in kept.tolist()]

    def geometry(self) -> Geometry:
        """Passages that were retrieved together have no more in common for standing side by side."""
        return super().geometry()._replace(neighbours=np.empty((0, 2), np.intp))

    def label(self, index: int) -> str:
        return self._label(self.varied[index])

    def record(self, index: int) -> Item:
        return Item(self.varied[index])

    def subject(self, point: Array | None = None) -> Items:
        return Items(self.items if point is None else tuple(self.inputs(point[None])[0]))

    def _label(self, place: int) -> str:
        return f"[{place}] {self.items[place]}"


class FixedSpace(MaskSpace):
    """A part without concepts. Its batch is as many copies of it."""

    def __init__(self, value: Any) -> None:
        super().__init__(0)
        self.value = value
        self.batch_key = None if hasattr(value, "shape") else "fixed"
        self.input_bytes = getattr(value, "nbytes", 1)

    def inputs(self, masks: Bools) -> Any:
        value, count = self.value, len(masks)
        if is_a(value, "pandas", "Series"):
            value = value.to_frame().T.infer_objects()
        if is_a(value, "pandas", "DataFrame") and len(value) == 1:
            return value.iloc[[0] * count].reset_index(drop=True)
        if is_a(value, "torch", "Tensor"):
            return value[None].repeat_interleave(count, dim=0)
        if isinstance(value, np.ndarray):
            return value[None].repeat(count, axis=0)
        return [value.copy() if isinstance(value, list | dict) else value for _ in masks]

    def label(self, index: int) -> str:
        raise IndexError(index)

    def record(self, index: int) -> Concept:
        raise IndexError(index)

    def subject(self, point: Array | None = None) -> Subject:
        value = self.value.item() if isinstance(self.value, np.generic) else self.value
        if isinstance(value, str):
            return Text(value)
        if is_strings(value):
            return Items(tuple(value))
        with suppress(TypeError, ValueError):
            if msgspec.json.decode(saved := msgspec.json.encode(value).decode()) == value:
                return Constant(brief(value, 80), fingerprint(saved), saved)
        cells = np.asarray(value.tolist() if is_a(value, "torch", "Tensor") else value)
        shape = f" of shape {tuple(value.shape)}" if hasattr(value, "shape") else ""
        digest = fingerprint(pickle.dumps(cells.tolist()).hex() if cells.dtype == object else cells)
        return Constant(type(value).__name__ + shape, digest, None)
