"""`actions=`: which columns a counterfactual may change, which way, and to what."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from irframe import Alternatives, Bools, Floats, Ints, Locality
from irframe.errors import InputError, SpecError, brief, listed, unknown
from irframe_builtins.table.codecs import Codec, Levels
from irframe_builtins.table.onehot import OneHot
from irframe_builtins.table.percentiles import Percentiles
from irframe_builtins.table.reference import Reference

_WAYS = {"up": 1, "down": -1, "any": 0}
_OPEN_ENDS = (None, "none", "inf", "-inf", np.inf, -np.inf)  # as given, or as a saved spec writes them
_MISSING_FLAGS = (
    "nan",
    "None",
    "<NA>",
    "NaT",
)  # how the encoders of pandas and scikit-learn name a flag for it
_FORMS = '"up", "down", "any", a range such as (6, 36), or a list of values'


class _Action(NamedTuple):
    """What one entry allows of one coded column."""

    way: int = 0
    low: float = -np.inf
    high: float = np.inf
    only: Sequence[float] | None = None
    stated: Sequence[float] = ()
    """Numbers that the user gave, which need not be in the data."""
    flag: Floats | None = None
    """If it is about one flag of a one-hot group: that flag's state under each of the group's codes."""

    def judge(self, percentiles: Percentiles, own: Floats, values: Floats) -> tuple[Bools, Bools]:
        """Which values it allows, and which are a change to what it is about."""
        if self.flag is None:
            with np.errstate(invalid="ignore"):  # from an infinity to itself is no step
                steps = percentiles.position(values) - percentiles.position(own)
            moved = np.ones(len(values), bool)
        else:
            own, values = (self.flag[codes.astype(np.intp)] for codes in (own, values))
            steps, moved = values - own, values != own
        fits = (values >= self.low) & (values <= self.high) & ((np.sign(steps) == self.way) | (not self.way))
        return (fits if self.only is None else fits & np.isin(values, self.only)) | ~moved, moved


class Actions:
    """Without `actions=`, every column that varies may take any value."""

    def __init__(self, reference: Reference, given: Mapping[str, Any] | None) -> None:
        self.reference, self.given = reference, given
        self.codecs = [reference.codecs[index] for index in reference.varied.tolist()]
        named = [self.codecs[column].column for column in (self._actions if given else ())]
        self.scope = "allowed " * (given is not None) + "change"
        self.scope += f" to {listed((each.name for each in named), 12)}" * bool(named)
        self.warnings = tuple(
            f"No change to {self.codecs[column].column.name} is suggested, since its values are other people's. "
            "List those that it may take in actions=."
            for column, actions in (self._actions.items() if given else ())
            if actions[0].only == ()
        )

    def around(self, locality: Locality) -> list[Alternatives]:
        """What each unit of one row may become. Its columns that have no action stay as they are."""
        found = []
        for columns, values in self._units:
            own = locality.instance[columns]
            changed = (values != own) & ~(np.isnan(values) & np.isnan(own))
            allowed, costs = changed.any(axis=1), np.zeros(len(values))
            for place, column in enumerate(columns.tolist()):
                allowed &= ~changed[:, place] | self._allows(column, own[[place]], values[:, place])
                costs += changed[:, place] * self._percentiles[column].cost(own[[place]], values[:, place])
            # Of two values at one percentile, as beyond the data, the nearer is the smaller change.
            distances = np.abs(np.arange(len(values)) - values[:, 0].searchsorted(own[0]))
            costs += 1e-13 * distances * (self.codecs[columns[0]].column.ordered and not np.isnan(own[0]))
            found.append(Alternatives(columns, values[allowed], costs[allowed]))
        return found

    def _allows(self, column: int, own: Floats, values: Floats) -> Bools:
        allowed, moved = np.isfinite(values), np.zeros(len(values), bool)
        for action in self._actions.get(column, ()):
            fits, changes = action.judge(self._percentiles[column], own, values)
            allowed, moved = allowed & fits, moved | changes
        if isinstance(codec := self.codecs[column], OneHot):
            allowed &= ~np.isin(
                values, [code for name, code in _levels(codec).items() if name in _MISSING_FLAGS]
            )
        return allowed & moved

    @cached_property
    def _percentiles(self) -> list[Percentiles]:
        return list(map(Percentiles, self.codecs))

    @cached_property
    def _units(self) -> list[tuple[Ints, Floats]]:
        """The columns of each unit that has an action, and their distinct values."""
        table, found = self.reference.table, list[tuple[Ints, Floats]]()
        for unit in np.unique(table.units[np.array(list(self._actions), int)]):
            (columns,) = np.nonzero(table.units == unit)
            if len(columns) > 1:
                found.append((columns, np.unique(table.rows[:, columns], axis=0)))
            else:
                stated = [number for action in self._actions[columns[0]] for number in action.stated]
                found.append((columns, np.union1d(table.rows[:, columns[0]], stated)[:, None]))
        return found

    @cached_property
    def _actions(self) -> dict[int, list[_Action]]:
        if self.given is None:
            public = (column for column, codec in enumerate(self.codecs) if not codec.column.private)
            return {column: [_Action()] for column in public}
        actions: dict[int, list[_Action]] = {}
        for key, value in self.given.items():
            for index, flag in self.reference.meant_by(key, "actions"):
                column = self._varied(index, key)
                actions.setdefault(column, []).append(_read(key, value, self._percentiles[column], flag))
        return actions

    def _varied(self, index: int, key: str) -> int:
        if index in self.reference.frozen:
            raise SpecError(
                f"In actions=: {key!r} is frozen, so it cannot change. Leave it out of one of them."
            )
        if index not in self.reference.varied:
            raise SpecError(
                f"In actions=: {key!r} is derived. Name the columns that it follows from instead."
            )
        return int(self.reference.varied.searchsorted(index))


def _read(key: str, given: Any, percentiles: Percentiles, flag: Hashable | None) -> _Action:
    """One entry: a way, some values, or a way and then some values. Two values of an amount are a range."""
    codec, items = percentiles.codec, list(given) if isinstance(given, list | tuple) else [given]
    way = _WAYS[items.pop(0)] if items and _is_way(items[0], codec, isinstance(given, str)) else None
    if way is None and not items:
        raise SpecError(f"In actions=: {key!r} takes {_FORMS}; not {brief(given)}.")
    if isinstance(codec, OneHot) and flag is not None:
        return _of_flag(key, codec, flag, way or 0, items)
    if way and not percentiles.ordered:
        raise SpecError(
            f"In actions=: the categories of {key!r} have no order, so it cannot go up or down. "
            "List the values that it may take, or give it an ordered categorical dtype."
        )
    action = _Action(way or 0)
    if not items:
        return action if not codec.column.private else action._replace(only=())
    ranged = codec.column.ordered and len(items) == 2
    coded = {
        place: _coded(key, item, codec)
        for place, item in enumerate(items)
        if not (ranged and item in _OPEN_ENDS)
    }
    stated = [number for number, held in coded.values() if held]
    if not ranged:
        if len(stated) < len(items):
            raise SpecError(f"In actions=: the column {key!r} cannot hold all of {brief(items)}.")
        return action._replace(only=stated, stated=stated)
    low, high = (coded[place][0] if place in coded else end for place, end in enumerate((-np.inf, np.inf)))
    least, most = codec.extremes
    if low > high or high < least or low > most:
        why = "its lower end comes first" if low > high else "the data has no value there"
        raise SpecError(f"In actions=: {key!r} cannot have the range {brief(tuple(items))}, since {why}.")
    ends = [
        end for end in stated if least < end < most and (codec.column.kind != "integer" or end.is_integer())
    ]
    return action._replace(low=low, high=high, stated=ends)


def _is_way(item: Any, codec: Codec, alone: bool) -> bool:
    """In a list, a category that is itself called "up" is that category."""
    return isinstance(item, str) and item in _WAYS and (alone or item not in _levels(codec))


def _of_flag(key: str, codec: OneHot, flag: Hashable, way: int, items: list[Any]) -> _Action:
    if any(item not in (0, 1) for item in items):
        raise SpecError(f"In actions=: the flag {key!r} is 0 or 1, not {brief(items)}.")
    states = np.append(codec.patterns[:, codec.sources.index(flag)], np.nan)
    return _Action(way, only=items or None, flag=states)


def _levels(codec: Codec) -> dict[str, float]:
    """The code of each category, by the data's name for it."""
    prefix = codec.prefix if isinstance(codec, OneHot) else ""
    return {str(codec.level(code)).removeprefix(prefix): float(code) for code in range(codec.column.levels)}


def _coded(key: str, item: Any, codec: Codec) -> tuple[float, bool]:
    """A value as a number, and whether the column can hold it as it is."""
    if isinstance(item, str) and item in (levels := _levels(codec)):
        return levels[item], True
    try:
        number, holder = (np.inf, codec) if isinstance(codec, OneHot) else codec.encode(item)
    except InputError:
        raise SpecError(
            f"In actions=: {key!r} holds {codec.column.kind}s, and takes {_FORMS}; not {brief(item)}."
        ) from None
    if np.isnan(number):
        raise SpecError(f"In actions=: {key!r} lists a missing value, and a value never becomes missing.")
    if isinstance(codec, Levels | OneHot) and number >= codec.column.levels:
        choices = (
            f"The data lacks {brief(item)}."
            if codec.column.private
            else unknown("value", item, _levels(codec))
        )
        raise SpecError(f"In actions=, for {key!r}: {choices}")
    return number, holder is codec
