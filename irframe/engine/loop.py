"""The loop that explains one instance: draw, ask, fit, and stop when settled."""

from inspect import isgeneratorfunction
from typing import Any, NamedTuple

import attrs
from msgspec.structs import replace

from irframe.api.arrays import Ints
from irframe.api.fitting import Design, Fit
from irframe.api.space import Concepts, Space, Task
from irframe.composition.spec import Spec
from irframe.engine.assembly import assemble
from irframe.engine.cache import PredictionCache, SharedCache
from irframe.engine.counterfactuals import find_counterfactuals
from irframe.engine.fitting import Fitted, fit_target, prepare_surrogate
from irframe.engine.inference import stderr
from irframe.engine.neighbourhood import Neighbourhood, answers
from irframe.engine.oracle import Oracle
from irframe.engine.plan import check_enough, points_needed
from irframe.engine.rounds import Rounds
from irframe.errors import ModelError
from irframe.models.model import Model
from irframe.results.explanation import Explanation, Stop


class Trace(NamedTuple):
    """An explanation, and what it was made from."""

    explanation: Explanation
    space: Space
    concepts: Concepts
    design: Design
    """With the neighbourhood's `points`, and the model's `outputs` for them."""
    fit: Fit
    order: Ints
    """The concept of each of the explanation's effects, but for any that a follow-up added."""

    def total(self, concepts: Ints) -> tuple[float, float]:
        """The sum of some concepts' weights, and its standard error. Their errors need not be independent."""
        return float(self.fit.weights[concepts].sum()), float(
            stderr(self.fit.refits[:, concepts].sum(axis=1))
        )


class Stage(Oracle):
    """An oracle that knows what is being explained, and can explain it in its space."""

    around: Neighbourhood | None = None
    """Of its latest explanation."""

    def __init__(
        self, space: Space, request: "_Request", spent: int = 0, cache: PredictionCache | None = None
    ) -> None:
        super().__init__(space, request.model, request.shared_cache, spent, cache)
        self.request = request

    def columns(self) -> Task[list[int]]:
        own, columns = (yield from self.own()), []
        for target in self.request.targets:
            columns.append((yield from self.column(own, target)))
        return columns

    def explain(self, queries: int) -> Task[list[Trace]]:
        spec = self.request.spec.replace(samples=None, max_queries=max(self.queries + queries, 2))
        return self.traces(spec)

    def traces(self, spec: Spec, earlier: Neighbourhood | None = None) -> Task[list[Trace]]:
        request, targets = self.request, self.request.targets
        # A probe's first query is the instance, which the plan counts already.
        spent, before = self.spent or max(self.queries - 1, 0), self.queries
        surrogate = yield from prepare_surrogate(self, spec)
        kept = (spec.max_queries or self.space.budget) // 16 if isgeneratorfunction(surrogate.fit) else 0
        rounds = Rounds(self, spec, spent, self.queries - before + kept, earlier)
        fits, stopped = yield from _sample_and_fit(rounds, spec, targets, surrogate, kept)
        self.around = fits[0].around

        found = []
        for fitted in fits:
            found.append((yield from find_counterfactuals(self, fitted, spec.max_queries, spec.seed)))
        together = [fitted.design.column for fitted in fits] if request.several else None
        traces, by_default = [], not request.several and targets[0] is None
        for fitted, changes in zip(fits, found, strict=True):
            made = yield from assemble(
                self, fitted, spec, request.modality, stopped, changes, together, by_default
            )
            design = attrs.evolve(fitted.design, concepts=fitted.encoded)
            traces.append(Trace(made, self.space, fitted.concepts, design, fitted.fit, fitted.ranking.order))
        return traces


class _Request(NamedTuple):
    spec: Spec
    modality: str
    targets: list[Any]
    several: bool
    model: Model
    shared_cache: SharedCache


