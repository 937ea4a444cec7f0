"""Fitting the surrogate for one target to the neighbourhood so far."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from irframe.api.arrays import Array, Bools, Floats, read_only
from irframe.api.choice import Choice
from irframe.api.fitting import Design, Fit, Node, Pair
from irframe.api.sampling import Draws, component_rng
from irframe.api.space import Concepts, Task
from irframe.composition.spec import Spec
from irframe.engine.inference import Ranking
from irframe.engine.neighbourhood import Neighbourhood, answers
from irframe.engine.oracle import Oracle
from irframe.engine.rounds import checked_weights
from irframe.errors import SpecError


class Fitted(NamedTuple):
    around: Neighbourhood
    concepts: Concepts
    encoded: Bools
    design: Design
    fit: Fit
    ranking: Ranking
    searches: bool
    """Whether counterfactuals will be looked for."""


class Prepared(NamedTuple):
    component: Any
    room: int
    """The queries that its probe may spend on each target."""


def prepare_surrogate(oracle: Oracle, spec: Spec, targets: int) -> Task[tuple[Prepared, int]]:
    """A table's surrogate after its work for all rows, and the queries that are spent on it or kept for it."""
    surrogate, table, before = spec.surrogate, oracle.space.locality.table, oracle.queries
    assert surrogate
    if table is not None and surrogate.can.anchored:
        yield from _baseline(oracle)
    if table is None or not surrogate.can.prepare:
        return Prepared(surrogate.component, 0), oracle.queries - before
    most = spec.max_queries or 4 * oracle.space.budget

    def prepare(predict: Callable[[Array], Floats]) -> Any:
        draws = Draws(count=most // 5, room=most // 5, seed=spec.seed, pilot=True)
        with surrogate.running():
            return surrogate.can.prepare(
                table, lambda rows: oracle.in_units(predict(np.asarray(rows, float))), draws
            )

    component = yield from oracle.once("surrogate", prepare)
    room = most // 16 if hasattr(component, "probe") else 0
    return Prepared(component, room // targets), oracle.queries - before + room


def _baseline(oracle: Oracle) -> Task[Floats]:
    points = oracle.space.baseline_points
    if oracle.space.locality.table is None:  # it is the instance's own, and may be in the sample
        means = oracle.in_units((yield from oracle.outputs(points()))).mean(axis=0)
    else:
        means = yield from oracle.once(
            "baseline", lambda predict: oracle.in_units(predict(points())).mean(axis=0)
        )
    return np.asarray(means)


class Fitter:
    """Fits one target, again after each round."""

    def __init__(
        self, oracle: Oracle, spec: Spec, prepared: Prepared, concepts: Concepts, column: int
    ) -> None:
        assert spec.surrogate
        self.oracle, self.spec, self.concepts, self.column = oracle, spec, concepts, column
        self.choice, (self.component, self.room) = spec.surrogate, prepared
        self.probes = bool(self.choice.can.prepare) and hasattr(self.component, "probe")

    def fit(self, around: Neighbourhood, interim: bool) -> Task[Fitted]:
        oracle, surrogate, concepts = self.oracle, self.choice, self.concepts
        design = yield from self._design(around, interim)
        if self.probes:
            self.component, self.probes = (yield from self._probe(design)), False
        encoded = design.concepts
        with surrogate.running():
            fit = self.component.fit(design, component_rng(self.spec.seed))
            surrogate.expect(isinstance(fit, Fit), "return an irframe.Fit")
            if (chosen := concepts.chosen_by(fit)) is not concepts:
                concepts, encoded = chosen, chosen.encode(around.points)
            check_fit(fit, design, len(concepts), surrogate)
        wanted = fit.wants_counterfactuals or oracle.space.wants_counterfactuals
        searches = wanted and bool(oracle.decider(self.column))
        return Fitted(around, concepts, encoded, design, fit, Ranking(fit, design, encoded), searches)

    def _design(self, around: Neighbourhood, interim: bool) -> Task[Design]:
        oracle, spec, column, space = self.oracle, self.spec, self.column, self.oracle.space
        assert spec.sampler and spec.top
        encoded = read_only(self.concepts.encode(around.points))
        weights = _weights(space.reweigh(answers(around, column, oracle)), around, encoded, spec.sampler)
        decisions = baseline = None
        if self.choice.can.reads_decisions:
            decisions = yield from oracle.decisions(around.points, around.outputs, column)
        if self.choice.can.anchored:
            baseline = float((yield from _baseline(oracle))[column])
        return Design(
            concepts=encoded,
            outputs=oracle.in_units(around.outputs),
            column=column,
            probabilities=oracle.model.probabilities and not spec.units,
            decisions=decisions,
            weights=weights,
            replicates=around.replicates,
            top=spec.top,
            raw=self.concepts.raw(around.points, weights),
            around=space.locality,
            points=around.points,
            prediction=float(oracle.in_units(around.own)[column]),
            interim=interim,
            baseline=baseline,
            scoring=around.scoring,
            sources=around.sources,
        )

    def _probe(self, design: Design) -> Task[Any]:
        targets, room = None, self.room
        with self.choice.running():
            questions = self.component.probe(design, room)
        while True:
            with self.choice.running():
                try:
                    points = self.oracle.space.validate_points(questions.send(targets))
                except StopIteration as end:
                    return end.value
            room -= room + 1 if points is None else len(points)
            self.choice.expect(room >= 0, "probe with coded rows, and no more than it has room for")
            assert points is not None
            targets = self.oracle.in_units((yield from self.oracle.outputs(points))[:, [self.column]])


def _weights(weights: Floats, around: Neighbourhood, encoded: Bools, sampler: Choice) -> Floats:
    """The sampler's weights times its kernel's, scaled to add up to the number of points that count."""
    if around.kernel and encoded.shape[1]:
        with sampler.running():
            weights = weights * checked_weights(around.kernel(encoded), len(weights), sampler)
    largest = weights.max()
    weights = weights / largest if largest else weights
    effective = weights.sum() ** 2 / (weights @ weights) if largest else 0.0
    if not largest or (not around.exact and effective < min(100, len(weights) / 8)):
        raise SpecError(
            f"Too few samples count: under the weights of the sampler {sampler.name!r}, {len(weights):,} are "
            f"worth {effective:.1f}. Widen its kernel, or raise samples=."
        )
    return read_only(weights * (effective / weights.sum()))


def check_fit(fit: Fit, design: Design, concepts: int, surrogate: Choice) -> None:
    points, replicates = len(design.weights), len(design.replicates)
    for name, shape in (
        ("weights", (concepts,)),
        ("refits", (replicates, concepts)),
        ("held_out", (points,)),
    ):
        surrogate.expect(
            getattr(getattr(fit, name), "shape", None) == shape, f"give Fit.{name} the shape {shape}"
        )
    surrogate.expect(
        np.isfinite(fit.intercept + fit.weights.sum() + fit.refits.sum()), "return finite weights"
    )
    surrogate.expect(np.isfinite(fit.held_out).any(), "predict some points in Fit.held_out")
    used = np.asarray(fit.used).tolist()
    surrogate.expect(
        len(set(used)) == len(used) <= design.top
        and all(type(index) is int and 0 <= index < concepts for index in used),
        f"list at most top={design.top} different concepts in Fit.used",
    )
    surrogate.expect(
        all(
            isinstance(node, Node)
            and node.values.shape == design.outputs.shape[1:]
            and np.isfinite(node.values).all()
            and (
                node.concept is None
                or (
                    0 <= node.concept < concepts
                    and all(place < child < len(fit.tree) for child in (node.present, node.absent))
                )
            )
            for place, node in enumerate(fit.tree)
        ),
        "give each node of Fit.tree a value for each output, and put it before its children",
    )
    terms = [*fit.formula.terms, *fit.formula.alternatives] if fit.formula else []
    surrogate.expect(
        all(members and 0 <= min(members) <= max(members) < concepts for members in terms),
        "make each term of Fit.formula of one concept or more",
    )
    if design.baseline is not None:
        ends = fit.intercept, fit.intercept + fit.weights.sum()
        size = 1e-6 * (np.abs(fit.weights).sum() + abs(design.baseline) + abs(design.prediction))
        surrogate.expect(
            np.allclose(ends, (design.baseline, design.prediction), rtol=0, atol=size),
            "lead from Design.baseline to Design.prediction, as it is anchored",
        )


def pairs_of(fitted: Fitted, surrogate: Choice) -> list[Pair]:
    """The last fit's pairs, largest first."""
    with surrogate.running():
        pairs = list(fitted.fit.find_pairs())
        surrogate.expect(
            all(
                isinstance(pair, Pair)
                and np.isfinite(pair.weight)
                and pair.refits.shape == (len(fitted.design.replicates),)
                and set(pair.concepts) <= set(range(len(fitted.concepts)))
                for pair in pairs
            ),
            "give each pair two concepts, a finite weight and its refits",
        )
    return sorted(pairs, key=lambda pair: -abs(pair.weight))
