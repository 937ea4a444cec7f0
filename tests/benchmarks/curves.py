"""Insertion and deletion: the target's mean probability as the most helpful parts are put in, or taken out.

Images are filled with a heavy blur and words with [MASK], which neither explainer uses. Higher insertion and
lower deletion are better. Both explainers run at their defaults on the same function, and are timed.
"""

import time

import numpy as np
import pandas as pd
import regex
from scipy.ndimage import gaussian_filter

import irframe
from tests.benchmarks import networks

SHARES = (np.arange(10) + 0.5) / 10


def image_curves(predict, photo, heat):
    target, blurred = predict(photo[None]).argmax(), gaussian_filter(photo, (16, 16, 0))
    ranks = np.argsort(np.argsort(-heat, axis=None, kind="stable")).reshape(heat.shape)
    leading = (ranks < SHARES[:, None, None] * heat.size)[..., None]
    return {
        "insertion": predict(np.where(leading, photo, blurred))[:, target].mean(),
        "deletion": predict(np.where(leading, blurred, photo))[:, target].mean(),
    }


def text_curves(predict, text, heat):
    target = predict([text]).argmax()
    words = list(regex.finditer(r"[\w']+", text))
    ranks = np.argsort(np.argsort([-heat[slice(*word.span())].mean() for word in words], kind="stable"))

    def masked(hidden):
        flags = iter(hidden)
        return regex.sub(r"[\w']+", lambda word: "[MASK]" if next(flags) else word[0], text)

    steps = range(1, len(words))
    return {
        "insertion": predict([masked(ranks >= step) for step in steps])[:, target].mean(),
        "deletion": predict([masked(ranks < step) for step in steps])[:, target].mean(),
    }


def our_heat(predict, instance, **settings):
    e = irframe.explain(predict, instance, **settings)
    if not isinstance(instance, str):
        return sum(effect.weight * effect.concept.mask for effect in e.effects), e.queries
    heat = np.zeros(len(instance))
    for effect in e.effects:
        for start, end in effect.concept.spans:
            heat[start:end] = effect.weight
    return heat, e.queries


def lime_heat(predict, instance):
    from lime.lime_image import LimeImageExplainer
    from lime.lime_text import LimeTextExplainer

    if not isinstance(instance, str):
        e = networks.lime_image(LimeImageExplainer(random_state=0), instance, predict)
        return sum(weight * (e.segments == segment) for segment, weight in e.local_exp[e.top_labels[0]]), 1000
    e = LimeTextExplainer(random_state=0).explain_instance(instance, predict, top_labels=1, num_features=999)
    weights, heat = dict(e.as_list(e.top_labels[0])), np.zeros(len(instance))
    for word in regex.finditer(r"\w+", instance):
        heat[slice(*word.span())] = weights.get(word[0], 0)
    return heat, 5000


def scores(predict, instances, explain):
    rows = []
    for instance in instances:
        started = time.perf_counter()
        heat, queries = explain(predict, instance)
        seconds = time.perf_counter() - started
        curves = text_curves if isinstance(instance, str) else image_curves
        rows.append(curves(predict, instance, heat) | {"queries": queries, "seconds": seconds})
    return pd.DataFrame(rows)


def compare(name, predict, instances):
    ours, theirs = (scores(predict, instances, explain) for explain in (our_heat, lime_heat))
    difference = (ours - theirs)[["insertion", "deletion"]]
    rows = {
        "irframe": ours.mean(),
        "lime": theirs.mean(),
        "difference": difference.mean(),
        "its error": difference.sem(),
    }
    frame = pd.DataFrame(rows).T[ours.columns].assign(faster=theirs.seconds.sum() / ours.seconds.sum())
    frame.loc[frame.index != "irframe", "faster"] = np.nan
    return frame.rename_axis(f"{name}, n = {len(instances)}")


def run(quick=False):
    yield compare("ResNet-18", networks.resnet(), networks.photos(1 if quick else 20, skip=30))
    yield compare("DistilBERT", networks.distilbert(), networks.sentences()[100 : 101 if quick else 112])
