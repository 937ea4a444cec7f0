"""The tables and models that the benchmarks explain. Categories are coded as numbers, as lime needs."""

import os
import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

LISTED = ("adult", "german", "wine-red", "recidivism", "cancer")
OTHERS = ("wine", "diabetes", "digits", "credit")
WIDE = ("bureau", "clusters")
MODELS = ("boosted", "forest", "mlp")


class Task(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    labels: np.ndarray
    categorical: list


def data_dir():
    if "IRFRAME_DATA" not in os.environ:
        raise SystemExit("Set IRFRAME_DATA to the folder of data that docs/papers.md lists.")
    return Path(os.environ["IRFRAME_DATA"])


def _credit(rows=4000):
    """Synthetic applicants, with skewed and lopsided columns."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.integers(19, 75, rows),
            "income": rng.lognormal(10.5, 0.6, rows).round(-2),
            "debt": rng.lognormal(9, 1.1, rows).round(-2),
            "late": rng.poisson(0.5, rows),
            "years": rng.exponential(6, rows).round(1),
            "cards": rng.integers(0, 8, rows),
            "home": rng.choice(["own", "rent", "other"], rows, p=[0.5, 0.4, 0.1]),
            "job": rng.choice(list("abcdef"), rows),
        }
    )
    risk = 0.9 * X.late + 2 * (X.debt / X.income).clip(0, 2) - 0.08 * X.years + 0.7 * (X.home == "rent")
    return X, risk + 0.8 * (X.age < 26) + 0.5 * X.job.isin(["a", "b"]) + rng.logistic(0, 0.6, rows) > 2


def _bureau(rows=6000):
    """Synthetic applicants with 92 more amounts and counts, which share 12 causes and matter less and less."""
    rng, (X, bad) = np.random.default_rng(1), _credit(rows)
    causes = rng.normal(size=(rows, 12)) + np.outer(bad, 0.8 * 0.7 ** np.arange(12))
    latent = 0.8 * causes[:, rng.integers(12, size=92)] + 0.6 * rng.normal(size=(rows, 92))
    more = np.where(np.arange(92) % 2, np.exp(latent + 6).round(), rng.poisson(np.exp(latent - 0.5)))
    return X.join(pd.DataFrame(more).add_prefix("bureau ")), bad


def _load(name):
    if name == "bureau":
        return _bureau()
    if name == "clusters":  # each class is two clusters, so little of it is additive
        X, y = datasets.make_classification(3000, 100, n_informative=20, n_redundant=10, random_state=1)
        return pd.DataFrame(X), y
    bundled = {"cancer": "breast_cancer", "wine": "wine", "diabetes": "diabetes", "digits": "digits"}
    if name in bundled:
        X, y = getattr(datasets, f"load_{bundled[name]}")(return_X_y=True, as_frame=True)
        return X, y > y.median() if name == "diabetes" else y
    if name == "credit":
        return _credit()
    frame = pd.read_csv(data_dir() / f"{name}.csv")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


@cache
def task(name):
    X, y = _load(name)
    categorical = [place for place, dtype in enumerate(X.dtypes) if dtype.kind not in "iuf"]
    coded = [
        pd.factorize(X[column], use_na_sentinel=False)[0]
        if place in categorical
        else X[column].fillna(X[column].median())
        for place, column in enumerate(X)
    ]
    train, test, labels, _ = train_test_split(np.array(coded, float).T, pd.factorize(y)[0], random_state=0)
    return Task(np.ascontiguousarray(train), np.ascontiguousarray(test), labels, categorical)


@cache
def model(name, kind):
    from lightgbm import LGBMClassifier

    data = task(name)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), data.categorical),
        remainder=StandardScaler(),
    )
    estimator = {
        "boosted": LGBMClassifier(random_state=0, verbose=-1, n_jobs=1),
        "forest": RandomForestClassifier(100, random_state=0),
        "mlp": make_pipeline(encoder, MLPClassifier((64,), max_iter=150, random_state=0)),
    }[kind]
    with warnings.catch_warnings(action="ignore"):
        return estimator.fit(data.train[:8000], data.labels[:8000])


def lime_explainer(data, seed=0):
    from lime.lime_tabular import LimeTabularExplainer

    return LimeTabularExplainer(data.train, categorical_features=data.categorical, random_state=seed)
