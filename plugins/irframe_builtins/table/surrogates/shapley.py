"""Each column's contribution: its Shapley value against the reference rows."""

import math
from collections.abc import Callable, Generator
from functools import cached_property, partial
from typing import ClassVar, NamedTuple

import attrs
import numpy as np
from attrs import validators

from irframe import Bools, Design, Draws, Fit, Floats, Formula, Ints, Table
from irframe.api.arrays import largest_first
from irframe.api.fitting import answered, linked
from irframe.errors import SpecError
from irframe_builtins.surrogates._contested import refine
from irframe_builtins.surrogates._contributions import Contributions, Game, Splits
from irframe_builtins.surrogates._ignored import Screen
from irframe_builtins.surrogates._interactions import find_interactions
from irframe_builtins.table.surrogates._scorecards import Reader
from irframe_builtins.table.surrogates._splines import fit_own_values, fit_splines, sum_by_unit

_MIXED, _MIXED_EACH = (
    2048,
    128,
)  # rows of independent columns that the splines are fitted on, in all and for a column
_REAL = 4096  # reference rows that they are fitted on
_STAGES = (2, 8, 32, 256)  # settings in which columns are tested, once for all rows
_OWN, _NEARBY = 16, 64  # settings in which those that never mattered are tested again, for each row
_OWN_TERMS = 32


@attrs.frozen(kw_only=True)
class Shapley:
    """Share the difference between the prediction and the model's mean output among the columns, as Shapley values.
    It takes the discretiser `values` and the sampler `mixtures`. An additive model, fitted once for all rows, takes
    out most of the noise, and gives `predict` and the fidelity.

    pairs: the most pairs of columns to report that act together. They do not change the weights.
    """

    modalities: ClassVar[tuple[str, ...]] = ("table", "series", "parts", "mixed")
    anchored: ClassVar[bool] = True

    pairs: int = attrs.field(default=3, validator=validators.ge(0))

    def prepare(self, table: Table, predict: Callable[[Floats], Floats], draws: Draws) -> "_Prepared":
        """Find the columns that the model reads, and label some rows for the splines."""
        rng, outputs = draws.rng, predict(table.rows)
        real = rng.permutation(len(table.rows))[:_REAL]
        settings = np.resize(real, _STAGES[-1])
        others = _any_values(table, len(settings), rng)
        screen = Screen(
            table.rows[settings], outputs[settings], others, table.units, np.ptp(outputs, axis=0), draws.room
        )
        moved = answered(screen.moving(np.arange(table.unit_count), _STAGES), predict)

        reader = Reader(table, outputs, predict, screen.room)
        exact = reader.read(np.flatnonzero(moved[table.units].any(axis=1)), rng)
        if exact:
            return _Prepared(self.pairs, table, outputs, moved, partial(_read_off, exact))
        count = min(reader.room, _MIXED, _MIXED_EACH * (moved.any(axis=1).sum() + 3))
        mixed = table.observed(rng.random((count, table.unit_count), np.float32))
        answers = predict(mixed) if count else outputs[:0]
        points, answers = np.vstack([mixed, table.rows[real]]), np.vstack([answers, outputs[real]])

        def fitted(output: int, columns: Ints) -> Formula:
            return fit_splines(table, columns, points, answers[:, output])

        return _Prepared(self.pairs, table, outputs, moved, fitted)

    def fit(self, design: Design, rng: np.random.Generator) -> Fit:
        raise SpecError("The surrogate 'shapley' must be prepared with a table first.")


class _Additive(NamedTuple):
    """The splines for one output, and their values for the reference rows."""

    formula: Formula
    units: Ints
    parts: Floats
    totals: Floats
    fitted: Floats


