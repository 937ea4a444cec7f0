"""LIME's neighbourhood of a row."""

from functools import partial
from typing import ClassVar

import attrs
import numpy as np
from attrs import validators

from irframe import Bools, Draws, Floats, Locality, Sample, Table


@attrs.frozen(kw_only=True)
class Marginal:
    """Draw each column on its own from its observed values, and weigh each row by the concepts it shares.

    width: a row that lacks h of d concepts has the weight exp(-h / (2 width^2 d)).
    """

    modalities: ClassVar[tuple[str, ...]] = ("table",)

    width: float = attrs.field(default=0.75, validator=validators.ge(1e-6))

    def sample(self, around: Locality, draws: Draws) -> Sample:
        assert around.table
        return Sample(marginal_rows(around.table, draws), kernel=partial(kernel, self.width), shared=True)


def marginal_rows(table: Table, draws: Draws) -> Floats:
    return draws.remember("marginal", lambda: table.observed(draws.uniform(table.unit_count)))


def kernel(width: float, concepts: Bools) -> Floats:
    """LIME's weights, relative to the nearest row's so that a narrow kernel does not underflow."""
    present = np.add.reduce(concepts.view(np.uint8), axis=1, dtype=np.int16)
    by_absences = np.exp(np.arange(concepts.shape[1] + 1) / (-2 * width**2 * concepts.shape[1]))
    weights: Floats = by_absences.take(present.max() - present)
    return weights
