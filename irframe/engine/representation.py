"""Choosing an instance's concepts, once, before the surrogate is fitted."""

from collections.abc import Sequence

import numpy as np

from irframe.composition.choice import Choice
from irframe.engine.neighbourhood import Neighbourhood
from irframe.modalities.space import Concepts
from irframe.modalities.table.privacy import anonymised, without_others
from irframe.values.arrays import Floats
from irframe.values.cells import Cell, Condition, Evidence
from irframe.values.table import Table


def represent(around: Neighbourhood, column: int) -> Concepts:
    """Segments and tokens are concepts already. A table's come from the discretiser."""
    table, discretiser = around.space.locality.table, around.spec.discretiser
    if table is None or discretiser is None:
        return around.space.concepts()
    pilot = around.pilot
    evidence = Evidence(
        table=table,
        instance=around.space.locality.instance,
        rows=anonymised(pilot.sample.points, around.space.locality) if pilot else table.rows,
        weights=pilot.weights if pilot else np.broadcast_to(1.0, len(table.rows)),
        outputs=pilot.outputs[:, [column]] if pilot else None,
        top=around.spec.top,
    )
    with discretiser.running():
        cells = list(discretiser.component.discretise(evidence, around.rng))
    check_cells(cells, table, evidence.instance, discretiser)
    return around.space.concepts(_grouped(without_others(cells, around.space.locality), table))


def check_cells(cells: Sequence[Cell], table: Table, instance: Floats, source: Choice) -> None:
    columns = range(len(table.columns))
    source.expect(
        all(isinstance(cell, Cell) and cell.conditions for cell in cells)
        and all(
            isinstance(test, Condition) and test.column in columns
            for cell in cells
            for test in cell.conditions
        ),
        "return a list of irframe.Cell, with conditions on the table's columns",
    )
    with source.running():
        row = instance.tolist()
        source.expect(
            all(cell.contains(row) for cell in cells), "return only cells that contain the instance"
        )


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
