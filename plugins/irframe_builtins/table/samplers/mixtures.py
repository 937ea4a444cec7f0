"""Mixtures of the row and one reference row, in complementary pairs."""

from functools import partial
from typing import ClassVar

import attrs
import numpy as np

from irframe import Bools, Draws, Floats, Ints, Locality, Sample, Table
from irframe_builtins.samplers._splits import all_splits, draw_splits, in_pairs

_FIRST, _FIRST_EACH = 2048, 96  # points in the first round, at least and for each column
_REMEMBERED = 2**21  # values: a larger round is drawn again for each row, and not held a second time
_GLANCE = 64  # reference rows, which mostly show that there are too many mixtures to try them all


@attrs.frozen(kw_only=True)
class Mixtures:
    """Take some columns from the row and the rest from one reference row, and then the other way round. Every
    number of columns is as likely. If all such mixtures fit the budget, try them all.
    """

    modalities: ClassVar[tuple[str, ...]] = ("table", "series", "parts", "mixed")
    adaptive: ClassVar[bool] = True

    def sample(self, around: Locality, draws: Draws) -> Sample:
        table = around.table
        assert table
        if not draws.start and not draws.pilot and (everything := _everything(around, table, draws)):
            return everything
        wanted = (
            draws.count
            if draws.start or draws.pilot
            else max(draws.count, _FIRST, _FIRST_EACH * table.unit_count)
        )
        pairs = max(min(wanted, draws.room) // 2, not draws.start)
        draw = partial(_draw, table, pairs, draws)
        sources, replicates, kept, donors = (
            draws.remember(self, draw) if pairs * len(table.columns) <= _REMEMBERED else draw()
        )
        return Sample(
            _mixed(around, kept, donors),
            sources=sources,
            replicates=replicates,
            exact=table.unit_count == 1 and table.share == 1,
        )


def _draw(table: Table, pairs: int, draws: Draws) -> tuple[Ints, Ints, Bools, Floats]:
    sources, kept, replicates = draw_splits(pairs, table.unit_count, len(table.rows), draws.rng)
    return sources.repeat(2), replicates.repeat(2), *_by_column(table, sources, kept)


def _everything(around: Locality, table: Table, draws: Draws) -> Sample | None:
    def differing(rows: Floats) -> Bools:
        return table.by_unit(around.differs(rows))

    if table.share < 1 or differing(table.rows[:_GLANCE]).sum(axis=1).max() > np.log2(draws.budget):
        return None
    distinct, counts = draws.remember("distinct rows", partial(_distinct, table))
    if len(distinct) > draws.budget or not (
        splits := all_splits(differing(table.rows[distinct]), draws.budget)
    ):
        return None
    places, kept, chances = splits
    sources = distinct[places]
    weights = (chances * counts[places]).repeat(2)
    return Sample(
        _mixed(around, *_by_column(table, sources, kept)), weights, sources=sources.repeat(2), exact=True
    )


def _distinct(table: Table) -> tuple[Ints, Ints]:
    """One of each set of equal rows, and how many it stands for."""
    rows = np.ascontiguousarray(table.rows)
    _, first, counts = np.unique(rows.view(f"V{rows[0].nbytes}"), return_index=True, return_counts=True)
    return first, counts


def _by_column(table: Table, sources: Ints, kept: Bools) -> tuple[Bools, Floats]:
    """(columns, points) choices of what to keep, and what to put in its place."""
    return in_pairs(kept).T[table.units], table.rows.T.take(sources.repeat(2), axis=1)


def _mixed(around: Locality, kept: Bools, donors: Floats) -> Floats:
    return np.where(kept, around.instance[:, None], donors).T
