"""Making the space of each row that is explained against one set of data."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from irframe import Array, Spec, Table
from irframe.errors import SpecError, unknown
from irframe_builtins.table.codecs import codec_for
from irframe_builtins.table.containers import SparseContainer, open_table
from irframe_builtins.table.identifiers import identifier, set_aside, with_index
from irframe_builtins.table.reference import Reference
from irframe_builtins.table.rows import Cells, read_row
from irframe_builtins.table.space import Shared, TableSpace

_SPARSE_COLUMNS = 2000


class Opener:
    def __init__(self, data: Any, spec: Spec, model_columns: Sequence[Hashable] | None = None) -> None:
        data, self.container = open_table(data)
        self.spec, self.model_columns = spec, model_columns
        self.given_names = self.container.names
        self.container.follow(model_columns)
        self.index_name = data.index.name if isinstance(data, pd.DataFrame) else None
        if spec.id and not self.container.named:
            raise SpecError("id= names a column, and the data's columns have no names. Pass it as a frame.")
        if spec.id:
            set_aside(spec.id, self.container, model_columns)
        wide = isinstance(self.container, SparseContainer) and data.shape[1] > _SPARSE_COLUMNS
        self.wide = data if wide else None
        self.shared = None if wide else Shared.of(Reference(data, self.container, spec), spec)

    def read(self, instance: Any, column: str | None) -> Cells:
        cells = read_row(with_index(instance, column))
        cells = cells.with_names(self.given_names) if self.container.named else cells
        if not column:
            return cells
        if isinstance(instance, pd.Series) and column == self.index_name:
            cells = cells._replace(values={column: instance.name} | cells.values)
        form = "series" if cells.form == "array" else cells.form
        return cells._replace(form=form, key=(column, identifier(cells, column)))

    def open(self, instance: Any, spec: Spec) -> TableSpace:
        cells = self.read(instance, spec.id)
        if self.container.named:
            if cells.form == "array" and self.container.names != self.given_names:
                cells = cells._replace(
                    form="series"
                )  # it is saved in the model's order, so it needs its names
        elif (
            isinstance(cells.values, Mapping) and self.model_columns and self.model_columns[0] in cells.values
        ):
            cells = Cells(cells.aligned(self.model_columns, True, len(self.model_columns)), "array")
        return TableSpace(self.shared, cells, spec) if self.shared else self._narrowed(cells, spec)

    @cached_property
    def _always_varied(self) -> Array:
        """The columns of a wide matrix that are most often set, and those that the spec names."""
        assert self.wide is not None
        columns, counts = np.unique(self.wide.indices, return_counts=True)
        spec = self.spec
        settings = [
            spec.frozen,
            spec.categorical,
            spec.derived,
            spec.actions,
            spec.names,
            *(spec.groups or {}).values(),
        ]
        words = [str(name).removeprefix("x") for names in settings for name in names or ()]
        named = [int(word) for word in words if word.isdecimal() and int(word) < self.wide.shape[1]]
        commonest = columns[np.argsort(-counts, kind="stable")[: _SPARSE_COLUMNS // 2]]
        return np.union1d(commonest, np.array(named or [0] * (not len(columns)), int))

    def _narrowed(self, cells: Cells, spec: Spec) -> TableSpace:
        """A space over the columns that the row has set, and those most often set in the data."""
        assert self.wide is not None
        width = self.wide.shape[1]
        cells = cells.as_sparse(width)
        container = copy.copy(self.container)
        container.names = np.union1d(cells.values.indices, self._always_varied).tolist()
        space = TableSpace(Shared.of(Reference(self.wide, container, self.spec), spec), cells, spec)
        space.family = None
        space.warnings += (
            f"Of the {width:,} columns, {len(container.names):,} were varied: those that are not zero in the row, "
            "and those most often not zero in the data.",
        )
        return space


def tabulate(
    data: Any, columns: Sequence[Hashable] | None, categorical: Sequence[Hashable]
) -> tuple[Table, Any]:
    data, container = open_table(data)
    container.follow(columns)
    names = list(map(str, categorical))
    for name in set(names) - set(map(str, container.names)):
        raise SpecError(f"In categorical=: {unknown('column', name, container.names)}")
    frame = container.frame(data, slice(None))
    codecs = [codec_for(frame[name], str(name) in names) for name in container.names]
    table = Table(tuple(codec.column for codec in codecs), np.array([codec.coded for codec in codecs]).T)
    return table, container.build([codec.decode(codec.coded)[0] for codec in codecs])
