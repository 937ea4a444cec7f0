"""The `lime` preset against the weights that it estimates."""

import itertools

import numpy as np
import pytest
from scipy.special import expit

import irframe

SEEDS = range(40)
DATA = np.random.default_rng(0).uniform(size=(4000, 12))
SLOPES = np.linspace(-3, 4, 12)
WORDS = np.array([f"w{index}" for index in range(14)])


def on_rows(X):
    return expit((X - 0.5) @ SLOPES + 3 * (X[:, 0] > 0.6) * (X[:, 1] > 0.3))


def on_masks(masks):
    return expit(masks @ np.linspace(-2, 3, len(WORDS)) - 4 - 3 * masks[:, 2] * masks[:, 13])


def on_texts(texts):
    return on_masks(np.array([[word in text.split() for word in WORDS.tolist()] for text in texts]))


def least_squares(concepts, outputs, weights):
    design = np.column_stack([concepts, np.ones(len(concepts))]) * np.sqrt(weights)[:, None]
    return np.linalg.lstsq(design, outputs * np.sqrt(weights), rcond=None)[0][:-1]


def table_case():
    """The weights on a million independent rows stand in for the truth."""
    rows = np.take_along_axis(DATA, np.random.default_rng(1).integers(len(DATA), size=(10**6, 12)), axis=0)
    concepts = rows > np.quantile(DATA, 0.75, axis=0)
    truth = least_squares(concepts, on_rows(rows), np.exp(concepts.sum(axis=1) / (2 * 0.75**2 * 12)))

    def weights(**settings):
        e = irframe.explain(on_rows, np.full(12, 0.9), DATA, spec="lime", top=12, **settings)
        return sorted(e.effects, key=lambda effect: effect.concept.columns)

    return truth, weights


def text_case():
    masks = np.array(list(itertools.product([0, 1], repeat=len(WORDS))))
    sizes = masks.sum(axis=1)
    kernel = np.exp(-8 * (1 - np.sqrt(sizes / len(WORDS))) ** 2)
    truth = least_squares(masks, on_masks(masks), kernel / np.bincount(sizes)[sizes])

    def weights(**settings):
        e = irframe.explain(on_texts, " ".join(WORDS), spec="lime", top=len(WORDS), **settings)
        return sorted(e.effects, key=lambda effect: effect.concept.spans)

    return truth, weights


@pytest.mark.parametrize("case", [table_case, text_case])
def test_the_intervals_of_the_lime_preset_cover_the_true_weights(case):
    truth, weights = case()
    runs = [weights(samples=900, seed=seed) for seed in SEEDS]
    errors = np.array([[effect.weight for effect in run] for run in runs]) - truth
    stderrs = np.array([[effect.stderr for effect in run] for run in runs])
    assert 0.90 <= np.mean(np.abs(errors) <= 1.96 * stderrs) <= 0.98
