"""The share of rows that get a counterfactual, and how many of those are false."""

import numpy as np
import pandas as pd

import irframe
from tests.benchmarks import tables


def measure(name, kind, count):
    data, model = tables.task(name), tables.model(name, kind)
    rows = data.test[:count]
    explanations = irframe.Explainer(
        model, data.train, spec="rules", categorical=data.categorical
    ).explain_many(rows)
    found = [(e.decision, each) for e in explanations for each in e.counterfactuals]
    decisions = model.predict(np.array([each.instance for _, each in found]))
    return {
        "rows with one": np.mean([bool(e.counterfactuals) for e in explanations]),
        "false": sum(old == new for (old, _), new in zip(found, decisions, strict=True)),
        "fewest changes": np.mean(
            [min(len(each.changes) for each in e.counterfactuals) for e in explanations if e.counterfactuals]
        ),
        "precision": np.mean([e.rules[0].precision for e in explanations]),
        "queries": np.mean([e.queries for e in explanations]),
    }


def run(quick=False):
    pairs = (
        [("cancer", "boosted")]
        if quick
        else [(name, kind) for name in tables.LISTED for kind in tables.MODELS]
    )
    frame = pd.DataFrame({pair: measure(*pair, 3 if quick else 30) for pair in pairs}).T
    frame.loc[("all", "mean"), :] = frame.mean()
    yield frame
