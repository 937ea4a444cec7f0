"""Parts as one table, as when some have reference data.

An absent column takes a reference row's value, and an absent word is removed. So a word is a column that is 1 in the
instance and 0 in every reference row, and a table's sampler and surrogate give the Shapley values of both at once.
"""

from collections.abc import Sequence

import numpy as np

from irframe import Array, Column, Locality, Spec, Table
from irframe.api.arrays import read_only
from irframe.api.records import fingerprint
from irframe_builtins.parts.members import Member
from irframe_builtins.parts.records import Form
from irframe_builtins.parts.space import PartsSpace

MOST_QUERIES = 2048  # by default, without reference data
_PRESENCE = Column("presence", "category", levels=2)
_ROWS, _CELLS = 4096, 2**22  # of the references, where each instance has to ask about them anew


class MixedSpace(PartsSpace):
    def __init__(self, members: Sequence[Member], form: Form, spec: Spec) -> None:
        self.spec = spec
        super().__init__(members, form)

    def _join(self, members: Sequence[Member]) -> None:
        super()._join(members)
        varied = [member for member in members if member.varied]
        families = tuple(member.space.family for member in varied)
        self.family = None if None in families else (self.form, *(each.key for each in varied), *families)
        self.context = tuple(
            (each.key, each.space.context if each.varied else each.space.fingerprint()) for each in members
        )
        own = np.concatenate([each.space.locality.instance[each.free] for each in varied], dtype=float)
        self.locality = Locality(read_only(own), self._table(varied))
        digests = [(each.key, each.space.data_fingerprint) for each in members if each.space.data_fingerprint]
        self.data_fingerprint = fingerprint(repr(digests)) if digests else None
        usual = 4096 if digests else min(max(1024, 32 * len(self)), MOST_QUERIES)
        self.first_round, self.budget = max(512, 2 * len(self)), max(usual, 16 * len(self))

    def _table(self, varied: Sequence[Member]) -> Table:
        tables = [each.space.locality.table for each in varied]
        references = [each.space.baseline_points() for each in varied]
        count = most = max(map(len, references))
        if self.family is None:
            most = min(_ROWS, _CELLS // len(self.units))
        if self.spec.max_queries and 2 * min(count, most) > self.spec.max_queries:
            most = max(1, self.spec.max_queries // 3)
        chosen = np.sort(np.random.default_rng([self.spec.seed, 6]).permutation(count)[:most])
        blocks = [
            rows[chosen % len(rows)].T[each.free] for each, rows in zip(varied, references, strict=True)
        ]
        columns = tuple(
            table.columns[at] if table else _PRESENCE
            for each, table in zip(varied, tables, strict=True)
            for at in each.free.tolist()
        )
        share = min((table.share for table in tables if table), default=1.0) * len(chosen) / count
        return Table(columns, np.vstack(blocks, dtype=float).T, self.units, share * self.share)

    @property
    def share(self) -> float:
        return min(member.share for member in self.members)

    def validate_points(self, points: Array) -> Array | None:
        if points.dtype.kind not in "iuf":
            return None
        pairs = zip(self.members, self.apart(points), strict=True)
        valid = all(member.space.validate_points(own) is not None for member, own in pairs if member.varied)
        return points.astype(float, copy=False) if valid else None

    def baseline_points(self) -> Array:
        assert self.locality.table
        return self.locality.table.rows
