"""Drawing points around one instance, round by round, and getting the model's outputs for them."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from irframe.composition.spec import Spec
from irframe.engine.ledger import Asking, Ledger, Page
from irframe.engine.plan import plan
from irframe.engine.run import Run
from irframe.modalities.space import Space
from irframe.values.arrays import Array, Floats, Ints, read_only
from irframe.values.sampling import REPLICATES, Draws, Sample

_CONTEXTS = 8

_Kept = TypeVar("_Kept")


class Round(NamedTuple):
    sample: Sample
    outputs: Floats

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.outputs)) if self.sample.weights is None else self.sample.weights


class Neighbourhood:
    """The labelled points so far, with each replicate's together."""

    own: Floats
    """The model's outputs for the instance."""
    points: Array
    outputs: Floats
    weights: Floats
    replicates: tuple[slice, ...]

    def __init__(self, space: Space, spec: Spec, run: Run, ledger: Ledger | None = None) -> None:
        assert spec.sampler
        self.space, self.spec, self.run, self.choice = space, spec, run, spec.sampler
        self.learns_from = getattr(spec.discretiser and spec.discretiser.component, "learns_from", "data")
        self.sampler = self.choice.component
        self.prepares = hasattr(self.sampler, "prepare") and space.locality.table is not None
        self.ledger = Ledger() if ledger is None else ledger
        self.plan = plan(
            spec, space, self.learns_from in ("model", "neighbourhood"), self.prepares, self.ledger.spent
        )
        self.verdicts = Ledger(verdicts=True)
        self.pilot: Round | None = None
        self.rounds: list[Round] = []
        self.exhausted = False

    @property
    def rng(self) -> np.random.Generator:
        """A new generator for a discretiser or a surrogate."""
        return np.random.default_rng([self.spec.seed, 4])

    @property
    def exact(self) -> bool:
        return self.rounds[0].sample.exact

    def begin(self) -> Asking[None]:
        """Ask about the instance, the pilot and the first round, all at once."""
        first = self._draws(self.plan.first)
        if self.prepares:
            self.sampler, pages = _kept(
                self.space.shelf.setdefault("prepared", {}), self.space.context, lambda: self._prepared(first)
            )
            self.ledger.pages += pages
        samples = {"first": self._sample(first)}
        if self.plan.pilot:
            draws = self._draws(self.plan.pilot, pilot=True)
            samples["pilot"] = (
                self._sample(draws) if self.learns_from == "neighbourhood" else self._reference_rows(draws)
            )
        rounds = yield from self._label({"own": Sample(self.space.locality.instance[None]), **samples})
        self.own, self.pilot = rounds["own"].outputs[0], rounds.get("pilot")
        self._add(rounds["first"], first)

    def grow(self, most: int) -> Asking[None]:
        """Double the sample, up to `most` points."""
        have = len(self.points)
        draws = self._draws(min(have, most - have), start=have)
        (new,) = (yield from self._label({f"from {have}": self._sample(draws)})).values()
        self._add(new, draws)

    def decide(self, points: Array, outputs: Floats, column: int | None) -> Asking[Ints | None]:
        """The model's decisions for points whose outputs are known, if it makes any."""
        if (decider := self.run.model.decider(column)) is None:
            return None
        verdicts = (yield from self.verdicts.ask(self.space, [points])) if decider.asks_model else []
        return decider.decide(outputs, *verdicts)

    def decision(self, column: int | None) -> Asking[int | None]:
        """The model's decision for the instance."""
        decisions = yield from self.decide(self.space.locality.instance[None], self.own[None], column)
        return None if decisions is None else int(decisions[0])

    def default_column(self) -> Asking[int]:
        """The output to explain when no target is given."""
        model = self.run.model
        if model.adapter.default_output is not None:
            return model.adapter.default_output
        decider = model.decider()
        if decider and decider.yes_or_no and decider.cut_off:
            return decider.cut_off.column
        decision = yield from self.decision(None)
        return int(self.own.argmax()) if decision is None else decision

    def _add(self, new: Round, draws: Draws) -> None:
        self.rounds.append(new)
        self.exhausted = len(new.outputs) < draws.count
        edges = [
            [-(-part * len(each.outputs) // REPLICATES) for part in range(REPLICATES + 1)]
            for each in self.rounds
        ]
        ends = list(map(sum, zip(*edges, strict=True)))
        self.replicates = () if self.exact else tuple(map(slice, ends[:-1], ends[1:]))

        def merged(arrays: list[Array]) -> Array:
            if len(arrays) == 1:
                return arrays[0]
            pieces = [
                array[cut[part] : cut[part + 1]].T
                for part in range(REPLICATES)
                for array, cut in zip(arrays, edges, strict=True)
            ]
            return read_only(np.concatenate(pieces, axis=-1).T)

        self.points = merged([each.sample.points for each in self.rounds])
        self.outputs = merged([each.outputs for each in self.rounds])
        self.weights = merged([each.weights for each in self.rounds])

    def _draws(self, count: int, start: int = 0, pilot: bool = False) -> Draws:
        draws = Draws(
            count=count,
            seed=self.spec.seed,
            start=start,
            budget=self.plan.queries,
            pilot=pilot,
            piloted=self.plan.pilot > 0,
        )
        shared: Draws = self.space.shelf.setdefault((count, start, pilot), draws)
        return shared

    def _sample(self, draws: Draws) -> Sample:
        with self.choice.running():
            sample = self.sampler.sample(self.space.locality, draws)
        expect = self.choice.expect
        expect(
            isinstance(sample, Sample) and isinstance(sample.points, np.ndarray),
            "return an irframe.Sample of an array",
        )
        width, most = len(self.space.locality.instance), draws.budget if sample.exact else draws.count
        expect(
            sample.points.shape[1:] == (width,) and len(sample.points) <= most,
            f"return at most {most} points of {width} values, not shape {sample.points.shape}",
        )
        expect(len(sample.points) or draws.start, "return at least one point")
        admitted = self._commons[2] if sample.shared else {}  # such points are the same for the next instance
        if (points := admitted.get(draws)) is None:
            points = admitted[draws] = self.space.admit(sample.points)
        expect(points is not None, "return boolean masks for images and text, and coded rows for tables")
        assert points is not None
        weights = None if sample.weights is None else self.checked_weights(sample.weights, len(points))
        return Sample(read_only(points), weights, sample.kernel, sample.exact, sample.shared)

    def checked_weights(self, given: Any, count: int) -> Floats:
        """Weights from the sampler or its kernel."""
        with self.choice.running():
            weights = np.asarray(given, float)
        self.choice.expect(
            weights.shape == (count,) and weights.min(initial=0) == 0 and np.isfinite(weights.sum()),
            "give each point one finite weight that is not negative",
        )
        return read_only(weights)

    def _reference_rows(self, draws: Draws) -> Sample:
        assert self.space.locality.table
        rows = self.space.locality.table.rows
        return Sample(read_only(rows[np.sort(draws.rng.permutation(len(rows))[: draws.count])]), shared=True)

    def _label(self, samples: dict[str, Sample]) -> Asking[dict[str, Round]]:
        outputs = {
            name: self._shared_outputs(name, sample) for name, sample in samples.items() if sample.shared
        }
        if own := {name: sample.points for name, sample in samples.items() if not sample.shared}:
            outputs.update(
                zip(own, (yield from self.ledger.ask(self.space, list(own.values()))), strict=True)
            )
        return {name: Round(sample, outputs[name]) for name, sample in samples.items()}

    @cached_property
    def _commons(self) -> tuple[object, Ledger, dict[Hashable, Any]]:
        """The shelf, whose id is in the key, and the shared rounds' points and answers. The run may forget them."""
        key = (id(self.space.shelf), self.space.context)
        return _kept(self.run.labelled, key, lambda: (self.space.shelf, Ledger(), {}))

    def _shared_outputs(self, name: str, sample: Sample) -> Floats:
        """Label a sample for the first instance that needs it, and let the others use its answers."""
        _, ledger, rounds = self._commons
        if name not in rounds:
            known = len(ledger.pages)
            (outputs,) = self.run.finish(ledger.ask(self.space, [sample.points]))
            rounds[name] = outputs, ledger.pages[known:]
        shared: Floats = rounds[name][0]
        self.ledger.pages += rounds[name][1]
        return shared

    def _prepared(self, draws: Draws) -> tuple[Any, list[Page]]:
        ledger = Ledger()

        def predict(rows: Floats) -> Floats:
            return self.run.finish(ledger.ask(self.space, [np.asarray(rows, float)]))[0]

        with self.choice.running():
            sampler = self.sampler.prepare(self.space.locality.table, predict, draws)
        self.choice.expect(hasattr(sampler, "sample"), "return the sampler to use from prepare()")
        return sampler, ledger.pages


def _kept(store: dict[Hashable, Any], key: Hashable, make: Callable[[], _Kept]) -> _Kept:
    """Look something up or make it, keeping only a few, since each row may have a context of its own."""
    found: _Kept | None = store.get(key)
    if found is None:
        if len(store) >= _CONTEXTS:
            store.clear()
        found = store[key] = make()
    return found
