"""The discretiser `interval` finds planted conditions, and words them well."""

import numpy as np
import pandas as pd
import pytest

import irframe

rng = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "age": rng.integers(18, 80, 3000),
        "ratio": rng.uniform(size=3000),
        "job": rng.choice(list("abcdefgh"), 3000),
        "income": np.where(rng.random(3000) < 0.2, np.nan, rng.uniform(0, 90_000, 3000)),
        "id": [f"n{index}" for index in range(3000)],
    }
)
ROW = {"age": 50, "ratio": 0.4, "job": "a", "income": 20_000.0, "id": "new"}


@pytest.mark.parametrize(
    ("label", "cause", "changes"),
    [
        ("age > 41", lambda rows: rows.age > 41, {}),
        ("30 < age <= 55", lambda rows: rows.age.between(31, 55), {}),
        ("ratio <= 0.65", lambda rows: rows.ratio <= 0.65, {}),
        ("job in {a, b}", lambda rows: rows.job.isin(["a", "b"]), {}),
        ("job not in {c, f}", lambda rows: ~rows.job.isin(["c", "f"]), {}),
        ("job != h", lambda rows: rows.job != "h", {}),
        ("income is missing", lambda rows: rows.income.isna(), {"income": np.nan}),
        ("income is not missing", lambda rows: rows.income.notna(), {}),
        ("income <= 30000", lambda rows: rows.income <= 30_000, {}),
        ("income <= 30000 or missing", lambda rows: ~(rows.income > 30_000), {}),
    ],
)
def test_a_planted_condition_is_found_as_it_was_written(label, cause, changes):
    e = irframe.explain(
        lambda rows: 2.0 * cause(rows) + 0.1 * rows.ratio, ROW | changes, DATA, spec="conditions"
    )
    assert (e.effects[0].label, e.effects[0].weight) == (label, pytest.approx(2, abs=0.1))


def test_a_weak_condition_is_found_behind_a_strong_one():
    e = irframe.explain(
        lambda rows: 100.0 * (rows.age > 41) + (rows.ratio > 0.25), ROW, DATA, spec="conditions"
    )
    assert [effect.label for effect in e.effects[:2]] == ["age > 41", "ratio > 0.25"]
