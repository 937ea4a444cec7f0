"""shapiq's estimators of Shapley values at as many model rows as ours: their squared error over ours.

shapiq needs Python 3.12. It values a coalition as a mean over some background rows, so the model rows can go to more
coalitions or to more background. Each estimator is given whichever of a few divisions suits it best on each table.
"""

import numpy as np
import pandas as pd
from scipy.stats import gmean

import irframe
from tests.benchmarks import contributions, tables

BACKGROUNDS = (10, 25, 60, 120)


def _theirs(make, function, row, data, queries, background, seed):
    others = np.random.default_rng(seed).permutation(data)[:background]

    def game(coalitions):
        points = np.where(coalitions[:, None], row, others)
        return function(points.reshape(-1, len(row))).reshape(-1, background).mean(axis=1)

    values = make(len(row), random_state=seed).approximate(queries // background, game)
    return np.array([values[(column,)] for column in range(len(row))])


def measure(name, kind, places):
    import shapiq.approximator as shapiq
    from lightgbm import LGBMRegressor

    def msr(width, **more):
        # In shapiq 1.8, its default XGBoost proxy got a nearly linear game wrong, and more so with more queries.
        return shapiq.RegressionMSR(width, "SV", proxy_model=LGBMRegressor(verbose=-1, n_jobs=1), **more)

    estimators = {
        "LeverageSHAP": shapiq.LeverageSHAP,
        "RegressionMSR": msr,
        "OddSHAP": shapiq.OddSHAP,
    }
    data, model, truth = tables.task(name), tables.model(name, kind), contributions.truths(name, kind, places)
    rows = data.test[places]
    ours = irframe.Explainer(model, data.train, categorical=data.categorical).explain_many(rows)
    error = np.square(contributions.estimates(ours, rows.shape[1])[:, 0] - truth).sum()
    # They get every query that one row would cost us alone, but for those of the data itself.
    budgets = [e.queries - len(data.train) for e in ours]

    def errors(make, background):
        found = [
            _theirs(
                make,
                lambda points, e=e: model.predict_proba(points)[:, e.target],
                row,
                data.train,
                budget,
                background,
                seed,
            )
            for seed, (e, row, budget) in enumerate(zip(ours, rows, budgets, strict=True))
        ]
        return np.square(found - truth).sum()

    backgrounds = [each for each in BACKGROUNDS if min(budgets) // each >= 2 * rows.shape[1]]
    ratios = {
        title: min(errors(make, each) for each in backgrounds) / error for title, make in estimators.items()
    }
    return ratios | {"model rows": np.mean(budgets)}


def run(quick=False):
    for group, names in (
        {"others": ["wine"]} if quick else {"listed": tables.LISTED, "wide": tables.WIDE}
    ).items():
        places = contributions.PLACES[: 2 if quick else 8]
        frame = pd.DataFrame(
            {(name, kind): measure(name, kind, places) for name in names for kind in tables.MODELS}
        ).T
        frame.loc[(group, "geometric mean"), :] = gmean(frame)
        yield frame
