"""The same jobs for lime, captum's Lime and FAT Forensics, each as its own docs would have it."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from tests.benchmarks import networks, tables


class _Estimator:
    """FAT Forensics takes only objects with these methods."""

    def __init__(self, model):
        self.model = model

    def fit(self, X, y):
        return self

    def predict(self, X):
        return self.model(X).argmax(axis=1)

    def predict_proba(self, X):
        return self.model(X)


def _captum(forward, inputs, samples, **options):
    import torch
    from captum.attr import Lime

    lime = Lime(lambda batch: torch.as_tensor(forward(batch)))
    inputs = torch.tensor(inputs[None], dtype=torch.float32)
    options = {name: torch.tensor(value) for name, value in options.items()}
    return lambda: lime.attribute(inputs, target=1, n_samples=samples, perturbations_per_eval=50, **options)


def table(model, data, row):
    from fatf.transparency.predictions.surrogate_explainers import TabularBlimeyLime

    lime, fat = tables.lime_explainer(data), TabularBlimeyLime(data.train, _Estimator(model))
    return {
        "lime": lambda: lime.explain_instance(row, model),
        "captum": _captum(model, row, 5000),
        "FAT Forensics": lambda: fat.explain_instance(row, 1, samples_number=5000, features_number=10),
    }


def image(model, photo, labels):
    from fatf.transparency.predictions.surrogate_image_explainers import ImageBlimeyLime
    from fatf.utils.data.occlusion import Occlusion
    from lime.lime_image import LimeImageExplainer

    labels = np.unique(labels, return_inverse=True)[1].reshape(labels.shape)
    lime, fat = LimeImageExplainer(), ImageBlimeyLime(photo, _Estimator(model))
    fat.segmenter.set_segments(labels + 1)
    fat.occluder = Occlusion(photo, labels + 1)
    return {
        "lime": lambda: networks.lime_image(lime, photo, model, segmentation_fn=lambda _: labels),
        "captum": _captum(model, photo.transpose(2, 0, 1), 1000, feature_mask=labels[None, None]),
        "FAT Forensics": lambda: fat.explain_instance(1, samples_number=1000),
    }


def text(model, document):
    """FAT Forensics has no text explainer, and captum's takes the words as a tensor."""
    from lime.lime_text import LimeTextExplainer

    words = np.array(document.split(), object)

    def forward(masks):
        return model([" ".join(words[mask]) for mask in masks.numpy() > 0])

    lime = LimeTextExplainer()
    return {
        "lime": lambda: lime.explain_instance(document, model),
        "captum": _captum(forward, np.ones(len(words)), 5000),
    }


def slime_contributions(model, data, row):
    """Only steps 1 to 3 of Rasouli & Yu's sampler, done afresh for a row."""
    from treeinterpreter import treeinterpreter

    rng = np.random.default_rng(0)
    rows = np.vstack([row, np.column_stack([rng.choice(column, 999) for column in data.train.T])])
    forest = RandomForestClassifier(10, random_state=0).fit(rows, model(rows).argmax(axis=1))
    return treeinterpreter.predict(forest, rows)
