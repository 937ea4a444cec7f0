"""The windows around one window, as the rows of a table that has a unit for each stretch.

A unit has two columns: which reference window the stretch comes from, and its mean level there. The first decides what
the model gets. The second lets a table's surrogate take most of the noise out of the weights.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from irframe import (
    Answers,
    Array,
    Bools,
    Column,
    Concepts,
    Effect,
    Floats,
    Ints,
    Locality,
    Space,
    Spec,
    Spline,
    Stage,
    Table,
    Task,
    Trace,
)
from irframe.api.arrays import read_only
from irframe.errors import InputError, listed
from irframe_builtins.series.narrowing import Span, Walks, narrow
from irframe_builtins.series.records import Stretch, Totals, Window
from irframe_builtins.series.references import References
from irframe_builtins.series.windows import Readings, batch_like

_BATCH_BYTES = 2**23


class SeriesSpace(Space, Concepts):
    coarser = "Freeze some channels."
    _walks: Walks

    def __init__(self, own: Readings, references: References, spec: Spec, spans: Sequence[Span] = ()) -> None:
        """Without `spans`, each channel is one stretch until `probe` has narrowed them."""
        self.own, self.references, self.spec = own, references, spec
        self.values, self.times = own.table, own.times
        names, self.frozen = references.channels(own.columns, spec)
        self.window = Window.of(own, names)
        self.varied = [channel for channel in range(len(names)) if channel not in self.frozen]
        self.spans = list(spans) or [Span(channel, 0, len(own.values)) for channel in self.varied]
        self.held = tuple(names[channel] for channel in self.frozen)
        self.units = np.arange(len(self)).repeat(2)
        self.first_round, self.budget = 512, max(4096, 16 * len(self))
        self.data_fingerprint = references.fingerprint
        self.batch_key, self.input_bytes = id(references), own.values.nbytes
        self.batch_size = int(np.clip(_BATCH_BYTES // self.input_bytes, 1, 1024))

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def locality(self) -> Locality:  # type: ignore[override]
        data = self.references.values
        chosen = self.references.sample(self.spec.max_queries, self.spec.seed)
        rows = np.empty((len(self), 2, len(chosen) + 1))
        for row, (channel, start, stop) in zip(rows, self.spans, strict=True):
            values = np.vstack([data[chosen, start:stop, channel], self.values[start:stop, channel]])
            same = ((values == values[-1]) | (np.isnan(values) & np.isnan(values[-1]))).all(axis=1)
            known = np.isfinite(values)
            row[0] = np.where(same, len(data), np.append(chosen, len(data)))
            row[1] = values.sum(axis=1, dtype=float, where=known) / np.maximum(known.sum(axis=1), 1)
        coded = rows.reshape(2 * len(self), -1).T
        columns = (Column("source", "category", len(data), private=True), Column("level")) * len(self)
        table = Table(columns, coded[:-1], self.units, len(chosen) / len(data))
        return Locality(read_only(coded[-1].copy()), table)

    def probe(self, oracle: Stage, budget: int) -> Task[Space]:
        def ask(points: Ints) -> Task[Floats]:
            outputs = yield from oracle.outputs(points)
            return oracle.in_units(outputs[:, (yield from oracle.columns())])

        room = budget // 3
        self._walks = Walks(len(self.references.values), len(self.values), len(self.varied), room)
        spans = yield from narrow(self._walks, self.varied, ask, room)
        return SeriesSpace(self.own, self.references, self.spec, spans)

    def follow_up(self, trace: Trace, oracle: Any, budget: int) -> Task[dict[str, Any]]:
        yield from ()
        channels, totals = np.array([span.channel for span in self.spans]), []
        for channel in self.varied:
            weight, error = trace.total(np.flatnonzero(channels == channel))
            whole = Stretch(channel, 0, len(self.values), self.window.shape)
            totals.append(
                Effect(label=self.window.channels[channel], weight=weight, stderr=error, concept=whole)
            )
        # The formula's curves run through the reference windows' levels, so it is not kept.
        return {"details": Totals(totals), "formula": None}

    def decode(self, parts: Sequence[tuple[Self, Array]]) -> Any:
        windows = np.concatenate([space._windows(points) for space, points in parts])
        return batch_like(
            self.references.example, windows, [space.times for space, points in parts for _ in points]
        )

    def _windows(self, points: Array) -> Array:
        data, own = self.references.values, self.values
        windows = np.repeat(own[None], len(points), axis=0).astype(np.result_type(data, own), copy=False)
        if points.dtype.kind == "i":  # on the walks that choose the stretches
            hidden = np.zeros(windows.shape, bool)
            hidden[..., self.varied] = ~self._walks.shown(points)
            np.copyto(windows, data[self._walks.sources[points[:, 0]]], where=hidden)
            return windows
        for sources, (channel, start, stop) in zip(points.T[::2].astype(np.intp), self.spans, strict=True):
            absent = sources < len(data)
            windows[absent, start:stop, channel] = data[sources[absent], start:stop, channel]
        return windows

    def validate_points(self, points: Array) -> Array | None:
        known = (
            points.dtype.kind in "iuf"
            and np.isin(points.T[::2], np.arange(len(self.references.values) + 1)).all()
        )
        return points.astype(float, copy=False) if known else None

    def baseline_points(self) -> Array:
        assert self.locality.table
        return self.locality.table.rows

    def concepts(self, pilot: Answers | None) -> Concepts:
        return self

    def encode(self, points: Array) -> Bools:
        return np.asarray(points[:, ::2] == len(self.references.values))

    def coordinates(self, index: int) -> list[int]:
        return [2 * index, 2 * index + 1]

    def label(self, index: int) -> str:
        return self.window.label(self.record(index))

    def record(self, index: int) -> Stretch:
        return Stretch(*self.spans[index], self.window.shape)

    def record_spline(self, spline: Spline) -> Stretch:
        return self.record(spline.column // 2)

    def phrases(self, path: Sequence[tuple[int, bool]]) -> list[str]:
        return [f"{self.label(index)} is {'kept' if present else 'replaced'}" for index, present in path]

    def subject(self, point: Array | None = None) -> Window:
        if point is not None:
            raise InputError(
                "A counterfactual of a series would hold other windows' values. Leave surrogate= out."
            )
        return self.window

    def fingerprint(self) -> str:
        return self.window.fingerprint()

    def changes(self, point: Array) -> list[str]:
        return [self.label(index) for index in np.flatnonzero(~self.encode(point[None])[0]).tolist()]

    def describe(self, point: Array) -> str:
        window = self._windows(point[None])[0]
        differs = (window != self.values) & ~(np.isnan(window) & np.isnan(self.values))
        changed = [self.window.channels[channel] for channel in np.flatnonzero(differs.any(axis=0))]
        return f"the window with values from data= in {listed(changed)}" if changed else "the window itself"
