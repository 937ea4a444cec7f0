"""The audits' only access to the engine: its spaces, samples, fits and batches."""

import copy
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np
from PIL.Image import Image

from irframe.composition.choice import METHODS, Choice, choose
from irframe.engine.ledger import Ledger
from irframe.engine.loop import investigate
from irframe.engine.neighbourhood import Neighbourhood
from irframe.engine.representation import check_cells
from irframe.engine.run import Run
from irframe.errors import InputError, ModelError, SpecError, unknown
from irframe.explainer import Explainer
from irframe.modalities.image.space import ImageSpace
from irframe.modalities.records import fingerprint
from irframe.modalities.table.codecs import codec_for
from irframe.modalities.table.containers import open_table
from irframe.modalities.table.records import saved_name
from irframe.modalities.table.space import TableSpace
from irframe.modalities.text.space import TextSpace
from irframe.models.model import Model
from irframe.results.explanation import Explanation
from irframe.values.arrays import Array, Floats, Ints
from irframe.values.cells import Cell, Evidence, encode
from irframe.values.fitting import Design, Fit
from irframe.values.table import Table

_CHANNELS = 4


class Trace(NamedTuple):
    """An explanation, and what its components were given."""

    explanation: Explanation
    points: Array
    design: Design
    fit: Fit
    evidence: Evidence | None
    rng: np.random.Generator | None
    """The discretiser's generator, as it was handed over."""


class Probe:
    """One instance under one spec. It shares no draws with other probes, so each may have its own seed."""

    def __init__(self, explainer: Explainer, instance: Any, **changes: Any) -> None:
        spaces = copy.copy(explainer.spaces)
        spaces.spec, spaces.resolved = spaces.spec.replace(**changes), {}
        self.explainer, self.instance, self.changes = explainer, instance, changes
        self.space, self.spec = spaces.open(instance)
        self.space.shelf = {}
        self.model = explainer.model
        self.run = Run(self.model, explainer.spec.batch_size)
        self.ledger = Ledger()

    def ask(self, points: Array) -> Floats:
        """The model's outputs. No point is asked about twice."""
        return self.run.finish(self.ledger.ask(self.space, [points]))[0]

    @cached_property
    def own(self) -> Floats:
        """The model's outputs for the instance."""
        outputs: Floats = self.ask(self.space.locality.instance[None])[0]
        return outputs

    def column(self, target: Any) -> int:
        """Which output a target means. None means the predicted class."""
        around = self._around()
        return self.run.finish(around.default_column()) if target is None else self.model.column(target)

    def decisions(self, points: Array, outputs: Floats, column: int) -> Ints | None:
        """The model's decisions for the instance, which comes first, and for points whose outputs are known."""
        points, outputs = np.vstack([self.space.locality.instance, points]), np.vstack([self.own, outputs])
        return self.run.finish(self._around().decide(points, outputs, column))

    def _around(self) -> Neighbourhood:
        around = Neighbourhood(self.space, self.spec, self.run)
        around.own = self.own
        return around

    def changed(self, **changes: Any) -> "Probe":
        return Probe(self.explainer, self.instance, **self.changes | changes)

    def inputs(self, points: Array) -> Any:
        """Points as the model sees them."""
        return self.space.decode([(self.space, points)])

    def sample(self, count: int) -> Neighbourhood:
        """One labelled round of the sampler, with `count` points in all, the instance included."""
        unpiloted = {"discretiser": "quartile"} if self.spec.discretiser else {}
        around = Neighbourhood(
            self.space, self.spec.replace(samples=count, max_queries=None, **unpiloted), self.run
        )
        self.run.finish(around.begin())
        return around

    def explain(self, target: Any) -> Trace:
        """Run the engine's own loop, listening in on the discretiser and the surrogate."""
        if isinstance(target, list | tuple):
            raise ModelError("An audit takes one target=. For several, run it for each.")
        heard: dict[str, Any] = {}
        tapped = filter(None, (self.spec.discretiser, self.spec.surrogate))
        spec = self.spec.replace(
            **{each.kind: attrs.evolve(each, component=_Tap(each, heard)) for each in tapped}
        )
        (explanation,) = self.run.finish(investigate(self.space, spec, target, self.run, heard))
        design, _, fit = heard["surrogate"]
        if design.raw:
            design = attrs.evolve(design, concepts=encode(fit.cells, design.raw.rows), raw=None)
        evidence, rng, _ = heard.get("discretiser", (None, None, None))
        return Trace(explanation, heard["points"], design, fit, evidence, rng)

    def refilled(self, fill: Any, **changes: Any) -> "Probe":
        """The same segments under another occluder, or the same tokens with another text in their place."""
        space = self.space
        if isinstance(space, TextSpace):
            changes["tokeniser"] = _Tokens(space.tokens, fill)
        else:
            assert isinstance(space, ImageSpace)
            changes |= {"segmenter": _Segments(self.owners.reshape(space.shape)), "occluder": fill}
        return self.changed(**changes)

    @cached_property
    def owners(self) -> Ints:
        """For each pixel, character or column of the instance, the unit that it belongs to, or -1."""
        space = self.space
        if isinstance(space, ImageSpace):
            return np.repeat(space.owners, space.lengths)
        if isinstance(space, TextSpace):
            owners = np.full(len(space.text), -1)
            for unit, token in enumerate(space.tokens):
                for start, end in token:
                    owners[start:end] = unit
            return owners
        assert isinstance(space, TableSpace)
        units = {
            saved_name(name): unit
            for codec, unit in zip(space.varied_codecs, space.units, strict=True)
            for name in codec.sources
        }
        return np.array([units.get(name, -1) for name in space.subject().columns])

    def digests(self, masks: Array) -> list[str]:
        """A key for each masked image, which is the same whenever the pixels are."""
        assert isinstance(self.space, ImageSpace)
        return [fingerprint(self.space.occlude(mask[None])) for mask in masks]

    @property
    def table(self) -> Table | None:
        return self.space.locality.table


