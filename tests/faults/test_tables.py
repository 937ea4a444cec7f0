"""Faults in sampling and describing a table. A number in a comment is an issue of marcotcr/lime."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import irframe
from tests.recording import Recorder, normal, weights

X = normal()
BOTH = pytest.mark.parametrize("spec", [None, "conditions"])


def expected(e, step, model, data):
    """A condition is worth the whole step. A contribution is only what the step adds to the mean output."""
    return pytest.approx(e.prediction - np.mean(model(data)) if e.shapley else step)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_the_model_sees_only_values_that_a_column_holds(rng):  # 621
    data = np.column_stack([rng.choice([2.0, 3.0], 1000, p=[0.6, 0.4]), X])
    model = Recorder(lambda rows: rows.sum(axis=1))
    irframe.explain(model, data[0], data=data)
    assert set(model.seen[:, 0]) == {2, 3}


def test_dtypes_and_categories_are_kept(rng):  # 434
    data = pd.DataFrame(
        {
            "count": rng.integers(9, size=500, dtype=np.int16),
            "flag": rng.random(500) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=500), "D"),
            "size": pd.Categorical(rng.choice(["S", "L"], 500), ["S", "M", "L"], ordered=True),
        }
    )
    model = Recorder(lambda rows: rows["count"] * 1.0)
    irframe.explain(model, data.iloc[0], data=data)
    assert all(batch.dtypes.equals(data.dtypes) for batch in model.batches)
    assert all(model.seen[name].isin(data[name]).all() for name in data)


@pytest.mark.parametrize("discretiser", [None, "interval", "quartile"])
@pytest.mark.parametrize("value", [0, 1])
def test_a_lopsided_flag_that_decides_comes_first(rng, discretiser, value):  # tidymodels/lime 154
    data = pd.DataFrame(X).add_prefix("x").assign(flag=(rng.random(1000) < 0.8).astype(int))
    row = data[data.flag == value].iloc[0]
    e = irframe.explain(lambda rows: rows["flag"] * 1.0, row, data=data, discretiser=discretiser)
    weight = expected(e, 2 * value - 1, lambda rows: rows["flag"], data)
    assert (e.effects[0].label, e.effects[0].weight) == (f"flag = {value}", weight)


@pytest.mark.parametrize("discretiser", ["interval", "quartile"])
def test_printed_bounds_of_tiny_values_differ_and_hold(rng, discretiser):  # 754
    data = rng.uniform(0, 0.004, (1000, 2))
    e = irframe.explain(
        lambda rows: np.abs(rows[:, 0] - 0.0015) < 0.0005, [0.0015, 0.001], data=data, discretiser=discretiser
    )
    low, high = map(float, re.fullmatch(r"(\S+) < x0 <= (\S+)", e.effects[0].label).groups())
    assert 0 < low < 0.0015 <= high < 0.004


@BOTH
def test_one_hot_columns_vary_as_one_concept(rng, spec):  # 166
    data = np.column_stack([np.eye(3)[rng.integers(3, size=1000)], X[:, 0]])
    model = Recorder(lambda rows: rows[:, 1])
    e = irframe.explain(model, [0, 1, 0, 0.5], data=data, spec=spec)
    assert (model.seen[:, :3].sum(axis=1) == 1).all()
    assert (e.effects[0].concept.columns, e.effects[0].weight) == ((0, 1, 2), expected(e, 1, model, data))


@pytest.mark.parametrize("gaps", [0, 1, 300])
@BOTH
def test_missing_is_a_value(gaps, spec):  # 572
    data = pd.DataFrame(X[:, :2].copy(), columns=["income", "age"])
    data.iloc[:gaps, 0] = np.nan
    e = irframe.explain(
        lambda rows: rows["income"].isna(), {"income": np.nan, "age": 0.3}, data=data, spec=spec
    )
    assert (e.effects[0].label, e.effects[0].weight) == (
        "income is missing",
        pytest.approx(1 - e.shapley * gaps / 1000),
    )


@BOTH
def test_the_model_gets_strings(rng, spec):  # 346
    data = pd.DataFrame({"colour": rng.choice(["red", "green", "blue"], 1000), "x": X[:, 0]})
    e = irframe.explain(lambda rows: rows["colour"] == "red", {"colour": "red", "x": 0}, data=data, spec=spec)
    weight = expected(e, 1, lambda rows: rows["colour"] == "red", data)
    assert (e.effects[0].label, e.effects[0].weight) == ("colour = red", weight)


@BOTH
def test_a_pipeline_can_pick_columns_by_name(rng, spec):  # interpret 322
    data = pd.DataFrame({"x": X[:, 0], "colour": rng.choice(["red", "green", "blue"], 1000), "y": X[:, 1]})
    picker = make_column_transformer((OneHotEncoder(), ["colour"]), ("passthrough", ["y"]))
    model = make_pipeline(picker, LinearRegression()).fit(data, 2.0 * (data.colour == "red"))
    e = irframe.explain(model, {"y": 0, "colour": "red", "x": 1}, data=data, spec=spec)
    assert (e.effects[0].label, e.effects[0].weight) == ("colour = red", expected(e, 2, model.predict, data))


def test_a_sparse_matrix_gives_what_its_dense_copy_does(rng):  # 335
    data = sparse.random(800, 20, density=0.2, format="csr", rng=rng)
    slopes = rng.normal(size=20)
    model = Recorder(lambda rows: rows @ slopes)
    thin = irframe.explain(model, data[3], data=data)
    dense = irframe.explain(lambda rows: rows @ slopes, data.toarray()[3], data=data.toarray())
    assert all(sparse.issparse(batch) for batch in model.batches)
    assert weights(thin) == pytest.approx(weights(dense))


def test_informative_columns_lead_among_constant_ones(rng):  # 243
    data = np.column_stack([np.ones((1000, 20)), rng.random((1000, 15)) < 0.002, normal(1000, 5)])
    row = np.r_[data[0, :35], np.ones(5)]
    e = irframe.explain(lambda rows: rows[:, 35:].sum(axis=1), row, data=data)
    assert {effect.concept.columns[0] for effect in e.effects[:5]} == {35, 36, 37, 38, 39}


@BOTH
def test_the_neighbourhood_is_around_the_row(spec):  # 170
    model = Recorder(lambda rows: np.abs(rows[:, 0] - 2))
    e = irframe.explain(model, [3.0, 0, 0, 0], data=X, spec=spec)
    # Contributions also ask about the data itself, for its mean.
    assert (model.seen[:, 0] > 2).mean() > (0.15 if e.shapley else 0.3)
    # Further from the kink, on the row's side, the output is higher: no claim that it falls with x0.
    assert e.predict([[3.0, 0, 0, 0]])[0] == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("settings", [{"spec": "conditions"}, {"discretiser": "quartile"}, {"spec": "rules"}])
def test_a_weight_is_the_effect_of_presence(settings):  # 202
    e = irframe.explain(lambda rows: 3 * rows[:, 0], [-2.0, 0, 0, 0], data=X, **settings)
    assert e.effects[0].label.startswith("x0 <= ") and e.effects[0].weight < 0


def test_rows_that_the_model_tells_apart_get_different_conditions(rng):
    data = pd.DataFrame(
        {"late": rng.poisson(0.3, 2000) + (rng.random(2000) < 0.03) * 3, "x": normal(2000)[:, 0]}
    )
    explainer = irframe.Explainer(lambda rows: np.interp(rows["late"], [0, 1, 4], [0.36, 0.56, 0.96]), data)
    once, often = (explainer.explain({"late": late, "x": 0}).effects[0] for late in (1, 4))
    assert once.label != often.label
    assert 0 < once.weight < often.weight


def test_a_rule_finds_a_column_of_one_value_and_gaps():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"flag": np.where(rng.random(500) < 0.4, np.nan, 1.0), "other": rng.random(500)})
    e = irframe.explain(
        lambda rows: rows["flag"].isna() * 1.0, {"flag": np.nan, "other": 0.5}, data, spec="rules"
    )
    assert e.rules[0].conditions == ("flag is missing",)
