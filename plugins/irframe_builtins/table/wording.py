"""A table's cells as concepts: their labels, and their saved form."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from irframe.api.arrays import Array, Bools, Floats
from irframe.api.cells import Cell, Condition, Evidence, Spline, encode
from irframe.api.space import Concepts
from irframe_builtins.table.codecs import Codec
from irframe_builtins.table.names import saved_name
from irframe_builtins.table.onehot import OneHot
from irframe_builtins.table.records import Clause, Conditions, SavedSpline
from irframe_builtins.table.scales import in_words

_SAVED_SPLINES: WeakKeyDictionary[Spline, SavedSpline] = (
    WeakKeyDictionary()
)  # all of an explainer's rows share them


@attrs.frozen(eq=False)
class TableConcepts(Concepts):
    cells: Sequence[Cell]
    codecs: Sequence[Codec]
    instance: Floats
    evidence: Evidence | None = None

    def __len__(self) -> int:
        return len(self.cells)

    def encode(self, points: Array) -> Bools:
        return encode(self.cells, points)

    def coordinates(self, index: int) -> list[int]:
        return [condition.column for condition in self.cells[index].conditions]

    def label(self, index: int) -> str:
        cell = self.cells[index]
        if len(cell.conditions) == 1 and not cell.negated:
            return self._all_of([_positive(cell.conditions[0])])[0]
        return " and ".join(self.phrases([(index, True)]))

    def phrases(self, path: Sequence[tuple[int, bool]]) -> list[str]:
        cells = [self.cells[index] if present else ~self.cells[index] for index, present in path]
        known = [_positive(test) for cell in cells if not cell.negated for test in cell.conditions]
        denied = [[_positive(test) for test in cell.conditions] for cell in cells if cell.negated]
        # Given a, "not (a and b)" is "not b"; given "not a", it says nothing.
        for _ in range(len(denied)):
            denied = [tests for tests in denied if not any(_positive(~test) in known for test in tests)]
            denied = [[test for test in tests if test not in known] or tests for tests in denied]
            known += [_positive(~tests[0]) for tests in denied if len(tests) == 1]
            denied = [tests for tests in denied if len(tests) > 1]
        return self._all_of(known) + [f"not ({' and '.join(self._all_of(tests))})" for tests in denied]

    def record(self, index: int) -> Conditions:
        cell = self.cells[index]
        return Conditions(tuple(map(self._clause, cell.conditions)), cell.negated)

    def record_spline(self, spline: Spline) -> SavedSpline:
        if spline not in _SAVED_SPLINES:
            if self.codecs[spline.column].column.private:
                raise ValueError("a spline of a private column would show other rows' values")
            knots = self._clause(Condition(spline.column, levels=frozenset(spline.knots.tolist())))
            _SAVED_SPLINES[spline] = SavedSpline(knots, tuple(spline.values.tolist()), spline.missing)
        return _SAVED_SPLINES[spline]

    def _clause(self, condition: Condition) -> Clause:
        codec = self.codecs[condition.column]
        return Clause(
            tuple(map(saved_name, codec.sources)),
            "one-hot" if isinstance(codec, OneHot) else codec.column.kind,
            None if condition.low == -math.inf else float(condition.low),
            None if condition.high == math.inf else float(condition.high),
            None if condition.levels is None else tuple(map(codec.level, sorted(condition.levels))),
            bool(condition.missing),
            bool(condition.negated),
            codec.zone,
        )

    def _all_of(self, conditions: Sequence[Condition]) -> list[str]:
        """A phrase for each condition, with those on one column joined where they can be."""
        merged: list[Condition] = []
        for condition in conditions:
            for place, earlier in enumerate(merged):
                if both := _intersection(earlier, condition):
                    merged[place] = both
                    break
            else:
                merged.append(condition)
        return [_phrase(each, self.codecs[each.column], float(self.instance[each.column])) for each in merged]


def value_in_words(number: float, codec: Codec) -> str:
    if math.isnan(number):
        return "missing"
    if not codec.column.ordered:
        if not isinstance(level := codec.level(number), float):
            return codec.level_name(level)
        number = level
    return in_words(float(str(codec.storage.type(number))) if _narrow(codec) else number, codec.column.kind)


def _positive(condition: Condition) -> Condition:
    """Turn "not x <= 3" into "x > 3 or missing"."""
    low, high = condition.low, condition.high
    if not condition.negated or condition.levels is not None or (low == -math.inf) == (high == math.inf):
        return condition
    low, high = (high, math.inf) if low == -math.inf else (-math.inf, low)
    return Condition(condition.column, low, high, missing=not condition.missing)


def _intersection(one: Condition, other: Condition) -> Condition | None:
    if one.column != other.column or (one.levels is None) != (other.levels is None):
        return None
    missing = one.missing != one.negated and other.missing != other.negated
    if one.levels is None or other.levels is None:
        ranges = Condition(one.column, max(one.low, other.low), min(one.high, other.high), missing=missing)
        return None if one.negated or other.negated else ranges
    if one.negated and other.negated:
        return Condition(one.column, levels=one.levels | other.levels, missing=not missing, negated=True)
    kept, cut = (other.levels, one) if one.negated else (one.levels, other)
    levels = frozenset(level for level in kept if (level in (cut.levels or ())) != cut.negated)
    return Condition(one.column, levels=levels, missing=missing)


def _phrase(condition: Condition, codec: Codec, own: float) -> str:
    name, negated = codec.column.name, condition.negated
    gaps = codec.has_gaps or math.isnan(own)
    if condition.levels is not None:
        return _set_phrase(condition, codec, gaps, own)
    low, high = condition.low, condition.high
    if (low, high) == (-math.inf, math.inf):
        return f"{name} is anything" if condition.missing else f"{name} is {'' if negated else 'not '}missing"
    ending = " or missing" if gaps and condition.missing != negated else ""
    if (only := _only_integer(low, high, codec, own)) is not None:
        return f"{name} {'!=' if negated else '='} {only}{ending}"
    (lower, below), (upper, above) = (_bound(end, codec) for end in (low, high))
    if negated:
        return f"({name} {'<' if below else '<='} {lower} or {'>=' if above else '>'} {upper}{ending})"
    if not upper:
        return f"{name} {'>=' if below else '>'} {lower}{ending}"
    start = f"{lower} {'<=' if below else '<'} " if lower else ""
    return f"{start}{name} {'<' if above else '<='} {upper}{ending}"


def _bound(end: float, codec: Codec) -> tuple[str, bool]:
    """A bound in words, and whether the value written so lies above it, as float32's 0.1 lies above 0.1."""
    if not math.isfinite(end):
        return "", False
    above = (
        _narrow(codec) and abs(end) <= np.finfo(codec.storage).max and float(codec.storage.type(end)) > end
    )
    return in_words(float(end), codec.column.kind), bool(above)


