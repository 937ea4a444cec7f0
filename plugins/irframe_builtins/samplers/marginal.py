"""LIME's neighbourhood of a row."""

from functools import partial
from typing import ClassVar

import attrs
import numpy as np
from attrs import validators

from irframe import Bools, Draws, Floats, Ints, Locality, Sample, Table

_QUANTILES = 512
_MOST_COST = 0.2  # at most this share of the sample is lost to uneven weights


@attrs.frozen(kw_only=True)
class Marginal:
    """Draw each column on its own from its observed values, and weigh each row by the concepts it shares.

    width: a row that lacks h of d concepts has the weight exp(-h / (2 width^2 d)).
    balanced: draw one net, and draw more often the rare values of a column that is nearly always one value.
        The weights mean the same and are less noisy, but what several columns do together may show in another's.
    """

    modalities: ClassVar[tuple[str, ...]] = ("table",)

    width: float = attrs.field(default=0.75, validator=validators.ge(1e-6))
    balanced: bool = False

    def sample(self, around: Locality, draws: Draws) -> Sample:
        table = around.table
        assert table
        if self.balanced:
            rows, weights = draws.remember("balanced", lambda: _balanced_rows(table, draws))
        else:
            rows, weights = marginal_rows(table, draws), None
        return Sample(rows, weights, kernel=partial(kernel, self.width), shared=True)


def marginal_rows(table: Table, draws: Draws) -> Floats:
    return draws.remember("marginal", lambda: table.observed(draws.uniform(table.unit_count)))


def _balanced_rows(table: Table, draws: Draws) -> tuple[Floats, Floats]:
    """Rows in which rare values have more than their share, and the weights that take it back."""
    uniform, weights = draws.uniform(table.unit_count, balanced=True), np.ones(draws.count)
    units, starts, rare = _lopsided(table)
    extra = np.sqrt(rare) / 2 - rare
    cost = np.sum(extra**2 / (rare * (1 - rare)))
    drawn = rare + extra * np.sqrt(_MOST_COST / max(cost, _MOST_COST))
    for unit, start, was, now in zip(units, starts, rare, drawn, strict=True):
        weights *= np.where(uniform[:, unit] < 1 - now, (1 - was) / (1 - now), was / now)
        uniform[:, unit] = (start + np.interp(uniform[:, unit], [0, 1 - now, 1], [0, 1 - was, 1])) % 1
    return table.observed(uniform), weights


def _lopsided(table: Table) -> tuple[Ints, Floats, Floats]:
    """The units with one value in over three rows of four, the quantile where it starts, and the others' share."""
    shares = (np.arange(_QUANTILES, dtype=np.float32)[:, None] + 0.5) / _QUANTILES
    values = table.observed(np.broadcast_to(shares, (_QUANTILES, table.unit_count)))
    unusual = np.zeros((table.unit_count, _QUANTILES), bool)
    np.logical_or.at(unusual, table.units, Locality(values[_QUANTILES // 2]).differs(values).T)
    rare = unusual.mean(axis=1)
    (units,) = np.nonzero((rare > 0) & (rare < 0.25))
    return units, unusual[units].argmin(axis=1) / _QUANTILES, rare[units]


def kernel(width: float, concepts: Bools) -> Floats:
    """LIME's weights, relative to the nearest row's so that a narrow kernel does not underflow."""
    present = np.add.reduce(concepts.view(np.uint8), axis=1, dtype=np.int16)
    by_absences = np.exp(np.arange(concepts.shape[1] + 1) / (-2 * width**2 * concepts.shape[1]))
    weights: Floats = by_absences.take(present.max() - present)
    return weights
