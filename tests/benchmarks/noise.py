"""Queries for the same run-to-run noise: lime's at its defaults over those of the `lime` preset.

Noise is the variance over seeds of each concept's weight, summed over all concepts. Ours is measured at two
sizes, and the size that matches lime's noise is read off the line through them on log scales.
"""

import numpy as np
import pandas as pd
from scipy.stats import gmean

import irframe
from tests.benchmarks import networks, tables


def _variance(runs):
    return pd.DataFrame(runs).var().sum()


def _saving(theirs, queries, explain, key, sizes, seeds):
    """`explain(samples, seed)` is ours, and `key` names an effect in a way that no seed changes."""
    runs = [[explain(size, seed) for seed in seeds] for size in sizes]
    asked = np.log([np.mean([e.queries for e in run]) for run in runs])
    noise = np.log(
        [_variance([{key(effect): effect.weight for effect in e.effects} for e in run]) for run in runs]
    )
    slope = max(1.0, (noise[0] - noise[1]) / (asked[1] - asked[0]))
    return queries / np.exp(asked.mean() + (noise.mean() - np.log(_variance(theirs))) / slope)


def lime_table(name, kind, row, seeds):
    data, predict = tables.task(name), tables.model(name, kind).predict_proba
    target, lime = int(predict(row[None]).argmax()), tables.lime_explainer(data)
    return [
        dict(lime.explain_instance(row, predict, labels=[target], num_features=len(row)).local_exp[target])
        for _ in seeds
    ]


def table(name, kind, row, seeds, theirs=None):
    data, model = tables.task(name), tables.model(name, kind)

    def explain(samples, seed):
        settings = {"samples": samples, "seed": seed, "top": len(row), "categorical": data.categorical}
        return irframe.explain(model, row, data.train, spec="lime", **settings)

    theirs = theirs or lime_table(name, kind, row, seeds)
    return _saving(theirs, 5000, explain, lambda effect: effect.concept.columns, (513, 2049), seeds)


def text(predict, sentence, seeds):
    from lime.lime_text import LimeTextExplainer

    target = int(predict([sentence]).argmax())
    lime = LimeTextExplainer(random_state=0)
    theirs = [
        dict(lime.explain_instance(sentence, predict, labels=[target], num_features=999).local_exp[target])
        for _ in seeds
    ]

    def explain(samples, seed):
        return irframe.explain(predict, sentence, spec="lime", samples=samples, seed=seed, top=999)

    return _saving(theirs, 5000, explain, lambda effect: effect.concept.spans, (1025, 2049), seeds)


def image(predict, photo, seeds):
    from lime.lime_image import LimeImageExplainer

    labels, lime = networks.segments(photo, 40), LimeImageExplainer(random_state=0)
    target = int(predict(photo[None]).argmax())
    theirs = [
        dict(networks.lime_image(lime, photo, predict, segmentation_fn=lambda _: labels).local_exp[target])
        for _ in seeds
    ]

    def explain(samples, seed):
        given = {"name": "given", "labels": labels}
        return irframe.explain(predict, photo, spec="lime", segmenter=given, samples=samples, seed=seed)

    return _saving(theirs, 1000, explain, lambda effect: effect.label, (257, 513), seeds)


def run(quick=False):
    seeds = range(3 if quick else 10)
    savings = {
        ("table", f"{name}, {kind}"): gmean(
            [table(name, kind, row, seeds) for row in tables.task(name).test[: 1 if quick else 3]]
        )
        for name in (tables.LISTED[-1:] if quick else tables.LISTED)
        for kind in tables.MODELS[: 1 if quick else None]
    }
    if not quick:
        long = [sentence for sentence in networks.sentences() if len(set(sentence.split())) >= 18][:6]
        savings["text", "small network"] = gmean(
            [text(networks.light_text_model(), each, seeds) for each in long]
        )
        small = networks.photos(3, side=112)
        savings["image", "ResNet-18 at 112 pixels"] = gmean(
            [image(networks.resnet(), each, seeds[:8]) for each in small]
        )
    frame = pd.Series(savings, name="fewer queries").to_frame()
    frame.loc[("table", "geometric mean"), :] = gmean(frame.loc["table"])
    yield frame.sort_index()
