"""A row's contributions against shap's on the same function: shap's error, model rows and time over ours."""

import time

import numpy as np
import pandas as pd
from scipy.stats import gmean

import irframe
from tests.benchmarks import shapley, tables
from tests.benchmarks.speed import Counted

PLACES = range(8, 20)  # of the rows whose truth is worked out; the defaults were chosen on the first eight
BUDGETS = (8, 20)
RATIOS = ["error", "rows", "time", "rows alone", *(f"error alone at 1/{times}" for times in BUDGETS)]


def estimates(explanations, width):
    """(explanations, 2, columns) weights and standard errors."""
    found = np.zeros((len(explanations), 2, width))
    for each, explanation in zip(found, explanations, strict=True):
        for effect in explanation.effects:
            each[:, effect.concept.columns[0]] = effect.weight, effect.stderr
    return found


def truths(name, kind, places):
    queries = 500_000 if name in tables.WIDE or name in ("cancer", "digits") else 300_000
    return np.array([shapley.truth(name, kind, place, queries) for place in places])


def _shap(model, data, rows):
    """Its values, and its queries and seconds for each row. Each row gets another draw of the background."""
    import shap

    values, queries, seconds = [], 0, 0
    for seed, row in enumerate([rows[0], *rows]):  # the first call compiles shap's loops
        explainer = shap.Explainer(model, np.random.default_rng(seed).permutation(data.train), seed=seed)
        target, model.queries, started = model(row[None]).argmax(), 0, time.process_time()
        values.append(explainer(row[None], silent=True).values[0, :, target])
        queries, seconds = (
            (queries + model.queries, seconds + time.process_time() - started) if seed else (0, 0)
        )
    return np.array(values[1:]), queries / len(rows), seconds / len(rows)


def measure(name, kind, places=PLACES, count=1000):
    data, model = tables.task(name), Counted(tables.model(name, kind).predict_proba)
    rows = np.resize(np.vstack([data.test, data.train]), (count, data.test.shape[1]))
    truth, width = truths(name, kind, places), rows.shape[1]

    def explainer(**settings):
        return irframe.Explainer(model, data.train, categorical=data.categorical, **settings)

    theirs, their_rows, their_seconds = _shap(model, data, rows[places])
    model.queries, started = 0, time.process_time()
    many = explainer().explain_many(rows)
    our_rows, our_seconds = model.queries / count, (time.process_time() - started) / count

    def error(found):
        return np.square(found - truth).sum()

    ours, again = estimates(many, width), estimates(explainer(seed=1).explain_many(rows[:100]), width)
    leading = [np.sort(np.argsort(-np.abs(each[:100, 0]))[:, :4]) for each in (ours, again)]
    checked = np.concatenate([ours[places], again[places]])
    misses = np.abs(checked[:, 0] - np.tile(truth, (2, 1)))
    measures = {
        "shap's error": error(theirs) / np.square(truth).sum(),
        "shap's rows": their_rows,
        "error": 2 * error(theirs) / np.square(misses).sum(),
        "rows": their_rows / our_rows,
        "time": their_seconds / our_seconds,
        "rows alone": their_rows / np.mean([each.queries for each in many]),
    }
    for times in BUDGETS:
        most = int(their_rows / times)
        alone = [explainer(max_queries=most, seed=place).explain(rows[place]) for place in places]
        measures[f"error alone at 1/{times}"] = error(theirs) / error(estimates(alone, width)[:, 0])
    return measures | {
        "same four": (leading[0] == leading[1]).all(axis=1).mean(),
        "covered": (misses <= 1.96 * checked[:, 1] + 1e-12)[np.tile(truth != 0, (2, 1))].mean(),
        "warned": np.mean([bool(each.warnings) for each in many]),
    }


def run(quick=False):
    groups = {"listed": tables.LISTED, "others": tables.OTHERS, "100 columns": tables.WIDE}
    for group, names in ({"others": ["wine"]} if quick else groups).items():
        sizes = (PLACES[:2], 16) if quick else ()
        frame = pd.DataFrame(
            {(name, kind): measure(name, kind, *sizes) for name in names for kind in tables.MODELS}
        ).T
        frame.loc[(group, "mean"), :] = frame.mean().to_dict() | frame[RATIOS].apply(gmean).to_dict()
        yield frame
