"""Balanced samples: the net is even, its weights are less noisy, and their intervals still hold."""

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

    return truth, weights, "marginal"


def text_case():
    masks = np.array(list(itertools.product([0, 1], repeat=len(WORDS))))
    sizes = masks.sum(axis=1)
    kernel = np.exp(-8 * (1 - np.sqrt(sizes / len(WORDS))) ** 2)
    truth = least_squares(masks, on_masks(masks), kernel / np.bincount(sizes)[sizes])

    def weights(**settings):
        e = irframe.explain(on_texts, " ".join(WORDS), spec="lime", top=len(WORDS), **settings)
        return sorted(e.effects, key=lambda effect: effect.concept.spans)

    return truth, weights, "masks:sizes=uniform,width=0.25"


@pytest.mark.parametrize("case", [table_case, text_case])
def test_the_lime_preset_is_nearer_the_truth_than_independent_replicates_and_its_intervals_cover(case):
    truth, weights, plain = case()
    balanced, replicated = (
        [weights(samples=900, seed=seed, sampler=sampler) for seed in SEEDS] for sampler in (None, plain)
    )
    errors, plain_errors = (
        np.array([[effect.weight for effect in run] for run in runs]) - truth
        for runs in (balanced, replicated)
    )
    assert np.mean(errors**2) < 0.7 * np.mean(plain_errors**2)
    stderrs = np.array([[effect.stderr for effect in run] for run in balanced])
    assert 0.90 <= np.mean(np.abs(errors) <= 1.96 * stderrs) <= 0.98


@pytest.mark.parametrize("count", [256, 1024, 8192, 16384])
def test_each_dimension_of_a_net_has_a_point_in_each_stratum(count):
    points = irframe.Draws(count=count, seed=3).uniform(20, balanced=True)
    strata = min(count, 8192)
    assert all((np.bincount((each * strata).astype(int)) == count // strata).all() for each in points.T)


def test_no_pair_of_forty_coins_passes_for_a_third():
    signs = np.sign(irframe.Draws(count=1024).uniform(40, balanced=True) - 0.5)
    assert not np.einsum("ni,nj,nk->ijk", signs, signs, signs).any()


@pytest.mark.parametrize(("count", "dimensions"), [(100, 3), (512, 100), (8192, 300)])
def test_a_sample_too_small_or_wide_for_the_net_is_drawn_as_usual(count, dimensions):
    draws = irframe.Draws(count=count)
    assert (draws.uniform(dimensions, balanced=True) == draws.uniform(dimensions)).all()
    assert draws.decoys is None


def test_a_balanced_sample_grows_in_rounds_until_it_settles():
    def noisy(X):
        return X[:, 0] + np.random.default_rng(len(X)).normal(0, 2.5, len(X))

    e = irframe.explain(
        noisy, np.full(12, 0.9), DATA, discretiser="quartile", sampler="marginal:balanced=true"
    )
    assert e.queries > 1025
    assert abs(e.effects[0].weight - 0.5) < 3 * e.effects[0].stderr
