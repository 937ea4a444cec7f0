import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import irframe
from irframe import audit

BUNDLED = {
    "wine": datasets.load_wine,
    "cancer": datasets.load_breast_cancer,
    "diabetes": datasets.load_diabetes,
}
# Sokol & Flach's Appendix B, from an independent implementation.
GLOBAL = {
    "wine": (0, 178, 12),
    "cancer": (0, 569, 22),
    "housing": (1.796019, 441, 80),
    "diabetes": (44.239442, 428, 225),
}
LOCAL = {
    "wine": (5e-6, 0.06360, 0.03011, 148, [0.39867, 0.09517, 0.02249, 0]),
    "cancer": (5e-6, 0.00944, 0.01039, 558, [0.14314, 0.07456, 0.03565, 0.01051]),
    "housing": (5e-4, 18.488, 6.003, 255, [36.717, 19.682, 10.901, 6.510]),
    "diabetes": (5e-3, 2315.17, 321.78, 221, [4196.11, 3360.07, 2882.18, 2323.90]),
}


@pytest.fixture(params=GLOBAL)
def paper(request):
    name = request.param
    if name == "housing":
        frame = pd.read_csv(request.getfixturevalue("data_dir") / "housing.csv")
        return name, frame.iloc[:, :-1], frame.iloc[:, -1], "mse"
    return name, *BUNDLED[name](return_X_y=True), "mse" if name == "diabetes" else "gini"


def test_global_purity_is_the_papers(paper):
    name, X, y, loss = paper
    impurity, cells, width = GLOBAL[name]
    result = audit.purity(X, y, discretiser="quartile", loss=loss)
    assert (result.impurity, result.cells) == (pytest.approx(impurity, abs=5e-7), cells)
    assert type(result.impurity) is float and type(result.cells) is int
    assert audit.purity(X, y, loss=loss, leaves=range(width - 2, width + 2)).as_pure == {"global": width}


def test_local_purity_is_the_papers(paper):
    name, X, y, loss = paper
    within, mean, deviation, cells, trees = LOCAL[name]
    result = audit.purity(X, y, loss=loss, scope="local", leaves=[2, 4, 8, 16])
    assert result.impurity == pytest.approx([mean, *trees], abs=within)
    assert result.to_frame()["deviation"][0] == pytest.approx(deviation, abs=within)
    assert result.cells[0] == cells


@pytest.mark.parametrize("leaves", [2, 3, 40])
def test_a_trees_impurity_is_scikit_learns_training_error(leaves):
    X, y = datasets.load_diabetes(return_X_y=True)
    tree = DecisionTreeRegressor(max_leaf_nodes=leaves, random_state=0).fit(X, y)
    result = audit.purity(X, y, discretiser=f"tree:leaves={leaves}")
    assert (result.impurity, result.cells) == (pytest.approx(np.mean((tree.predict(X) - y) ** 2)), leaves)


@given(st.integers(1, 3), st.integers(2, 30), st.integers(0, 999))
def test_cells_are_the_distinct_combinations_of_bins(columns, rows, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, rng.integers(2, 5, columns), (rows, columns)), rng.normal(size=rows)
    groups = pd.Series(y).groupby(list(X.T))
    result = audit.purity(X, y, categorical=range(columns))
    assert result.cells == groups.ngroups
    assert result.impurity == pytest.approx(np.mean((y - groups.transform("mean")) ** 2))


def test_holding_out_shows_that_cells_of_one_row_learn_nothing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 8))
    result = audit.purity(X, X[:, 0] > 0.3, leaves=2, folds=5, scope=["global", "local"], instances=3)
    table = result.to_frame().set_index(["scope", "discretiser"])
    assert table.loc[("global", "quartile"), "impurity"] < 0.01
    assert table.loc[("global", "quartile"), "held_out"] > 0.4
    assert table.loc[("global", "quartile"), "unseen"] > 0.95
    assert (table.xs("tree:leaves=2", level=1)["held_out"] < 0.03).all()


def test_a_tree_fitted_to_noise_is_pure_only_in_sample():
    rng = np.random.default_rng(0)
    result = audit.purity(
        rng.normal(size=(200, 3)), rng.normal(size=200), discretiser="tree:leaves=100", folds=4
    )
    assert result.impurity < 0.1 and result.held_out > 1


def test_a_models_decisions_or_outputs_can_stand_for_y():
    X, y = datasets.load_iris(return_X_y=True, as_frame=True)
    stump, line = DecisionTreeClassifier(max_depth=1).fit(X, y), LinearRegression().fit(X, y)
    assert audit.purity(X.assign(label=y), model=stump, discretiser="tree:leaves=2").impurity == 0
    assert audit.purity(X, model=line).impurity == pytest.approx(audit.purity(X, line.predict(X)).impurity)


def test_words_gaps_and_flags_stay_plain_columns():
    X = pd.DataFrame(
        {"a": [1, 0] * 4, "b": [0, 1] * 4, "c": ["x", "x", None, None] * 2, "d": [1] * 4 + [np.nan] * 4}
    )
    result = audit.purity(X, list("pqpqpqpq"), scope=["global", "local"], radius=1)
    assert (result.cells, result.impurity) == ([8, 8], [0, 0])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"y": [1, 2]}, "each of the 4 rows"),
        ({"y": [1, 2, None, 1]}, "missing in row 2"),
        ({"y": list("abab"), "loss": "mse"}, "needs finite numbers"),
        ({"y": None}, "either y"),
        ({"loss": "gin"}, "Did you mean 'gini'"),
        ({"scope": "near"}, "Unknown scope"),
        ({"discretiser": "none"}, "makes no cells"),
        ({"leaves": [1]}, "whole number from 2"),
        ({"folds": 5}, "more than the 4 rows"),
        ({"radius": 0}, "radius="),
        ({"categorical": ["z"]}, "Unknown column"),
    ],
)
def test_a_mistake_is_named(keywords, message):
    with pytest.raises(irframe.IrframeError, match=message):
        audit.purity(np.eye(4), **{"y": [0, 1, 0, 1]} | keywords)
