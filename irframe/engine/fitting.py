"""Fitting the surrogate for one target to the neighbourhood so far."""

from collections.abc import Callable, Generator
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


def prepare_surrogate(oracle: Oracle, spec: Spec) -> Task[Any]:
    """The surrogate to use. A table's baseline, and a surrogate's work for all rows, come before any other query."""
    surrogate, table = spec.surrogate, oracle.space.locality.table
    assert surrogate
    if table is not None and surrogate.can.anchored:
        yield from _baseline(oracle)
    if table is None or not surrogate.can.prepare:
        return surrogate.component
    room = (
        (spec.max_queries - oracle.queries) // 5
        if spec.max_queries
        else max(oracle.space.budget, 4 * table.unit_count)
    )

    def prepare(predict: Callable[[Array], Floats]) -> Any:
        def in_units(rows: Array) -> Floats:
            return oracle.in_units(predict(np.asarray(rows, float)))

        with surrogate.running():
            return surrogate.can.prepare(
                table, in_units, Draws(count=room, room=room, seed=spec.seed, pilot=True)
            )

    return (yield from oracle.once("surrogate", prepare))


def _baseline(oracle: Oracle) -> Task[Floats]:
    points = oracle.space.baseline_points
    if oracle.space.locality.table is None:  # it is the instance's own, and may be in the sample
        means = oracle.in_units((yield from oracle.outputs(points()))).mean(axis=0)
    else:
        means = yield from oracle.once(
            "baseline", lambda predict: oracle.in_units(predict(points())).mean(axis=0)
        )
    return np.asarray(means)


def fit_target(
    oracle: Oracle,
    around: Neighbourhood,
    concepts: Concepts,
    column: int,
    spec: Spec,
    component: Any,
    room: int,
    interim: bool,
) -> Task[Fitted]:
    """`component` is the prepared surrogate, which may ask about `room` further points."""
    surrogate, space = spec.surrogate, oracle.space
    assert surrogate and spec.sampler and spec.top
    encoded = read_only(concepts.encode(around.points))
    weights = _weights(space.reweigh(answers(around, column, oracle)), around, encoded, spec.sampler)
    decisions = baseline = None
    if surrogate.can.reads_decisions:
        decisions = yield from oracle.decisions(around.points, around.outputs, column)
    if surrogate.can.anchored:
        baseline = float((yield from _baseline(oracle))[column])
    design = Design(
        concepts=encoded,
        outputs=oracle.in_units(around.outputs),
        column=column,
        probabilities=oracle.model.probabilities and not spec.units,
        decisions=decisions,
        weights=weights,
        replicates=around.replicates,
        top=spec.top,
        raw=concepts.raw(around.points, weights),
        around=space.locality,
        points=around.points,
        prediction=float(oracle.in_units(around.own)[column]),
        baseline=baseline,
        scoring=around.scoring,
        sources=around.sources,
        room=room,
        interim=interim,
    )
    with surrogate.running():
        fit = component.fit(design, component_rng(spec.seed))
    if isinstance(fit, Generator):
        fit = yield from _answered(fit, design, oracle, surrogate)
    with surrogate.running():
        surrogate.expect(isinstance(fit, Fit), "return an irframe.Fit")
        if (chosen := concepts.chosen_by(fit)) is not concepts:
            concepts, encoded = chosen, chosen.encode(around.points)
        check_fit(fit, design, len(concepts), surrogate)
    searches = (fit.wants_counterfactuals or space.wants_counterfactuals) and bool(oracle.decider(column))
    ranking = Ranking(fit, design, encoded, space.tolerance)
    return Fitted(around, concepts, encoded, design, fit, ranking, searches)


def _answered(
    asking: Generator[Any, Any, Any], design: Design, oracle: Oracle, surrogate: Choice
) -> Task[Any]:
    """What a surrogate returns once its questions have been put to the model."""
    targets, room = None, design.room
    while True:
        with surrogate.running():
            try:
                points = oracle.space.validate_points(asking.send(targets))
            except StopIteration as end:
                return end.value
        surrogate.expect(points is not None and len(points) <= room, "yield at most Design.room valid points")
        assert points is not None
        room -= len(points)
        targets = oracle.in_units((yield from oracle.outputs(points))[:, [design.column]])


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
    if fit.plausible:  # they may be of those fits
        replicates = max(replicates, len(fit.refits))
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
            abs(ends[0] - design.baseline) <= size and abs(ends[1] - design.prediction) <= size,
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
                and pair.refits.shape == (len(fitted.fit.refits),)
                and set(pair.concepts) <= set(range(len(fitted.concepts)))
                for pair in pairs
            ),
            "give each pair two concepts, a finite weight and its refits",
        )
    return sorted(pairs, key=lambda pair: -abs(pair.weight))
