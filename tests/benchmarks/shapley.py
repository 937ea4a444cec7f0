"""Shapley values by the definition, to hold estimates against. Nothing here uses irframe."""

import tempfile
from itertools import product
from math import comb
from pathlib import Path

import joblib
import numpy as np

from tests.benchmarks import tables

cached = joblib.Memory(Path(tempfile.gettempdir()) / "irframe-benchmarks", verbose=0).cache


def exact(function, row, data):
    """From every subset of the columns, against every row."""
    width = len(row)
    masks = np.array(list(product([False, True], repeat=width)))
    worth = np.array([function(np.where(mask, row, data)).mean() for mask in masks])
    chance = np.array([1 / (width * comb(width - 1, size)) for size in range(width)] + [0])
    sizes = masks.sum(axis=1, keepdims=True)
    return worth @ np.where(masks, chance[sizes - 1], -chance[sizes])


def sampled(function, row, data, queries):
    """From at least so many queries. Each row of the data is changed to this one a column at a time, in random orders
    and their reverses, and equally often.
    """
    rng, width = np.random.default_rng(0), len(row)
    turns = -(-queries // (2 * (data != row).sum()))
    starts, total = np.tile(np.arange(len(data)), turns), 0
    for part in np.array_split(starts, -(-len(starts) * width // 20_000)):
        order = rng.random((len(part), width)).argsort(axis=1)
        for ranks in (order, width - 1 - order):
            points = np.where(ranks[:, None] < np.arange(width + 1)[:, None], row, data[part, None])
            new = np.insert((points[:, 1:] != points[:, :-1]).any(axis=2), 0, True, axis=1)
            outputs = function(points[new])[new.cumsum().reshape(new.shape) - 1]
            total += np.take_along_axis(np.diff(outputs), ranks, axis=1).sum(axis=0)
    return total / 2 / len(starts)


@cached
def truth(name, kind, place, queries):
    """For the predicted class of one of a benchmark table's held-out rows."""
    data, predict = tables.task(name), tables.model(name, kind).predict_proba
    target = predict(data.test[[place]]).argmax()
    return sampled(lambda rows: predict(rows)[:, target], data.test[place], data.train, queries)
