"""The changed instances that a search for counterfactuals has put to the model."""

import numpy as np

from irframe.api.arrays import Array, Bools, Floats, Ints
from irframe.api.moves import Moves
from irframe.api.space import Task
from irframe.engine.oracle import Oracle

_PER_CHANGE = 0.1  # so that one more thing to change must save this much
_CHECKED = 64


class Candidates:
    """A candidate is a row of `choices`: for each unit, 0 for no change or one of its alternatives, from 1.

    The first is the instance itself.
    """

    def __init__(self, oracle: Oracle, moves: Moves, column: int, decision: int, budget: int) -> None:
        decider = oracle.decider(column)
        assert decider
        self.oracle, self.moves, self.budget = oracle, moves, budget
        self.column, self.decider, self.decision = column, decider, decision
        self.counts = np.array([len(unit.costs) for unit in moves.units], np.int32)
        self.choices = np.zeros((0, len(moves.units)), np.int32)
        self.predictions, self.margins, self.scores = np.zeros((3, 0))
        self.decisions, self.flips = np.zeros(0, np.intp), np.zeros(0, bool)
        self._batch, self._by_predict = oracle.space.budget, False

        # The costs of all units lie end to end, as do the values of all coordinates, for one look-up of each.
        own = oracle.space.locality.instance
        self._costs = np.concatenate([np.append(0.0, unit.costs) for unit in moves.units])
        self._cost_starts = np.cumsum(self.counts + 1) - self.counts - 1
        self._coordinates = np.concatenate([unit.coordinates for unit in moves.units])
        self._owners = np.repeat(np.arange(len(moves.units)), [len(unit.coordinates) for unit in moves.units])
        self._values = np.concatenate(
            [np.vstack([own[unit.coordinates], unit.values]).T.ravel() for unit in moves.units]
        )
        sizes = self.counts[self._owners] + 1
        self._value_starts = np.cumsum(sizes) - sizes

    @property
    def room(self) -> int:
        return max(0, self.budget - self.oracle.queries)

    def costs(self, choices: Ints) -> Floats:
        """Of each unit's change."""
        costs: Floats = self._costs[self._cost_starts + choices]
        return costs

    def score(self, choices: Ints) -> Floats:
        """What the search makes small."""
        scores: Floats = self.costs(choices).sum(axis=-1) + _PER_CHANGE * np.count_nonzero(choices, axis=-1)
        return scores

    def points(self, choices: Ints) -> Array:
        points = np.tile(self.oracle.space.locality.instance, (len(choices), 1))
        points[:, self._coordinates] = self._values[self._value_starts + choices[:, self._owners]]
        return points

    def begin(self) -> Task[None]:
        """Take in the instance, and the neighbourhood if that is allowed. Their outputs are known."""
        drawn = self.choices if self.moves.drawn is None else self.moves.drawn
        yield from self._add(np.vstack([np.zeros(len(self.counts), np.int32), drawn]))
        if self.decisions[0] != self.decision:
            yield from self.confirm([0])

    def ask(self, choices: Ints) -> Task[Ints]:
        """Have the model answer for as many candidates as the budget allows, and return their places."""
        start, choices = len(self.choices), choices[: self.room]
        for first in range(0, len(choices), self._batch):
            yield from self._add(choices[first : first + self._batch])
        return np.arange(start, len(self.choices))

    def confirm(self, places: list[int]) -> Task[bool]:
        """Whether the model's own `predict` decides as its outputs did. If not, it decides from now on.

        Asking it about every candidate would double the calls. So it gets `places`, the candidates nearest to the
        boundary on both sides, and some from all over.
        """
        if self._by_predict or not self.decider.asks_model:
            return True
        nearest = np.argsort(np.where(self.margins < 0, np.inf, self.margins), kind="stable")[:_CHECKED]
        barely = np.argsort(np.where(self.margins < 0, -self.margins, np.inf), kind="stable")[:_CHECKED]
        spread = np.linspace(0, len(self.choices) - 1, 2 * _CHECKED)
        checked = np.unique(np.concatenate([places, nearest, barely, spread]).astype(np.intp))
        self._by_predict = True
        decisions, _ = yield from self._decided(self.points(self.choices[checked]))
        if np.array_equal(decisions, self.decisions[checked]):
            return True
        for first in range(0, len(self.choices), self._batch):
            part = slice(first, first + self._batch)
            self.decisions[part], self.flips[part] = yield from self._decided(self.points(self.choices[part]))
        return False

    def _add(self, choices: Ints) -> Task[None]:
        points = self.points(choices)
        outputs = yield from self.oracle.outputs(points)
        decisions, flips = yield from self._decided(points, outputs)
        self.choices = np.vstack([self.choices, choices])
        self.predictions = np.append(self.predictions, outputs[:, self.column])
        self.margins = np.append(self.margins, self.decider.margins(outputs, self.decision))
        self.scores = np.append(self.scores, self.score(choices))
        self.decisions, self.flips = np.append(self.decisions, decisions), np.append(self.flips, flips)

    def _decided(self, points: Array, outputs: Floats | None = None) -> Task[tuple[Ints, Bools]]:
        """Each point's decision, and whether it is a flip that may be suggested."""
        outputs = (yield from self.oracle.outputs(points)) if outputs is None else outputs
        decisions: Ints | None = self.decider.decide(outputs)
        if self._by_predict:
            decisions = yield from self.oracle.decisions(points, outputs, self.column)
        assert decisions is not None
        flips = decisions != self.decision
        if not self.decider.asks_model and self.decider.cut_off is None:  # a dead heat is no other decision
            flips &= self.decider.margins(outputs, self.decision) < -1e-7
        if self.moves.possible and flips.any():
            flips[flips] = self.moves.possible(points[flips])
        return decisions, flips

    def ranked(self, places: Ints) -> Ints:
        """Those of some candidates that flip the decision: the lowest score first, and then the clearest flip."""
        places = places[self.flips[places]]
        return places[np.lexsort((self.margins[places], self.scores[places]))]

    def best(self, most: int) -> list[int]:
        """The leading flips, of which none changes all that a better one does."""
        found, left = list[int](), self.ranked(np.arange(len(self.flips)))
        while left.size and len(found) < most:
            found.append(int(left[0]))
            left = left[~self.covers(self.choices[left], found[-1])]
        return found

    def covers(self, choices: Ints, place: int) -> Bools:
        """Which of some candidates change all that another does."""
        return np.asarray(choices[:, self.choices[place] > 0].all(axis=1))
