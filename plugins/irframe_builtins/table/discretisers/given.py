"""Bins between the user's own edges."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import attrs
import numpy as np
from attrs import validators

from irframe import Cell, Column, Evidence, IrframeError
from irframe_builtins.table.discretisers._bins import own_bin
from irframe_builtins.table.discretisers.quartile import Quartile, edges_of


def _tidy(edges: Mapping[Any, Sequence[float | str]]) -> dict[str, tuple[float | str, ...]]:
    """The outer bins are open already, so infinite edges say nothing."""
    return {
        str(name): tuple(cut for cut in cuts if isinstance(cut, str) or math.isfinite(cut))
        for name, cuts in edges.items()
    }


@attrs.frozen(kw_only=True)
class Given:
    """Cut columns at your own edges, into bins `low < x <= high`. Other columns are cut at their quartiles.

    edges: for each column's name or position, its edges: numbers, or dates such as "2024-01-31".
    """

    edges: dict[str, tuple[float | str, ...]] = attrs.field(
        converter=_tidy, validator=validators.min_len(1), hash=False
    )

    def discretise(self, evidence: Evidence, rng: np.random.Generator) -> list[Cell]:
        table = evidence.table
        edges = list(edges_of(evidence, Quartile().quantiles))
        for name, cuts in self.edges.items():
            place = table.position(name)
            edges[place] = sorted({_coded(cut, table.columns[place]) for cut in cuts})
        return [
            own_bin(column, value, edges[column]) for column, value in enumerate(evidence.instance.tolist())
        ]


def _coded(edge: float | str, column: Column) -> float:
    try:
        if column.kind == "date":
            return datetime.fromisoformat(str(edge)).replace(tzinfo=UTC).timestamp()
        if column.ordered:
            return float(edge)
    except ValueError:
        pass
    raise IrframeError(
        f"The discretiser 'given' cannot cut the {column.kind} column {column.name!r} at {edge!r}."
    )
