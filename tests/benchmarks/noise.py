"""Queries for the same run-to-run noise: lime's over those of the `lime` preset.

Noise is the variance over seeds of each concept's weight, summed over all concepts. lime's falls as one over its
queries, so the figure is the ratio of noise times queries. Ours may fall faster, so it is measured twice: at lime's own
number of samples, and at a quarter of it for tables or half for the rest.
"""

import numpy as np
import pandas as pd
from scipy.stats import gmean

import irframe
from tests.benchmarks import networks, tables


def _savings(theirs, queries, explain, key, fewer):
    """`theirs` are lime's weights in each run, and `key` gives one of our effects the name that it has there."""
    savings = {}
    for name, samples in {"as many samples": queries, "fewer samples": queries // fewer}.items():
        runs = [explain(samples=samples, seed=seed) for seed in range(len(theirs))]
        ours = pd.DataFrame({key(effect): effect.weight for effect in e.effects} for e in runs)
        # A concept that we leave out as too rare to measure must not count against lime alone.
        variances = pd.concat(
            [pd.DataFrame(theirs).var(), ours.dropna(axis=1).var()], axis=1, join="inner"
        ).sum()
        savings[name] = variances[0] * queries / (variances[1] * np.mean([e.queries for e in runs]))
    return savings


def table(name, kind, row, runs):
    data, model = tables.task(name), tables.model(name, kind)
    target, lime = int(model.predict_proba(row[None]).argmax()), tables.lime_explainer(data)
    theirs = [
        dict(
            lime.explain_instance(row, model.predict_proba, labels=[target], num_features=len(row)).local_exp[
                target
            ]
        )
        for _ in range(runs)
    ]

    def explain(**size):
        return irframe.explain(
            model, row, data.train, spec="lime", top=len(row), categorical=data.categorical, **size
        )

    return _savings(theirs, 5000, explain, lambda effect: effect.concept.columns[0], 4)


def text(predict, sentence, runs):
    from lime.lime_text import LimeTextExplainer

    target = int(predict([sentence]).argmax())
    lime = LimeTextExplainer(random_state=0)
    theirs = [
        dict(lime.explain_instance(sentence, predict, labels=[target], num_features=999).as_list(target))
        for _ in range(runs)
    ]

    def explain(**size):
        return irframe.explain(predict, sentence, spec="lime", top=999, **size)

    return _savings(theirs, 5000, explain, lambda effect: sentence[slice(*effect.concept.spans[0])], 2)


def image(predict, photo, runs):
    from lime.lime_image import LimeImageExplainer

    labels = np.unique(networks.segments(photo, 40), return_inverse=True)[1].reshape(photo.shape[:2])
    target, lime = int(predict(photo[None]).argmax()), LimeImageExplainer(random_state=0)
    theirs = [
        dict(networks.lime_image(lime, photo, predict, segmentation_fn=lambda _: labels).local_exp[target])
        for _ in range(runs)
    ]

    def explain(**size):
        return irframe.explain(
            predict, photo, spec="lime", segmenter={"name": "given", "labels": labels}, **size
        )

    return _savings(theirs, 1000, explain, lambda effect: labels[effect.concept.mask][0], 2)


def _means(title, cases):
    """The geometric mean of each case's savings, and of all."""
    frame = pd.DataFrame({name: pd.DataFrame(savings).apply(gmean) for name, savings in cases.items()})
    return frame.assign(mean=gmean(frame, axis=1)).T.rename_axis(title)


def _on_tables(names, kinds, rows, runs):
    return {
        f"{name}, {kind}": [table(name, kind, row, runs) for row in tables.task(name).test[:rows]]
        for name in names
        for kind in kinds
    }


def run(quick=False):
    if quick:
        yield _means("tables", _on_tables(tables.LISTED[-1:], tables.MODELS[:1], 1, 3))
        return
    yield _means("tables", _on_tables(tables.LISTED, tables.MODELS, 4, 20))
    yield _means("other tables", _on_tables(tables.OTHERS, tables.MODELS, 4, 20))
    sentences = [each for each in networks.sentences()[350:] if len(set(each.split())) >= 14][:20]
    small, mobilenet = networks.light_text_model(), networks.in_bfloat16(networks.MOBILENET)
    yield _means(
        "text", {f"sentence {place}": [text(small, each, 10)] for place, each in enumerate(sentences)}
    )
    photos = enumerate(networks.photos(4))
    yield _means("MobileNetV3", {f"photo {place}": [image(mobilenet, each, 4)] for place, each in photos})
