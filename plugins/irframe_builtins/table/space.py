"""The rows around one row of a table."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from irframe import Bools, Moves, Oracle, Spec, Task, Trace
from irframe.api.arrays import Array, Floats, Ints, read_only
from irframe.api.records import Value, fingerprint, saved_value
from irframe.api.sampling import Answers, Draws, Locality, Sample
from irframe.api.space import Concepts, Space
from irframe.errors import SpecError, brief, joined, listed
from irframe_builtins.table import curves
from irframe_builtins.table.actions import Actions
from irframe_builtins.table.codecs import Codec, Levels, array_of
from irframe_builtins.table.containers import SparseContainer
from irframe_builtins.table.discretising import discretise
from irframe_builtins.table.names import Categories, saved_name
from irframe_builtins.table.records import Row
from irframe_builtins.table.reference import Reference
from irframe_builtins.table.repeats import discount_copies
from irframe_builtins.table.restoring import saved_dtype
from irframe_builtins.table.rows import Cells
from irframe_builtins.table.scales import is_missing
from irframe_builtins.table.wording import value_in_words

_BATCH_BYTES = 2**23
_SAMPLE_BYTES = 320_000_000  # of a default neighbourhood, which is held up to three times over
_RECOURSE_QUERIES = 32_768
_WORD = re.compile(r"\w{3,}")


class Shared(NamedTuple):
    """What all the rows that are explained against one set of data have in common."""

    reference: Reference
    actions: Actions
    tracer: curves.Tracer

    @classmethod
    def of(cls, reference: Reference, spec: Spec) -> "Shared":
        return cls(reference, Actions(reference, spec.actions), curves.Tracer(reference))


class TableSpace(Space):
    coarser = "Group or freeze some columns."

    def __init__(self, shared: Shared, cells: Cells, spec: Spec) -> None:
        assert spec.discretiser
        reference, actions, _ = self.shared = shared
        self.reference, self.row_form, self.spec = reference, cells.form, spec
        self.wants_counterfactuals = spec.actions is not None
        self.reserve = curves.QUERIES if spec.max_queries and not spec.samples else 0
        self.learns_from = spec.discretiser.can.learns_from
        self.piloted = self.learns_from in ("model", "neighbourhood")
        self.container = reference.container
        self.values = cells.aligned(reference.names, self.container.named, reference.width)
        if cells.form == "sparse" and isinstance(self.container, SparseContainer):
            self.container = self.container.like(cells.values)
        self.coded, self.codecs = self._encoded()
        self.varied_codecs = [self.codecs[index] for index in reference.varied.tolist()]
        self.anchored = bool(spec.surrogate and spec.surrogate.can.anchored)
        most = spec.max_queries if self.anchored else None
        self.table = reference.within(most, spec.seed) if most else reference.table
        self.locality = Locality(read_only(self.coded[reference.varied]), self.table)
        self.units, self.family = reference.table.units, reference
        self.data_fingerprint = reference.fingerprint
        self.key, self.id = cells.key, cells.key and cells.key[1]
        self.warnings = actions.warnings
        self.held = tuple(self.codecs[index].column.name for index in reference.frozen)

        self._stated = self._stated_values()
        novel = tuple(
            (index, repr([self.values[place] for place in reference.places[index]]))
            for index, codec in enumerate(self.codecs)
            if codec is not reference.codecs[index]
        )
        frozen = repr([self.values[place] for index in reference.frozen for place in reference.places[index]])
        self.context = (frozen, repr(self._stated), self.container.stored_zeros)
        self.batch_key = (id(reference), novel, repr(self._stated), self.container.stored_zeros)
        self.input_bytes = 8 * len(self.values)
        self.batch_size = min(2**15, max(256, _BATCH_BYTES // self.input_bytes))
        self.first_round = max(512, 2 * len(self.units))
        room = (
            _SAMPLE_BYTES * 0.75 if self.anchored else _SAMPLE_BYTES
        )  # the rest is for work on the reference rows
        self.budget = max(4096, min(3 * len(self.units), int(room) // self.locality.instance.nbytes))

    def _encoded(self) -> tuple[Floats, list[Codec]]:
        reference, values = self.reference, self.values
        if reference.block is not None and all(type(value) is float for value in values):
            return np.array(values, reference.block).astype(float), reference.codecs
        encoded = [
            codec.encode(values[places[0]] if len(places) == 1 else [values[place] for place in places])
            for codec, places in zip(reference.codecs, reference.places, strict=True)
        ]
        return np.array([number for number, _ in encoded]), [codec for _, codec in encoded]

    def decode(self, parts: Sequence[tuple[Self, Array]], given: Mapping[Hashable, Any] = {}) -> Any:
        """Any columns that are `given` stand in for the points' own."""
        completed = [space._completed(points) for space, points in parts]
        rows, block = completed[0] if len(completed) == 1 else np.hstack(completed), self.reference.block
        columns: Any = (
            list(self._columns(rows, given=given).values())
            if block is None
            else rows.astype(block, copy=False)
        )
        return self.container.build(columns)

    def _completed(self, points: Array) -> Array:
        """(codecs, n) values: the points, and the instance's own in the columns that do not vary."""
        if points.shape[1] == len(self.coded):
            return points.T
        rows = np.repeat(self.coded[:, None], len(points), axis=1)
        rows[self.reference.varied] = points.T
        return rows

    def _columns(
        self, rows: Array, derive: bool = True, given: Mapping[Hashable, Any] = {}
    ) -> dict[Hashable, Any]:
        columns: dict[Hashable, Any] = dict.fromkeys(self.reference.names)
        for codec, numbers in zip(self.codecs, rows, strict=True):
            columns.update(zip(codec.sources, codec.decode(numbers), strict=True))
        columns.update(given)
        for column in self.reference.derived if derive else ():
            values = column.work_out(columns)
            if column.name in self._stated:
                worked_out, stated = self._stated[column.name]
                values = values.mask(
                    values.isna() if is_missing(worked_out) else values == worked_out, stated
                )
            columns[column.name] = array_of(values)
        return columns

    def _stated_values(self) -> dict[Hashable, tuple[Any, Any]]:
        """Where the row's derived value is not quite its rule's, as after rounding: both of them."""
        columns = self._columns(self.coded[:, None], derive=False) if self.reference.derived else {}
        pairs = {
            rule.name: (rule.work_out(columns).iloc[0], columns[rule.name][0])
            for rule in self.reference.derived
        }
        return {name: pair for name, pair in pairs.items() if str(pair[0]) != str(pair[1])}

    def validate_points(self, points: Array) -> Array | None:
        if points.dtype.kind not in "iuf":
            return None
        table = self.reference.table
        if most := [[column.levels] for column in table.columns if not column.ordered]:
            codes = points.T[~table.ordered]
            if ((codes < 0) | (codes > most) | (codes > np.floor(codes))).any():
                return None
        return points.astype(float, copy=False)

    def pilot(self, draws: Draws) -> Sample | None:
        if self.learns_from == "neighbourhood":
            return None
        rows = self.reference.table.rows
        return Sample(rows[np.sort(draws.rng.permutation(len(rows))[: draws.count])], shared=True)

    def concepts(self, pilot: Answers | None) -> Concepts:
        return discretise(self.locality, self.varied_codecs, pilot, self.spec)

    def baseline_points(self) -> Array:
        return self.table.rows

    def reweigh(self, answers: Answers) -> Floats:
        if self.anchored:
            return answers.weights
        return discount_copies(answers.weights, answers.points, answers.target, self.locality)

    def owners(self) -> Ints:
        varied = zip(self.varied_codecs, self.units, strict=True)
        units = {saved_name(name): unit for codec, unit in varied for name in codec.sources}
        return np.array([units.get(name, -1) for name in self.reference.saved_names])

    def subject(self, point: Array | None = None) -> Row:
        reference, values = self.reference, self.values
        dtypes: tuple[str | Categories, ...] = ()
        if point is not None:
            columns = self._columns(self._completed(point[None])).values()
            values = [column[0] for column in columns]
            if self.row_form not in ("series", "dict"):
                dtypes = tuple(
                    saved_dtype(column, private=place in reference.private)
                    for place, column in enumerate(columns)
                )
        saved = list(map(_saved_cell, values))
        for place in reference.integers:
            if type(value := saved[place]) is float and value.is_integer():
                saved[place] = int(value)
        names, stored = reference.saved_names, set(self.container.stored_zeros)
        zeros = (int(name) for name, value in zip(names, saved, strict=True) if name in stored and value == 0)
        extras: dict[str, Any] = {"key": self.key} if point is None else {"one_hot": reference.one_hot}
        return Row(
            names,
            tuple(saved),
            reference.kinds,
            self.row_form,
            reference.width,
            dtypes,
            tuple(zeros),
            **extras,
        )

    def fingerprint(self) -> str:
        novel = [
            codec.level(number)
            for codec, number in zip(self.codecs, self.coded.tolist(), strict=True)
            if not codec.column.ordered and number == codec.column.levels
        ]
        return fingerprint(repr(novel), self.coded)

    def moves(self, points: Array) -> Moves:
        budget = _RECOURSE_QUERIES if self.wants_counterfactuals else self.budget
        possible = self._derivable if self.reference.derived else None
        actions = self.shared.actions
        return Moves(actions.around(self.locality), budget, possible=possible, scope=actions.scope)

    def follow_up(self, trace: Trace, oracle: Oracle, budget: int) -> Task[dict[str, Any]]:
        if self.wants_counterfactuals and not oracle.decider(trace.design.column):
            raise SpecError(
                "actions= looks for changes that flip a decision, and this model only gives a value. "
                "Say where it decides with threshold=."
            )
        if self.spec.samples:  # which is then the number of queries
            return {}
        room = budget - oracle.queries
        return {"details": (yield from self.shared.tracer.curves(trace, oracle, self.varied_codecs, room))}

    def _derivable(self, points: Array) -> Bools:
        """Which points lose no derived value, as a division by zero would."""
        columns = self._columns(self._completed(np.vstack([self.locality.instance, points])))
        values = pd.DataFrame({rule.name: columns[rule.name] for rule in self.reference.derived})
        lost = (values.isna() | values.isin([np.inf, -np.inf])).to_numpy(bool)
        return np.asarray((lost[1:] <= lost[0]).all(axis=1))

    def changes(self, point: Array) -> list[str]:
        own = self.locality.instance
        (changed,) = np.nonzero(self.locality.differs(point))
        codecs = self.varied_codecs
        return [
            f"{codecs[index].column.name} were {value_in_words(float(point[index]), codecs[index])} "
            f"(not {value_in_words(float(own[index]), codecs[index])})"
            for index in changed.tolist()
        ]

    def describe_changes(self, changes: Sequence[str]) -> str:
        return f"if {joined(changes)}"

    def describe(self, point: Array) -> str:
        (changed,) = np.nonzero(self.locality.differs(point))
        if changed.size:
            names = [
                f"{self.varied_codecs[index].column.name}{' (as missing)' * bool(np.isnan(point[index]))}"
                for index in changed
            ]
            return f"the row with {listed(names)} redrawn"
        row = self.subject()
        return f"the row {brief(dict(zip(row.columns, row.values, strict=True)), 600)}"

    def reveals(self, text: str) -> bool:
        words = set(_WORD.findall(text.casefold())) - set(_WORD.findall(str(self.values).casefold()))
        private = (codec for codec in self.codecs if isinstance(codec, Levels) and codec.column.private)
        return any(not words.isdisjoint(_WORD.findall(str(codec.levels).casefold())) for codec in private)


def _saved_cell(value: Any) -> Value:
    return saved_value(value) if type(value) in (float, int, str, bool) or not is_missing(value) else None
