"""Work and memory that grew faster than the input. These tests count work or bytes, never seconds."""

import tracemalloc
from unittest import mock

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import irframe
from irframe import audit, limits
from irframe.audit import _distances
from irframe.engine.candidates import Candidates
from irframe_builtins.table.discretisers.interval import Interval
from tests.recording import normal, two_classes


def model(rows):
    return two_classes(1 / (1 + np.exp(-2 * rows[:, 0] - rows[:, 1])))


def peak_bytes(work):
    """What `work` returns, and the most that it allocated at once."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def spy(owner, name):
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def test_the_widest_table_is_explained_in_2_gb():
    data = normal(2048, limits.COLUMNS)
    explanation, peak = peak_bytes(lambda: irframe.explain(model, data[0], data))
    found = [effect.concept.columns for effect in explanation.effects if effect.significant]
    assert found[:2] == [(0,), (1,)]
    assert peak < 1.5e9  # the rest is for Python, the libraries and the user's own table


@pytest.mark.parametrize(("columns", "settings"), [(2000, {"samples": 4500}), (20, {"samples": 450_000})])
def test_many_large_neighbourhoods_take_no_more_memory_than_one(columns, settings):
    data = normal(200, columns)
    explainer = irframe.Explainer(model, data, discretiser="quartile", **settings)
    explainer.explain(data[0])  # for what the explainer keeps
    alone, one = peak_bytes(lambda: explainer.explain(data[2]))
    together, several = peak_bytes(lambda: explainer.explain_many(data[:3]))
    assert together[2] == alone
    assert several < 1.1 * one


def test_purity_tests_a_row_once_for_each_bin():
    data = normal(2000, 8)
    with spy(irframe.Cell, "holds") as holds:
        result = audit.purity(data, data[:, 0] > 0)
    bins = [np.digitize(column, np.quantile(column, [0.25, 0.5, 0.75])) for column in data.T]
    assert result.cells == np.unique(bins, axis=1).shape[1]
    assert sum(len(call.args[1]) for call in holds.call_args_list) <= 5 * data.size


@pytest.mark.parametrize("columns", [2, 10])
def test_the_largest_distance_is_found_from_few_of_the_pairs(columns, monkeypatch):
    data = normal(3000, columns)
    monkeypatch.setattr(_distances, "_CHUNK", 2**16)
    with spy(_distances.Metric, "between") as between:
        assert _distances.Metric(None, scale=False).largest(data) == pytest.approx(pdist(data).max())
    assert sum(len(call.args[1]) * len(call.args[2]) for call in between.call_args_list) < len(data) ** 2 / 20


def test_the_coefficients_of_a_wide_table_take_few_runs_of_the_discretiser():
    data = normal(1000, 500)
    with spy(Interval, "discretise") as discretise:
        result = audit.coefficients(model, data[0], data)
    assert (result.cells, result.encodings, result.most_merged) == (1000, 1000, 1)
    assert discretise.call_count <= 2


def test_the_rules_of_a_wide_table_build_only_the_candidates_that_are_asked_about():
    data = normal(1000, 1000)
    with spy(Candidates, "points") as points:
        explanation = irframe.explain(model, data[0], data, spec="rules")
    assert model(explanation.counterfactuals[0].instance[None]).argmax() != explanation.decision
    assert 0 < sum(len(call.args[1]) for call in points.call_args_list) < 2 * explanation.queries
