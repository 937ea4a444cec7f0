"""Getting rounds of points from the sampler, checking them, and having the model label them."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from irframe.api.arrays import Array, Floats, read_only
from irframe.api.choice import Choice
from irframe.api.sampling import REPLICATES, Answers, Draws, Sample
from irframe.api.space import Task
from irframe.composition.spec import Spec
from irframe.engine.neighbourhood import Neighbourhood, Round
from irframe.engine.oracle import Oracle
from irframe.engine.plan import plan
from irframe.errors import SpecError


class Rounds:
    pilot: Round | None = None
    exhausted = False
    """The sampler has no more points."""
    more = False
    """The sampler wants another round, however settled the fit looks."""

    def __init__(
        self,
        oracle: Oracle,
        spec: Spec,
        spent: int = 0,
        shared: int = 0,
        earlier: Neighbourhood | None = None,
    ) -> None:
        """`earlier` is the neighbourhood of a coarser space."""
        assert spec.sampler
        self.oracle, self.space, self.seed, self.choice = oracle, oracle.space, spec.seed, spec.sampler
        self.sampler = self.choice.component
        self.prepares = self.choice.can.prepare is not None and self.space.locality.table is not None
        self.plan = plan(spec, self.space, self.prepares, spent, shared)
        self.least = 1 if self.choice.can.adaptive else REPLICATES
        """The smallest round that is worth drawing."""
        self.rounds: list[Round] = []
        self.earlier = earlier if self.space.parents is not None and self.choice.can.adaptive else None
        if self.earlier:
            self.plan = attrs.evolve(self.plan, total=self.plan.total + len(self.earlier.points))

    def begin(self) -> Task[Neighbourhood]:
        """Ask about the instance, the pilot and the first round, all at once."""
        if earlier := self.earlier:
            inherited = Round(Sample(earlier.points[:, self.space.parents]), earlier.outputs)
            return self._add(earlier.own, inherited, Draws(count=0))
        first = self._draws(self.plan.first, room=self.plan.total)
        if self.prepares:
            self.sampler = yield from self.oracle.once(
                "sampler", lambda predict: self._prepared(predict, first)
            )
        samples = {"own": Sample(self.space.locality.instance[None]), "first": self._sample(first)}
        if self.plan.pilot:
            draws = self._draws(self.plan.pilot, room=self.plan.pilot, pilot=True)
            samples["pilot"] = self.space.pilot(draws) or self._sample(draws)
        rounds = yield from self._label(samples)
        self.pilot = rounds.get("pilot")
        return self._add(rounds["own"].outputs[0], rounds["first"], first)

    def grow(self, around: Neighbourhood, most: int, history: Answers) -> Task[Neighbourhood]:
        """Double the sample, or let an adaptive sampler choose by how much it grows; up to `most` points."""
        have = len(around.points)
        draws = self._draws(min(have, most - have), room=most - have, start=have)
        sample = self._sample(draws, history if self.choice.can.adaptive else None)
        if not len(sample.points):
            self.exhausted = True
            return around
        (new,) = (yield from self._label({f"from {have}": sample})).values()
        return self._add(around.own, new, draws)

    def _add(self, own: Floats, new: Round, draws: Draws) -> Neighbourhood:
        self.rounds.append(new)
        self.exhausted = len(new.outputs) < draws.count and not self.choice.can.adaptive
        self.more = new.sample.more
        return Neighbourhood.of(own, self.rounds)

    def _draws(self, count: int, room: int, start: int = 0, pilot: bool = False) -> Draws:
        """The same object for each instance of a family, since a sampler may keep work in it."""
        piloted, budget = self.plan.pilot > 0, self.plan.queries
        draws = Draws(
            count=count, seed=self.seed, start=start, room=room, budget=budget, pilot=pilot, piloted=piloted
        )
        shared: Draws = self.oracle.family.values.setdefault((count, start, pilot, room), draws)
        return shared

    def _sample(self, draws: Draws, history: Answers | None = None) -> Sample:
        locality, expect = self.space.locality, self.choice.expect
        with self.choice.running():
            sample: Sample = self.sampler.sample(
                attrs.evolve(locality, history=history) if history else locality, draws
            )
        expect(
            isinstance(sample, Sample) and isinstance(sample.points, np.ndarray),
            "return an irframe.Sample of an array",
        )
        count, width = len(sample.points), len(locality.instance)
        most = draws.budget if sample.exact else draws.room if self.choice.can.adaptive else draws.count
        expect(
            sample.points.shape[1:] == (width,) and count <= most,
            f"return at most {most} points of {width} values, not shape {sample.points.shape}",
        )
        if not count and not draws.start and draws.room < 1:
            raise SpecError("No query is left for a sample. Raise max_queries= or samples=.")
        expect(count or draws.start, "return at least one point")
        if (labels := sample.replicates) is not None:
            expect(
                np.shape(labels) == (count,) and labels.dtype.kind in "iu" and labels.min(initial=0) == 0,
                "number each point's replicate, from 0",
            )
        expect(
            sample.sources is None
            or (np.shape(sample.sources) == (count,) and sample.sources.dtype.kind in "iu"),
            "give each point one source, as a whole number",
        )
        weights, scoring = (
            None if given is None else checked_weights(given, count, self.choice)
            for given in (sample.weights, sample.scoring)
        )
        return attrs.evolve(sample, weights=weights, scoring=scoring)

    def _validated(self, sample: Sample) -> Array:
        points = self.space.validate_points(sample.points)
        self.choice.expect(
            points is not None, "return boolean masks for images and text, and coded rows for tables"
        )
        assert points is not None
        return read_only(points)

    def _label(self, samples: dict[str, Sample]) -> Task[dict[str, Round]]:
        """Points that are the same for every instance are checked and asked about once."""
        labelled: dict[str, tuple[Array, Floats]] = {}
        for name, sample in samples.items():
            if sample.shared:

                def label(
                    predict: Callable[[Array], Floats], sample: Sample = sample
                ) -> tuple[Array, Floats]:
                    return (points := self._validated(sample)), predict(points)

                labelled[name] = yield from self.oracle.once(name, label)
        own = {
            name: sample.points if name == "own" else self._validated(sample)
            for name, sample in samples.items()
            if not sample.shared
        }
        outputs = (yield from self.oracle.cache.ask(self.space, list(own.values()))) if own else []
        labelled.update(zip(own, zip(own.values(), outputs, strict=True), strict=True))
        return {
            name: Round(attrs.evolve(samples[name], points=points), outputs)
            for name, (points, outputs) in labelled.items()
        }

    def _prepared(self, predict: Callable[[Array], Floats], draws: Draws) -> Any:
        with self.choice.running():
            table = self.space.locality.table
            sampler = self.choice.can.prepare(table, lambda rows: predict(np.asarray(rows, float)), draws)
        self.choice.expect(hasattr(sampler, "sample"), "return the sampler to use from prepare()")
        return sampler


def checked_weights(given: Any, count: int, source: Choice) -> Floats:
    with source.running():
        weights = np.asarray(given, float)
    source.expect(
        weights.shape == (count,) and weights.min(initial=0) == 0 and np.isfinite(weights.sum()),
        "give each point one finite weight that is not negative",
    )
    return read_only(weights)
