"""The cheapest changes that flip the model's decision. Each is a point that the model was asked about.

The search tries single changes, and then all their combinations if those are few. Otherwise, for a few generations,
it combines the changes that came nearest, and adds random ones in case none helps alone.
The best flips are reduced until no change can be dropped, or exchanged for a cheaper value of the same unit.
"""

import math
from collections.abc import Sequence

import numpy as np

from irframe.api.arrays import Ints
from irframe.api.moves import Moves
from irframe.api.records import saved_value
from irframe.api.sampling import component_rng
from irframe.api.space import Task
from irframe.engine.candidates import Candidates
from irframe.engine.fitting import Fitted
from irframe.engine.oracle import Oracle
from irframe.results.parts import Counterfactual

_MOST = 3
_COMBINATIONS = 4096  # that are all tried at once, or up to four times as many before giving up
_GENERATIONS = 6
_OFFSPRING = 320
_SINGLES = 48  # values tried for each unit alone
_COARSE, _FINE = 96, 1024  # cheaper values tried for all of a flip's changes, and then for each


def find_counterfactuals(
    oracle: Oracle, fitted: Fitted, most: int | None, seed: int
) -> Task[tuple[list[Counterfactual], list[str]]]:
    """The counterfactuals, or the warning that there are none. `most` limits the whole explanation's queries."""
    if not fitted.searches:
        return [], []
    space, column = oracle.space, fitted.design.column
    moves = space.moves(fitted.around.points)
    decision = yield from oracle.decision(fitted.around.own, column)
    assert decision is not None
    found = []
    if any(len(unit.costs) for unit in moves.units):
        seen = Candidates(oracle, moves, column, decision, most or oracle.queries + moves.budget)
        units, rng = _leading(fitted, moves), component_rng(seed)
        yield from seen.begin()
        yield from _search(seen, units, rng)
        if not (yield from seen.confirm(seen.best(_MOST))):
            yield from _search(seen, units, rng)
        found = [_counterfactual(seen, place) for place in seen.best(_MOST)]
    if not found:
        return [], [f"No {moves.scope} was found that flips the model's decision."]
    return sorted(found, key=lambda each: each.cost or 0), []


def _counterfactual(seen: Candidates, place: int) -> Counterfactual:
    space, (point,) = seen.oracle.space, seen.points(seen.choices[[place]])
    return Counterfactual(
        label=space.describe_changes(changes := space.changes(point)),
        changes=tuple(changes),
        decision=saved_value(seen.decider.labels[seen.decisions[place]]),
        prediction=float(seen.oracle.in_units(seen.predictions[[place]])[0]),
        cost=round(float(seen.costs(seen.choices[place]).sum()), 6),
        subject=space.subject(point),
    )


def _leading(fitted: Fitted, moves: Moves) -> list[int]:
    """The units that can change, in the order of the explanation's effects."""
    units = {place: index for index, unit in enumerate(moves.units) for place in unit.coordinates.tolist()}
    places = (
        place for index in fitted.ranking.order.tolist() for place in fitted.concepts.coordinates(index)
    )
    ordered = dict.fromkeys(units[place] for place in [*places, *units] if place in units)
    return [index for index in ordered if len(moves.units[index].costs)]


