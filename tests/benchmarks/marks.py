"""How tightly a mark that covers 1% of a photo is found: its IoU with the hottest 1% of the heatmap.

The mark is a disc at a random place, blended into the photo. The model answers to how much of it is left.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

import irframe
from tests.benchmarks import networks


def marked(photo, opacity, rng):
    radius = np.sqrt(0.01 * photo[..., 0].size / np.pi)
    centre = rng.uniform(radius, np.array(photo.shape[:2]) - radius)
    disc = np.hypot(*(np.indices(photo.shape[:2]) - centre[:, None, None])) < radius
    image = np.where(disc[..., None], (1 - opacity) * photo + opacity * np.array([255, 0, 255]), photo)
    return image.astype(np.uint8), disc


def overlap(photo, opacity, seed, **settings):
    image, disc = marked(photo, opacity, np.random.default_rng(seed))

    def model(batch):
        return expit(8 * (batch[:, disc] == image[disc]).all(axis=2).mean(axis=1) - 4)

    e = irframe.explain(model, image, **settings)
    heat = e.heatmap()
    hottest = heat >= np.sort(heat, axis=None)[-disc.sum()]
    found = (e.effects[0].concept.mask & disc).any()
    return {"found": found, "IoU": (hottest & disc).sum() / (hottest | disc).sum(), "queries": e.queries}


def run(quick=False):
    photos = networks.photos(2 if quick else 30, skip=30)
    table = {}
    for mark, opacity in {"plain": 1.0, "faint": 0.1}.items():
        for name, settings in {"irframe": {}, "ols": {"surrogate": "ols"}}.items():
            rows = pd.DataFrame(
                [overlap(each, opacity, seed, **settings) for seed, each in enumerate(photos)]
            )
            table[mark, name] = {**rows.mean(), "its error": rows["IoU"].sem()}
    yield pd.DataFrame(table).T
