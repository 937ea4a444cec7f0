"""irframe beside its peers, in turn in one run: time, queries and peak memory.

Each contender is built beforehand, warmed up once, and timed several times in turn; the median counts.
"""

import logging
import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd

import irframe
from irframe.engine.cache import SharedCache
from tests.benchmarks import networks, peers, tables


class Counted:
    """A model that counts the inputs that it is asked about."""

    def __init__(self, answer):
        self.answer, self.queries = answer, 0

    def __call__(self, batch):
        self.queries += len(batch)
        return self.answer(batch)


def free_model():
    """Answers that are ready beforehand, so that only the explainer's own work is timed."""
    shares = np.random.default_rng(0).random(10_000)
    ready = np.column_stack([shares, 1 - shares])
    return Counted(lambda batch: ready[: len(batch)])


def race(title, model, contenders, repeats, per=None):
    """`contenders` are calls by name, ours first. `per` says how many instances each call explains."""
    per = per or {}
    rows = {name: {} for name in contenders}
    for name, call in contenders.items():
        call()
        model.queries = 0
        tracemalloc.start()
        call()
        rows[name] = {
            "queries": model.queries / per.get(name, 1),
            "peak MB": tracemalloc.get_traced_memory()[1] / 1e6,
        }
        tracemalloc.stop()
    times = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, call in contenders.items():
            started = time.perf_counter()
            call()
            times[name].append((time.perf_counter() - started) / per.get(name, 1))
    frame = pd.DataFrame(rows).T.assign(ms=[1000 * np.median(each) for each in times.values()])
    return frame.assign(**{"times ours": frame.ms / frame.ms.iloc[0]}).rename_axis(title)


def own_table(repeats):
    data, model = tables.task("cancer"), free_model()
    row = data.test[0]

    def ours():  # nothing that was drawn for one call may serve the next
        explainer.engine.shared_cache = SharedCache()
        return explainer.explain(row)

    explainer = irframe.Explainer(model, data.train, spec="lime")
    return race("own time, table", model, {"irframe": ours, **peers.table(model, data, row)}, repeats)


def own_image(repeats):
    from skimage.data import astronaut

    photo, model = np.ascontiguousarray(astronaut()[32:480:2, 32:480:2]), free_model()
    labels = networks.segments(photo, 50)
    explainer = irframe.Explainer(model, spec="lime", segmenter={"name": "given", "labels": labels})
    contenders = {"irframe": lambda: explainer.explain(photo), **peers.image(model, photo, labels)}
    return race("own time, image", model, contenders, repeats)


def own_text(repeats):
    rng, model = np.random.default_rng(0), free_model()
    text = " ".join("".join(rng.choice(list("etaoinshrdlu"), size)) for size in rng.integers(4, 9, 400))
    explainer = irframe.Explainer(model, spec="lime")
    return race(
        "own time, text",
        model,
        {"irframe": lambda: explainer.explain(text), **peers.text(model, text)},
        repeats,
    )


def many_rows(name, count, repeats):
    """lime does the same work for every row, so it is timed on a tenth of them."""
    data, model = tables.task(name), Counted(tables.model(name, "boosted").predict_proba)
    rows, lime = np.vstack([data.test, data.train] * 2)[:count], tables.lime_explainer(data)

    def ours(spec):
        return lambda: irframe.Explainer(
            model, data.train, spec=spec, categorical=data.categorical
        ).explain_many(rows)

    contenders = {
        "irframe, defaults": ours(None),
        "irframe, conditions preset": ours("conditions"),
        "irframe, lime preset": ours("lime"),
        "lime": lambda: [lime.explain_instance(row, model) for row in rows[::10]],
    }
    per = dict.fromkeys(contenders, count) | {"lime": len(rows[::10])}
    frame = race(f"a row of {count:,}, LightGBM on {name}", model, contenders, repeats, per)
    return frame.drop(columns="times ours").assign(faster=frame.ms["lime"] / frame.ms)


def slime_rows(count, repeats):
    data, model = tables.task("adult"), Counted(tables.model("adult", "boosted").predict_proba)
    rows = data.test[:count]
    contenders = {
        "irframe": lambda: irframe.Explainer(
            model, data.train, spec="slime", categorical=data.categorical
        ).explain_many(rows),
        "a forest for each row": lambda: [peers.slime_contributions(model, data, row) for row in rows[::50]],
    }
    per = {"irframe": count, "a forest for each row": len(rows[::50])}
    return race(f"slime, a row of {count:,}", model, contenders, repeats, per)


def run(quick=False):
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    repeats, count = (1, 20) if quick else (7, 1000)
    yield from (own(repeats) for own in (own_table, own_image, own_text))
    for name in ("cancer",) if quick else ("adult", "wine-red", "cancer"):
        yield many_rows(name, count, min(repeats, 3))
    yield slime_rows(count, min(repeats, 3))
