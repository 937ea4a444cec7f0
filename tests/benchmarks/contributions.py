"""A row's contributions against shap's on the same function: shap's error, model rows and time over ours."""

import time

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import gmean

import irframe
from tests.benchmarks import shapley, tables
from tests.benchmarks.speed import Counted

PLACES = range(8, 20)  # of the rows whose truth is worked out
BUDGETS = (8, 20)
OTHERS = ("wine", "diabetes", "credit")  # not digits, whose ten classes make the truth slow
RATIOS = ["error", "rows", "time", "rows alone", *(f"error alone at 1/{times}" for times in BUDGETS)]


def estimates(explanations, width):
    """(explanations, 2, columns) weights and standard errors."""
    found = np.zeros((len(explanations), 2, width))
    for each, explanation in zip(found, explanations, strict=True):
        for effect in explanation.effects:
            each[:, effect.concept.columns[0]] = effect.weight, effect.stderr
    return found


def truths(name, kind, places):
    queries = 500_000 if name in tables.WIDE or name == "cancer" else 300_000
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


def _same_four(some, others):
    leading = [np.sort(np.argsort(-np.abs(each))[:, :4]) for each in (some, others)]
    return (leading[0] == leading[1]).all(axis=1).mean()


def _covered(found, truth):
    return (np.abs(found[:, 0] - truth) <= 1.96 * found[:, 1] + 1e-9)[truth != 0].mean()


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

    ours, again = estimates(many, width), estimates(explainer(seed=1).explain_many(rows[:200]), width)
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
        "same four": _same_four(ours[: len(again), 0], again[:, 0]),
        "covered": _covered(checked, np.tile(truth, (2, 1))),
        "warned": np.mean([bool(each.warnings) for each in many]),
    }


def _in_log_odds(model, data, rows, truth):
    found = estimates(
        irframe.Explainer(model, data, units="log-odds").explain_many(rows, target=1), data.shape[1]
    )
    return {
        "relative squared error": np.square(found[:, 0] - truth).sum() / np.square(truth).sum(),
        "largest error": np.abs(found[:, 0] - truth).max(),
        "same four": _same_four(found[:, 0], truth),
        "covered": _covered(found, truth),
    }


def trees(name, count=50):
    """Against interventional TreeSHAP for LightGBM, on the same 1,000 reference rows."""
    import shap

    task, model = tables.task(name), tables.model(name, "boosted")
    data, rows = task.train[:1000], task.test[:count]
    exact = shap.TreeExplainer(
        model, shap.maskers.Independent(data, len(data)), feature_perturbation="interventional"
    )
    return _in_log_odds(model, data, rows, exact.shap_values(rows))


def scorecard(name, count=200):
    """Against the points of a scorecard with up to five bands in each column."""
    task, rng = tables.task(name), np.random.default_rng(0)
    edges = np.quantile(task.train, [0.15, 0.4, 0.7, 0.9], axis=0, method="lower")
    bands = rng.normal(0, 0.3, (5, edges.shape[1]))

    def points(rows):
        return np.take_along_axis(bands, (rows[:, None] > edges).sum(axis=1), axis=0)

    def model(rows):
        return expit(np.outer(points(rows).sum(axis=1), [-1, 1]))

    rows = task.test[:count]
    return _in_log_odds(model, task.train, rows, points(rows) - points(task.train).mean(axis=0))


def run(quick=False):
    groups = {"listed": tables.LISTED, "others": OTHERS, "100 columns": tables.WIDE}
    for group, names in ({"others": ["wine"]} if quick else groups).items():
        sizes = (PLACES[:2], 16) if quick else ()
        frame = pd.DataFrame(
            {(name, kind): measure(name, kind, *sizes) for name in names for kind in tables.MODELS}
        ).T
        frame.loc[(group, "mean"), :] = frame.mean().to_dict() | frame[RATIOS].apply(gmean).to_dict()
        yield frame
    binary = ["cancer"] if quick else [name for name in tables.LISTED if name != "wine-red"]
    yield pd.DataFrame(
        {(check.__name__, name): check(name) for check in (trees, scorecard) for name in binary}
    ).T
