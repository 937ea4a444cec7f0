"""The benchmarks that need no downloaded data still run, and their small cases meet the targets."""

import pytest

pytest.importorskip("lime")
pytest.importorskip("lightgbm")

from tests.benchmarks import counterfactuals, fidelity, recourse


def test_conditions_are_more_faithful_than_lime_around_the_row():
    ratios = fidelity.ratios("cancer", "boosted", fidelity.cases("cancer", "boosted", 8))
    assert ratios["half redrawn"] > 2
    assert ratios["drift"] > 1.5


def test_rows_get_counterfactuals_and_none_is_false():
    measured = counterfactuals.measure("cancer", "boosted", 10)
    assert measured["rows with one"] >= 0.9
    assert measured["false"] == 0


def test_recourse_is_found_where_exhaustive_search_finds_it_and_costs_little_more():
    rows = recourse.measure("credit", "mlp", 4, rival=False)
    assert rows["found"].all() and not rows["false"].any() and not rows["reducible"].any()
    assert rows["cost"].sum() < 1.2 * rows["least cost"].sum()
