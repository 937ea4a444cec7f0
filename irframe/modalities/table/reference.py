"""The reference data, coded once for all the rows that an explainer will explain."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from irframe import limits
from irframe.composition.spec import Spec
from irframe.errors import InputError, SpecError, unknown
from irframe.modalities.records import fingerprint
from irframe.modalities.table import onehot
from irframe.modalities.table.codecs import Codec, OneHot, codec_for
from irframe.modalities.table.containers import Container
from irframe.modalities.table.derived import Derived
from irframe.modalities.table.records import Kind, saved_name, title
from irframe.values.arrays import Ints
from irframe.values.table import Table

_CELLS = 2**22
_LEAST_ROWS = 2048


class Reference:
    """The codecs of all columns, and the `Table` of those that may vary."""

    def __init__(self, data: Any, container: Container, spec: Spec) -> None:
        self.container, self.names = container, container.names
        self.width = len(self.names) if container.named else data.shape[1]
        limits.check(
            "columns in the data", len(self.names), limits.COLUMNS, "Use a sparse matrix, or fewer columns."
        )
        frame = container.frame(data, _thinned(data.shape[0], len(self.names), spec.seed))
        categorical = self._named(spec.categorical or (), "categorical")
        single = {name: codec_for(frame[name], name in categorical) for name in self.names}
        self.derived = [
            Derived(self._named([name], "derived")[0], rule, frame, container)
            for name, rule in (spec.derived or {}).items()
        ]
        derived = [column.name for column in self.derived]

        flags = {
            name: _flags(frame[name]) for name in self.names if name not in derived and _is_flag(single[name])
        }
        merged: dict[Hashable, Codec] = {}
        for group in onehot.find_groups(
            {name: values for name, values in flags.items() if values is not None}
        ):
            merged |= dict.fromkeys(group, OneHot(frame[group]))
        self.codecs = list(dict.fromkeys(merged.get(name, single[name]) for name in self.names))
        place = {name: index for index, name in enumerate(self.names)}
        self.places = [[place[name] for name in codec.sources] for codec in self.codecs]
        self.saved_names = tuple(map(saved_name, self.names))
        self.kinds: tuple[Kind, ...] = tuple(
            "one-hot" if name in merged else single[name].column.kind for name in self.names
        )

        groups = [self._named(members, "groups") for members in (spec.groups or {}).values()]
        units = self._units(groups)
        self.frozen = self._codecs_of(self._named(spec.frozen or (), "frozen"))
        self.frozen = np.flatnonzero(np.isin(units, units[self.frozen])).tolist()
        self.varied = np.setdiff1d(np.arange(len(self.codecs)), self.frozen + self._codecs_of(derived))
        if not self.varied.size:
            raise InputError("Every column is frozen or derived, so there is nothing to explain with.")
        self.table = Table(
            tuple(self.codecs[index].column for index in self.varied),
            np.array([self.codecs[index].coded for index in self.varied]).T,
            np.unique(units[self.varied], return_inverse=True)[1],
        )
        for column, index in enumerate(self.varied):  # so that the rows are held once
            self.codecs[index].coded = self.table.rows[:, column]
        self.shelf: dict[Hashable, Any] = {}

    @cached_property
    def fingerprint(self) -> str:
        levels = [[str(level) for level in getattr(codec, "code_of", ())] for codec in self.codecs]
        return fingerprint(
            repr((self.saved_names, self.kinds, levels)), *(codec.coded for codec in self.codecs)
        )

    def _named(self, wanted: Iterable[str | int], setting: str) -> list[Hashable]:
        """The columns that a setting names, as the data spells them."""
        spellings = {spell(name): name for spell in (title, str) for name in self.names}
        for name in wanted:
            if str(name) not in spellings:
                raise SpecError(f"In {setting}=: {unknown('column', name, self.names)}")
        return [spellings[str(name)] for name in wanted]

    def _codecs_of(self, names: list[Hashable]) -> list[int]:
        return [
            index for index, codec in enumerate(self.codecs) if any(name in names for name in codec.sources)
        ]

    def _units(self, groups: list[list[Hashable]]) -> Ints:
        units = np.arange(len(self.codecs))
        for group in filter(None, groups):
            joined = units[self._codecs_of(group)]
            units[np.isin(units, joined)] = joined.min()
        return units


def _thinned(rows: int, columns: int, seed: int) -> Ints | slice:
    """All rows, or a random share of a table that is far larger than any neighbourhood."""
    most = max(_LEAST_ROWS, _CELLS // columns)
    return (
        slice(None)
        if rows <= most
        else np.sort(np.random.default_rng([seed, 3]).choice(rows, most, replace=False))
    )


def _is_flag(codec: Codec) -> bool:
    return (
        codec.column.kind in ("integer", "category")
        and 0 <= codec.extremes[0] <= codec.extremes[1] <= 1
        and not codec.has_gaps
    )


def _flags(values: Any) -> Any:
    """A column of 0 and 1, or of booleans, as floats."""
    return values.to_numpy(float) if values.dtype.kind in "biuf" else None