def _search(seen: Candidates, units: list[int], rng: np.random.Generator) -> Task[None]:
    share = seen.room // 3
    values = min(_SINGLES, max(2, share // len(units)))
    tried = units[: share // values]
    alternatives = [1 + _spaced(seen.counts[unit], values) for unit in tried]
    singles = yield from seen.ask(_with_each(seen.choices[0], tried, alternatives))
    combinations = math.prod((seen.counts[units] + 1).tolist())
    for generation in range(_GENERATIONS):
        last = bool(seen.flips.any())
        if combinations <= min(seen.room, _COMBINATIONS << (0 if last else generation // 2)):
            yield from seen.ask(_promising(seen, _everything(seen, units)))
            return
        count = min(_OFFSPRING, seen.room // 6)
        chance = min(count if last else count << generation, seen.room // 4) // 2
        mixed = np.vstack([_offspring(seen, singles, count, rng), _at_random(seen, chance, generation, rng)])
        yield from seen.ask(_promising(seen, mixed))
        yield from _reduce(seen, finely=last)
        if last:
            return
    yield from _reduce(seen, finely=True)


def _everything(seen: Candidates, units: list[int]) -> Ints:
    sizes = seen.counts[units] + 1
    choices = np.zeros((sizes.prod(), len(seen.counts)), np.int32)
    choices[:, units] = np.indices(sizes.tolist()).reshape(len(units), -1).T
    return choices


def _at_random(seen: Candidates, count: int, generation: int, rng: np.random.Generator) -> Ints:
    """Candidates with anything from two changes to all, and more of them in later generations."""
    width = len(seen.counts)
    shares = np.geomspace(min(1, (2 + generation) / width), 1, count)[:, None]
    return np.where(rng.random((count, width)) < shares, _any_values(seen, count, rng), 0)


def _any_values(seen: Candidates, count: int, rng: np.random.Generator) -> Ints:
    """One time in four, a unit gets its first or its last alternative, where a monotonic model goes furthest."""
    places = rng.uniform(-1 / 6, 7 / 6, (count, len(seen.counts))).clip(1e-9, 1)
    return np.asarray(np.ceil(places * seen.counts), np.int32)


def _offspring(seen: Candidates, singles: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Candidates that came near to flipping, each with another's changes or with one that helped alone.

    Until one flips, half are instead the very nearest, whatever they cost, with a few values changed at random.
    """
    helpful = np.flatnonzero(~seen.flips & (seen.margins < seen.margins[0]))
    if not helpful.size:
        return seen.choices[:0]
    mothers, fathers = rng.choice(_efficient(seen, helpful, 4), (2, count))
    if (steps := _efficient(seen, np.intersect1d(singles, helpful), 8)).size:
        fathers[count // 3 :] = rng.choice(steps, count - count // 3)
    children = np.where(seen.choices[fathers] > 0, seen.choices[fathers], seen.choices[mothers])
    if not seen.flips.any():
        nearest = rng.choice(helpful[np.argsort(seen.margins[helpful], kind="stable")[:8]], count)
        mutated = rng.random(children.shape) < min(0.5, max(0.1, 1.5 / len(seen.counts)))
        children[::2] = np.where(mutated, _any_values(seen, count, rng), seen.choices[nearest])[::2]
    return children


def _efficient(seen: Candidates, places: Ints, layers: int) -> Ints:
    """The candidates that come nearer to flipping than any cheaper one, then the same among the rest, and so on."""
    left = places[np.lexsort((seen.margins[places], seen.scores[places]))]
    for _ in range(layers):
        left = left[np.diff(np.minimum.accumulate(seen.margins[left]), prepend=np.inf) == 0]
    return np.setdiff1d(places, left)


def _promising(seen: Candidates, choices: Ints) -> Ints:
    """The candidates that would be among the best if they flipped the decision."""
    scores, best = seen.score(choices), seen.best(_MOST)
    beaten = scores >= (seen.scores[best[-1]] if len(best) == _MOST else np.inf)
    for place in best:
        beaten |= seen.covers(choices, place) & (scores >= seen.scores[place])
    return choices[~beaten]


def _reduce(seen: Candidates, finely: bool) -> Task[None]:
    """Improve the best flips until none has a change that can be dropped or, if `finely`, made cheaper.

    One with many changes is first tried with a few values of each, since most of those changes will go.
    """
    looks: dict[int, int] = {}
    while seen.room and (starts := [place for place in seen.best(_MOST) if looks.get(place, 0) <= finely]):
        batches = []
        for start in starts:
            changes = int(np.count_nonzero(seen.choices[start]))
            fine = finely and (start in looks or changes <= 2)
            looks[start] = 1 + fine
            density = _FINE if fine else finely * _COARSE // changes
            batches.append(_cheaper(seen, seen.choices[start], density))
        places = yield from seen.ask(np.concatenate(batches))
        parts = np.split(places, np.cumsum([len(batch) for batch in batches[:-1]], dtype=int))
        yield from seen.ask(
            np.concatenate([_together(seen, *pair) for pair in zip(starts, parts, strict=True)])
        )


def _cheaper(seen: Candidates, choices: Ints, density: int) -> Ints:
    """A candidate with one change dropped or made cheaper. Values are tried most closely just below the present one."""
    units, alternatives = np.flatnonzero(choices).tolist(), []
    density = min(density, seen.room // (4 * _MOST * len(units)))
    for unit in units:
        costs = seen.moves.units[unit].costs
        (cheaper,) = np.nonzero(costs < costs[choices[unit] - 1])
        if len(cheaper) > density:
            close = len(cheaper) - np.geomspace(1, len(cheaper), density // 2).astype(int)
            cheaper = cheaper[
                np.argsort(costs[cheaper])[np.union1d(close, _spaced(len(cheaper), density // 2))]
            ]
        alternatives.append(np.append(0, cheaper + 1))
    return _with_each(choices, units, alternatives)


def _together(seen: Candidates, start: int, places: Ints) -> Ints:
    """The best reduction of each unit that still flips, the first two at once, then the first three, and so on."""
    flips, before = seen.choices[seen.ranked(places)], seen.choices[start]
    first = np.sort(np.unique((flips != before).argmax(axis=1), return_index=True)[1])
    together: Ints = before + np.cumsum(flips[first] - before, axis=0, dtype=np.int32)[1:]
    return together


def _with_each(choices: Ints, units: Sequence[int], alternatives: Sequence[Ints]) -> Ints:
    """Copies of a candidate, each with one alternative of one unit."""
    columns = np.repeat(np.array(units, int), [len(each) for each in alternatives])
    copies = np.tile(choices, (len(columns), 1))
    copies[np.arange(len(columns)), columns] = np.concatenate([columns[:0], *alternatives])
    return copies


def _spaced(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
