"""Faults in the fit. A number in a comment is an issue of marcotcr/lime."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression

import irframe
from tests.recording import normal, weights

X = normal()


@pytest.mark.parametrize("width", [0.2, 0.05, 0.01])
def test_a_narrow_kernel_keeps_the_weight_or_is_refused(width):  # 221
    data = normal(2000, 60)
    row = np.r_[2.0, data[0, 1:]]

    def weight(sampler):
        e = irframe.explain(
            lambda rows: 5 * rows[:, 0], row, data=data, discretiser="quartile", sampler=sampler
        )
        return weights(e)[0]

    wide = weight("marginal")
    try:
        narrow = weight(f"marginal:width={width}")
    except irframe.IrframeError as error:
        assert "Too few samples count" in str(error)
    else:
        assert narrow == pytest.approx(wide, rel=0.2)


@pytest.mark.parametrize("scale", [1e-12, 0.01, 1e9])
def test_scaling_the_output_scales_the_weights(scale):  # captum 1008
    def explain(factor):
        return weights(
            irframe.explain(lambda rows: factor * (2 * rows[:, 0] + rows[:, 1]), [1.0, 1, 0, 0], data=X)
        )

    whole = explain(1)
    assert whole[0] > whole[1] > 0
    assert {name: weight / scale for name, weight in explain(scale).items()} == pytest.approx(whole)


def test_bins_follow_a_steep_model():  # 464
    e = irframe.explain(lambda rows: np.exp(2 * rows[:, 0]), [2.5, 0, 0, 0], data=X)
    assert e.prediction - e.remainder == pytest.approx(np.exp(5), rel=0.1)


def test_a_fit_that_is_still_poor_says_so():  # 464
    e = irframe.explain(lambda rows: np.exp(2 * rows[:, 0]), [2.5, 0, 0, 0], data=X, spec="lime")
    assert any("poor fit" in warning for warning in e.warnings)


def test_one_explainer_gives_one_row_one_answer():  # 309
    explainer = irframe.Explainer(lambda rows: np.sin(rows).prod(axis=1), X)
    first = explainer.explain(X[0])
    explainer.explain(X[1])
    assert explainer.explain(X[0]) == first


def test_seeds_agree_on_the_top_five_or_name_the_ties():  # 767
    data, labels = load_breast_cancer(return_X_y=True)
    forest = RandomForestClassifier(30, random_state=0).fit(data, labels)
    explanations = [irframe.explain(forest, data[5], data=data, seed=seed) for seed in range(6)]
    tops = [{effect.concept.columns for effect in e.effects[:5]} for e in explanations]
    agreed = max(tops, key=tops.count)
    for e, top in zip(explanations, tops, strict=True):
        tied = {e.effects[rank - 1].concept.columns for tie in e.ties for rank in tie.ranks}
        assert top - agreed <= tied


def test_an_explainer_goes_into_a_spawned_process():  # 546
    explainer = irframe.Explainer(LinearRegression().fit(X, X[:, 0]), X)
    here = explainer.explain(X[0])
    assert pickle.loads(pickle.dumps(explainer)).explain(X[0]) == here
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(explainer.explain, X[0]).result() == here