def targets_of(target: Any) -> list[Any]:
    targets = list(target) if isinstance(target, list | tuple) else [target]
    if not targets:
        raise ModelError("target= is an empty list. Name a class, or leave it out.")
    return targets


def explain_instance(
    space: Space,
    spec: Spec,
    modality: str,
    target: Any,
    model: Model,
    shared_cache: SharedCache,
    cache: PredictionCache | None,
) -> Task[list[Trace]]:
    """A trace for the target or, if that is a list, for each of them from the same queries.

    `cache` has the answer for the instance, if that has been asked for.
    """
    several, targets = isinstance(target, list | tuple), targets_of(target)
    if model.classes and target is not None:  # a misspelt target fails before any query
        for each in targets:
            model.column(each)

    oracle = Stage(space, _Request(spec, modality, targets, several, model, shared_cache), cache=cache)
    space = yield from space.probe(oracle, spec.samples or spec.max_queries or space.budget)
    earlier = oracle.around
    if space is not oracle.space:
        oracle = Stage(space, oracle.request, oracle.queries, cache if cache and cache.scorer else None)
    traces = yield from oracle.traces(spec, earlier)
    found = []
    for trace in traces:
        found.append(
            (yield from space.follow_up(trace, oracle, spec.max_queries or oracle.queries + space.budget))
        )
    return [
        trace._replace(explanation=replace(trace.explanation, **fields, queries=oracle.queries))
        for trace, fields in zip(traces, found, strict=True)
    ]


def _sample_and_fit(
    rounds: Rounds, spec: Spec, targets: list[Any], surrogate: Any, kept: int
) -> Task[tuple[list[Fitted], Stop]]:
    """A surrogate that asks questions of its own has `kept` queries, and those that the sample has not yet taken."""
    oracle, space, most = rounds.oracle, rounds.space, rounds.plan.total
    around = yield from rounds.begin()
    columns = []
    for target in targets:
        columns.append((yield from oracle.column(around.own, target)))
    representations = [
        space.concepts(rounds.pilot and answers(rounds.pilot, column, oracle)) for column in columns
    ]
    needed = 0 if around.exact else max(points_needed(len(each), spec) for each in representations)
    while True:
        count, fits = len(around.points), []
        if count >= needed or rounds.exhausted or count >= most or not rounds.choice.can.adaptive:
            check_enough(
                count,
                needed,
                max(map(len, representations)),
                spec,
                space,
                rounds.exhausted and count < most - 1,
            )
            last = around.exact or rounds.exhausted or most - count < rounds.least
            interim = bool(rounds.more or spec.samples) and not last
            room, before = (max(most - count, 0) + kept) // len(columns), oracle.queries
            for concepts, column in zip(representations, columns, strict=True):
                fits.append(
                    (yield from fit_target(oracle, around, concepts, column, spec, surrogate, room, interim))
                )
            most -= oracle.queries - before if kept and not spec.samples else 0
            if spec.max_queries and any(fitted.searches for fitted in fits):
                most = min(most, rounds.plan.total * 3 // 4)  # the rest is kept for counterfactuals
            if interim and most - count < rounds.least:
                continue
            if stopped := _reason_to_stop(rounds, fits, spec, most):
                return fits, stopped
        history = answers(around, columns[0], oracle)._replace(
            effects=fits[0].fit.weights if fits else None,
            plausible=tuple(each.fit.plausible for each in fits if each.fit.plausible),
        )
        around = yield from rounds.grow(around, most, history)


def _reason_to_stop(rounds: Rounds, fits: list[Fitted], spec: Spec, most: int) -> Stop | None:
    count = len(fits[0].around.points)
    spent = most - count < rounds.least
    if fits[0].around.exact:
        return "exact"
    if rounds.exhausted:
        return "exhausted"
    if spec.samples:
        return "fixed" if spent else None
    early = (rounds.more and not spent) or count < fits[0].fit.least_share * most
    if not early and all(fitted.ranking.settled for fitted in fits):
        return "settled"
    return "budget" if spent else None
