"""Several specs on the same instances."""

import time
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irframe.api.arrays import Floats
from irframe.audit._arguments import explainers_for, several, whole_number
from irframe.audit._extents import agreement
from irframe.audit._in_sample import in_sample
from irframe.audit._probe import Probe, instances_of, seed_for
from irframe.audit._referee import GRID, Referee, neutral_fills
from irframe.audit._result import Audit
from irframe.audit._robustness import findings
from irframe.audit._verdict import judge
from irframe.composition.modalities import installed
from irframe.engine.loop import Trace
from irframe.errors import InputError, SpecError
from irframe.explainer import Explainer
from irframe.report.progress import progress_bar

_FRESH_ROWS, _FRESH_MASKS = 1024, 128
_MOST_CONCEPTS = 100  # for the in-sample measures


class _Run(NamedTuple):
    probe: Probe
    trace: Trace
    measures: dict[str, float]


def compare(
    model: Any,
    instances: Any,
    data: Any = None,
    *,
    specs: Any = ("default", "lime"),
    target: Any = None,
    reruns: int = 1,
    fresh: int | None = None,
    fills: Any = None,
    sizes: Any = None,
    progress: bool | None = None,
    **settings: Any,
) -> Audit:
    """Score each spec on each instance, and prefer one by the out-of-sample measures. It is the result's `spec`.

    One instance gives no intervals, so the result is then `robustness` to a change from the first spec.

    specs: a list, or a mapping from names, of `Spec`s, presets, TOML files, mappings of settings or "default".
        The others are measured against the first.
    reruns: further explanations of each instance, with other seeds, to measure agreement.
    fresh: how many new points come from each contender's sampler.
    fills: occluders, or words in place of tokens, for the out-of-sample measures. No contender may use them.
    sizes: the numbers of concepts K to try for the in-sample measures. The one with the best hit_gL counts.
    settings: keywords of `Explainer`, for all the specs.
    """
    explainers = explainers_for(model, data, specs, settings)
    if len(explainers) < 2:
        raise SpecError("A comparison needs two or more specs, as in specs=['default', 'lime'].")
    if len({each.spec.units for each in explainers.values()}) > 1:
        raise SpecError("The specs differ in units=, so their scores cannot be compared. Give all the same.")
    first = next(iter(explainers.values()))
    instances, reruns = instances_of(first, instances), whole_number("reruns", reruns, 0)
    usual = _FRESH_MASKS if data is None else _FRESH_ROWS
    fresh = usual if fresh is None else whole_number("fresh", fresh, 16)
    sizes = None if sizes is None else [whole_number("sizes", size, 1) for size in several("sizes", sizes)]
    if len(instances) == 1:
        return findings(explainers, instances[0], target)
    if data is None and len({isinstance(instance, str) for instance in instances}) > 1:
        raise InputError("The instances mix text and images. Compare one kind at a time.")
    probes = {name: Probe(explainer, instances[0]) for name, explainer in explainers.items()}
    if any(installed()[probe.modality].generic for probe in probes.values()):
        raise InputError(
            "Specs cannot be scored on instances of several inputs. Use the audit robustness on one."
        )
    if any(
        probe.space.subject().view for probe in probes.values()
    ):  # words have no place among whole columns
        explainers = explainers_for(model, data, specs, settings | {"text": []})
        probes = {name: Probe(explainer, instances[0]) for name, explainer in explainers.items()}
    resolved = {name: probe.spec for name, probe in probes.items()}
    fills = neutral_fills(resolved.values(), None if fills is None else several("fills", fills))

    tops, tables = _equal_tops(probes), []
    with progress_bar("instances", len(instances), progress) as advance:
        for place, instance in enumerate(instances):
            unused, *seeds = (seed_for(first.spec.seed, place, run) for run in range(reruns + 2))
            runs = {
                name: _runs(each, instance, target, seeds, tops.get(name, {}))
                for name, each in explainers.items()
            }
            referee = Referee(
                {name: run.probe for name, run in runs.items()},
                {name: run.trace.explanation for name, run in runs.items()},
                next(iter(runs.values())).trace.design.column,
                fills,
                unused,
            )
            for name, fidelity in referee.fresh(fresh).items():
                parts = _scores(runs[name], fidelity, referee.curves(name), sizes)
                tables.append([part.assign(instance=place, spec=name) for part in parts])
            advance(1)

    scores, by_size, curves = (pd.concat(parts, ignore_index=True) for parts in zip(*tables, strict=True))
    curves = curves.groupby(["spec", "share"], sort=False)[["deletion", "insertion"]].mean().reset_index()
    return judge({"instances": scores, "sizes": by_size, "curves": curves}, resolved, fills)


def _equal_tops(probes: dict[str, Probe]) -> dict[str, dict[str, int]]:
    """A row's contributions list every column, and would win by that alone. Unless they have a `top` of their own,
    they get the largest of the other kinds of spec.
    """
    listing_all, tops = [], []
    for name, probe in probes.items():
        assert probe.spec.surrogate and probe.spec.top
        if not (probe.table and probe.spec.surrogate.can.anchored):
            tops.append(probe.spec.top)
        elif probe.explainer.spec.top is None:
            listing_all.append(name)
    return {name: {"top": max(tops)} for name in listing_all if tops}


def _scores(
    run: _Run, fidelity: dict[str, float], curves: dict[str, Floats], sizes: list[int] | None
) -> list[pd.DataFrame]:
    """For one spec and instance: a row of all measures, the in-sample ones at each size, and the curves."""
    design = run.trace.design
    assert design.points is not None
    decisions = run.probe.decisions(
        design.points, run.probe.explainer.model.from_units(design.outputs), design.column
    )
    fits = [
        {"K": size, **in_sample(design, run.probe.in_units(run.probe.own), decisions, size)}
        for size in sizes or [min(design.top, _MOST_CONCEPTS)]
    ]
    best = min(fits, key=lambda fit: fit.get("hit_gL", np.inf)) | ({} if sizes else {"K": np.nan})
    areas = {kind: float(np.trapezoid(curve, GRID)) for kind, curve in curves.items()}
    areas["ranking"] = areas["insertion"] - areas["deletion"]
    measures = fidelity | areas | run.measures | best
    return [pd.DataFrame([measures]), pd.DataFrame(fits), pd.DataFrame({"share": GRID, **curves})]


def _runs(
    explainer: Explainer, instance: Any, target: Any, seeds: list[int], changes: dict[str, int]
) -> _Run:
    """The first run, with what all of them cost and how well they agree."""
    runs, seconds = [], []
    for seed in seeds:
        started = time.perf_counter()
        probe = Probe(explainer, instance, seed=seed, **changes)
        runs.append((probe, probe.explain(target)))
        seconds.append(time.perf_counter() - started)
    explanations = [trace.explanation for _, trace in runs]
    overlaps = [agreement(*pair) for pair in combinations(explanations, 2)]
    measures = {
        "agreement": float(np.mean(overlaps)) if overlaps else np.nan,
        "concepts": len(explanations[0].effects),
        "queries": float(np.mean([each.queries for each in explanations])),
        "seconds": min(seconds),  # the first call of a model often pays for its start-up
    }
    return _Run(*runs[0], measures)
