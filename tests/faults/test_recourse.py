"""Counterfactuals that nobody could act on."""

import numpy as np
import pandas as pd
import pytest

import irframe

rng = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "credit_amount": np.where(rng.random(1000) < 0.2, np.nan, rng.integers(1, 50, 1000) * 100),
        "account": rng.choice(["open", "closed"], 1000),
        "job": rng.choice(["clerk", "cook", None], 1000),
    }
)
LOANS.loc[0] = [4000, "open", "cook"]


def risk(rows):
    gaps = rows.isna().any(axis=1) | rows.get("job_nan", False)
    closed = rows["account"] == "closed"
    return np.where(gaps | closed | (rows["credit_amount"] <= 500), 0.1, 0.9)


def changes(data, **settings):
    e = irframe.explain(risk, data[:1], data, threshold=0.5, **settings)
    return {change for each in e.counterfactuals for change in each.changes}


@pytest.mark.parametrize("data", [LOANS, pd.get_dummies(LOANS, columns=["job"], dummy_na=True)])
@pytest.mark.parametrize("settings", [{"spec": "rules"}, {"actions": dict.fromkeys(LOANS, "any")}])
def test_a_value_never_becomes_missing(data, settings):
    assert changes(data, **settings) == {
        "credit_amount were 500 (not 4000)",
        "account were closed (not open)",
    }


@pytest.mark.parametrize("spec", [None, "rules"])
def test_actions_say_what_may_change(spec):
    assert changes(LOANS, spec=spec, actions={"credit_amount": "down"}) == {
        "credit_amount were 500 (not 4000)"
    }


def test_a_missing_value_may_be_filled_in():
    e = irframe.explain(risk, LOANS[:1].assign(job=None), LOANS, threshold=0.5, actions={"job": ["clerk"]})
    assert [each.label for each in e.counterfactuals] == ["if job were clerk (not missing)"]
