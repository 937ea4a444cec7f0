"""Bins between quantiles."""

from typing import Literal
from weakref import WeakKeyDictionary

import attrs
import numpy as np
from attrs import validators

from irframe import Cell, Column, Evidence, Floats, Table
from irframe_builtins.table.discretisers._bins import own_bin

_Edges = list[list[float] | None]
_KNOWN: WeakKeyDictionary[Table, dict[tuple[float, ...], _Edges]] = WeakKeyDictionary()


@attrs.frozen(kw_only=True)
class Quartile:
    """Cut each ordered column at quantiles. A category, or being missing, is a concept as it is.

    quantiles: where to cut, as shares between 0 and 1.
    scope: take them from the reference data ("global") or from the neighbourhood ("local").
    """

    quantiles: tuple[float, ...] = attrs.field(
        default=(0.25, 0.5, 0.75),
        converter=tuple,
        validator=validators.deep_iterable([validators.gt(0), validators.lt(1)], validators.min_len(1)),
    )
    scope: Literal["global", "local"] = "global"

    @property
    def learns_from(self) -> str:
        return "data" if self.scope == "global" else "neighbourhood"

    def discretise(self, evidence: Evidence, rng: np.random.Generator) -> list[Cell]:
        edges = edges_of(evidence, self.quantiles)
        return [
            own_bin(column, value, edges[column]) for column, value in enumerate(evidence.instance.tolist())
        ]


def edges_of(evidence: Evidence, quantiles: tuple[float, ...]) -> _Edges:
    """Each column's edges, or None for categories. Those of the reference data are worked out once."""
    table = evidence.table
    known = _KNOWN.setdefault(table, {}) if evidence.rows is table.rows else {}
    if quantiles not in known:
        known[quantiles] = [
            _edges(values, column, quantiles) if column.ordered else None
            for values, column in zip(evidence.rows.T, table.columns, strict=True)
        ]
    return known[quantiles]


def _edges(values: Floats, column: Column, quantiles: tuple[float, ...]) -> list[float]:
    """The roundest edges that split the values exactly as `np.quantile`'s do."""
    ordered = np.sort(values[~np.isnan(values)])
    if not ordered.size:
        return []
    below = ordered[(np.array(quantiles) * (len(ordered) - 1) + 1e-9).astype(int)]
    cuts = set(np.searchsorted(ordered, below, side="right").tolist()) - {len(ordered)}
    # In a lopsided column every quantile is the largest value, so the cut goes below that.
    cuts = cuts or {int(np.searchsorted(ordered, ordered[-1]))} - {0}
    return [column.round_cut(float(ordered[cut - 1]), float(ordered[cut])) for cut in sorted(cuts)]
