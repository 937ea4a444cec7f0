"""Replaying a saved explanation against a model, to see whether it still holds."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec

from irframe.composition.discovery import registry
from irframe.errors import InputError, brief
from irframe.explainer import Explainer
from irframe.results.explanation import Explanation
from irframe.results.parts import Z95, Effect

_ARITHMETIC = 1e-4  # of the outputs' size: what another machine or batch size may change


class Verification(msgspec.Struct, frozen=True, kw_only=True):
    """True if the explanation holds."""

    differences: list[str]
    """Each way in which it no longer holds."""
    notes: list[str]
    """What has changed without affecting it, such as a version."""
    replayed: Explanation

    @property
    def holds(self) -> bool:
        return not self.differences

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        verdict = "The explanation holds." if self.holds else "The explanation does not hold."
        return "\n".join([verdict, *(f"- {line}" for line in self.differences + self.notes)])


def verify(
    explanation: Explanation, model: Any, instance: Any = None, *, data: Any = None, **settings: Any
) -> Verification:
    """Explain again with the recorded spec, and compare.

    A table needs its `data`, and an image its `instance`; a row or a text is taken from the explanation.
    `settings` supply what it could not record: components and derived columns given as Python objects.
    """
    saved = explanation.provenance
    if explanation.modality == "table" and data is None:
        raise InputError("To verify the explanation of a row, give the reference data that it was made with.")
    recorded: dict[str, Any] = {"classes": saved.classes, "outputs": saved.outputs}
    explainer = Explainer(model, data, **explanation.spec.settings() | recorded | settings)
    instance = explanation.subject.restore() if instance is None else instance
    if saved.targets and explanation.target in saved.targets:
        replayed = explainer.explain(instance, list(saved.targets))[saved.targets.index(explanation.target)]
    else:
        replayed = explainer.explain(instance, explanation.target)
    now = registry().versions
    notes = [
        f"It was made with {name} {version}, and replayed with {now.get(name, 'none')}."
        for name, version in saved.versions.items()
        if now.get(name) != version
    ]
    return Verification(differences=list(_differences(explanation, replayed)), notes=notes, replayed=replayed)


def _differences(then: Explanation, now: Explanation) -> Iterator[str]:
    for what in ("data", "instance"):
        if getattr(then.provenance, what) != getattr(now.provenance, what):
            yield f"The {what} is not the same as when it was made."
    slack = _ARITHMETIC * max([abs(then.prediction), *(abs(effect.weight) for effect in then.effects)])
    if then.decision != now.decision:
        yield f"The model decided {brief(then.decision)}, and now decides {brief(now.decision)}."
    if abs(then.prediction - now.prediction) > slack:
        yield f"The model's output was {then.prediction:.6g}, and is now {now.prediction:.6g}."
    for effect in then.effects:
        match = _counterpart(effect, now)
        if match is None and effect.significant and abs(effect.weight) > slack:
            yield f"{effect.label!r} is no longer among the effects."
        elif match and abs(effect.weight - match.weight) > slack + Z95 * math.hypot(
            effect.stderr, match.stderr
        ):
            yield f"The weight of {effect.label!r} was {effect.weight:+.4g}, and is now {match.weight:+.4g}."
    for effect in now.effects:
        if _counterpart(effect, then) is None and effect.significant and abs(effect.weight) > slack:
            yield f"{effect.label!r} is a new effect, of {effect.weight:+.4g}."
    for kind in ("rules", "counterfactuals"):
        current = [part.label for part in getattr(now, kind)]
        for part in getattr(then, kind)[: 1 if kind == "rules" else None]:
            if part.label not in current:
                yield f"{part.label!r} is no longer among the {kind}."


def _counterpart(effect: Effect, other: Explanation) -> Effect | None:
    """A table's label says all, however its condition is put. A word or a part of an image may share its label."""
    namesakes = (each for each in other.effects if each.label == effect.label)
    return next(
        (each for each in namesakes if other.modality == "table" or each.concept == effect.concept), None
    )
