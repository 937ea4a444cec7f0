"""The spaces of several parts, side by side: a point has the coordinates of each in turn."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np

from irframe import (
    Answers,
    Array,
    Bools,
    Concept,
    Concepts,
    Effect,
    Floats,
    Ints,
    Locality,
    Oracle,
    Space,
    Spline,
    Stage,
    Subject,
    Task,
    Trace,
    limits,
)
from irframe.api.decisions import Decider
from irframe.api.records import fingerprint
from irframe.errors import ModelError, joined
from irframe_builtins.parts.batches import PartsBatch
from irframe_builtins.parts.members import Layout, Member
from irframe_builtins.parts.narrowing import narrowed
from irframe_builtins.parts.records import Form, Found, InPart, Part, Parts, Totals, title
from irframe_builtins.text.space import TextSpace


@attrs.frozen
class _Aside:
    """A point that only one member's space can read, such as a text that was cut short. The other parts are whole."""

    member: int
    values: list[Any]
    dtype: str


class PartsSpace(Space, Concepts):
    coarser = "Freeze some parts, or cut them more coarsely, as with tokeniser='sentences'."

    def __init__(self, members: Sequence[Member], form: Form) -> None:
        self.form = form
        self._join(members)

    def _join(self, members: Sequence[Member]) -> None:
        self.members, spaces = members, [member.space for member in members]
        self.starts = np.cumsum([0, *(len(member.free) for member in members)]).tolist()
        """Where each member's coordinates begin."""
        self.places = [(place, at) for place, member in enumerate(members) for at in member.varied]
        """Each concept's member, and its number there."""
        limits.check("concepts in all the parts", len(self), limits.COLUMNS, self.coarser)
        units: list[int] = []
        for member in members:
            own = np.unique(member.space.units[member.free], return_inverse=True)[1]
            units += (own + max(units, default=-1) + 1).tolist()
        self.units = np.array(units, np.intp)
        self.locality = Locality(np.ones(len(units), bool), geometry_of=Layout(members))

        varied = [member.space for member in members if member.varied]
        self.first_round = max(256, 4 * len(self))
        self.budget = max(
            1024 if len(self) <= 10 else 512,
            4 * len(self) + 1,
            *(each.budget for each in varied if len(each.units) > 10),
        )
        self.reserve = sum(space.reserve for space in varied)
        keys = tuple((member.key, type(member.space), member.space.batch_key) for member in members)
        self.batch_key = None if any(key is None for *_, key in keys) else (self.form, keys)
        self.batch_size = min(space.batch_size for space in spaces)
        self.input_bytes = sum(space.input_bytes for space in spaces)
        self.warnings = tuple(self.named(each, text) for each in members for text in each.space.warnings)
        self.held = tuple(
            name
            for each in members
            for name in (
                [self.title(each)] if each.frozen else [self.named(each, text) for text in each.space.held]
            )
        )

    def with_member(self, place: int, space: Space) -> Self:
        """This space with another for one of its parts."""
        twin = copy.copy(self)
        twin._join(
            [attrs.evolve(each, space=space) if at == place else each for at, each in enumerate(self.members)]
        )
        return twin

    def named(self, member: Member, text: str) -> str:
        return f"{self.title(member)}: {text}"

    def title(self, member: Member) -> str:
        return title(member.key)

    def wrapped(self, member: Member, concept: Concept) -> Concept:
        return InPart(member.key, concept)

    def apart(self, points: Array) -> list[Array]:
        """Each member's own points."""
        if points.dtype != object:
            return [
                member.points(points[:, start : start + len(member.free)])
                for member, start in zip(self.members, self.starts, strict=False)
            ]
        own = [np.tile(member.space.locality.instance, (len(points), 1)) for member in self.members]
        own[points[0, 0].member] = np.array([each.values for each in points[:, 0]], points[0, 0].dtype)
        return own

    def inputs_apart(self, points: Array) -> list[Array]:
        """As `apart`, but only the instance has a text's unread end, which could slide into view as other parts go."""
        own = self.apart(points)
        for place, member in enumerate(self.members):
            if isinstance(space := member.space, TextSpace) and space.read - space.skipped < len(space.text):
                texts = np.array(space.inputs(own[place]), object)
                others = self.locality.differs(points).any(axis=1) if points.dtype != object else True
                texts[(texts == space.text) & others] = space.text[space.skipped : space.read]
                own[place] = texts[:, None]
        return own

    def lifted(self, place: int, points: Array) -> Array:
        """One member's points as this space's, with the other parts as they are in the instance."""
        member, start = self.members[place], self.starts[place]
        if points.dtype != member.space.locality.instance.dtype:
            return np.array([[_Aside(place, each, points.dtype.str)] for each in points.tolist()], object)
        whole = np.tile(self.locality.instance, (len(points), 1))
        whole[:, start : start + len(member.free)] = points[:, member.free]
        return whole

    def decode(self, parts: Sequence[tuple[Self, Array]]) -> Any:
        cut = [(space.members, space.inputs_apart(points)) for space, points in parts]
        batches = [
            member.space.decode([(members[place].space, own[place]) for members, own in cut])
            for place, member in enumerate(self.members)
        ]
        return PartsBatch(self.form, [member.key for member in self.members], batches)

    def validate_points(self, points: Array) -> Array | None:
        return points.astype(bool, copy=False) if np.isin(points, (0, 1)).all() else None

    def concepts(self, pilot: Answers | None) -> Concepts:
        return self

    def baseline_points(self) -> Array:
        return ~self.locality.instance[None]

    def subject(self, point: Array | None = None) -> Subject:
        points = (
            [None] * len(self.members) if point is None else [each[0] for each in self.apart(point[None])]
        )
        pairs = zip(self.members, points, strict=True)
        return Parts(
            [Part(each.key, each.modality, each.space.subject(own), each.masked) for each, own in pairs],
            self.form,
        )

    def fingerprint(self) -> str:
        return fingerprint(repr([(member.key, member.space.fingerprint()) for member in self.members]))

    def changes(self, point: Array) -> list[str]:
        pairs = zip(self.members, self.apart(point[None]), strict=True)
        return [f"{text} in {title(each.key)}" for each, own in pairs for text in each.space.changes(own[0])]

    def describe(self, point: Array) -> str:
        changed = [
            f"{title(member.key)} as {member.space.describe(own[0])}"
            for member, own in zip(self.members, self.apart(point[None]), strict=True)
            if own.dtype == object or member.space.locality.differs(own[0]).any()
        ]
        return f"the instance with {joined(changed)}" if changed else "the instance itself"

    def reveals(self, text: str) -> bool:
        return any(member.space.reveals(text) for member in self.members)

    def probe(self, oracle: Stage, budget: int) -> Task[Space]:
        try:
            yield from oracle.outputs(self.locality.instance[None])
        except ModelError as error:
            error.args = (self.refusal(str(error)),)
            raise
        refined, sharing = self, max(1, sum(bool(each.space.data_fingerprint) for each in self.members))
        for place, member in enumerate(self.members):
            if member.varied:
                # A table's estimator needs most of a small budget for its references and its sample.
                share = 4 if member.masked and self.locality.table else sharing
                space = yield from member.space.probe(_Alone(oracle, self, place), budget // share)
                refined = refined if space is member.space else refined.with_member(place, space)
        return refined

    def follow_up(self, trace: Trace, oracle: Oracle, budget: int) -> Task[dict[str, Any]]:
        totals, found, whole = [], [], dict[str, Any]()
        for place, member in enumerate(self.members):
            if member.frozen:
                continue
            weight, error = trace.total(self._concepts_of(place))
            totals.append(
                Effect(label=self.title(member), weight=weight, stderr=error, concept=InPart(member.key))
            )
            if member.varied:
                alone = _Alone(oracle, self, place)
                fields = yield from member.space.follow_up(self.trace_of(place, trace), alone, budget)
                found += [Found(member.key, fields["details"])] if fields.get("details") else []
                whole |= {"formula": None} if fields.get("formula", True) is None else {}
        return whole | {"details": Totals(totals, found)}

    def trace_of(self, place: int, trace: Trace) -> Trace:
        """A trace of the whole as one member's space knows it."""
        member, own = self.members[place], self._concepts_of(place)
        weights = np.zeros((1 + len(trace.fit.refits), len(member.concepts)))
        weights[:, member.varied] = np.vstack([trace.fit.weights, trace.fit.refits])[:, own]
        order = np.array([at for of, at in map(self.places.__getitem__, trace.order) if of == place], np.intp)
        fit = attrs.evolve(trace.fit, weights=weights[0], refits=weights[1:], used=order, formula=None)
        explanation = narrowed(trace.explanation, member.key)
        return Trace(explanation, member.space, member.concepts, trace.design, fit, order)

    def __len__(self) -> int:
        return len(self.places)

    def encode(self, points: Array) -> Bools:
        pairs = zip(self.members, self.apart(points), strict=True)
        return np.hstack([each.concepts.encode(own)[:, each.varied] for each, own in pairs])

    def coordinates(self, index: int) -> list[int]:
        place, at = self.places[index]
        member = self.members[place]
        found: list[int] = (
            self.starts[place] + member.free.searchsorted(member.concepts.coordinates(at))
        ).tolist()
        return found

    def label(self, index: int) -> str:
        member, at = self._concept(index)
        return self.named(member, member.concepts.label(at))

    def record(self, index: int) -> Concept:
        member, at = self._concept(index)
        return self.wrapped(member, member.concepts.record(at))

    def record_spline(self, spline: Spline) -> Concept:
        place = int(np.searchsorted(self.starts, spline.column, "right")) - 1
        member = self.members[place]
        column = int(member.free[spline.column - self.starts[place]])
        return self.wrapped(member, member.concepts.record_spline(attrs.evolve(spline, column=column)))

    def phrases(self, path: Sequence[tuple[int, bool]]) -> list[str]:
        steps = [(*self._concept(index), present) for index, present in path]
        return [
            self.named(member, member.concepts.phrases([(at, present)])[0]) for member, at, present in steps
        ]

    def _concept(self, index: int) -> tuple[Member, int]:
        place, at = self.places[index]
        return self.members[place], at

    def _concepts_of(self, place: int) -> Ints:
        return np.flatnonzero([of == place for of, _ in self.places])

    def refusal(self, reason: str) -> str:
        """The likeliest causes are a function that wants one instance at a time, and a list of instances."""
        keys = [member.key for member in self.members]
        return (
            f"Cannot explain this {self.form} as several inputs. {reason.rstrip('.')}. It was given a {self.form} "
            f"with a batch for each of the {len(keys)} parts, as in batch[{keys[0]!r}]."
            + " For several instances, use explain_many."
            * (self.form != "dict")
        )


@attrs.frozen
class _Alone:
    """The model as one member sees it, with the other parts as they are in the instance."""

    whole: Any
    space: PartsSpace
    place: int

    @property
    def queries(self) -> int:
        return int(self.whole.queries)

    def outputs(self, points: Array) -> Task[Floats]:
        outputs: Floats = yield from self.whole.outputs(self.space.lifted(self.place, points))
        return outputs

    def in_units(self, outputs: Floats) -> Floats:
        return np.asarray(self.whole.in_units(outputs))

    def decisions(self, points: Array, outputs: Floats, column: int | None) -> Task[Ints | None]:
        made: Ints | None = yield from self.whole.decisions(
            self.space.lifted(self.place, points), outputs, column
        )
        return made

    def decider(self, column: int | None) -> Decider | None:
        decider: Decider | None = self.whole.decider(column)
        return decider

    def columns(self) -> Task[list[int]]:
        return list((yield from self.whole.columns()))

    def explain(self, queries: int) -> Task[list[Trace]]:
        return [self.space.trace_of(self.place, each) for each in (yield from self.whole.explain(queries))]
