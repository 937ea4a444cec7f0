"""One instance under one spec, for the audits to explain, sample around and ask about."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
from PIL.Image import Image

from irframe.api.adapter import built
from irframe.api.arrays import Array, Floats, Ints
from irframe.engine.loop import Trace
from irframe.engine.neighbourhood import Neighbourhood
from irframe.engine.rounds import Rounds
from irframe.errors import InputError
from irframe.explainer import Explainer

_CHANNELS = 4


class Probe:
    def __init__(self, explainer: Explainer, instance: Any, **changes: Any) -> None:
        self.explainer, self.instance, self.changes = explainer, instance, changes
        self.space, self.spec, self.modality = explainer.engine.open(instance, **changes)
        self.table = self.space.locality.table
        self._oracle, self._finish = explainer.engine.oracle(self.space), explainer.engine.scheduler().finish

    def changed(self, **changes: Any) -> "Probe":
        return Probe(self.explainer, self.instance, **self.changes | changes)

    def refilled(self, fill: Any, **changes: Any) -> "Probe":
        """The same segments under another occluder, or the same tokens with another text in their place."""
        return self.changed(**self.space.refilled(fill) | changes)

    def explain(self, target: Any) -> Trace:
        return self.explainer.trace(self.instance, target, **self.changes)

    def ask(self, points: Array) -> Floats:
        """The model's outputs. No point is asked about twice."""
        return self._finish(self._oracle.outputs(points))

    def in_units(self, outputs: Floats) -> Floats:
        return self._oracle.in_units(outputs)

    @cached_property
    def own(self) -> Floats:
        """The model's outputs for the instance."""
        return self._finish(self._oracle.own())

    @cached_property
    def owners(self) -> Ints:
        return self.space.owners()

    def column(self, target: Any) -> int:
        return self._finish(self._oracle.column(self.own, target))

    def decisions(self, points: Array, outputs: Floats, column: int | None) -> Ints | None:
        """The model's decisions for the instance, which comes first, and for points whose outputs are known."""
        points, outputs = np.vstack([self.space.locality.instance, points]), np.vstack([self.own, outputs])
        return self._finish(self._oracle.decisions(points, outputs, column))

    def inputs(self, points: Array) -> Any:
        """Points as the model sees them."""
        return built(self.space.decode([(self.space, points)]))

    def sample(self, count: int) -> Neighbourhood:
        """One labelled round of the sampler, with `count` points in all, the instance included."""
        unpiloted = self.changed(discretiser="quartile") if self.space.piloted else self
        spec = self.spec.replace(samples=count, max_queries=None)
        space = copy.copy(unpiloted.space)
        space.reserve = 0  # nothing follows
        return self._finish(Rounds(self.explainer.engine.oracle(space), spec).begin())


def instances_of(explainer: Explainer, instances: Any) -> list[Any]:
    """The instances one by one. A lone text, row or image is a list of one."""
    shape = () if explainer.engine.has_data else tuple(getattr(instances, "shape", ()))
    lone = isinstance(instances, str | Image) or (len(shape) == 2 and not hasattr(instances, "columns"))
    if len(shape) == 3 and not (lone := shape[2] <= _CHANNELS) and shape[0] <= _CHANNELS:
        raise InputError(f"An array of shape {shape} may be one image or several. Pass a list of images.")
    found = [instances] if lone else list(explainer.engine.split(instances))
    if not found:
        raise InputError("There are no instances to audit. Give at least one.")
    return found


def seed_for(seed: int, *place: int) -> int:
    """A seed for each instance and rerun: with one seed for all, intervals would leave out sampling noise."""
    return int(np.random.SeedSequence(seed, spawn_key=place).generate_state(1)[0])
