"""Which findings about one instance survive a change of representation."""

from collections.abc import Collection
from typing import Any

import attrs
import numpy as np
import pandas as pd

from irframe.audit._arguments import explainers_for
from irframe.audit._extents import by_unit, credit
from irframe.audit._probe import Probe, seed_for
from irframe.audit._result import Audit, counted
from irframe.composition.discovery import registry
from irframe.engine.inference import LEADING
from irframe.errors import IrframeError, ModelError, PluginError, SpecError, listed
from irframe.explainer import Explainer

_KINDS = ("occluder", "segmenter", "tokeniser", "discretiser")
_SURVIVES = 1 / 3  # of a finding's size, each taken relative to its own explanation's largest
_MINOR = 0.05  # of the largest effect
_BASE = "as given"


def robustness(
    model: Any, instance: Any, data: Any = None, *, changes: Any = None, target: Any = None, **settings: Any
) -> Audit:
    """Explain one instance, then again with one thing changed at a time, and see which leading effects remain.

    changes: mappings of settings, or whole specs as for `compare`. Unless given: another seed, and each other
        installed occluder, segmenter, tokeniser or discretiser that needs no options.
    settings: keywords of `Explainer`.
    """
    base = Explainer(model, data, **settings)
    if changes is not None:
        return findings({_BASE: base} | explainers_for(model, data, changes, settings), instance, target)
    probe = Probe(base, instance)
    spec = probe.spec
    others: dict[str, dict[str, Any]] = {"another seed": {"seed": seed_for(spec.seed)}}
    broken = []
    for kind in (kind for kind in _KINDS if getattr(spec, kind)):
        for name in map(registry().name_of, registry().of_kind(kind)):
            try:
                if base.spec.replace(**{kind: name}).resolve(probe.modality) != spec:
                    others[f"{kind}={name}"] = {kind: name}
            except SpecError:  # it needs options, or does not go with the rest
                continue
            except PluginError as error:
                broken.append(f"Left out {kind}={name}: {error}")
    result = findings({_BASE: base} | explainers_for(model, data, others, settings), instance, target, others)
    return attrs.evolve(result, notes=result.notes + broken)


def findings(
    explainers: dict[str, Explainer], instance: Any, target: Any, optional: Collection[str] = ()
) -> Audit:
    """The first explainer's leading effects, under each of the others. An optional one may fail."""
    base = next(iter(explainers))
    probe = Probe(explainers[base], instance)
    first = probe.explain(target).explanation
    leading = [
        effect
        for effect in first.effects[:LEADING]
        if effect.significant and abs(effect.weight) >= _MINOR * abs(first.effects[0].weight)
    ]
    places = np.array([effect.concept.extent(first.subject) for effect in leading], bool)
    places = places.reshape(len(leading), len(probe.owners))

    sizes, rows, notes = {}, [], []
    for name, explainer in explainers.items():
        try:
            explanation = first if name == base else explainer.explain(instance, target)
        except IrframeError as error:
            if name not in optional or isinstance(error, ModelError):
                raise
            notes.append(f"Left out {name}: {error}")
            continue
        effects = [effect for effect in explanation.effects if effect.significant]
        shared = credit(effects, explanation.subject)
        weights = places @ shared
        sizes[name] = weights / (np.abs([*weights, *by_unit(shared, probe.owners)]).max() or 1)
        for effect, weight, size, own in zip(leading, weights, sizes[name], sizes[base], strict=True):
            rows.append(
                (effect.label, name, weight, size, bool(size * own > 0 and abs(size) >= _SURVIVES * abs(own)))
            )
        if name != base and effects and not (places & effects[0].concept.extent(explanation.subject)).any():
            notes.append(f"With {name}, something else leads: {effects[0].label}.")

    frame = pd.DataFrame(rows, columns=["finding", "change", "weight", "size", "survives"])
    lines = []
    for place, effect in enumerate(leading):
        tried = frame.iloc[place :: len(leading)].iloc[1:]
        lost = tried.loc[~tried["survives"], "change"]
        lines.append(
            (effect.label, effect.weight, f"{len(tried) - len(lost)} of {len(tried)}", "; ".join(lost))
        )
    table = pd.DataFrame(lines, columns=["finding", "weight", "survives", "lost_with"])
    fragile = table["lost_with"] != ""
    return Audit(
        kind="robustness",
        title=f"Which findings survive {counted(len(sizes) - 1, 'change')}",
        tables={"summary": table},
        details={"changes": frame},
        values={"robust": table["finding"][~fragile].tolist(), "fragile": table["finding"][fragile].tolist()},
        notes=[
            "A finding survives if the same pixels, characters or columns keep its sign, and a third of its size "
            "relative to the largest effect."
            if leading
            else "The first explanation has no effect that is clearly not zero.",
            f"Tried: {listed(list(sizes)[1:], 100)}.",
            *notes,
        ],
    )
