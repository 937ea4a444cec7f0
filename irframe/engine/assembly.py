"""Putting a finished fit into an `Explanation`."""

import numpy as np

from irframe.composition.discovery import BUILT_IN, registry
from irframe.engine.diagnosis import diagnose, tie_warnings
from irframe.engine.fitting import Fitted, pairs_of
from irframe.engine.inference import stderr
from irframe.engine.ledger import Asking
from irframe.engine.neighbourhood import Neighbourhood
from irframe.engine.rules import read_tree
from irframe.hookspecs import KINDS
from irframe.modalities.records import plain
from irframe.results.explanation import Explanation, Stop
from irframe.results.parts import Counterfactual, Effect, Interaction, Provenance, Threshold, Tie

_RIVALS = 5


def assemble(
    around: Neighbourhood,
    fitted: Fitted,
    stopped: Stop,
    counterfactuals: list[Counterfactual],
    together: list[int] | None,
    notes: list[str],
) -> Asking[Explanation]:
    """`together` lists the outputs that were asked for at once, and `notes` are further warnings."""
    model, concepts, ranking, column = around.run.model, fitted.concepts, fitted.ranking, fitted.design.column
    order = ranking.order
    effects = [
        Effect(label=concepts.label(index), weight=weight, stderr=error, concept=concepts.record(index))
        for index, weight, error in zip(
            order.tolist(), ranking.weights[order].tolist(), ranking.stderrs[order].tolist(), strict=True
        )
    ]
    prediction, intercept = float(around.own[column]), float(fitted.fit.intercept)
    surrogate = intercept + sum(effect.weight for effect in effects)
    interactions = _interactions(around, fitted)
    fidelity, warnings = yield from diagnose(around, fitted, surrogate, bool(interactions))
    ties = _ties(fitted)
    if stopped == "budget":
        warnings.append(
            f"The leading effects had not settled after {len(around.ledger):,} queries. "
            "A higher max_queries would narrow their intervals."
        )
    decider, decision = model.decider(column), (yield from around.decision(column))
    decisions = (yield from around.decide(around.points, around.outputs, column)) if fitted.fit.tree else None
    tree, rules = read_tree(fitted, decider, decisions) if fitted.fit.tree else ([], [])
    cut_off = (
        decider.cut_off if decider and (model.threshold is not None or model.adapter.threshold) else None
    )
    if tree and decider and not counterfactuals:
        warnings.append("No change was found that flips the model's decision.")
    return Explanation(
        target=plain(model.label(column)),
        prediction=prediction,
        units=model.units,
        decision=None if decider is None or decision is None else plain(decider.labels[decision]),
        threshold=cut_off
        and Threshold(target=plain(model.label(cut_off.column)), value=float(cut_off.value)),
        intercept=intercept,
        effects=effects,
        remainder=prediction - surrogate,
        interactions=interactions,
        fidelity=fidelity,
        queries=len(around.ledger),
        stopped=stopped,
        ties=ties,
        held=around.space.held,
        warnings=[*around.space.warnings, *notes, *warnings, *tie_warnings(ties, effects)],
        tree=tree,
        rules=rules,
        counterfactuals=counterfactuals,
        subject=around.space.subject(),
        spec=around.spec,
        provenance=_provenance(around, together),
    )


def _interactions(around: Neighbourhood, fitted: Fitted) -> list[Interaction]:
    assert around.spec.surrogate
    concepts = fitted.concepts
    pairs = []
    for pair in pairs_of(fitted, around.spec.surrogate):
        first, second = sorted(map(int, pair.concepts))
        labels = concepts.label(first), concepts.label(second)
        pairs.append(
            Interaction(
                label=" & ".join(labels),
                labels=labels,
                concepts=(concepts.record(first), concepts.record(second)),
                weight=float(pair.weight),
                stderr=float(stderr(pair.refits)),
                alone=_alone(fitted, first, second),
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


def _provenance(around: Neighbourhood, together: list[int] | None) -> Provenance:
    model, versions = around.run.model, registry().versions
    providers = [BUILT_IN, *(choice.provider for kind in KINDS if (choice := getattr(around.spec, kind)))]
    return Provenance(
        versions={name: versions[name] for name in providers if name in versions},
        model=model.adapter.name,
        instance=around.space.fingerprint(),
        data=around.space.data_fingerprint,
        classes=None if model.given_classes is None else tuple(map(plain, model.given_classes)),
        outputs=model.given_outputs,
        targets=None if together is None else tuple(plain(model.label(column)) for column in together),
    )
