"""Default explanations of real photos and texts: their fit, their warnings, and their intervals against other seeds.

An interval covers if it holds the mean weight under the other seeds, allowing for that mean's own noise.
"""

import numpy as np
import pandas as pd

import irframe
from tests.benchmarks import networks


def explained(predict, instance, seed):
    trace = irframe.Explainer(predict, seed=seed).trace(instance)
    e, order = trace.explanation, np.argsort(trace.order)
    weights, errors = e.to_frame()[["weight", "stderr"]].to_numpy()[order].T
    return {"fit": e.fidelity.r2, "warned": bool(e.warnings), "queries": e.queries}, weights, errors


def coverage(weights, errors):
    """From (seeds, concepts) arrays. The leading concepts are each seed's own first five."""
    seeds = len(weights)
    misses = (weights - weights.mean(axis=0)) * np.sqrt(seeds / (seeds - 1))
    covered = np.abs(misses) <= 1.96 * errors + 1e-12
    leading = np.argsort(np.argsort(-np.abs(weights), axis=1), axis=1) < 5
    return {"covered": covered.mean(), "leading covered": covered[leading].mean()}


def measure(predict, instances, repeated, seeds):
    firsts = pd.DataFrame([explained(predict, each, 0)[0] for each in instances])
    rows = []
    for each in instances[:repeated]:
        _, weights, errors = zip(*(explained(predict, each, seed) for seed in range(seeds)), strict=True)
        rows.append(coverage(np.array(weights), np.array(errors)))
    covered = pd.DataFrame(rows)
    summary = {"n": len(firsts), "median fit": firsts.fit.median(), **firsts[["warned", "queries"]].mean()}
    return summary | {**covered.mean(), **covered.sem().add_suffix(", error")}


def jobs(quick=False):
    sentences, bert = networks.sentences()[200:], networks.distilbert(bfloat16=True)
    for name, predict, instances, repeated in [
        ("photos", networks.in_bfloat16(networks.RESNET), networks.photos(30, skip=30), 5),
        ("sentences", bert, sentences[:40], 8),
        ("reviews", bert, networks.reviews(12), 3),
    ]:
        yield (name, predict, instances[:1], 1, 2) if quick else (name, predict, instances, repeated, 4)


def run(quick=False):
    yield pd.DataFrame({name: measure(*job) for name, *job in jobs(quick)}).T
