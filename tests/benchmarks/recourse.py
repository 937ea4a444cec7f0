"""Recourse under actions=, against exhaustive search and against DiCE."""

import contextlib
import io
import time
import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import irframe
from tests.benchmarks import tables

# For each table: the class that its rows want to leave, and what they may change.
CASES = {
    "german": (
        "bad",
        {
            "credit_amount": "down",
            "duration_months": (6, 36),
            "installment_rate": "down",
            "savings": "any",
            "other_debtors": "any",
        },
    ),
    "adult": (
        "<=50K",
        {"hours-per-week": (20, 60), "education-num": "up", "occupation": "any", "workclass": "any"},
    ),
    "recidivism": ("yes", {"priors_count": "down", "charge_degree": "any", "length_of_stay_days": "down"}),
    "wine-red": (False, {"alcohol": "up", "sulphates": "up", "volatile acidity": "down"}),
    "credit": (True, {"debt": "down", "years": "up", "cards": "any", "home": "any"}),
}
_MOST_COMBINATIONS = 30_000


@cache
def fitted(name, kind):
    """The training rows, their labels, a pipeline, and the test rows that it turns down."""
    from lightgbm import LGBMClassifier

    X, y = tables._load(name)
    y = (y >= 6 if name == "wine-red" else y) == CASES[name][0]
    words = [column for column in X if X[column].dtype.kind not in "iuf"]
    X = X.astype(dict.fromkeys(words, object)).dropna()
    train, test, labels, _ = train_test_split(X, y[X.index].astype(int), random_state=0)
    estimator = {
        "boosted": LGBMClassifier(random_state=0, verbose=-1, n_jobs=1),
        "forest": RandomForestClassifier(100, random_state=0),
        "mlp": MLPClassifier((64,), max_iter=150, random_state=0),
    }[kind]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), words), remainder=StandardScaler()
    )
    with warnings.catch_warnings(action="ignore"):
        model = make_pipeline(encoder, estimator).fit(train[:8000], labels[:8000])
    return train[:8000], labels[:8000], model, test[model.predict(test) == 1]


def allowed(values, own, action):
    """The data's values that an action allows, worked out without irframe."""
    values = np.unique(values)
    if isinstance(action, tuple):
        return values[(values >= action[0]) & (values <= action[1])]
    return values if action == "any" else values[values > own if action == "up" else values < own]


def shift(values, own, others):
    if values.dtype == object:
        return 0.5 * (others != own)
    ordered = np.sort(values)
    ranks = [
        ordered.searchsorted(each, "left") + ordered.searchsorted(each, "right") for each in (own, others)
    ]
    return np.abs(ranks[1] - ranks[0]) / (2 * len(values))


def exhaustive(model, train, row, actions):
    """The least cost among all combinations, or NaN. The columns with most values are thinned until they fit."""
    options = {name: allowed(train[name], row[name], action) for name, action in actions.items()}
    for most in range(200, 1, -1):
        grid = {
            name: np.unique(
                np.append(each[np.linspace(0, len(each) - 1, min(len(each), most)).astype(int)], row[name])
            )
            for name, each in options.items()
        }
        if np.prod([len(each) for each in grid.values()]) <= _MOST_COMBINATIONS:
            break
    combined = pd.MultiIndex.from_product(grid.values(), names=list(grid)).to_frame(index=False)
    rows = combined.assign(**row.drop(list(grid)))[train.columns]
    costs = sum(shift(train[name], row[name], rows[name].to_numpy()) for name in grid)
    return pd.Series(costs[model.predict(rows) == 0]).min()


def reducible(model, train, row, changed):
    """Whether a change can be dropped, or moved to any value of the data that is nearer the row's own."""
    for name in changed.columns[(changed.iloc[0] != row).to_numpy()]:
        own, new, values = row[name], changed[name].iloc[0], np.unique(train[name])
        nearer = (
            [] if train[name].dtype == object else values[(values > min(own, new)) & (values < max(own, new))]
        )
        yield name, changed.iloc[[0] * (len(nearer) + 1)].assign(**{name: [own, *nearer]})


def ours(model, train, rows, actions):
    explainer = irframe.Explainer(model, train, actions=actions)
    for place in range(len(rows)):
        yield [each.instance for each in explainer.explain(rows.iloc[[place]]).counterfactuals]


def dice(model, train, labels, rows, actions, method):
    import dice_ml
    from raiutils.exceptions import UserConfigValidationException

    amounts = [name for name in train if train[name].dtype != object]
    data = dice_ml.Data(
        dataframe=train.assign(label=labels), continuous_features=amounts, outcome_name="label"
    )
    explainer = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"), method=method)
    for place in range(len(rows)):
        row, ranges = rows.iloc[place], {}
        for name in set(actions) & set(amounts):
            values = allowed(train[name], row[name], actions[name])
            values = values if isinstance(actions[name], tuple) else np.append(values, row[name])
            ranges[name] = [values.min(), values.max()]
        np.random.seed(place)  # noqa: NPY002
        try:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
                found = explainer.generate_counterfactuals(
                    rows.iloc[[place]],
                    3,
                    features_to_vary=list(actions),
                    permitted_range=ranges,
                    **DICE[method],
                )
        except UserConfigValidationException:  # its way of finding none
            yield []
            continue
        frame = found.cf_examples_list[0].final_cfs_df_sparse
        frame = (found.cf_examples_list[0].final_cfs_df if frame is None else frame)[train.columns]
        yield [frame.iloc[[each]].astype(train.dtypes) for each in range(len(frame))]


DICE = {"random": {}}


def measure(name, kind, count, rival=True):
    train, labels, model, declined = fitted(name, kind)
    actions, rows = CASES[name][1], declined[:count]
    contenders = {"irframe": ours(model, train, rows, actions)}
    if rival:
        contenders["DiCE"] = dice(model, train, labels, rows, actions, "random")
    records = []
    for _, row in rows.iterrows():
        least = exhaustive(model, train, row, actions)
        for who, suggestions in contenders.items():
            start = time.process_time()
            found = next(suggestions)
            seconds = time.process_time() - start
            valid = [each for each in found if model.predict(each)[0] == 0]
            costs = [sum(shift(train[c], row[c], each[c].to_numpy())[0] for c in actions) for each in valid]
            smaller = [
                any(
                    (model.predict(tried[_permitted(tried[c], row[c], actions[c])]) == 0).any()
                    for c, tried in reducible(model, train, row, each)
                )
                for each in valid
            ]
            records.append(
                {
                    "who": who,
                    "possible": not np.isnan(least),
                    "found": bool(valid),
                    "found if possible": np.nan if np.isnan(least) else bool(valid),
                    "false": len(found) - len(valid),
                    "reducible": np.mean(smaller) if valid else np.nan,
                    "columns": np.mean([(each.iloc[0] != row).sum() for each in valid]) if valid else np.nan,
                    "cost": min(costs, default=np.nan),
                    "least cost": least if valid else np.nan,
                    "seconds": seconds,
                }
            )
    return pd.DataFrame(records).set_index("who").astype(float).groupby("who", sort=False).mean()


def _permitted(values, own, action):
    return (values == own) | values.between(*action) if isinstance(action, tuple) else values.notna()


def run(quick=False):
    pairs = [("credit", "boosted")] if quick else [(name, kind) for name in CASES for kind in tables.MODELS]
    frame = pd.concat({pair: measure(*pair, 2 if quick else 20) for pair in pairs})
    yield frame
    yield frame.groupby("who", sort=False).mean()
