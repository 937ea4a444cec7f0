"""For each column, the one range around the row that best follows the model (Sokol & Flach, Appendix C)."""

from typing import ClassVar

import attrs
import numpy as np
from attrs import validators

from irframe import Bools, Cell, Condition, Evidence, Floats
from irframe_builtins.table.discretisers._ranges import Ranges
from irframe_builtins.table.discretisers._sets import Sets

_CLEAR = 0.5  # standard errors
_JOINT = 40  # the most columns whose effects are taken out of the others' residuals


@attrs.frozen(kw_only=True)
class Interval:
    """For each column, choose the range, the short set of categories or "missing" that holds for the row and
    best follows the model in a pilot sample. Bounds are as round as the evidence allows.

    categories: the most categories that a condition lists.
    sweeps: how often each column is fitted to what the others leave unexplained.
    signed: choose only a condition whose effect has the sign of the column's contribution, which is the difference
        that the row's own value makes against the column's others. The sampler must keep some of the row's values.
    """

    learns_from: ClassVar[str] = "neighbourhood"

    categories: int = attrs.field(default=4, validator=validators.ge(1))
    sweeps: int = attrs.field(default=2, validator=[validators.ge(1), validators.le(100)])
    signed: bool = False

    def discretise(self, evidence: Evidence, rng: np.random.Generator) -> list[Cell]:
        assert evidence.outputs is not None
        table, instance, values = evidence.table, evidence.instance, evidence.rows.T
        weights = evidence.weights / evidence.weights.sum()
        target = _one_target(evidence.outputs, weights)
        (ordered,) = np.nonzero(table.ordered & ~np.isnan(instance))
        ranges = Ranges(values[ordered], instance[ordered], weights)
        sets = {
            place: Sets(
                place, values[place], instance[place], table.columns[place].levels, weights, self.categories
            )
            for place in np.flatnonzero(~table.ordered).tolist()
        }
        conditions = [Condition.equal_to(place, value) for place, value in enumerate(instance.tolist())]

        residuals, noise = np.tile(target, (len(instance), 1)), 1 / len(target)
        own = (values == instance[:, None]) | (np.isnan(values) & np.isnan(instance)[:, None])
        for sweep in range(self.sweeps):
            gains = np.full(len(instance), np.inf)  # "is missing" has nothing to choose, and may matter
            signs = _signs(own, residuals, weights) if self.signed else np.zeros(len(instance))
            gains[ordered] = ranges.fit(residuals[ordered], noise, signs[ordered])
            for place, chooser in sets.items():
                gains[place] = chooser.fit(residuals[place], noise, signs[place])
                conditions[place] = chooser.condition()
            if sweep < self.sweeps - 1:
                leading = np.sort(np.argsort(-gains, kind="stable")[: min(_JOINT, len(target) // 8 + 1)])
                ranged = np.isin(leading, ordered)
                inside = np.empty((len(leading), len(target)))
                inside[ranged] = ranges.inside(np.searchsorted(ordered, leading[ranged]))
                for row in np.flatnonzero(~ranged).tolist():
                    inside[row] = conditions[leading[row]].holds(values[leading[row]])
                parts = _joint_parts(inside, target, weights)
                rest = target - parts.sum(axis=0)
                residuals[:], noise = rest, float(weights @ (rest * rest)) / len(target)
                residuals[leading] += parts

        places = ordered.tolist()
        for condition in ranges.conditions(places, [table.columns[place] for place in places], noise):
            conditions[condition.column] = condition
        return [Cell((condition,)) for condition in conditions]


def _signs(own: Bools, residuals: Floats, weights: Floats) -> Floats:
    """Of the difference that each column's own value makes, or 0 where noise hides it."""
    parts = (own - (own @ weights)[:, None]) * residuals * weights
    sums = parts.sum(axis=1)
    return np.asarray(np.sign(sums) * (np.abs(sums) > _CLEAR * np.linalg.norm(parts, axis=1)))


def _one_target(outputs: Floats, weights: Floats) -> Floats:
    """The output that varies most, with mean 0 and variance 1."""
    centred = outputs - weights @ outputs
    variances = weights @ (centred * centred)
    target: Floats = centred[:, variances.argmax()] / (np.sqrt(variances.max()) or 1.0)
    return target


def _joint_parts(inside: Floats, target: Floats, weights: Floats) -> Floats:
    """(columns, n): each concept's centred part in a linear fit of them all."""
    inside -= (inside @ weights)[:, None]
    weighted = inside * weights
    slopes = np.linalg.solve(weighted @ inside.T + 1e-9 * np.eye(len(inside)), weighted @ target)
    inside *= slopes[:, None]
    return inside
