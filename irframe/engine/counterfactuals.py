"""The smallest changes that flip the model's decision. Each is a point that the model was asked about.

The search starts from the tree's other leaves and from single changes. If none of those flips the decision,
it breeds the points that came nearest. It then undoes every change that is not needed, and moves each
number back towards the instance's own.
"""

import numpy as np

from irframe.api.arrays import Array, Bools, Floats, Ints
from irframe.api.records import saved_value
from irframe.api.sampling import component_rng
from irframe.api.space import Task
from irframe.engine.fitting import Fitted
from irframe.engine.oracle import Oracle
from irframe.engine.rules import places
from irframe.results.parts import Counterfactual

_MOST = 3
_VALUES = 12  # tried for each column
_ZOOMS = 3
_GENERATIONS = 10
_OFFSPRING = 96


def find_counterfactuals(
    oracle: Oracle, fitted: Fitted, budget: int, seed: int
) -> Task[list[Counterfactual]]:
    """`budget` is the most queries for the whole explanation."""
    if not fitted.searches:
        return []
    around, column = fitted.around, fitted.design.column
    decision = yield from oracle.decision(around.own, column)
    decisions = yield from oracle.decisions(around.points, around.outputs, column)
    assert decision is not None and decisions is not None
    search = _Search(oracle, fitted, budget, decision, decisions, component_rng(seed))
    yield from search.ask(_towards_leaves(search, fitted))
    yield from search.ask(
        search.single_changes(np.argsort(-search.influence(), kind="stable")[: search.room // 3])
    )
    for _ in range(_GENERATIONS):
        if search.flips.any():
            break
        yield from search.ask(search.offspring())
    found: list[int] = []
    tried: list[int] = []
    while (
        len(found) < _MOST
        and len(tried) < 2 * _MOST
        and (start := search.smallest(unlike=found + tried)) is not None
    ):
        pruned = yield from search.prune(start)
        tried.append(start)
        if not any(search.covers(pruned, other) for other in found):
            nearer = yield from search.shrink(pruned)
            found = [other for other in found if not search.covers(other, nearer)] + [nearer]
    space = oracle.space
    return [
        Counterfactual(
            label=space.describe_changes(changes := space.changes(search.points[index])),
            changes=tuple(changes),
            decision=saved_value(search.decider.labels[search.decisions[index]]),
            prediction=float(search.outputs[index, fitted.design.column]),
            subject=space.subject(search.points[index]),
        )
        for index in sorted(found, key=lambda index: int(search.changed[index].sum()))
    ]


class _Search:
    """Every labelled point so far, with the units in which it differs and its margin for the old decision."""

    def __init__(
        self,
        oracle: Oracle,
        fitted: Fitted,
        budget: int,
        decision: int,
        decisions: Ints,
        rng: np.random.Generator,
    ) -> None:
        around, space, column = fitted.around, oracle.space, fitted.design.column
        decider, table = oracle.model.decider(column), space.locality.table
        assert decider
        self.oracle, self.budget, self.rng, self.exact = oracle, budget, rng, around.exact
        self.column, self.decider, self.decision = column, decider, decision
        self.locality, self.instance, self.units = space.locality, space.locality.instance, space.units
        self.private = np.zeros(self.units.max() + 1, bool)
        """The units that never change, since that would show another row's private value."""
        self.private[self.units[[each.private for each in table.columns] if table else []]] = True
        self.drawn, self.points = around.points, list(around.points)
        self.outputs, self.decisions, self.changed = around.outputs, decisions, self._changed(around.points)
        self.margins = decider.margins(around.outputs, decision)

    @property
    def flips(self) -> Bools:
        """Which points get another decision. A dead heat between the outputs is none."""
        clear = self.decider.asks_model or self.decider.cut_off is not None or self.margins < -1e-7
        flips: Bools = (self.decisions != self.decision) & clear & ~self.changed[:, self.private].any(axis=1)
        return flips

    def mostly_otherwise(self, drawn: Bools) -> bool:
        """Whether another decision is the commonest among some of the drawn points."""
        return bool(
            drawn.any() and np.bincount(self.decisions[: len(drawn)][drawn]).argmax() != self.decision
        )

    @property
    def room(self) -> int:
        return max(0, self.budget - self.oracle.queries)

    def ask(self, points: Array) -> Task[list[int]]:
        """Label as many points as the budget allows, and say where those that flip the decision now are."""
        points = points if self.exact else points[: self.room]
        if not len(points):
            return []
        points = self.keeping(points, ~self.private)
        outputs = yield from self.oracle.outputs(points)
        decisions = yield from self.oracle.decisions(points, outputs, self.column)
        assert decisions is not None
        start = len(self.points)
        self.points += list(points)
        self.outputs = np.vstack([self.outputs, outputs])
        self.decisions = np.append(self.decisions, decisions)
        self.changed = np.vstack([self.changed, self._changed(points)])
        self.margins = np.append(self.margins, self.decider.margins(outputs, self.decision))
        return [start + index for index in np.flatnonzero(self.flips[start:]).tolist()]

    def keeping(self, point: Array, units: Bools) -> Array:
        """Copies of a point that keep its changes only in the (n, units) given."""
        return np.where(units[..., self.units], point, self.instance)

    def covers(self, index: int, other: int) -> bool:
        """Whether one point changes all that another does."""
        return bool((self.changed[index] >= self.changed[other]).all())

    def influence(self) -> Floats:
        """How much a change of each unit goes with a change of the margin."""
        covariances: Floats = (self.margins - self.margins.mean()) @ self.changed
        return np.abs(covariances)

    def smallest(self, unlike: list[int]) -> int | None:
        """The flipping point with the fewest changes, among those that do not hold all the changes of `unlike`."""
        eligible = self.flips
        for other in unlike:
            eligible &= ~self.changed[:, self.changed[other]].all(axis=1)
        (candidates,) = np.nonzero(eligible)
        order = np.lexsort((self.margins[candidates], self.changed[candidates].sum(axis=1)))
        return int(candidates[order[0]]) if candidates.size else None

    def single_changes(self, units: Array) -> Array:
        """The instance with one unit changed, to values across the range that was drawn."""
        batches, wanted = [self.drawn[:0]], self.room // 3
        for unit in units.tolist():
            (donors,) = np.nonzero(self.changed[: len(self.drawn), unit])
            _, first = np.unique(self.drawn[donors, np.argmax(self.units == unit)], return_index=True)
            chosen = self.drawn[donors[_spaced(first)[:wanted]]]
            batches.append(self.keeping(chosen, np.arange(self.changed.shape[1]) == unit))
            if not (wanted := wanted - len(chosen)):
                break
        return np.concatenate(batches)

    def offspring(self) -> Array:
        """Mixes of the points that came nearest to flipping, with some values from anywhere in the sample."""
        _, first = np.unique(self.margins, return_index=True)
        count, width = min(_OFFSPRING, self.room // 4), self.changed.shape[1]
        mothers, fathers = self.rng.choice([self.points[index] for index in first[:8]], (2, count))
        strangers = self.drawn[self.rng.integers(len(self.drawn), size=count)]
        dice = self.rng.random((count, width))[:, self.units]
        return np.where(
            dice < min(0.5, max(0.15, 2 / width)), strangers, np.where(dice < 0.6, mothers, fathers)
        )

    def prune(self, index: int) -> Task[int]:
        """Undo changes until undoing any one more would bring the old decision back."""
        while (count := int(self.changed[index].sum())) > 1:
            point, changed = self.points[index], self.changed[index]
            undone = np.flatnonzero(changed)[:, None] == np.arange(len(changed))
            start = len(self.points)
            flips = yield from self.ask(self.keeping(point, changed & ~undone))
            if not flips:
                break
            spare = sorted(flips, key=lambda flip: self.margins[flip])
            together = np.logical_or.accumulate(undone[np.array(spare) - start])[1 : count - 1]
            index = [spare[0], *(yield from self.ask(self.keeping(point, changed & ~together)))][-1]
        return index

    def shrink(self, index: int) -> Task[int]:
        """Move each changed number to the drawn value nearest the instance's that still flips the decision."""
        table = self.locality.table
        if table is None:
            return index
        alone = np.bincount(self.units)[self.units] == 1
        for column in np.flatnonzero(table.ordered & alone & self.changed[index][self.units]).tolist():
            own, now = self.instance[column], self.points[index][column]
            values = np.unique(self.drawn[:, column])
            between = values[(values > min(own, now)) & (values < max(own, now))][:: 1 if now > own else -1]
            for _ in range(_ZOOMS):
                tried, start = _spaced(np.arange(len(between))), len(self.points)
                candidates = np.repeat(self.points[index][None], len(tried), axis=0)
                candidates[:, column] = between[tried]
                if not (flips := (yield from self.ask(candidates))):
                    break
                index, first = flips[0], flips[0] - start
                between = between[tried[first - 1] + 1 if first else 0 : tried[first]]
        return (yield from self.prune(index))

    def _changed(self, points: Array) -> Bools:
        differs = self.locality.differs(points)
        if np.array_equal(self.units, np.arange(len(self.units))):
            return differs
        by_unit = np.argsort(self.units, kind="stable")
        starts = np.flatnonzero(np.diff(self.units[by_unit], prepend=-1))
        return np.logical_or.reduceat(differs[:, by_unit], starts, axis=1)


def _towards_leaves(search: _Search, fitted: Fitted) -> Array:
    """For each leaf of another class, the instance with just the changes that its path calls for."""
    batches = [search.drawn[:0]]
    for index, (path, reached) in places(fitted).items():
        node = fitted.fit.tree[index]
        if node.concept is None and search.mostly_otherwise(reached):
            needed = [
                coordinate
                for concept, present in path
                if not present
                for coordinate in fitted.concepts.coordinates(concept)
            ]
            members = np.flatnonzero(reached)
            best = members[np.argsort(search.margins[members], kind="stable")[:3]]
            batches.append(
                search.keeping(
                    search.drawn[best], np.isin(np.arange(search.changed.shape[1]), search.units[needed])
                )
            )
    return np.concatenate(batches)


def _spaced(values: Array) -> Array:
    return values.take(np.linspace(0, len(values) - 1, min(len(values), _VALUES)).round().astype(int))
