"""Several specs on the same instances."""

import time
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from irframe.audit._arguments import explainers_for, several, whole_number
from irframe.audit._extents import agreement
from irframe.audit._in_sample import in_sample
from irframe.audit._probe import Probe, Trace, instances_of, seed_for
from irframe.audit._referee import GRID, Referee, neutral_fills
from irframe.audit._result import Audit
from irframe.audit._robustness import findings
from irframe.audit._verdict import judge
from irframe.engine.explainer import Explainer
from irframe.errors import InputError, SpecError
from irframe.report.progress import progress_bar

_FRESH_ROWS, _FRESH_MASKS = 1024, 128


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
    first = next(iter(explainers.values()))
    instances, reruns = instances_of(first, instances), whole_number("reruns", reruns, 0)
    fresh = whole_number(
        "fresh", (_FRESH_MASKS if data is None else _FRESH_ROWS) if fresh is None else fresh, 16
    )
    sizes = None if sizes is None else [whole_number("sizes", size, 1) for size in several("sizes", sizes)]
    if len(instances) == 1:
        return findings(explainers, instances[0], target)
    if data is None and len({isinstance(instance, str) for instance in instances}) > 1:
        raise InputError("The instances mix text and images. Compare one kind at a time.")
    resolved = {name: Probe(explainer, instances[0]).spec for name, explainer in explainers.items()}
    fills = neutral_fills(resolved.values(), None if fills is None else several("fills", fills))

    scores: list[dict[str, Any]] = []
    by_size: list[dict[str, Any]] = []
    curves: dict[tuple[str, str], Any] = {}
    with progress_bar("instances", len(instances), progress) as advance:
        for place, instance in enumerate(instances):
            seeds = [seed_for(first.spec.seed, place, run) for run in range(reruns + 2)]
            runs = {
                name: _runs(explainer, instance, target, seeds[1:]) for name, explainer in explainers.items()
            }
            probes = {name: probe for name, (probe, _, _) in runs.items()}
            explanations = {name: trace.explanation for name, (_, trace, _) in runs.items()}
            column = next(iter(runs.values()))[1].design.column
            referee = Referee(probes, explanations, column, fills, seeds[0])
            fidelity = referee.fresh(fresh)
            for name, (probe, trace, costs) in runs.items():
                key, areas = {"instance": place, "spec": name}, {}
                for kind, curve in referee.curves(name).items():
                    areas[kind] = float(np.trapezoid(curve, GRID))
                    curves[name, kind] = curves.get((name, kind), 0) + curve / len(instances)
                fits = [
                    {"K": size, **in_sample(trace.design, probe.own, size)}
                    for size in sizes or [trace.design.top]
                ]
                by_size += [key | fit for fit in fits]
                best = min(fits, key=lambda fit: fit.get("hit_gL", np.inf)) | ({} if sizes else {"K": np.nan})
                areas["ranking"] = areas["insertion"] - areas["deletion"]
                scores.append(key | fidelity[name] | areas | costs | best)
            advance(1)

    lines = [
        pd.DataFrame({"spec": name, "curve": kind, "share": GRID, "output": curve})
        for (name, kind), curve in curves.items()
    ]
    details = {
        "instances": pd.DataFrame(scores),
        "sizes": pd.DataFrame(by_size),
        "curves": pd.concat(lines, ignore_index=True),
    }
    return judge(details, resolved, fills)


def _runs(
    explainer: Explainer, instance: Any, target: Any, seeds: list[int]
) -> tuple[Probe, Trace, dict[str, float]]:
    """The first run, with what all of them cost and how well they agree."""
    runs, seconds = [], []
    for seed in seeds:
        started = time.perf_counter()
        probe = Probe(explainer, instance, seed=seed)
        runs.append((probe, probe.explain(target)))
        seconds.append(time.perf_counter() - started)
    explanations = [trace.explanation for _, trace in runs]
    overlaps = [agreement(*pair) for pair in combinations(explanations, 2)]
    return *runs[0], {
        "agreement": float(np.mean(overlaps)) if overlaps else np.nan,
        "concepts": len(explanations[0].effects),
        "queries": float(np.mean([each.queries for each in explanations])),
        "seconds": min(seconds),  # the first call of a model often pays for its start-up
    }
