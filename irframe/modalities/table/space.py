"""The rows around one row of a table."""

import copy
import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from irframe.composition.spec import Spec
from irframe.errors import brief, listed
from irframe.modalities.records import Value, fingerprint, plain
from irframe.modalities.space import Space, joined
from irframe.modalities.table.codecs import Codec, Levels, array_of
from irframe.modalities.table.containers import SparseContainer, open_table
from irframe.modalities.table.records import Categories, Row
from irframe.modalities.table.reference import Reference
from irframe.modalities.table.restoring import saved_dtype
from irframe.modalities.table.rows import Cells, read_row
from irframe.modalities.table.scales import is_missing
from irframe.modalities.table.wording import TableConcepts, value_in_words
from irframe.values.arrays import Array, Floats, read_only
from irframe.values.cells import Cell
from irframe.values.sampling import Locality

_BATCH_BYTES = 2**23
_SAMPLE_BYTES = 320_000_000  # of a default neighbourhood, which is held up to three times over
_SPARSE_COLUMNS = 2000
_WORD = re.compile(r"\w{3,}")


class TableSpaces:
    """Makes the space of each row that is explained against one set of data."""

    def __init__(self, data: Any, spec: Spec, model_columns: Sequence[Hashable] | None = None) -> None:
        data, self.container = open_table(data)
        self.spec, self.model_columns = spec, model_columns
        self.given_names = self.container.names
        self.container.follow(model_columns)
        wide = isinstance(self.container, SparseContainer) and data.shape[1] > _SPARSE_COLUMNS
        self.wide = data if wide else None
        self.reference = None if wide else Reference(data, self.container, spec)

    def __call__(self, instance: Any) -> "TableSpace":
        cells = read_row(instance)
        if self.container.named:
            cells = cells.with_names(self.given_names)
            if cells.form == "array" and self.container.names != self.given_names:
                cells = cells._replace(
                    form="series"
                )  # it is saved in the model's order, so it needs its names
        elif (
            isinstance(cells.values, Mapping) and self.model_columns and self.model_columns[0] in cells.values
        ):
            cells = Cells(cells.aligned(self.model_columns, True, len(self.model_columns)), "array")
        return TableSpace(self.reference, cells) if self.reference else self._narrowed(cells)

    @cached_property
    def _always_varied(self) -> Array:
        """The columns of a wide matrix that are most often set, and those that the spec names."""
        assert self.wide is not None
        columns, counts = np.unique(self.wide.indices, return_counts=True)
        spec = self.spec
        settings = [spec.frozen, spec.categorical, spec.derived, *(spec.groups or {}).values()]
        words = [str(name).removeprefix("x") for names in settings for name in names or ()]
        named = [int(word) for word in words if word.isdecimal() and int(word) < self.wide.shape[1]]
        commonest = columns[np.argsort(-counts, kind="stable")[: _SPARSE_COLUMNS // 2]]
        return np.union1d(commonest, np.array(named or [0] * (not len(columns)), int))

    def _narrowed(self, cells: Cells) -> "TableSpace":
        """A space over the columns that the row has set, and those most often set in the data."""
        assert self.wide is not None
        width = self.wide.shape[1]
        cells = cells.as_sparse(width)
        container = copy.copy(self.container)
        container.names = np.union1d(cells.values.indices, self._always_varied).tolist()
        space = TableSpace(Reference(self.wide, container, self.spec), cells)
        space.warnings = (
            f"Of the {width:,} columns, {len(container.names):,} were varied: those that are not zero in the row, "
            "and those most often not zero in the data.",
        )
        return space


class TableSpace(Space):
    coarser = "Group or freeze some columns."

    def __init__(self, reference: Reference, cells: Cells) -> None:
        self.reference, self.row_form = reference, cells.form
        self.container = reference.container
        self.values = cells.aligned(reference.names, self.container.named, reference.width)
        if cells.form == "sparse" and isinstance(self.container, SparseContainer):
            self.container = self.container.like(cells.values)
        self.coded, self.codecs = self._encoded()
        self.varied_codecs = [self.codecs[index] for index in reference.varied.tolist()]
        self.locality = Locality(read_only(self.coded[reference.varied]), reference.table)
        self.units, self.shelf = reference.table.units, reference.shelf
        self.data_fingerprint = reference.fingerprint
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
        self.budget = max(4096, min(3 * len(self.units), _SAMPLE_BYTES // self.locality.instance.nbytes))

    def _encoded(self) -> tuple[Floats, list[Codec]]:
        reference, values = self.reference, self.values
        if reference.block is not None and all(type(value) is float for value in values):
            return np.array(values, reference.block).astype(float), reference.codecs
        encoded = [
            codec.encode(values[places[0]] if len(places) == 1 else [values[place] for place in places])
            for codec, places in zip(reference.codecs, reference.places, strict=True)
        ]
        return np.array([number for number, _ in encoded]), [codec for _, codec in encoded]

    def decode(self, parts: Sequence[tuple[Self, Array]]) -> Any:
        completed = [space._completed(points) for space, points in parts]
        rows, block = completed[0] if len(completed) == 1 else np.hstack(completed), self.reference.block
        columns: Any = list(self._columns(rows).values()) if block is None else rows.astype(block, copy=False)
        return self.container.build(columns)

    def _completed(self, points: Array) -> Array:
        """(codecs, n) values: the points, and the instance's own in the columns that do not vary."""
        if points.shape[1] == len(self.coded):
            return points.T
        rows = np.repeat(self.coded[:, None], len(points), axis=1)
        rows[self.reference.varied] = points.T
        return rows

    def _columns(self, rows: Array, derive: bool = True) -> dict[Hashable, Any]:
        columns: dict[Hashable, Any] = dict.fromkeys(self.reference.names)
        for codec, numbers in zip(self.codecs, rows, strict=True):
            columns.update(zip(codec.sources, codec.decode(numbers), strict=True))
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

    def admit(self, points: Array) -> Array | None:
        if points.dtype.kind not in "iuf":
            return None
        table = self.reference.table
        if most := [[column.levels] for column in table.columns if not column.ordered]:
            codes = points.T[~table.ordered]
            if ((codes < 0) | (codes > most) | (codes > np.floor(codes))).any():
                return None
        return points.astype(float, copy=False)

    def concepts(self, cells: Sequence[Cell] = ()) -> TableConcepts:
        return TableConcepts(cells, self.varied_codecs, self.locality.instance)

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
        saved = list(map(_saved_value, values))
        for place in reference.integers:
            if type(value := saved[place]) is float and value.is_integer():
                saved[place] = int(value)
        names, stored = reference.saved_names, set(self.container.stored_zeros)
        zeros = (int(name) for name, value in zip(names, saved, strict=True) if name in stored and value == 0)
        return Row(names, tuple(saved), reference.kinds, self.row_form, reference.width, dtypes, tuple(zeros))

    def fingerprint(self) -> str:
        novel = [
            codec.level(number)
            for codec, number in zip(self.codecs, self.coded.tolist(), strict=True)
            if not codec.column.ordered and number == codec.column.levels
        ]
        return fingerprint(repr(novel), self.coded)

    def changes(self, point: Array) -> list[str]:
        own = self.locality.instance
        (changed,) = np.nonzero(self.locality.differs(point))
        codecs = self.varied_codecs
        return [
            f"{codecs[index].column.name} were {value_in_words(float(point[index]), codecs[index])} "
            f"(not {value_in_words(float(own[index]), codecs[index])})"
            for index in changed.tolist()
        ]

    def supposing(self, changes: Sequence[str]) -> str:
        return f"if {joined(changes)}"

    def describe(self, point: Array) -> str:
        (changed,) = np.nonzero(self.locality.differs(point))
        if changed.size:
            return (
                f"the row with {listed(self.varied_codecs[index].column.name for index in changed)} redrawn"
            )
        row = self.subject()
        return f"the row {brief(dict(zip(row.columns, row.values, strict=True)), 600)}"

    def reveals(self, text: str) -> bool:
        words = set(_WORD.findall(text.casefold())) - set(_WORD.findall(str(self.values).casefold()))
        private = (codec for codec in self.codecs if isinstance(codec, Levels) and codec.column.private)
        return any(not words.isdisjoint(_WORD.findall(str(codec.levels).casefold())) for codec in private)


def _saved_value(value: Any) -> Value:
    return plain(value) if type(value) in (float, int, str, bool) or not is_missing(value) else None
