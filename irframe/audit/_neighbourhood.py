"""What a sampler draws (Rasouli & Yu, Table 3 and Figure 2)."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from irframe.api.arrays import Array, Bools, Ints
from irframe.api.sampling import component_rng
from irframe.audit._arguments import components, several, whole_number
from irframe.audit._distances import Metric
from irframe.audit._intervals import summarise
from irframe.audit._probe import Probe, instances_of, seed_for
from irframe.audit._result import Audit, counted
from irframe.engine.neighbourhood import Neighbourhood
from irframe.explainer import Explainer
from irframe.report.progress import progress_bar

_TABLE_SAMPLERS = ("marginal", "slime", "local")
_PAIRED_POINTS = 256
_PLOTTED_POINTS = 1000


def neighbourhood(
    model: Any,
    instances: Any,
    data: Any = None,
    *,
    samplers: Any = None,
    samples: int = 1000,
    progress: bool | None = None,
    **settings: Any,
) -> Audit:
    """How near and how varied each sampler's points are, and what it changes in those of the first.

    samplers: unless given, the spec's own; or for a table whose spec names none, marginal, slime and local.
    settings: keywords of `Explainer`.
    """
    explainer = Explainer(model, data, **settings)
    instances, samples = instances_of(explainer, instances), whole_number("samples", samples, 8)
    if samplers is None:
        unnamed = data is not None and not (explainer.spec.sampler or explainer.spec.preset)
        samplers = _TABLE_SAMPLERS if unnamed else [Probe(explainer, instances[0]).spec.sampler]
    choices = components("sampler", several("samplers", samplers))

    rows: list[dict[str, Any]] = []
    metric = Metric(None, scale=True)
    with progress_bar("instances", len(instances), progress) as advance:
        for place, instance in enumerate(instances):
            seed = seed_for(explainer.spec.seed, place)
            drawn = {
                name: _draw(Probe(explainer, instance, sampler=choice, seed=seed), samples)
                for name, choice in choices.items()
            }
            first = next(iter(drawn.values()))
            if first.probe.table is not metric.table:
                metric = Metric(first.probe.table, scale=True)
            if not place:
                projection = _projection(drawn, metric)
            for name, each in drawn.items():
                rows.append(
                    {"instance": place, "sampler": name, **_measures(each, metric), **_edits(each, first)}
                )
            advance(1)

    frame = pd.DataFrame(rows)
    measures = list(frame.columns[2:])
    long = frame.melt(["instance", "sampler"], measures, "measure", "mean").dropna()
    notes = [
        "differs: the features, segments or tokens of a point that are not the instance's. distance: from the "
        "instance, and spread: between two points, with numbers in standard deviations and categories 0 or 1 apart.",
        "distinct: the share of points that are no repeat. same_class: the share with the instance's class.",
    ]
    if "changed" in frame:
        notes.append(
            f"changed: the features in each of {next(iter(choices))}'s rows that a sampler sets to the instance's. "
            "reclassified: the share of those rows that then get another class."
        )
    return Audit(
        kind="neighbourhood",
        title=f"Neighbourhoods of up to {samples:,} points, around {counted(len(instances), 'instance')}",
        tables={"summary": summarise(long, ["measure", "sampler"], ["mean"])},
        details={"instances": frame, "projection": projection},
        values={
            name: frame.groupby("sampler", sort=False)[name].mean().dropna().to_dict() for name in measures
        },
        notes=[
            *notes,
            "Intervals are 95%, over instances. A sampler's weights count, and its kernel does not.",
        ],
    )


class _Drawn(NamedTuple):
    probe: Probe
    around: Neighbourhood
    decisions: Ints | None
    """For the instance, and then for each point."""


def _draw(probe: Probe, samples: int) -> _Drawn:
    around = probe.sample(samples)
    return _Drawn(probe, around, probe.decisions(around.points, around.outputs, None))


def _measures(drawn: _Drawn, metric: Metric) -> dict[str, float]:
    probe, around, decisions = drawn
    own, points, weights = (
        probe.space.locality.instance[None],
        around.points,
        around.weights / around.weights.sum(),
    )
    some = component_rng(probe.spec.seed).choice(len(points), (2, _PAIRED_POINTS), p=weights)
    measures = {
        "differs": weights @ (~_equal(points, own)).sum(axis=1),
        "distance": weights @ metric.between(own, points)[0],
        "spread": metric.between(*points[some]).mean(),
        "distinct": 1 - pd.DataFrame(points).duplicated().mean(),
    }
    if decisions is not None:
        measures["same_class"] = weights @ (decisions[1:] == decisions[0])
    return {name: float(value) for name, value in measures.items()}


def _edits(drawn: _Drawn, first: _Drawn) -> dict[str, float]:
    """Table 3, for a sampler whose rows are the first sampler's with some values set to the instance's."""
    locality, points = drawn.probe.space.locality, drawn.around.points
    if drawn is first or locality.table is None or points.shape != first.around.points.shape:
        return {}
    kept = _equal(points, first.around.points)
    if not (kept | _equal(points, locality.instance)).all():
        return {}
    edits = {"changed": float((~kept).sum(axis=1).mean())}
    if drawn.decisions is not None:
        edits["reclassified"] = float((drawn.decisions != first.decisions)[1:].mean())
    return edits


def _equal(some: Array, others: Array) -> Bools:
    equal: Bools = (some == others) | (pd.isna(some) & pd.isna(others))
    return equal


def _projection(drawn: dict[str, _Drawn], metric: Metric) -> pd.DataFrame:
    """The instance, which comes first, and each sampler's points, on the two principal axes of them all."""
    first = next(iter(drawn.values())).probe
    column, shown = first.column(None), slice(_PLOTTED_POINTS)
    parts = [("", first.space.locality.instance[None], first.own[None])]
    parts += [(name, each.around.points[shown], each.around.outputs[shown]) for name, each in drawn.items()]
    coordinates = metric.coordinates(np.concatenate([points for _, points, _ in parts]))
    axes = np.zeros((len(coordinates), 2))
    if np.ptp(coordinates, axis=0).any():
        count = min(2, coordinates.shape[1])
        axes[:, :count] = PCA(count, random_state=0).fit_transform(coordinates)
    return pd.DataFrame(
        {
            "sampler": [name for name, points, _ in parts for _ in points],
            "first": axes[:, 0],
            "second": axes[:, 1],
            "output": np.concatenate([outputs[:, column] for _, _, outputs in parts]),
        }
    )
