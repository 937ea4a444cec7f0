"""Reading many explanations into a `Summary`."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from msgspec.structs import replace

from irframe.errors import InputError, brief
from irframe.report import wording
from irframe.report.safety import printable
from irframe.report.summary import EFFECTS, INSTANCES, Summary
from irframe.report.view import view_of
from irframe.results.explanation import Explanation
from irframe.results.failure import Failure
from irframe.results.parts import Z95, Threshold


def summarise(explanations: Iterable[Explanation | Failure]) -> Summary:
    """Read explanations once, keeping only their effects, so that a long stream of images fits in memory."""
    if not isinstance(explanations, Iterable):
        raise InputError(
            f"summarise() takes a list or a stream of explanations, not {brief(explanations, 80)}."
        )
    instances: list[tuple[Any, ...]] = []
    effects: list[tuple[Any, ...]] = []
    failures: dict[int, Failure] = {}
    held: dict[str, None] = {}
    thresholds: set[Threshold | None] = set()
    modality, spec, anchored = None, None, True
    for place, each in enumerate(explanations):
        if isinstance(each, Failure):
            failures[place] = each
            continue
        if not isinstance(each, Explanation):
            raise InputError(
                f"Item {place} is {brief(each, 80)}, and summarise() takes only explanations and failures."
            )
        if modality not in (None, each.modality):
            raise InputError(
                f"Item {place} explains {each.modality} and those before it {modality}. Summarise them apart."
            )
        modality, spec = each.modality, each.spec if not instances or each.spec == spec else None
        anchored &= each.anchored
        held |= dict.fromkeys(each.held)
        thresholds.add(each.threshold)
        instances.append((place, *_instance(each)))
        effects += [(place, *effect) for effect in _effects(view_of(each).told)]
    return Summary(
        instances=pd.DataFrame(instances, columns=list(INSTANCES), dtype=object).astype(INSTANCES),
        effects=pd.DataFrame(effects, columns=list(EFFECTS), dtype=object).astype(EFFECTS),
        anchored=anchored,
        failures=failures,
        held=list(held),
        threshold=thresholds.pop() if len(thresholds) == 1 else None,
        modality=modality,
        spec=spec,
    )


def _instance(each: Explanation) -> tuple[Any, ...]:
    key, decision, target, rival = (
        printable(it) if isinstance(it, str) else it
        for it in (each.id, each.decision, each.target, each.rival)
    )
    own = target, each.prediction, wording.output(each)
    other = rival, each.for_rival(each.prediction), wording.output(replace(each, target=each.rival))
    flags = bool(each.warnings), view_of(each).searched(), bool(each.counterfactuals)
    margin = Z95 * max((effect.stderr for effect in each.effects), default=0) if each.shapley else None
    return key, decision, each.fidelity.r2, margin, *flags, *own, *other


def _effects(each: Explanation) -> Iterator[tuple[Any, ...]]:
    view, reasons = view_of(each), {id(effect) for effect in wording.reasons(each)}
    for rank, effect in enumerate(each.effects, 1):
        about = printable(view.topic(effect)), printable(effect.label), view.value(effect)
        reason = id(effect) in reasons
        # A contribution counts whatever its size. Any other weight that is no reason may be mere noise.
        counts = reason or (each.anchored and effect.weight != 0)
        sizes = effect.weight, effect.stderr, *effect.interval
        yield rank, *about, *sizes, reason, counts, view.amount(effect), view.position(effect)
