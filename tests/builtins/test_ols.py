"""Least squares against scikit-learn, and the `lime` preset against the lime package."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import irframe
from irframe_builtins.surrogates.ols import Ols


def design(count, top):
    rng = np.random.default_rng(count)
    concepts = rng.random((400, count)) < 0.3 + 0.4 * rng.random((400, 1))
    target = concepts @ (rng.normal(size=count) * 0.8 ** rng.permutation(count)) + rng.normal(size=400) / 10
    parts = tuple(slice(start, start + 50) for start in range(0, 400, 50))
    return irframe.Design(
        concepts=concepts,
        outputs=target[:, None],
        weights=rng.uniform(0.2, 2, 400),
        replicates=parts,
        top=top,
    )


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("ridge", [0.0, 3.0])
def test_weights_refits_and_held_out_predictions_match_scikit_learn(intercept, ridge):
    def solve(concepts, target, weights):
        model = Ridge(ridge, fit_intercept=intercept).fit(concepts * 1.0, target, weights)
        return model.intercept_, model.coef_

    problem = design(7, top=7)
    ours, theirs = Ols(intercept=intercept, ridge=ridge).fit(problem, None), problem.fit_linear(solve)
    for name in ("intercept", "weights", "refits", "held_out"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-8)


@pytest.mark.parametrize("count", [12, 70])
def test_forward_selection_matches_refitting_every_candidate(count):
    problem, chosen = design(count, top=4), []

    def fitted(columns):
        data = problem.concepts[:, columns] * 1.0, problem.target, problem.weights
        model = Ridge(0).fit(*data)
        return model.score(*data), model.coef_

    for _ in range(4):
        chosen.append(max(set(range(count)) - set(chosen), key=lambda column: fitted([*chosen, column])[0]))
    fit = Ols().fit(problem, None)
    assert fit.used.tolist() == chosen
    assert fit.weights[chosen] == pytest.approx(fitted(chosen)[1])
    passed_over = min(set(range(count)) - set(chosen))
    assert fit.weights[passed_over] == pytest.approx(fitted([*chosen, passed_over])[1][-1])


def test_the_lime_preset_agrees_with_the_lime_package_on_a_table():
    """The model is constant within each quartile, so how a value is drawn within its bin does not matter."""
    lime = pytest.importorskip("lime.lime_tabular")
    data = np.random.default_rng(0).normal(size=(2000, 5))
    edges = np.percentile(data, [25, 50, 75], axis=0)

    def model(X):
        bins = (X[:, None] > edges).sum(axis=1)
        return bins @ [1, -0.6, 0.3, 0.1, 0] + (bins[:, 0] == 3) * (bins[:, 1] == 0)

    row = np.array([1.5, -1.5, 0.3, -0.3, 0.1])
    theirs = lime.LimeTabularExplainer(data, mode="regression", random_state=0).explain_instance(
        row, model, num_samples=40_000
    )
    ours = irframe.explain(model, row, data, spec="lime")
    assert {effect.concept.columns[0]: effect.weight for effect in ours.effects} == pytest.approx(
        dict(theirs.local_exp[1]), abs=0.05
    )
    assert ours.intercept == pytest.approx(theirs.intercept[1], abs=0.05)


@pytest.mark.parametrize("words", [6, 30])
def test_the_lime_preset_agrees_with_the_lime_package_on_a_text(words):
    lime = pytest.importorskip("lime.lime_text")

    def model(texts):
        flags = np.array([["w0" in each, "w1" in each, "w2" in each] for each in map(str.split, texts)])
        score = 0.1 + 0.5 * flags[:, 0] * flags[:, 1] + 0.3 * flags[:, 2]
        return np.column_stack([1 - score, score])

    text = " ".join(f"w{index}" for index in range(words))
    theirs = dict(lime.LimeTextExplainer(random_state=0).explain_instance(text, model).as_list()[:3])
    ours = irframe.explain(model, text, spec="lime").effects[:3]
    assert {effect.label: effect.weight for effect in ours} == pytest.approx(theirs, abs=0.03)
