"""The reference data, coded once for all the rows that an explainer will explain."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from irframe import Spec, limits
from irframe.api.arrays import Ints
from irframe.api.records import fingerprint
from irframe.api.table import Table
from irframe.errors import InputError, SpecError, blame, unknown
from irframe_builtins.table.codecs import Codec, Levels, Numbers, codec_for
from irframe_builtins.table.containers import Container
from irframe_builtins.table.derived import derived_columns
from irframe_builtins.table.names import Kind, readable, saved_name, title
from irframe_builtins.table.onehot import OneHot, find_groups, flags_of

_CELLS = 2**22
_LEAST_ROWS = 2048
_MOST_ROWS = 2**18


class Reference:
    """The codecs of all columns, and the `Table` of those that may vary."""

    def __init__(self, data: Any, container: Container, spec: Spec) -> None:
        limits.check("columns in the data", len(container.names), limits.COLUMNS, limits.NARROWER)
        self.container, self.names = container, list(container.names)
        self.width = len(self.names) if container.named else data.shape[1]
        self.saved_names = tuple(map(saved_name, self.names))
        with blame("Reading the data", InputError):
            frame = container.frame(data, _thinned(data.shape[0], len(self.names), spec.seed))
        self._share = len(frame) / data.shape[0]
        self._samples: dict[tuple[int, int], Table] = {}
        categorical = self.named(spec.categorical or (), "categorical")
        single = {name: codec_for(values, name in categorical) for name, values in frame.items()}
        rules = spec.derived or {}
        derived = self.named(rules, "derived")
        self.derived = derived_columns(dict(zip(derived, rules.values(), strict=True)), frame, container)

        flags = {name: flags_of(codec) for name, codec in single.items() if name not in derived}
        merged: dict[Hashable, Codec] = {}
        for group in find_groups({name: flag for name, flag in flags.items() if flag is not None}):
            merged |= dict.fromkeys(group, OneHot(frame[group]))
        self.codecs = list(dict.fromkeys(merged.get(name, codec) for name, codec in single.items()))
        place = {name: index for index, name in enumerate(self.names)}
        self.places = [[place[name] for name in codec.sources] for codec in self.codecs]
        self.kinds: tuple[Kind, ...] = tuple(
            "one-hot" if name in merged else codec.column.kind for name, codec in single.items()
        )
        self.private = [place[name] for name, codec in single.items() if codec.column.private]
        self.integers = [place[name] for name, dtype in frame.dtypes.items() if dtype.kind in "iu"]
        """Where the columns of an integer dtype are, which a pandas row may hold as floats."""
        self.block = None if self.derived else _one_float_dtype(self.codecs)
        """The dtype of a table that is nothing but floats, which needs no coding column by column."""
        self._groups = spec.groups or {}
        self._one_hot_groups = {
            codec.column.name: index for index, codec in enumerate(self.codecs) if isinstance(codec, OneHot)
        }
        self.one_hot = tuple(
            tuple(map(saved_name, codec.sources)) for codec in self.codecs if isinstance(codec, OneHot)
        )
        self._choose_varied(spec, derived)
        self._rename(spec.names or {})

    @cached_property
    def fingerprint(self) -> str:
        levels = [list(map(str, codec.levels)) for codec in self.codecs if isinstance(codec, Levels)]
        described = repr((self.saved_names, self.kinds, levels))
        return fingerprint(described, *(codec.coded for codec in self.codecs))

    def within(self, queries: int, seed: int) -> Table:
        """The table, or a sample of it if asking about all its rows would take over half of the queries."""
        table, count = self.table, max(1, queries // 4)
        if 2 * len(table.rows) <= queries:
            return table
        if (count, seed) not in self._samples:
            chosen = np.random.default_rng([seed, 5]).choice(len(table.rows), count, replace=False)
            share = table.share * count / len(table.rows)
            self._samples[count, seed] = attrs.evolve(table, rows=table.rows.T[:, chosen].T, share=share)
        return self._samples[count, seed]

    def _choose_varied(self, spec: Spec, derived: list[Hashable]) -> None:
        units = np.arange(len(self.codecs))
        for group in filter(None, (spec.groups or {}).values()):
            joined = units[self._codecs_of(self.named(group, "groups"))]
            units[np.isin(units, joined)] = joined.min()
        frozen = units[self._codecs_of(self.named(spec.frozen or (), "frozen"))]
        self.frozen: list[int] = np.flatnonzero(np.isin(units, frozen)).tolist()
        if both := sorted(set(self.frozen) & set(self._codecs_of(derived))):
            raise SpecError(
                f"The column {self.codecs[both[0]].column.name!r} is both frozen and derived, so it would move "
                "with the columns that it follows from. Freeze those, or leave it out of derived=."
            )
        self.varied = np.setdiff1d(np.arange(len(self.codecs)), self.frozen + self._codecs_of(derived))
        if not self.varied.size:
            raise InputError("Every column is frozen or derived, so there is nothing to explain with.")
        self.table = Table(
            tuple(self.codecs[index].column for index in self.varied),
            np.array([self.codecs[index].coded for index in self.varied]).T,
            np.unique(units[self.varied], return_inverse=True)[1],
            self._share,
        )
        for column, index in enumerate(self.varied):  # so that the rows are held once
            self.codecs[index].coded = self.table.rows[:, column]

    def _rename(self, names: dict[str, str]) -> None:
        """Labels come from the codecs. The `Table` keeps the data's own names, by which components know columns."""
        for key in names:
            self.meant_by(key, "names")
        for codec in self.codecs if names else ():
            codec.column = attrs.evolve(codec.column, name=readable(codec.column.name, names))
            if isinstance(codec, OneHot):
                codec.flag_names = names
        counts = Counter(codec.column.name for codec in self.codecs)
        for name in names.values():
            if counts[name] > 1 or not name.strip():
                raise SpecError(
                    f"In names=: {name!r} must stand for one column. For one reason from several, use groups=."
                )

    def named(self, wanted: Iterable[str | int], setting: str) -> list[Hashable]:
        """The columns that a setting names, as the data spells them."""
        for name in wanted:
            if str(name) not in self._spellings:
                raise SpecError(f"In {setting}=: {unknown('column', name, self.names)}")
        return [self._spellings[str(name)] for name in wanted]

    def meant_by(self, key: str, setting: str) -> list[tuple[int, Hashable | None]]:
        """The codecs that a column, a one-hot group or a group is in; each with the column, if the key is one."""
        if key in self._spellings:
            return [(index, self._spellings[key]) for index in self._codecs_of([self._spellings[key]])]
        wholes = {name: [index] for name, index in self._one_hot_groups.items()}
        wholes |= {name: self._codecs_of(self.named(group, "groups")) for name, group in self._groups.items()}
        if key not in wholes:
            raise SpecError(f"In {setting}=: {unknown('column', key, [*wholes, *self.names])}")
        return [(index, None) for index in wholes[key]]

    @cached_property
    def _spellings(self) -> dict[str, Hashable]:
        return {spell(name): name for spell in (title, str) for name in self.names}

    def _codecs_of(self, names: list[Hashable]) -> list[int]:
        wanted = set(names)
        return [index for index, codec in enumerate(self.codecs) if not wanted.isdisjoint(codec.sources)]


def _thinned(rows: int, columns: int, seed: int) -> Ints | slice:
    """All rows, or a random share of a table that is far larger than any neighbourhood."""
    most = min(_MOST_ROWS, max(_LEAST_ROWS, _CELLS // columns))
    if rows <= most:
        return slice(None)
    return np.sort(np.random.default_rng([seed, 3]).choice(rows, most, replace=False))


def _one_float_dtype(codecs: list[Codec]) -> np.dtype[Any] | None:
    dtype, *others = {codec.dtype if isinstance(codec, Numbers) else None for codec in codecs}
    return dtype if not others and isinstance(dtype, np.dtype) and dtype.kind == "f" else None
