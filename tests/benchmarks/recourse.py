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
    "cancer": (0, None),  # any of its 30 columns, which is too many for exhaustive search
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


def reducible(model, train, row, changed, actions):
    """Whether a change can be dropped, or moved to any allowed value of the data that is nearer the row's own."""
    for name in changed.columns[(changed.iloc[0] != row).to_numpy()]:
        own, new, values = row[name], changed[name].iloc[0], allowed(train[name], row[name], actions[name])
        nearer = (
            [] if train[name].dtype == object else values[(values > min(own, new)) & (values < max(own, new))]
        )
        if (model.predict(changed.iloc[[0] * (len(nearer) + 1)].assign(**{name: [own, *nearer]})) == 0).any():
            return True
    return False


def dice(model, train, labels, actions):
    """DiCE's default method, at its default settings, as a function of a row."""
    import dice_ml
    from raiutils.exceptions import UserConfigValidationException

    amounts = [name for name in train if train[name].dtype != object]
    data = dice_ml.Data(
        dataframe=train.assign(label=labels), continuous_features=amounts, outcome_name="label"
    )
    explainer = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"), method="random")
    extremes = {name: (train[name].min(), train[name].max()) for name in amounts if name in actions}

    def suggest(row):
        ranges = {}
        for name, (low, high) in extremes.items():
            own = row[name].iloc[0]
            ways = {"up": (own, max(high, own)), "down": (min(low, own), own), "any": (low, high)}
            ranges[name] = list(ways.get(actions[name], actions[name]))
        np.random.seed(0)  # noqa: NPY002  its own random_seed gives all numeric columns the same draws
        try:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
                found = explainer.generate_counterfactuals(
                    row, 3, features_to_vary=list(actions), permitted_range=ranges
                ).cf_examples_list[0]
        except UserConfigValidationException:  # its way of finding none
            return []
        frame = (found.final_cfs_df if found.final_cfs_df_sparse is None else found.final_cfs_df_sparse)[
            train.columns
        ]
        return [frame.iloc[[each]].astype(train.dtypes) for each in range(len(frame))]

    return suggest


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def judged(model, train, row, actions, found):
    valid = [each for each in found if model.predict(each)[0] == 0]
    marks = {"found": bool(valid), "false": len(found) - len(valid)}
    if not valid:
        return marks
    costs = [
        sum(shift(train[name], row[name], each[name].to_numpy())[0] for name in actions) for each in valid
    ]
    return marks | {
        "reducible": np.mean([reducible(model, train, row, each, actions) for each in valid]),
        "columns": np.mean([(each.iloc[0] != row).sum() for each in valid]),
        "cost": min(costs),
    }


def measure(name, kind, count, rival=True):
    """A row of figures for each declined row."""
    train, labels, model, declined = fitted(name, kind)
    rows, actions = declined[:count], CASES[name][1] or dict.fromkeys(train, "any")
    acting, plain = (irframe.Explainer(model, train, actions=each) for each in (actions, None))
    for explainer in (acting, plain):  # as DiCE's set-up is not timed
        explainer.explain(declined[-1:])
    theirs, records = dice(model, train, labels, actions) if rival else None, []
    for place, (_, row) in enumerate(rows.iterrows()):
        e, seconds = timed(acting.explain, rows.iloc[[place]])
        without, explaining = timed(plain.explain, rows.iloc[[place]])
        record = judged(model, train, row, actions, [each.instance for each in e.counterfactuals])
        record |= {"seconds": seconds, "explaining": explaining, "queries": e.queries - without.queries}
        record["least cost"] = exhaustive(model, train, row, actions) if CASES[name][1] else np.nan
        if theirs:
            found, seconds = timed(theirs, rows.iloc[[place]])
            marks = judged(model, train, row, actions, found) | {"seconds": seconds}
            record |= {f"DiCE {mark}": value for mark, value in marks.items()}
        records.append(record)
    together, explaining = (timed(each.explain_many, rows)[1] / len(rows) for each in (acting, plain))
    return pd.DataFrame(records, dtype=float).assign(together=together, explaining_together=explaining)


def quality(rows):
    possible, both = rows.dropna(subset="least cost"), rows.dropna(subset=["cost", "DiCE cost"])
    return {
        "found if possible": possible["found"].mean(),
        "cost over least": possible["cost"].sum() / possible["least cost"][possible["cost"].notna()].sum(),
        **{whose + mark: rows[whose + mark].mean() for mark in ("found", "false") for whose in ("", "DiCE ")},
        **{
            whose + mark: both[whose + mark].mean()
            for mark in ("columns", "cost", "reducible")
            for whose in ("", "DiCE ")
        },
        "median queries": rows["queries"].median(),
    }


def speed(rows):
    """DiCE's time over irframe's. Its mean is that of a few very slow rows, so its median is given too."""
    times = {
        "one by one": rows["seconds"],
        "search alone": rows["seconds"] - rows["explaining"],
        "together": rows["together"],
        "search alone, together": rows["together"] - rows["explaining_together"],
    }
    return {
        (average, how): rows["DiCE seconds"].agg(average) / ours.agg(average)
        for average in ("mean", "median")
        for how, ours in times.items()
    }


def run(quick=False):
    pairs = [("credit", "mlp")] if quick else [(name, kind) for name in CASES for kind in tables.MODELS]
    measured = {pair: measure(*pair, 2 if quick else 32) for pair in pairs}
    everything = pd.concat(measured.values(), ignore_index=True)
    yield pd.DataFrame(
        {pair: quality(rows) for pair, rows in (measured | {("all", ""): everything}).items()}
    ).T
    ratios = pd.DataFrame({pair: speed(rows) for pair, rows in measured.items()}).T
    ratios.loc[("all", ""), :] = np.exp(np.log(ratios).mean())
    yield ratios
