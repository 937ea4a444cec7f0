"""Mixtures of the row and one reference row, in complementary pairs."""

from functools import partial
from typing import ClassVar

import attrs
import numpy as np

from irframe import Bools, Draws, Floats, Ints, Locality, Sample, Table
from irframe_builtins.samplers._splits import all_splits, draw_splits, in_pairs

_FIRST, _FIRST_EACH = 2048, 96  # points in the first round, at least and for each column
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
        draw = partial(draw_splits, pairs, table.unit_count, len(table.rows), draws.rng)
        sources, kept, replicates = draws.remember(self, draw)
        return Sample(
            _mixed(around, table, sources, kept),
            sources=sources.repeat(2),
            replicates=replicates.repeat(2),
            exact=table.unit_count == 1 and table.share == 1,
        )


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
    return Sample(_mixed(around, table, sources, kept), weights, sources=sources.repeat(2), exact=True)


def _distinct(table: Table) -> tuple[Ints, Ints]:
    """One of each set of equal rows, and how many it stands for."""
    rows = np.ascontiguousarray(table.rows)
    _, first, counts = np.unique(rows.view(f"V{rows[0].nbytes}"), return_index=True, return_counts=True)
    return first, counts


def _mixed(around: Locality, table: Table, sources: Ints, kept: Bools) -> Floats:
    """Rows are held column by column."""
    donors = table.rows.T.take(sources.repeat(2), axis=1)
    np.copyto(donors, around.instance[:, None], where=in_pairs(kept).T[table.units])
    return donors.T
