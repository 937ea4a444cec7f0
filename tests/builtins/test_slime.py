import numpy as np
import pandas as pd
import pytest

import irframe
from irframe_builtins.table.samplers._contributions import Forest
from irframe_builtins.table.samplers.marginal import Marginal
from irframe_builtins.table.samplers.slime import Slime

ROWS = np.random.default_rng(0).normal(size=(300, 5)).astype(np.float32).astype(float)


def three_classes(rows):
    return np.eye(3)[np.digitize(rows[:, 0] + rows[:, 1] * rows[:, 2], [-0.5, 0.5])]


def interpret(model, rows):
    return pytest.importorskip("treeinterpreter.treeinterpreter").predict(model, rows)


def walk(tree, row):
    """One row's contributions in one tree, from the definition."""
    contributions, node = np.zeros((len(row), tree.n_outputs)), 0
    while tree.children_left[node] >= 0:
        feature = tree.feature[node]
        child = (tree.children_left if row[feature] <= tree.threshold[node] else tree.children_right)[node]
        contributions[feature] += (tree.value[child] - tree.value[node]).ravel()
        node = child
    return contributions


def test_a_classifiers_contributions_are_treeinterpreters():
    forest = Forest(ROWS[:200], three_classes(ROWS[:200]), 10, np.random.default_rng(0))
    contributions, classes = forest.explain(ROWS)
    predictions, _, expected = interpret(forest.model, ROWS)
    np.testing.assert_allclose(contributions, expected, atol=1e-12)
    np.testing.assert_allclose(predictions[np.arange(300), classes], predictions.max(axis=1))


@pytest.mark.parametrize("outputs", [1, 2])
def test_a_regressors_contributions_are_the_steps_along_each_path(outputs):
    """treeinterpreter itself fails on regressors with today's NumPy."""
    forest = Forest(ROWS[:200], (ROWS[:200] ** 3)[:, :outputs], 5, np.random.default_rng(0))
    expected = [np.mean([walk(tree, row) for tree in forest.trees], axis=0) for row in ROWS[180:220]]
    contributions, classes = forest.explain(ROWS[180:220])
    np.testing.assert_allclose(contributions, expected, atol=1e-12)
    assert not classes.any()


def test_values_are_replaced_where_both_classes_bins_match():
    table = irframe.Table(tuple(map(irframe.Column, "abcde")), ROWS)
    around, draws = irframe.Locality(ROWS[0], table), irframe.Draws(count=1000)
    sampler = Slime().prepare(table, three_classes, draws)
    drawn = Marginal().sample(around, draws).points

    contributions, classes = sampler.forest.explain(np.vstack([ROWS[0], drawn]))
    bins = np.empty(contributions.shape)
    for feature, label in np.ndindex(5, 3):
        values = contributions[:, feature, label]
        edges = np.unique(np.quantile(values[1:], np.linspace(0, 1, 13)))
        bins[:, feature, label] = pd.cut(values, [-np.inf, *edges[1:-1], np.inf], labels=False)
    same = bins[1:] == bins[0]
    alike = same[:, :, classes[0]] & same[np.arange(1000), :, classes[1:]]
    assert 0.01 < alike.mean() < 0.2
    np.testing.assert_array_equal(sampler.sample(around, draws).points, np.where(alike, ROWS[0], drawn))
