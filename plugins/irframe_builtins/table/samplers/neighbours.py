"""Real rows near the row."""

from typing import ClassVar

import attrs
import numpy as np
from attrs import validators

from irframe import Draws, Floats, IrframeError, Locality, Sample, Table

_RADIUS = 0.6
_WANTED = 200
_LEAST = 32


@attrs.frozen(kw_only=True)
class Neighbours:
    """Take rows of the reference data that lie within a radius of the row.

    radius: as a share of the distance to the farthest row. Left out, it is 0.6, as in Sokol & Flach, or
        as much more as takes in 200 rows.
    scale: measure each number in its column's standard deviations. Categories differ by 0 or 1, as do
        a value and a missing one.
    """

    modalities: ClassVar[tuple[str, ...]] = ("table",)

    radius: float | None = attrs.field(
        default=None, validator=validators.optional([validators.gt(0), validators.le(1)])
    )
    scale: bool = True

    def sample(self, around: Locality, draws: Draws) -> Sample:
        table = around.table
        assert table
        distances = self._distances(table, around.instance, draws)
        shuffled = draws.remember(
            "shuffled", lambda: np.random.default_rng(draws.seed).permutation(len(table.rows))
        )
        reach = (self.radius or _RADIUS) * distances.max()
        if self.radius is None:
            reach = max(reach, np.sort(distances)[:_WANTED][-1])
        near = shuffled[distances[shuffled] <= reach]
        if len(near) < _LEAST:
            raise IrframeError(
                f"Only {len(near)} rows lie within the radius of this row, and the sampler "
                f"'neighbours' needs {_LEAST}. Raise its radius, or use the sampler 'local'."
            )
        reserved = len(near) // 3 if draws.piloted else 0
        pool = near[:reserved] if draws.pilot else near[reserved:]
        return Sample(table.rows[pool[draws.start : draws.start + draws.count]])

    def _distances(self, table: Table, instance: Floats, draws: Draws) -> Floats:
        spreads = draws.remember("spreads", lambda: _spreads(table)) if self.scale else np.ones(len(instance))
        squares = np.zeros(len(table.rows))
        for values, own, ordered, spread in zip(table.rows.T, instance, table.ordered, spreads, strict=True):
            unlike = ~np.isnan(values) if np.isnan(own) else values != own
            if ordered and np.isfinite(own):
                squares += np.where(np.isfinite(values), np.square((values - own) / spread), unlike)
            else:
                squares += unlike
        return np.sqrt(squares)


def _spreads(table: Table) -> Floats:
    finite = [values[np.isfinite(values)] for values in table.rows.T]
    sizes = [np.abs(values).max(initial=0) or 1.0 for values in finite]  # so that no square overflows
    return np.array(
        [
            (size * (values / size).std() if values.size else 0) or 1.0
            for values, size in zip(finite, sizes, strict=True)
        ]
    )
