"""`data=` for several inputs: the reference data of each part that has any, row for row."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from irframe import Adapter, Dispatcher, Spec
from irframe.errors import InputError, listed
from irframe_builtins.parts.members import Member
from irframe_builtins.parts.mixed import MixedSpace
from irframe_builtins.parts.opening import in_part, key_called, open_members, part_spec, parts_of, recognised
from irframe_builtins.parts.records import Key, gathered
from irframe_builtins.parts.shapes import is_stacked


class References:
    def __init__(self, data: Any, spec: Spec, adapter: Adapter) -> None:
        self.spec, self.adapter = spec, adapter
        given, self.form = parts_of(data, "data")
        self.keys, self.count = list(given), _count(given, "data")
        kinds = {
            key: recognised(value, spec, key, data=True) for key, value in given.items() if is_stacked(value)
        }
        self.kinds = {key: kind for key, kind in kinds.items() if kind}
        if not self.kinds:
            raise InputError(
                "None of the parts in data= holds rows or windows. Texts and images need no data=."
            )
        self.data = {key: given[key] for key in self.kinds}

        self.within: dict[Key, list[Any]] = {key: [] for key in self.data}
        self.frozen = []
        """What is frozen besides the columns `within` these parts."""
        for entry in spec.frozen or ():
            columns = self._columns_in(entry)
            self.frozen += [] if columns else [entry]
            for key, column in columns:
                self.within[key].append(column)
        self._dispatchers: dict[int, dict[Key, Dispatcher]] = {}
        self._prepared(self.count)

    def open(self, instance: Any, spec: Spec) -> MixedSpace:
        values, form = parts_of(instance)
        if (form == "dict") != (self.form == "dict") or (form != "dict" and len(values) != len(self.keys)):
            raise InputError(
                f"The instance is a {form} of {len(values)} parts, and data= a {self.form} of {len(self.keys)}. "
                "Give both the same structure, with None for a part that needs no data."
            )
        if lacking := [key for key in self.keys if key not in values]:
            raise InputError(
                f"The instance lacks these parts of data=: {listed(lacking)}. It has: {listed(values)}."
            )
        opened = self._opened(values, self.count, spec)
        # A modality may use only a sample of long data. The same rows must then stand side by side in all parts.
        if len(counts := {len(each.space.baseline_points()) for each in opened.values()}) > 1:
            opened = self._opened(values, min(counts), spec)
        return MixedSpace(open_members(instance, spec, self.adapter, opened, self.frozen), form, spec)

    def _opened(self, values: Mapping[Key, Any], count: int, spec: Spec) -> dict[Key, Member]:
        members = {}
        for key, dispatcher in self._prepared(count).items():
            with in_part(key):
                changes = {} if spec.seed == self.spec.seed else {"seed": spec.seed}
                space = dispatcher.open(values[key], **changes).space
            members[key] = Member(key, self.kinds[key], space, share=count / self.count)
        return members

    def _prepared(self, count: int) -> dict[Key, Dispatcher]:
        if count not in self._dispatchers:
            rows = np.sort(np.random.default_rng([self.spec.seed, 7]).permutation(self.count)[:count])
            dispatchers = {}
            for key, data in self.data.items():
                with in_part(key):
                    spec = part_spec(
                        self.spec, key, modality=self.kinds[key], frozen=self.within[key] or None
                    )
                    data = data if count == self.count else _take(data, rows)
                    dispatchers[key] = Dispatcher(spec, data, Adapter(self.adapter.model))
            self._dispatchers[count] = dispatchers
        return self._dispatchers[count]

    def _columns_in(self, entry: Any) -> list[tuple[Key, Any]]:
        if isinstance(entry, tuple):
            key = key_called(entry[0], self.data) if entry else None
            return [] if key is None else [(key, column) for column in entry[1:]]
        named = [key for key, data in self.data.items() if entry in list(getattr(data, "columns", ()))]
        return [(key, entry) for key in named if key_called(entry, self.keys) is None]


def one_of_each(batches: Mapping[Key, Any]) -> Iterator[Any]:
    """Instances, from a batch for each part."""
    for place in range(_count(batches, "instances")):
        yield gathered("dict", list(batches), [_one(each, place) for each in batches.values()])


def _count(batches: Mapping[Key, Any], what: str) -> int:
    counts = {}
    for key, value in batches.items():
        shape = getattr(value, "shape", None) or ([len(value)] if isinstance(value, list | tuple) else None)
        if shape:
            counts[key] = int(shape[0])
        elif value is not None:
            raise InputError(
                f"In the {what}, the part {key!r} must be a frame, an array or a list, not a {type(value).__name__}."
            )
    if len(set(counts.values())) != 1:
        sizes = listed(f"{key!r} has {count:,}" for key, count in counts.items()) or "none has any"
        raise InputError(f"In the {what}, every part must have the same cases, row for row; but {sizes}.")
    return next(iter(counts.values()))


def _take(data: Any, rows: Any) -> Any:
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    return (
        data.iloc[rows] if hasattr(data, "iloc") else (data.tocsr() if hasattr(data, "tocsr") else data)[rows]
    )


def _one(batch: Any, place: int) -> Any:
    if hasattr(batch, "columns") or hasattr(batch, "tocsr"):
        return _take(batch, [place])
    return batch.iloc[place] if hasattr(batch, "iloc") else batch[place]
