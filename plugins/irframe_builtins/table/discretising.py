"""Choosing a row's concepts, once, before the surrogate is fitted."""

from collections.abc import Sequence

import attrs
import numpy as np

from irframe import Answers, Cell, Concepts, Evidence, Fit, Floats, Locality, Spec, Table
from irframe.api.cells import cells_from, check_cells
from irframe.api.sampling import component_rng
from irframe.errors import InputError
from irframe_builtins.table.codecs import Codec
from irframe_builtins.table.privacy import anonymised, without_others
from irframe_builtins.table.wording import TableConcepts


def discretise(around: Locality, codecs: Sequence[Codec], pilot: Answers | None, spec: Spec) -> Concepts:
    table, discretiser = around.table, spec.discretiser
    assert table and discretiser
    evidence = Evidence(
        table=table,
        instance=around.instance,
        rows=anonymised(pilot.points, around) if pilot else table.rows,
        weights=pilot.weights if pilot else np.broadcast_to(1.0, len(table.rows)),
        outputs=pilot.target[:, None] if pilot else None,
        top=spec.top,
    )
    cells = _grouped(
        without_others(cells_from(discretiser, evidence, component_rng(spec.seed)), around), table
    )
    if discretiser.can.learns_from == "nothing":
        return _Unchosen(cells, codecs, around.instance, spec=spec, around=around)
    if not cells:
        raise InputError(
            "There are no concepts to explain with: the discretiser found no column that varies."
        )
    return TableConcepts(cells, codecs, around.instance, evidence)


@attrs.frozen(eq=False, kw_only=True)
class _Unchosen(TableConcepts):
    """The surrogate reads the columns themselves, and its fit brings the cells."""

    spec: Spec
    around: Locality

    def raw(self, points: Floats, weights: Floats) -> Evidence:
        assert self.around.table
        rows = anonymised(points, self.around)
        return Evidence(table=self.around.table, instance=self.instance, rows=rows, weights=weights)

    def chosen_by(self, fit: Fit) -> Concepts:
        assert self.around.table and self.spec.surrogate
        check_cells(fit.cells, self.around.table, self.instance, self.spec.surrogate)
        return TableConcepts(without_others(fit.cells, self.around), self.codecs, self.instance)


def _grouped(cells: list[Cell], table: Table) -> list[Cell]:
    """Join the cells on columns that vary together into one concept."""
    if table.unit_count == len(table.columns):
        return cells
    sizes = np.bincount(table.units)
    joined: dict[object, Cell] = {}
    for place, cell in enumerate(cells):
        unit = int(table.units[cell.conditions[0].column])
        if sizes[unit] == 1 or len(cell.conditions) > 1 or cell.negated:
            joined["alone", place] = cell
        else:
            joined[unit] = Cell((joined[unit].conditions if unit in joined else ()) + cell.conditions)
    return list(joined.values())
