"""scikit-learn's estimators, and what looks like them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import irframe
from irframe.errors import ModelError
from tests.recording import normal, weights

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NUMBERS = pd.DataFrame(normal(400, 3), columns=["net pay", "age", "debt"])
HIGH = (NUMBERS["net pay"] > 0).astype(int)
MIXED = NUMBERS.assign(job=pd.Categorical(np.random.default_rng(0).choice(["cook", "clerk", "vet"], 400)))
COOK = (MIXED.job == "cook").astype(int)


def boosted(library, data, labels):
    if library == "sklearn":
        return HistGradientBoostingClassifier(max_iter=20).fit(data, labels)
    name, _, core = library.partition(" ")
    module = pytest.importorskip(name)
    if name == "lightgbm":
        model = module.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(data, labels)
        return model.booster_ if core else model
    model = module.XGBClassifier(n_estimators=10, enable_categorical=True, n_jobs=1).fit(data, labels)
    return model.get_booster() if core else model


LIBRARIES = ["sklearn", "lightgbm", "lightgbm booster", "xgboost", "xgboost booster"]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_boosted_model_gets_its_categories_and_its_own_order_of_columns(library):
    model, data = boosted(library, MIXED, COOK), MIXED.iloc[:, ::-1].assign(label=COOK)
    e = irframe.explain(model, data[COOK == 1].iloc[0], data=data, spec="conditions")
    assert (e.effects[0].label, e.effects[0].weight > 0.8) == ("job = cook", True)
    assert irframe.verify(e, model, data=data)
    assert (
        irframe.explain(model, data.iloc[0].to_dict() | {"job": "vet"}, data=data, spec="conditions")
        .effects[0]
        .label
        == "job != cook"
    )


@pytest.mark.parametrize("library", ["sklearn", "lightgbm", "xgboost"])
def test_a_counterfactual_goes_straight_into_the_model(library):
    model = boosted(library, MIXED, COOK)
    e = irframe.explain(model, MIXED[COOK == 1][:1], data=MIXED, spec="rules")
    assert model.predict(e.counterfactuals[0].instance).tolist() == [0]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("fitted_on", [NUMBERS, NUMBERS.to_numpy()], ids=["frame", "array"])
@pytest.mark.parametrize("data", [NUMBERS, NUMBERS.to_numpy()], ids=["frame", "array"])
def test_frames_and_arrays_mix(library, fitted_on, data):
    e = irframe.explain(boosted(library, fitted_on, HIGH), [1.0, 0, 0], data=data, spec="conditions")
    assert e.effects[0].concept.columns in [("net pay",), (0,)] and e.effects[0].weight > 0.8


def test_a_named_row_is_put_in_the_models_order_even_against_an_array():
    model = LinearRegression().fit(NUMBERS, NUMBERS["net pay"])
    e = irframe.explain(model, {"debt": 0, "age": 0, "net pay": 2.0}, data=NUMBERS.to_numpy())
    assert e.prediction == pytest.approx(2)


def test_an_unnamed_row_is_in_the_datas_order():
    model, data = LinearRegression().fit(NUMBERS, NUMBERS["net pay"]), NUMBERS.iloc[:, ::-1]
    e = irframe.explain(model, [0, 0, 2.0], data=data)
    assert e.prediction == pytest.approx(2) and irframe.verify(e, model, data=data)


def test_a_model_that_was_fitted_on_pandas_takes_polars():
    data = pytest.importorskip("polars").from_pandas(NUMBERS)
    if not hasattr(LogisticRegression().fit(data, HIGH), "feature_names_in_"):
        pytest.skip("this scikit-learn does not read the names of this polars")
    for fitted_on in (NUMBERS, NUMBERS.to_numpy()):
        e = irframe.explain(LogisticRegression().fit(fitted_on, HIGH), data[0], data=data)
        assert e.effects[0].concept.columns == ("net pay",)


@pytest.mark.parametrize("labels", [["low", "high"], [7, 3], [2.0, 5.0], [False, True]])
def test_a_classifier_that_only_predicts_gives_crisp_classes(labels):
    model = LinearSVC().fit(NUMBERS, np.array(labels)[HIGH])
    e = irframe.explain(model.predict, [1.0, 0, 0], data=NUMBERS, spec="conditions")
    assert (e.target, e.prediction) == (labels[1], 1) and weights(e)["net pay"] > 0.9


def test_a_bound_method_knows_its_classes():
    model = LogisticRegression().fit(NUMBERS, 5 + np.digitize(NUMBERS["age"], [-0.5, 0.5]))
    assert irframe.explain(model.predict_proba, [0.0, 0, 0], data=NUMBERS).target == 6
    crisp = irframe.explain(model.predict, [0.0, 0, 0], data=NUMBERS)
    assert (crisp.target, crisp.prediction) == (6, 1)


def test_a_cluster_is_a_class_and_not_an_amount():
    model = KMeans(3, random_state=0).fit(NUMBERS)
    e = irframe.explain(model, NUMBERS.iloc[0], data=NUMBERS)
    assert (e.target, e.prediction) == (model.labels_[0], 1)


def test_a_regressor_of_several_values():
    model = LinearRegression().fit(NUMBERS, NUMBERS[["age", "debt"]])
    assert irframe.explain(model, [0.0, 1, 1], data=NUMBERS, target=1).effects[0].concept.columns == ("debt",)


@pytest.mark.parametrize(
    "vectoriser", [CountVectorizer(), TfidfVectorizer(), HashingVectorizer(n_features=512)]
)
@pytest.mark.parametrize("classifier", [LogisticRegression(C=100), LinearSVC()])
def test_a_text_pipeline(vectoriser, classifier):
    texts = [f"{word} {rest}" for word in ("prize", "notes") for rest in ("for you", "inside", "from today")]
    model = make_pipeline(vectoriser, classifier).fit([*texts, "is inside"], ["spam"] * 3 + ["ham"] * 4)
    e = irframe.explain(model, "your prize today")
    assert (e.target, e.effects[0].label) == ("spam", "prize")


@pytest.mark.parametrize("name", ["sklearn.svm:SVR", "lightgbm:LGBMClassifier", "xgboost:XGBClassifier"])
def test_an_unfitted_model_says_so(name):
    module, cls = name.split(":")
    with pytest.raises(ModelError, match="NotFitted"):
        irframe.explain(getattr(pytest.importorskip(module), cls)(), NUMBERS.iloc[0], data=NUMBERS)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (LogisticRegression, {}, "Cannot use"),
        ("model.joblib", {}, "Cannot use"),
        (DecisionTreeClassifier().fit(NUMBERS, np.c_[HIGH, 2 * COOK]), {}, "several targets"),
        (LogisticRegression().fit(NUMBERS, HIGH), {"classes": [1, 0]}, "another order"),
    ],
)
def test_what_cannot_be_explained_is_refused(model, settings, message):
    with pytest.raises(ModelError, match=message):
        irframe.Explainer(model, NUMBERS, **settings)


def test_the_model_is_left_as_it_was():
    model = LogisticRegression().fit(NUMBERS, HIGH)
    before = pickle.dumps(model)
    assert irframe.explain(model, [1.0, 0, 0], data=NUMBERS, classes=["low", "high"]).target == "high"
    assert pickle.dumps(model) == before


def test_a_row_without_data_is_not_taken_for_an_image():
    with pytest.raises(irframe.IrframeError, match="as data="):
        irframe.explain(LinearRegression().fit(NUMBERS, HIGH), np.array([[1.0, 2, 3]]))
