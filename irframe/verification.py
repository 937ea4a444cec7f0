"""Replaying a saved explanation against a model, to see whether it still holds."""

import math
from typing import Any

import msgspec
from msgspec.structs import replace

from irframe.composition.modalities import installed
from irframe.errors import InputError
from irframe.explainer import Explainer
from irframe.results.comparison import ARITHMETIC, Comparison
from irframe.results.explanation import Explanation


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
    if explanation.provenance.data is not None and data is None:
        raise InputError("To verify this explanation, give the reference data that it was made with.")
    return replay(explanation, Explainer(model, data, **recorded_settings(explanation) | settings), instance)


def recorded_settings(explanation: Explanation) -> dict[str, Any]:
    """The keywords of the `Explainer` that made an explanation."""
    made = explanation.provenance
    known = installed().get(explanation.modality)
    return {
        **explanation.spec.settings(),
        **(known.formerly.get(made.versions.get("irframe", ""), {}) if known else {}),
        "modality": explanation.modality,
        "classes": made.classes,
        "outputs": made.outputs,
    }


def replay(explanation: Explanation, explainer: Explainer, instance: Any = None) -> Verification:
    """As `verify`, with an explainer that can serve many explanations."""
    target, together = explanation.target, explanation.provenance.targets or ()
    if restored := instance is None:
        instance = explanation.subject.restore()
    if target in together:
        replayed = explainer.explain(instance, list(together))[together.index(target)]
    else:
        replayed = explainer.explain(instance, None if explanation.provenance.largest else target)
    confirmed = _confirms_counterfactuals(explanation, replayed, explainer)
    expected = replace(replayed, counterfactuals=explanation.counterfactuals) if confirmed else replayed
    comparison = Comparison(explanation, expected, restored)
    notes = comparison.notes + confirmed * [
        "This version finds other counterfactuals. The model confirms these."
    ]
    return Verification(differences=comparison.differences, notes=notes, replayed=replayed)


def _confirms_counterfactuals(then: Explanation, now: Explanation, explainer: Explainer) -> bool:
    """Whether another version's search found other counterfactuals, for which the model answers as they say."""
    saved = then.counterfactuals
    if then.provenance.versions == now.provenance.versions or not saved:
        return False
    if [each.subject for each in saved] == [each.subject for each in now.counterfactuals]:
        return False
    anonymous = {"id": None} if then.id is not None else {}  # a counterfactual is nobody's row
    answers = (explainer.trace(each.instance, then.target, **anonymous).explanation for each in saved)
    return all(
        now.decision != answer.decision == each.decision
        and math.isclose(answer.prediction, each.prediction, rel_tol=ARITHMETIC)
        for each, answer in zip(saved, answers, strict=True)
    )
