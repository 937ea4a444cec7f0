"""A row's default explanation, against Shapley values that are worked out from their definition."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irframe
from tests.benchmarks.contributions import estimates
from tests.benchmarks.shapley import exact
from tests.recording import Recorder, normal, two_classes, weights

X = normal(600, 7)
X[:, 1] += X[:, 0]
X[:, 5] = X[:, 5] > 0.8


def tangled(rows):
    """It never reads the last column."""
    a, b, c, d, e, f = rows.T[:6]
    return expit(a + np.sin(2 * b) + c * d + 1.5 * f * (e > 0) - 0.8 * (np.minimum(a, c) > 0))


def found(e, width):
    return estimates([e], width)[0]


@pytest.mark.parametrize("settings", [{}, {"samples": 400}, {"max_queries": 900}], ids=str)
def test_intervals_cover_the_exact_values(settings):
    truth, covered = np.array([exact(tangled, row, X) for row in X[:4]]), []
    for seed in range(25):
        many = irframe.Explainer(tangled, X, seed=seed, **settings).explain_many(X[:4])
        weights, errors = estimates(many, 7).transpose(1, 0, 2)
        covered.append((np.abs(weights - truth) <= 1.96 * errors)[:, :6])
        assert all(e.queries <= settings.get("max_queries", np.inf) for e in many)
    assert 0.9 <= np.mean(covered) <= 0.98


def test_the_weights_lead_from_the_mean_output_to_the_prediction():
    e = irframe.explain(tangled, X[0], X)
    assert (e.anchored, e.shapley, len(e.effects)) == (True, True, 7)
    assert (e.intercept, e.remainder) == pytest.approx((tangled(X).mean(), 0), abs=1e-12)
    few = irframe.explain(tangled, X[0], X, top=2)
    assert [each.weight for each in few.effects] == [each.weight for each in e.effects[:2]]
    assert few.remainder == pytest.approx(sum(each.weight for each in e.effects[2:]))


@pytest.mark.parametrize(
    "data", [X[:40, :6], X[:1, :6], np.sign(X[:, :6]), X[:, [0, 0, 0, 0, 0, 0]] * [1, 0, 0, 0, 0, 0]], ids=len
)
def test_a_small_problem_is_solved_exactly(data):
    row = np.where(np.ptp(data, axis=0) > 0, data[-1], 0) if len(data) > 1 else X[1, :6]
    e = irframe.explain(tangled, row, data)
    assert e.stopped == "exact"
    assert found(e, 6) == pytest.approx(np.array([exact(tangled, row, data), np.zeros(6)]), abs=1e-12)


@pytest.mark.parametrize("settings", [{}, {"max_queries": 800}, {"samples": 300}], ids=str)
@pytest.mark.parametrize("dtype", [float, np.float32])
def test_a_column_that_the_model_ignores_gets_exactly_zero(settings, dtype):
    data = np.column_stack([X, X[:, 0], normal(600, 12, seed=1)]).astype(dtype)
    for e in irframe.Explainer(tangled, data, **settings).explain_many(data[:3]):
        assert found(e, 20)[0, :5].all() and not found(e, 20)[:, 6:].any()


def test_a_column_that_only_another_output_reads_gets_exactly_zero():
    e = irframe.explain(lambda rows: np.c_[tangled(rows), rows[:, 6]], X[0], X, outputs="values", target=0)
    assert weights(e)[6] == 0


def test_columns_that_matter_only_near_the_row_are_not_taken_for_ignored():
    def rare(rows):
        return (rows[:, :5] > 4).all(axis=1) * 1.0

    e = irframe.explain(rare, np.full(7, 5.0), X)
    assert found(e, 7)[0] == pytest.approx([0.2] * 5 + [0, 0], abs=0.04) and not found(e, 7)[:, 5:].any()


def test_groups_one_hot_columns_and_derived_columns_each_count_once():
    data = pd.DataFrame(X[:30, :4], columns=list("abcd")).assign(kind=np.arange(30) % 3)
    wide = pd.get_dummies(data, columns=["kind"]).assign(product=data.a * data.d)

    def model(rows):
        return rows["product"] + rows.b * rows.c * rows.kind_1

    def of_parts(parts):  # a, the number of the row that gives b and c, d and kind
        return parts[:, 0] * parts[:, 2] + (data.b * data.c).to_numpy()[parts[:, 1].astype(int)] * (
            parts[:, 3] == 1
        )

    e = irframe.explain(model, wide.iloc[1], wide, groups={"both": ["b", "c"]}, derived={"product": "a * d"})
    parts = np.column_stack([data.a, np.arange(30), data.d, data.kind])
    assert weights(e) == pytest.approx(
        dict(zip(["a", "b", "d", "kind_0"], exact(of_parts, parts[1], parts), strict=True))
    )


def test_a_frozen_column_is_in_the_baseline():
    e = irframe.explain(tangled, X[0], X, frozen=[0])
    assert e.intercept == pytest.approx(tangled(np.where(np.arange(7) == 0, X[0], X)).mean())


def test_labels_give_the_rows_own_values():
    data = pd.DataFrame({"duration": [6, 36, 12], "rate": [0.1, 1 / 3, 0.5], "home": ["own", "rent", None]})
    e = irframe.explain(lambda rows: rows.duration * rows.rate, data.iloc[1], data)
    assert {each.label for each in e.effects} == {"duration = 36", "rate = 0.3333333", "home = rent"}


def test_the_pairs_that_matter_are_named_even_if_neither_contributes():
    data = np.random.default_rng(0).choice([-1.0, 1.0], (800, 14)) + normal(800, 14) / 100
    e = irframe.explain(
        lambda rows: rows[:, 3] * rows[:, 9] + np.tanh(rows).sum(axis=1) / 4, np.ones(14), data
    )
    (pair,) = e.interactions
    assert (pair.labels, pair.weight) == (("x3 = 1", "x9 = 1"), pytest.approx(1, abs=0.2))
    assert irframe.explain(lambda rows: np.tanh(rows).sum(axis=1), np.ones(14), data).interactions == []


def test_fidelity_is_that_of_predict_on_fresh_mixtures_and_warns_of_nothing():
    def model(rows):
        return rows[:, 0] + 2 * rows[:, 2] * rows[:, 3]

    row, rng = np.array([1.0, 0, 1, 1, 0, 0, 0]), np.random.default_rng(5)
    e = irframe.explain(model, row, X)
    kept = rng.permuted(np.arange(7) < rng.integers(1, 7, (20_000, 1)), axis=1)
    fresh = np.where(kept, row, rng.choice(X, len(kept)))
    assert e.fidelity.rmse == pytest.approx(np.sqrt(np.mean((e.predict(fresh) - model(fresh)) ** 2)), rel=0.1)
    assert e.fidelity.r2 < 0.5 and e.warnings == []


@pytest.mark.parametrize("link", [lambda sums: sums, expit])
def test_a_wide_linear_or_logistic_model_gets_the_values_of_all_its_columns(link):
    data, slopes = normal(200, 700), normal(1, 700, seed=1)[0] / 100
    e = irframe.explain(lambda rows: link(rows @ slopes), data[0], data)
    straight = (data[0] - data.mean(axis=0)) * slopes
    assert np.corrcoef(found(e, 700)[0], straight)[0, 1] > 0.999 and e.fidelity.r2 > 0.9999


def test_rows_share_the_queries_for_the_baseline_and_the_fit():
    model = Recorder(tangled)
    many = irframe.Explainer(model, X).explain_many(X[:20])
    assert len(model.seen) < sum(e.queries for e in many) - 19 * len(X)


def test_log_odds_agree_with_interventional_treeshap():
    shap, lightgbm = pytest.importorskip("shap"), pytest.importorskip("lightgbm")
    model = lightgbm.LGBMClassifier(n_estimators=40, verbose=-1, n_jobs=1).fit(X, tangled(X) > 0.5)
    trees = shap.TreeExplainer(
        model, shap.maskers.Independent(X, len(X)), feature_perturbation="interventional"
    )
    theirs = trees.shap_values(X[:6])
    many = irframe.Explainer(model, X, units="log-odds").explain_many(X[:6], target=True)
    assert many[0].intercept == pytest.approx(trees.expected_value)
    assert np.square(estimates(many, 7)[:, 0] - theirs).sum() < 0.005 * np.square(theirs).sum()


def test_the_saved_formula_holds_no_rows_own_amounts_and_survives_rounding_error():
    data = pd.DataFrame(X[:, :6] * 1234.5678)

    def model(rows, error=0.0):
        return two_classes(tangled(rows.to_numpy() / 1234.5678) * (1 - error))

    e = irframe.explain(model, data.iloc[0], data)
    knots = {knot for term in e.formula.terms for knot in term.concepts[0].knots.levels}
    assert len(knots) > 30 and knots.isdisjoint(data.to_numpy()[:, :5].ravel())
    assert irframe.verify(
        irframe.Explanation.from_json(e.to_json()), lambda rows: model(rows, 1e-8), data=data
    )
    e.formula.terms.pop()
    assert irframe.verify(e, model, data=data).differences == ["The formula is not the same."]


@pytest.mark.parametrize(
    "settings", [{"discretiser": "interval"}, {"sampler": "local"}, {"surrogate": "ols"}]
)
def test_a_spec_that_names_another_component_gets_conditions_in_its_empty_slots(settings):
    older = irframe.Spec(discretiser="interval", sampler="local", surrogate="ols", top=10)
    assert irframe.Spec(**settings).resolve("table") == older


def test_the_surrogate_shapley_is_refused_with_other_components():
    with pytest.raises(irframe.IrframeError, match="needs the discretiser 'values'"):
        irframe.Spec(discretiser="quartile", surrogate="shapley")


@pytest.mark.parametrize("own", [-0.3, -0.15, 0.15, 0.3])
def test_a_condition_has_the_sign_of_the_contribution(own):
    """Near the mean, a bound on either side follows the model about as well."""
    for seed in range(8):
        e = irframe.explain(
            lambda rows: rows[:, 2],
            [0, 0, own],
            X[:, 2:5] - X[:, 2:5].mean(axis=0),
            spec="conditions",
            seed=seed,
        )
        assert weights(e)[2] * own > 0
