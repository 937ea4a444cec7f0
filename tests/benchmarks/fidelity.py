"""How faithful the preset `conditions` is: lime's mean squared error over ours, on the same points."""

import numpy as np
import pandas as pd
from scipy.stats import gmean

import irframe
from tests.benchmarks import tables

TOP = 5
POINTS = 1000


class Case:
    """One row, with fresh points around it, and lime's errors on them."""

    def __init__(self, data, predict, lime, row, rng):
        self.predict, self.row = predict, row
        self.target = int(predict(row[None]).argmax())
        self.redrawn = np.column_stack([rng.choice(column, POINTS) for column in data.train.T])
        offsets = (data.train - row) / np.where(data.train.std(axis=0) > 0, data.train.std(axis=0), 1)
        offsets[:, data.categorical] = offsets[:, data.categorical] != 0
        binary, drawn = lime._LimeTabularExplainer__data_inverse(row, POINTS + 1)
        self.points = {
            "half redrawn": np.where(rng.random(self.redrawn.shape) < 0.5, row, self.redrawn),
            "50 nearest rows": data.train[np.argsort((offsets**2).sum(axis=1))[:50]],
            "the row": row[None],
            "lime's own": drawn[1:],
        }
        self.weights = {"lime's own": lime.base.kernel_fn(np.sqrt((1 - binary[1:]).sum(axis=1)))}
        self.truth = {name: predict(points)[:, self.target] for name, points in self.points.items()}

        theirs = lime.explain_instance(row, predict, labels=[self.target], num_features=TOP)
        columns, weights = map(list, zip(*theirs.local_exp[self.target], strict=True))
        binned = lime.discretizer.discretize

        def surrogate(points):
            return theirs.intercept[self.target] + (binned(points) == binned(row))[:, columns] @ weights

        self.lime = self.errors(surrogate, columns)

    def errors(self, surrogate, columns):
        errors = {
            name: np.average((surrogate(points) - self.truth[name]) ** 2, weights=self.weights.get(name))
            for name, points in self.points.items()
        }
        held = self.redrawn.copy()
        held[:, columns] = self.row[columns]
        return errors | {"drift": np.mean((self.predict(held)[:, self.target] - self.truth["the row"]) ** 2)}


def cases(name, kind, rows):
    data, rng = tables.task(name), np.random.default_rng(0)
    lime = tables.lime_explainer(data)
    return [Case(data, tables.model(name, kind).predict_proba, lime, row, rng) for row in data.test[:rows]]


def ratios(name, kind, prepared, **settings):
    data = tables.task(name)
    explainer = irframe.Explainer(
        tables.model(name, kind),
        data.train,
        categorical=data.categorical,
        top=TOP,
        spec="conditions",
        **settings,
    )
    explanations = explainer.explain_many([case.row for case in prepared])
    ours = [
        case.errors(e.predict, [column for effect in e.effects for column in effect.concept.columns])
        for case, e in zip(prepared, explanations, strict=True)
    ]
    ratio = pd.DataFrame([case.lime for case in prepared]).mean() / pd.DataFrame(ours).mean()
    return {**ratio, "queries": np.mean([e.queries for e in explanations])}


def run(quick=False):
    groups = {"listed": tables.LISTED[-1:]} if quick else {"listed": tables.LISTED, "others": tables.OTHERS}
    for group, names in groups.items():
        pairs = [(name, kind) for name in names for kind in tables.MODELS[: 1 if quick else None]]
        frame = pd.DataFrame({pair: ratios(*pair, cases(*pair, 3 if quick else 30)) for pair in pairs}).T
        frame.loc[(group, "geometric mean"), :] = gmean(frame)
        yield frame
