"""Insertion less deletion: the target's mean probability as the best parts are put in, less as they are taken out.

Every heatmap is first averaged over one grid, since the curves reward rectangles whatever is in them, or summed over
the words. The score is a mean over several fills. The defaults were chosen on the first half of the photos and of the
sentences, and this uses the second.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from tests.benchmarks import heatmaps, networks

RIVALS = {
    "irframe": heatmaps.ours,
    "shap": heatmaps.partition,
    "shap, grey": partial(heatmaps.partition, fill=128),
    "ols": heatmaps.least_squares,
    "captum": heatmaps.kernel_shap,
}


def _leading(values, steps):
    """(steps, parts) masks of ever more of the parts, the highest first."""
    ranks = np.argsort(np.argsort(-values, kind="stable"))
    return ranks < np.round((np.arange(steps)[:, None] + 0.5) / steps * len(values))


def image_score(predict, photo, heat, grid):
    rows, columns = (np.arange(side) * grid // side for side in heat.shape)
    cells = rows[:, None] * grid + columns
    leading = _leading(np.bincount(cells.ravel(), heat.ravel()) / np.bincount(cells.ravel()), 8)[
        :, cells, None
    ]
    noise = np.random.default_rng(0).integers(256, size=photo.shape, dtype=np.uint8)
    fills, target = (gaussian_filter(photo, (16, 16, 0)), noise, 0 * photo), predict([photo]).argmax()
    inserted, deleted = (
        np.mean([predict(np.where(shown, photo, fill))[:, target] for fill in fills])
        for shown in (leading, ~leading)
    )
    return inserted - deleted


def text_score(predict, text, heat):
    leading = _leading(np.array([heat[start:end].sum() for start, end in networks.words(text)]), 10)
    target = predict([text]).argmax()
    inserted, deleted = (
        np.mean([predict(networks.spelt(text, shown, fill))[:, target] for fill in ("", "[MASK]")])
        for shown in (leading, ~leading)
    )
    return inserted - deleted


def scores(predict, instance, rival, queries, grids):
    heat = RIVALS[rival](predict, instance, queries)
    if isinstance(instance, str):
        return {"words": text_score(predict, instance, heat)}
    return {f"{grid} x {grid}": image_score(predict, instance, heat, grid) for grid in grids}


def compare(name, predict, instances, runs, grids=()):
    """Each run's mean score, and its ratio to each of shap's with the standard error of the paired differences."""
    found = {run: pd.DataFrame([scores(predict, each, *run, grids) for each in instances]) for run in runs}
    table = {}
    for (rival, queries), own in found.items():
        shap = found.get(("shap", queries), found["shap", 500])
        columns = {"score": own.mean(), "of shap's": own.mean() / shap.mean()}
        table[f"{rival}, {queries}"] = pd.concat(columns | {"error": (own - shap).sem() / shap.mean()})
    return pd.DataFrame(table).T.swaplevel(axis=1).rename_axis(f"{name}, n = {len(instances)}")


def jobs(quick=False):
    photos, sentences = networks.photos(2 if quick else 30, skip=30), networks.sentences()[200:]
    both = [(rival, queries) for queries in (160, 500) for rival in ("irframe", "shap")]
    others = [("shap, grey", 160), ("ols", 160), ("captum", 160)]
    yield "ResNet-18", networks.in_bfloat16(networks.RESNET), photos, both + others, (14, 11)
    yield "MobileNetV3", networks.in_bfloat16(networks.MOBILENET), photos, both, (11,)

    runs = [("irframe", 125), ("irframe", 250), ("shap", 500), ("ols", 500)]
    yield (
        "sentences",
        networks.distilbert(bfloat16=True),
        sentences[: 2 if quick else 40],
        [*runs, ("captum", 250)],
    )
    yield "reviews", networks.distilbert(bfloat16=True), networks.reviews(2 if quick else 12), runs


def run(quick=False):
    return (compare(*job) for job in jobs(quick))