def instances_of(explainer: Explainer, instances: Any) -> list[Any]:
    """The instances one by one. A lone text, row or image is a list of one."""
    shape = () if explainer.spaces.table else tuple(getattr(instances, "shape", ()))
    lone = isinstance(instances, str | Image) or (len(shape) == 2 and not hasattr(instances, "columns"))
    if len(shape) == 3 and not (lone := shape[2] <= _CHANNELS) and shape[0] <= _CHANNELS:
        raise InputError(f"An array of shape {shape} may be one image or several. Pass a list of images.")
    found = [instances] if lone else list(explainer.spaces.split(instances))
    if not found:
        raise InputError("There are no instances to audit. Give at least one.")
    return found


def seed_for(seed: int, *place: int) -> int:
    """A seed for each instance and rerun: with one seed for all, intervals would leave out sampling noise."""
    return int(np.random.SeedSequence(seed, spawn_key=place).generate_state(1)[0])


def fit_with(surrogate: str, design: Design, top: int) -> Fit:
    """Another surrogate for a neighbourhood, fitted once to all of it."""
    whole = attrs.evolve(design, top=top, replicates=())
    fit: Fit = choose("surrogate", surrogate).component.fit(whole, np.random.default_rng(0))
    return fit


def cells_of(
    discretiser: Choice, evidence: Evidence, rng: np.random.Generator, instance: Floats
) -> list[Cell]:
    """The concepts that a discretiser gives any row, from the same evidence and randomness."""
    with discretiser.running():
        asked = attrs.evolve(evidence, instance=instance)
        cells = list(discretiser.component.discretise(asked, copy.deepcopy(rng)))
    check_cells(cells, evidence.table, instance, discretiser)
    return cells


def plain_table(
    data: Any, model: Model | None, categorical: Iterable[Hashable]
) -> tuple[Table, Floats | None, Ints | None]:
    """Every row, with each column coded on its own; and the model's outputs and decisions for them."""
    data, container = open_table(data)
    if model and model.adapter.columns is not None and set(model.adapter.columns) <= set(container.names):
        container.names = list(model.adapter.columns)
    names = list(map(str, categorical))
    for name in set(names) - set(map(str, container.names)):
        raise SpecError(f"In categorical=: {unknown('column', name, container.names)}")
    frame = container.frame(data, slice(None))
    codecs = [codec_for(frame[name], str(name) in names) for name in container.names]
    rows = np.array([codec.coded for codec in codecs]).T
    table = Table(tuple(codec.column for codec in codecs), rows)
    if model is None:
        return table, None, None
    batch = container.build([codec.decode(codec.coded)[0] for codec in codecs])
    asked = batch, len(frame), None, "row {}".format
    outputs, decider = model.predict(*asked), model.decider()
    verdicts = model.verdicts(*asked) if decider and decider.asks_model else None
    return table, outputs, decider.decide(outputs, verdicts) if decider else None


class _Tap:
    """Stands in for a component, and keeps the arguments and result of its last call."""

    def __init__(self, choice: Choice, heard: dict[str, Any]) -> None:
        self.choice, self.heard = choice, heard

    def __getattr__(self, name: str) -> Any:
        if name == "fit_many":  # it would go round `fit`
            raise AttributeError(name)
        member = getattr(self.choice.component, name)
        if name != METHODS[self.choice.kind]:
            return member

        def call(given: Any, rng: np.random.Generator) -> Any:
            self.heard[self.choice.kind] = given, copy.deepcopy(rng), member(given, rng)
            return self.heard[self.choice.kind][2]

        return call


class _Segments:
    def __init__(self, labels: Ints) -> None:
        self._labels = labels

    def segment(self, image: Floats) -> Ints:
        return self._labels


class _Tokens:
    def __init__(self, tokens: Sequence[Sequence[tuple[int, int]]], mask: str) -> None:
        self._tokens, self.mask = tokens, mask

    def tokenise(self, text: str) -> Sequence[Sequence[tuple[int, int]]]:
        return self._tokens
