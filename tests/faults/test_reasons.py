"""A row's weights that misled, because they had no common reference."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier

import irframe
from tests.recording import weights


@pytest.fixture(scope="module")
def german(data_dir):
    frame = pd.read_csv(data_dir / "german.csv")
    frame = frame.astype({name: "category" for name in frame if frame[name].dtype.kind not in "if"})
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def boosted(data, labels):
    return pytest.importorskip("lightgbm").LGBMClassifier(verbose=-1, n_jobs=1).fit(data, labels)


def leading_four(values):
    return np.sort(np.argsort(-values, axis=1)[:, :4], axis=1)


def in_order(explanations, columns, field="weight"):
    by_column = [
        {effect.concept.columns[0]: getattr(effect, field) for effect in e.effects} for e in explanations
    ]
    return pd.DataFrame(by_column)[list(columns)].to_numpy()


def test_another_seed_gives_declined_applicants_the_same_reasons_and_few_warnings(german):
    data, labels = german
    model = boosted(data[:750], labels[:750])
    declined = data[model.predict(data) == "bad"][:200]
    runs = [irframe.Explainer(model, data[:750], seed=seed).explain_many(declined) for seed in (0, 1)]
    one, other = (in_order(run, data) for run in runs)
    significant = in_order(runs[0], data, "significant") & in_order(runs[1], data, "significant")
    # Of 4,000 weights, one that is nearly zero has its two intervals miss on opposite sides about once.
    turned = significant & (one * other < 0)
    assert turned.sum() <= 3 and np.abs(one[turned]).max(initial=0) < 0.015
    assert (leading_four(one) == leading_four(other)).all(axis=1).mean() >= 0.8
    assert np.mean([bool(e.warnings) for run in runs for e in run]) <= 0.1


def test_a_scorecard_gets_its_points():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "income": np.where(rng.random(3000) < 0.1, np.nan, rng.lognormal(10, 0.7, 3000)),
            "age": rng.integers(18, 80, 3000),
            "ratio": rng.random(3000),
            "late": rng.poisson(0.5, 3000),
            "home": rng.choice(["own", "rent", "other"], 3000),
        }
    )

    def points(rows):
        return np.column_stack(
            [
                np.where(
                    rows.income.isna(),
                    0.4,
                    np.array([0.9, 0.2, -0.3, -0.8])[np.digitize(rows.income, [12e3, 20e3, 47e3])],
                ),
                np.array([0.7, -0.1, 0.3])[np.digitize(rows.age, [26, 63])],
                1.3 * rows.ratio,
                0.6 * rows.late.clip(upper=2),
                rows.home.map({"own": -0.5, "rent": 0.3, "other": 0.1}),
            ]
        )

    explainer = irframe.Explainer(lambda rows: expit(points(rows).sum(axis=1) - 2), data, units="log-odds")
    exact = points(data) - points(data).mean(axis=0)
    assert in_order(explainer.explain_many(data[:30]), data) == pytest.approx(exact[:30], abs=1e-7)


def test_a_rare_flag_matters_only_to_those_who_have_it():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"flag": np.arange(1000) % 100 == 0, "debt": rng.normal(size=1000), "age": rng.normal(size=1000)}
    )
    many = irframe.Explainer(
        lambda rows: 2 * rows.flag + 0.5 * rows.debt + 0.1 * rows.age, data
    ).explain_many(data[:100])
    exact = (data - data.mean())[:100].abs().mean() * [2, 0.5, 0.1]
    importance = irframe.summarise(many).to_frame().set_index("concept")["importance"]
    assert importance.index.tolist() == ["debt", "age", "flag"]
    assert importance.to_dict() == pytest.approx(exact.to_dict(), rel=0.02)


def test_a_capital_gain_is_not_the_first_reason_of_those_who_have_none(data_dir):
    frame = pd.read_csv(data_dir / "adult.csv")[:4000]
    data, (gain,) = frame.iloc[:, :-1].select_dtypes("number"), [name for name in frame if "gain" in name]
    many = irframe.Explainer(boosted(data, frame.iloc[:, -1]), data).explain_many(data[data[gain] == 0][:30])
    assert sum(e.effects[0].concept.columns == (gain,) for e in many) <= 3
    assert max(abs(weights(e)[gain]) for e in many) < 0.1


def test_a_confident_classifier_starts_from_a_probability_that_it_gives():
    data, labels = load_wine(return_X_y=True)
    model = RandomForestClassifier(20, random_state=0).fit(data, labels)
    e = irframe.explain(model, data[0], data)
    assert e.prediction > 0.9 and e.intercept == pytest.approx(model.predict_proba(data)[:, e.target].mean())