@attrs.frozen(eq=False, slots=False)
class _Prepared:
    pairs: int
    table: Table
    outputs: Floats
    """For the reference rows."""
    moved: Bools
    """(units, c) which outputs each unit was seen to move."""
    formula_for: Callable[[int, Ints], Formula]
    """The splines of one output, in some columns."""
    _additives: dict[int, _Additive] = attrs.field(factory=dict, init=False)

    def fit(self, design: Design, rng: np.random.Generator) -> Generator[Floats, Floats, Fit]:
        table, around = self.table, design.around
        if design.sources is None or design.concepts.shape[1] != table.unit_count:
            raise SpecError(
                "The surrogate 'shapley' needs the discretiser 'values' and the sampler 'mixtures'."
            )
        assert around
        differs, room = table.by_unit(around.differs(table.rows)), design.room
        more: Ints = np.flatnonzero(~self.moved[:, design.column] & differs.any(axis=0))
        if more.size and design.replicates:
            more, room = yield from _mattering_nearby(more, design, table)
        formula, game = self._game(design, differs, more)
        splits = Splits(design, game)
        found = Contributions(game, splits, rng)
        if design.replicates:
            yield from refine(found, design, table.units, room, rng)

        weights = np.zeros((len(design.replicates) + 1, table.unit_count))
        weights[0, game.concepts] = found.values
        weights[1:, game.concepts] = splits.refits(found.values, found.noise + found.other_noise)
        return Fit(
            intercept=float(game.outputs.mean()),
            weights=weights[0],
            used=largest_first(weights[0])[: design.top],
            refits=weights[1:],
            held_out=found.fitted.T.ravel(),
            find_pairs=partial(find_interactions, game, splits, found.values, self.pairs)
            if self.pairs
            else tuple,
            formula=formula,
            shapley=True,
        )

    def _game(self, design: Design, differs: Bools, more: Ints) -> tuple[Formula, Game]:
        """`more` are the units that matter for this row, though they never did among the reference rows."""
        assert design.around and design.points is not None
        table, instance = self.table, design.around.instance
        formula, units, parts, totals, fitted = self._additive(design.column)
        units, own = np.append(units, more), sum_by_unit(formula, instance[None], table)[:, 0]
        parts = np.pad(parts, [(0, len(more)), (0, 0)]) if more.size else parts

        # Where the splines know nothing of the row's value, the row's own sample gives it a term.
        if (strange := self._unforeseen(formula, instance, units)).size:
            present, same = design.concepts[:, units[strange]], ~differs[:, units[strange]]
            sums = attrs.evolve(formula, link="identity").predict(design.concepts, design.points)
            weights = fit_own_values(present, sums, design.target, formula.link)
            terms = zip(units[strange].tolist(), weights.tolist(), strict=True)
            formula = attrs.evolve(formula, terms={(unit,): weight for unit, weight in terms})
            parts, totals = parts.copy(), totals + same @ weights
            fitted = linked(totals, formula.link)
            parts[strange] += (same * weights).T
            own[units[strange]] += weights

        return formula, Game(
            concepts=units,
            prediction=design.prediction,
            outputs=self.outputs[:, design.column].copy(),
            differs=differs.T[units].astype(float),
            share=table.share,
            link=formula.link,
            parts=parts,
            totals=totals,
            fitted=fitted,
            own=own[units],
            total=formula.intercept + own.sum(),
        )

    def _unforeseen(self, formula: Formula, instance: Floats, units: Ints) -> Ints:
        """Which of the units have a value that no spline covers, such as a new category or a record high."""
        (lows, highs), covered = self._ranges, np.zeros(len(instance), bool)
        within, values = (
            ((lows <= instance) & (instance <= highs) & np.isfinite(instance)).tolist(),
            instance.tolist(),
        )
        for each in formula.splines:
            place = each.column
            known = within[place] if each.ordered else values[place] in each.knots.tolist()
            covered[place] = known or (math.isnan(values[place]) and each.missing != 0)
        return np.flatnonzero(self.table.by_unit(~covered[None])[0, units])[:_OWN_TERMS]

    @cached_property
    def _ranges(self) -> tuple[Floats, Floats]:
        return np.fmin.reduce(self.table.rows), np.fmax.reduce(self.table.rows)

    def _additive(self, column: int) -> _Additive:
        if column not in self._additives:
            table, moves = self.table, self.moved[:, column]
            formula = self.formula_for(column, np.flatnonzero(moves[table.units]))
            parts = sum_by_unit(formula, table.rows, table)[moves]
            totals = formula.intercept + parts.sum(axis=0)
            self._additives[column] = _Additive(
                formula, np.flatnonzero(moves), parts, totals, linked(totals, formula.link)
            )
        return self._additives[column]


def _read_off(formulas: list[Formula], output: int, columns: Ints) -> Formula:
    wanted, whole = set(columns.tolist()), formulas[output]
    return attrs.evolve(whole, splines=tuple(each for each in whole.splines if each.column in wanted))


def _mattering_nearby(
    suspects: Ints, design: Design, table: Table
) -> Generator[Floats, Floats, tuple[Ints, int]]:
    """A unit that never mattered among the reference rows may still matter at this row, or near it.

    Returns those that do, and the room that is left.
    """
    assert design.around and design.points is not None and design.sources is not None
    nearby = np.arange(min(_NEARBY, len(design.points)))
    points = np.vstack([np.tile(design.around.instance, (_OWN, 1)), design.points[nearby]])
    others = np.vstack([table.rows[np.resize(design.sources[::2], _OWN)], design.points[nearby ^ 1]])
    target = np.append(np.full(_OWN, design.prediction), design.target[nearby])[:, None]
    screen = Screen(points, target, others, table.units, np.ptp(design.target[:, None], axis=0), design.room)
    return np.flatnonzero((yield from screen.moving(suspects, [len(points)]))), screen.room


def _any_values(table: Table, count: int, rng: np.random.Generator) -> Floats:
    """Rows in which each of a unit's values is as likely, so that a flag is tested however rare it is."""
    donors = np.empty((table.unit_count, count), np.intp)
    for unit, members in enumerate(np.split(table.units.argsort(), np.bincount(table.units).cumsum()[:-1])):
        examples = [np.unique(table.rows[:, place], return_index=True)[1] for place in members]
        donors[unit] = rng.choice(np.concatenate(examples), count)
    return np.take_along_axis(table.rows.T, donors[table.units], axis=1).T
