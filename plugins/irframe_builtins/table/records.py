"""A row and its concepts, as an explanation saves them: in the user's own values, not in codes."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np

from irframe.api.arrays import Bools, Floats
from irframe.api.cells import Condition, Spline
from irframe.api.records import Concept, Details, Record, Subject, Value, saved_value
from irframe.errors import InputError, blame
from irframe_builtins.table.names import ZONE, Categories, Kind, RowForm, one_hot_level

if TYPE_CHECKING:
    import pandas as pd


class Clause(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """A `Condition` on a named column, or on the columns of a one-hot group."""

    columns: tuple[str | int, ...]
    kind: Kind
    low: float | None = None
    high: float | None = None
    levels: tuple[Value, ...] | None = None
    missing: bool = False
    negated: bool = False
    zone: Annotated[str, msgspec.Meta(pattern=f"^{ZONE}$")] | None = None
    """The time zone on whose clock the bounds of a date are."""

    def holds(self, rows: "pd.DataFrame") -> Bools:
        levels: Sequence[Any] | None = self.levels
        if self.kind in ("category", "one-hot"):
            numbers, levels = np.sign(self.numbers(rows)), [1]
        else:
            numbers = self.numbers(rows)
        return Condition(
            0,
            -math.inf if self.low is None else self.low,
            math.inf if self.high is None else self.high,
            None if levels is None else frozenset(map(float, levels)),
            self.missing,
            self.negated,
        ).holds(numbers)

    def numbers(self, rows: "pd.DataFrame") -> Floats:
        """The rows' values. A category is its place among the levels, from 1, or 0 if it is another."""
        if self.kind not in ("category", "one-hot"):
            from irframe_builtins.table.scales import to_numbers

            return to_numbers(rows[self.columns[0]], self.kind, self.zone)
        if self.kind == "one-hot":
            patterns, codes = np.unique(
                rows[list(self.columns)].to_numpy(float) > 0, axis=0, return_inverse=True
            )
            seen: list[Value] = [one_hot_level(self.columns, pattern) for pattern in patterns]
        else:
            codes, values = rows[self.columns[0]].factorize()
            seen = [saved_value(value) for value in values.tolist()]
        levels = list(enumerate(self.levels or (), 1))
        places = {str(level): place for place, level in levels} | {level: place for place, level in levels}
        found = [places.get(level) or places.get(str(level), 0) for level in seen]
        return np.array([*found, np.nan])[codes.ravel()]


class Conditions(Record, Concept, frozen=True, tag="conditions"):
    """A concept of a table: all the clauses hold or, if `negated`, not all do."""

    clauses: tuple[Clause, ...]
    negated: bool = False

    def __post_init__(self) -> None:
        if not self.clauses or not all(clause.columns for clause in self.clauses):
            raise ValueError("a concept must name a column")

    @property
    def columns(self) -> tuple[str | int, ...]:
        """The columns that it depends on: names, or an array's positions."""
        return tuple(dict.fromkeys(name for clause in self.clauses for name in clause.columns))

    def extent(self, subject: "Row") -> Bools:
        columns = set(self.columns)
        return np.array([name in columns for name in subject.columns])

    def holds(self, rows: "pd.DataFrame") -> Bools:
        inside: Bools = np.logical_and.reduce([clause.holds(rows) for clause in self.clauses])
        return ~inside if self.negated else inside


class SavedSpline(Record, Concept, frozen=True, tag="spline"):
    """A `Spline` of a named column."""

    knots: Clause
    """Its levels are the knots."""
    heights: tuple[float, ...]
    missing: float

    def __post_init__(self) -> None:
        if not self.knots.columns or len(self.knots.levels or ()) != len(self.heights):
            raise ValueError("a spline needs a column, and a height for each knot")

    @property
    def columns(self) -> tuple[str | int, ...]:
        return self.knots.columns

    def extent(self, subject: "Row") -> Bools:
        return Conditions((self.knots,)).extent(subject)

    def holds(self, rows: "pd.DataFrame") -> Floats:
        ordered = self.knots.kind not in ("category", "one-hot")
        knots = np.array(self.knots.levels, float) if ordered else np.arange(1.0, len(self.heights) + 1)
        return Spline(0, knots, np.array(self.heights), self.missing, ordered).at(self.knots.numbers(rows))


class Row(Record, Subject, frozen=True, omit_defaults=True, tag="row"):
    """A row. Dates are saved as text, and a missing value as None."""

    columns: tuple[str | int, ...]
    values: tuple[Value, ...]
    kinds: tuple[Kind, ...]
    form: RowForm
    width: int
    """How many columns the data has. Of a wide sparse matrix, `columns` holds only some."""
    dtypes: tuple[str | Categories, ...] = ()
    """Of a counterfactual, so that the model can take it as it is."""
    stored_zeros: tuple[int, ...] = ()
    """The columns in which a sparse row stores a zero."""
    one_hot: tuple[tuple[str | int, ...], ...] = ()
    """Of a counterfactual, the columns of each one-hot group, so that a view can show its change as one."""
    key: tuple[str, Value] | None = None
    """The column that `id=` names, and its value, so that the row can be explained again."""

    def __post_init__(self) -> None:
        if not 0 < len(self.columns) == len(self.values) == len(self.kinds):
            raise ValueError("a row needs a value and a kind for each column")

    def fits(self, other: Concept | Subject) -> bool:
        """Whether a concept or a counterfactual can belong to this row."""
        if isinstance(other, Row):
            return other.columns == self.columns
        return isinstance(other, Conditions | SavedSpline) and set(other.columns) <= set(self.columns)

    @property
    def size(self) -> int:
        return len(self.columns)

    def presence(self, concepts: Sequence[Conditions | SavedSpline], inputs: Any) -> Floats:
        from irframe_builtins.table.rows import frame_like

        needed = dict.fromkeys(name for concept in concepts for name in concept.columns)
        with blame("Reading the rows", InputError):
            frame = frame_like(inputs, self.columns, self.width, list(needed))
            return (
                np.array([concept.holds(frame) for concept in concepts], float)
                .reshape(len(concepts), len(frame))
                .T
            )

    def restore(self) -> Any:
        """The row in the form in which it was given."""
        from irframe_builtins.table.restoring import restore

        return restore(self)


class Curve(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """The model's outputs for the target as one column takes several values, and the rest of the row stays."""

    label: str
    values: tuple[str, ...]
    """In words."""
    places: tuple[float, ...] | None
    """The values as rising numbers, as `irframe.Column` codes them, unless they are categories."""
    outputs: tuple[float, ...]
    own: int | None
    """Which value is the row's own, unless that is missing."""

    def __post_init__(self) -> None:
        count = len(self.values)
        if (
            not 0
            <= (self.own or 0)
            < count
            == len(self.outputs)
            == len(self.values if self.places is None else self.places)
        ):
            raise ValueError("a curve needs an output for each value")


class Curves(Record, Details, frozen=True, tag="curves"):
    curves: list[Curve]
