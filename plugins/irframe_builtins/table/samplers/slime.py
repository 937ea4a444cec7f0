"""Rasouli & Yu's sampler (Algorithm 1 of "Meaningful Data Sampling for a Faithful Local Explanation Method")."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np
from attrs import validators

from irframe import Draws, Floats, Ints, Locality, Sample, Table
from irframe_builtins.table.samplers.marginal import kernel, marginal_rows

if TYPE_CHECKING:
    from irframe_builtins.table.samplers._contributions import Forest


@attrs.frozen(kw_only=True)
class Slime:
    """Draw as `marginal` does, then give a sample the row's value wherever the two contribute alike.

    Contributions are those of a random forest that mimics the model. It is fitted once, for all rows.

    trees: in that forest.
    bins: of each feature's contributions. Sturges' rule gives the number if this is left out.
    width: of LIME's kernel, as for `marginal`.
    """

    modalities: ClassVar[tuple[str, ...]] = ("table",)

    trees: int = attrs.field(default=10, validator=[validators.ge(1), validators.le(10_000)])
    bins: int | None = attrs.field(
        default=None, validator=validators.optional([validators.ge(2), validators.le(250)])
    )
    width: float = attrs.field(default=0.75, validator=validators.ge(1e-6))

    def prepare(self, table: Table, predict: Callable[[Floats], Floats], draws: Draws) -> "PreparedSlime":
        from irframe_builtins.table.samplers._contributions import Forest

        rows = marginal_rows(table, draws)
        forest = Forest(rows, predict(rows), self.trees, draws.rng)
        # Sturges' rule counts 11 bins for 1,000 rows. The authors count their edges, and use 12.
        bins = self.bins or math.ceil(math.log2(max(len(rows), 2))) + 2
        edges = np.quantile(forest.explain(rows)[0], np.linspace(0, 1, bins + 1), axis=0)
        return PreparedSlime(forest, edges, self.width)

    def sample(self, around: Locality, draws: Draws) -> Sample:
        raise RuntimeError("call prepare() first, and sample from what it returns")


@attrs.frozen(eq=False)
class PreparedSlime:
    forest: "Forest"
    edges: Floats
    """(bins + 1, columns, classes) quantiles of the contributions."""
    width: float
    _known: dict[Draws, tuple[Ints, Ints]] = attrs.field(factory=dict, init=False)

    def sample(self, around: Locality, draws: Draws) -> Sample:
        table = around.table
        assert table
        rows = marginal_rows(table, draws)
        if draws not in self._known:
            self._known[draws] = self._binned(rows)
        bins, classes = self._known[draws]
        (own_bins,), (own_class,) = self._binned(around.instance[None])
        # Contributions that fill one bin, as constant ones do, tell no values apart, and so never match.
        same = (bins == own_bins) & (bins != bins[0]).any(axis=0)
        alike = same[:, :, own_class] & same[np.arange(len(rows)), :, classes]  # Eq. 2
        for unit in np.flatnonzero(np.bincount(table.units) > 1):
            alike[:, table.units == unit] = alike[:, table.units == unit].all(axis=1, keepdims=True)
        return Sample(
            np.where(alike.T, around.instance[:, None], rows.T).T, kernel=partial(kernel, self.width)
        )

    def _binned(self, rows: Floats) -> tuple[Ints, Ints]:
        """Right-closed bins of the contributions, and the forest's classes."""
        contributions, classes = self.forest.explain(rows)
        bins = np.zeros(contributions.shape, np.uint8)
        for edge in self.edges[1:-1]:
            bins += contributions > edge
        return bins, classes