def _narrow(codec: Codec) -> bool:
    return codec.storage.kind == "f" and codec.storage.itemsize < 8


def _set_phrase(condition: Condition, codec: Codec, gaps: bool, own: float) -> str:
    name, negated, missing = codec.column.name, condition.negated, condition.missing
    levels = set(condition.levels or ())
    if not codec.column.ordered and codec.column.levels <= 2 * len(levels) + 1:
        others = (set(range(codec.column.levels)) | ({own} if own == own else set())) - levels
        if others and (len(others) + (gaps and not missing), not negated) < (
            len(levels) + (gaps and missing),
            negated,
        ):
            levels, negated, missing = others, not negated, not missing
    words = [value_in_words(level, codec) for level in sorted(levels)]
    if levels == {own} and codec.column.kind == "number" and abs(own) < 1e6:
        words = [in_words(float(f"{own:.7g}"), "number")]  # the row's own value is named, not tested
    if not words:
        return f"{name} is {'not ' if negated else ''}missing"
    words += ["missing"] if gaps and missing else []
    if len(words) == 1:
        return f"{name} {'!=' if negated else '='} {words[0]}"
    return f"{name} {'not in' if negated else 'in'} {{{', '.join(words)}}}"


def _only_integer(low: float, high: float, codec: Codec, own: float) -> int | None:
    """The one value that a column of whole numbers can have in a range, if there is just one."""
    if codec.column.kind != "integer" or not (own.is_integer() or math.isnan(own)):
        return None
    known = [value for value in (*codec.extremes, own) if not math.isnan(value)]
    least, most = min(known, default=-math.inf), max(known, default=math.inf)
    if max(-least, most) >= 2**53:
        return None
    first = least if low < least else math.floor(low) + 1
    last = most if high > most else math.floor(high)
    return int(first) if first == last else None
