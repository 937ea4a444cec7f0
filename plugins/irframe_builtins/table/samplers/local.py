"""A neighbourhood that is centred on the row."""

from functools import partial
from typing import ClassVar

import attrs
import numpy as np
from attrs import validators

from irframe import Bools, Draws, Floats, Locality, Sample, Table

_REMEMBERED = 2**24  # values: a larger round is drawn again for each row, and not held a second time


@attrs.frozen(kw_only=True)
class Local:
    """Keep some of the row's values, and redraw the others from their columns' observed values.

    keep: the chance that a value is kept. Higher follows the model better at the row, and lower far from it.
    """

    modalities: ClassVar[tuple[str, ...]] = ("table",)

    keep: float = attrs.field(default=0.5, validator=[validators.ge(0), validators.lt(1)])

    def sample(self, around: Locality, draws: Draws) -> Sample:
        table = around.table
        assert table
        draw = partial(self._draw, table, draws)
        small = draws.count * len(table.columns) <= _REMEMBERED
        kept, donors = draws.remember(self, draw) if small else draw()
        return Sample(np.where(kept, around.instance[:, None], donors).T)

    def _draw(self, table: Table, draws: Draws) -> tuple[Bools, Floats]:
        """(columns, n) choices of what to keep and what to put in its place."""
        uniform = draws.uniform(table.unit_count)
        kept = uniform < self.keep
        donors = table.observed((uniform - np.float32(self.keep)) / np.float32(1 - self.keep))
        return kept.T[table.units], donors.T
