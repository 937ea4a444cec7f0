"""Putting a finished fit into an `Explanation`."""

import numpy as np

from irframe.api.choice import Choice
from irframe.api.records import saved_value
from irframe.api.space import Task
from irframe.composition.discovery import BUILT_IN, registry
from irframe.composition.spec import Spec
from irframe.engine.diagnosis import diagnose, tie_warnings
from irframe.engine.fitting import Fitted, pairs_of
from irframe.engine.inference import stderr
from irframe.engine.oracle import Oracle
from irframe.engine.responses import Scored
from irframe.engine.rules import read_tree
from irframe.results.explanation import Explanation, Stop
from irframe.results.parts import (
    Counterfactual,
    Effect,
    Interaction,
    Provenance,
    SavedFormula,
    Term,
    Threshold,
    Tie,
)

_RIVALS = 5


def assemble(
    oracle: Oracle,
    fitted: Fitted,
    spec: Spec,
    modality: str,
    stopped: Stop,
    searched: tuple[list[Counterfactual], list[str]],
    together: list[int] | None,
    by_default: bool,
) -> Task[Explanation]:
    """`together` lists the outputs that were asked for at once, and `by_default` says that none was."""
    assert spec.surrogate
    model, space, around, fit = oracle.model, oracle.space, fitted.around, fitted.fit
    concepts, ranking, column = fitted.concepts, fitted.ranking, fitted.design.column
    order = ranking.order
    effects = [
        Effect(label=concepts.label(index), weight=weight, stderr=error, concept=concepts.record(index))
        for index, weight, error in zip(
            order.tolist(), ranking.weights[order].tolist(), ranking.stderrs[order].tolist(), strict=True
        )
    ]
    prediction, intercept = fitted.design.prediction, float(fit.intercept)
    total = intercept + sum(effect.weight for effect in effects)
    whole = np.ones((1, len(concepts))), space.locality.instance[None]
    surrogate = float(fit.formula.predict(*whole)[0]) if fit.formula else total
    interactions, ties = _interactions(fitted, spec.surrogate), _ties(fitted)
    fidelity, warnings = yield from diagnose(oracle, fitted, surrogate, bool(interactions))
    if largest := by_default and not model.decider() and len(around.own) > 1:
        note = (
            f"Of the model's {len(around.own)} values, the largest is explained. Choose another with target=."
        )
        warnings.insert(0, note)
    if stopped == "budget":
        warnings.append(
            f"The leading effects had not settled after {oracle.queries:,} queries. "
            "A higher max_queries would narrow their intervals."
        )
    # Contributions over an image or a text are read as a map, so their order is no cause for a warning.
    mapped = spec.surrogate.can.anchored and not fit.shapley
    tied = tie_warnings([tie for tie in ties if tie.rivals or not mapped], effects, fit.shapley)
    counterfactuals, none_found = searched
    warnings += none_found
    decider, decision = model.decider(column), (yield from oracle.decision(around.own, column))
    stated = decider.cut_off if decider and (model.threshold is not None or model.adapter.threshold) else None
    tree, rules = yield from read_tree(oracle, fitted)
    return Explanation(
        id=space.id,
        modality=modality,
        target=saved_value(model.label(column)),
        response=model.response(column) if isinstance(model, Scored) else None,
        rival=saved_value(model.label(1 - column)) if model.probabilities and model.width == 2 else None,
        prediction=prediction,
        units=model.units,
        decision=None if decider is None or decision is None else saved_value(decider.labels[decision]),
        threshold=stated
        and Threshold(target=saved_value(model.label(stated.column)), value=float(stated.value)),
        anchored=spec.surrogate.can.anchored,
        shapley=fit.shapley,
        intercept=intercept,
        effects=effects,
        remainder=prediction - total,
        interactions=interactions,
        formula=_formula(fitted),
        fidelity=fidelity,
        queries=oracle.queries,
        stopped=stopped,
        ties=ties,
        held=space.held,
        warnings=[*space.warnings, *warnings, *tied],
        tree=tree,
        rules=rules,
        counterfactuals=counterfactuals,
        subject=space.subject(),
        spec=spec,
        provenance=_provenance(oracle, spec, modality, together, largest),
    )


def _formula(fitted: Fitted) -> SavedFormula | None:
    if not (formula := fitted.fit.formula):
        return None
    terms = [
        Term(concepts=tuple(map(fitted.concepts.record, members)), weight=float(weight), any=either)
        for either, kind in ((False, formula.terms), (True, formula.alternatives))
        for members, weight in kind.items()
    ]
    terms += [
        Term(concepts=(fitted.concepts.record_spline(spline),), weight=1.0) for spline in formula.splines
    ]
    return SavedFormula(intercept=float(formula.intercept), terms=terms, link=formula.link)


def _interactions(fitted: Fitted, surrogate: Choice) -> list[Interaction]:
    concepts = fitted.concepts
    pairs = []
    for pair in pairs_of(fitted, surrogate):
        first, second = sorted(map(int, pair.concepts))
        alone = pair.alone if not pair.alone or first == pair.concepts[0] else pair.alone[::-1]
        labels = concepts.label(first), concepts.label(second)
        pairs.append(
            Interaction(
                label=" & ".join(labels),
                labels=labels,
                concepts=(concepts.record(first), concepts.record(second)),
                weight=float(pair.weight),
                stderr=float(stderr(pair.refits)),
                alone=alone or _alone(fitted, first, second),
            )
        )
    return pairs


def _alone(fitted: Fitted, first: int, second: int) -> tuple[float, float] | None:
    """The effect of each of two concepts where the other is absent, with the rest of the surrogate taken off."""
    others = np.setdiff1d(fitted.fit.used, [first, second])
    rest = fitted.design.target - fitted.encoded[:, others] @ fitted.fit.weights[others]
    cases = fitted.encoded[:, first] + 2 * fitted.encoded[:, second]
    totals, masses = (np.bincount(cases, fitted.design.weights * each, 4) for each in (rest, 1))
    if not masses.all():
        return None
    neither, one, other, _ = (totals / masses).tolist()
    return one - neither, other - neither


def _ties(fitted: Fitted) -> list[Tie]:
    ranking = fitted.ranking
    ties = [Tie(ranks=tuple(place + 1 for place in run)) for run in ranking.ties]
    winners, rivals = ranking.contested
    if winners.size and rivals.size:
        ranks = np.flatnonzero((ranking.order[:, None] == winners).any(axis=1)) + 1
        ties.append(
            Tie(
                ranks=tuple(ranks.tolist()),
                rivals=tuple(map(fitted.concepts.label, rivals[:_RIVALS].tolist())),
            )
        )
    return ties


def _provenance(
    oracle: Oracle, spec: Spec, modality: str, together: list[int] | None, largest: bool
) -> Provenance:
    model, versions = oracle.model, registry().versions
    providers = [BUILT_IN, registry().find("modality", modality).provider]
    adapter = f"{type(model.adapter).__module__}:{type(model.adapter).__qualname__}"
    providers += [entry.provider for entry in registry().of_kind("adapter") if entry.target == adapter]
    providers += [each.provider for each in spec.settings().values() if isinstance(each, Choice)]
    return Provenance(
        versions={name: versions[name] for name in providers if name in versions},
        model=model.adapter.name,
        instance=oracle.space.fingerprint(),
        data=oracle.space.data_fingerprint,
        classes=None if model.given_classes is None else tuple(map(saved_value, model.given_classes)),
        outputs=model.given_outputs,
        largest=largest,
        targets=None if together is None else tuple(saved_value(model.label(column)) for column in together),
    )
