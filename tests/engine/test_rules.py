"""Rules and counterfactuals from the tree surrogate."""

import numpy as np
import pandas as pd
import pytest

import irframe

rng = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "duration": rng.integers(6, 60, 2000),
        "age": rng.integers(18, 80, 2000),
        "job": rng.choice(["a", "b", "c"], 2000),
        "idle": rng.normal(size=2000),
    }
)
ROW = pd.Series({"duration": 48, "age": 25, "job": "a", "idle": 0.0})


def two_classes(flags):
    return np.column_stack([1 - flags, flags]) * 0.8 + 0.1


def lender(rows):
    return two_classes(((rows.duration > 24) & (rows.age <= 40)).to_numpy(float))


def rules(model, instance, data=None, **settings):
    return irframe.explain(model, instance, data, spec="rules", classes=["good", "bad"], **settings)


def test_the_instances_rule_is_the_planted_one_with_its_true_coverage():
    rule = rules(lender, ROW, LOANS, sampler="local:keep=0.5").rules[0]
    assert (rule.holds, rule.outcome, rule.precision) == (True, "bad", 1)
    assert set(rule.conditions) == {"duration > 24", "age <= 40"}
    expected = (1 + (LOANS.duration > 24).mean()) * (1 + (LOANS.age <= 40).mean()) / 4
    assert rule.coverage == pytest.approx(expected, abs=0.04)


def test_counterfactuals_are_the_smallest_changes_and_the_model_confirms_them():
    found = rules(lender, ROW, LOANS).counterfactuals
    assert {each.label for each in found} == {"if duration were 24 (not 48)", "if age were 41 (not 25)"}
    for each in found:
        assert each.decision == "good"
        assert lender(pd.DataFrame([each.instance]))[0, 1] == each.prediction


def test_frozen_columns_are_never_varied_or_proposed():
    def guarded(rows):
        assert (rows.age == 25).all()
        return lender(rows)

    e = rules(guarded, ROW, LOANS, frozen=["age"])
    assert [each.changes for each in e.counterfactuals] == [("duration were 24 (not 48)",)]


def test_a_flip_that_no_sample_shows_is_found_by_search():
    data = np.random.default_rng(1).normal(size=(1000, 20))

    def model(X):
        return two_classes(1 / (1 + np.exp(-(X.sum(axis=1) + 12) / 10)))

    (first, *_) = rules(model, np.full(20, 1.5), data).counterfactuals
    assert first.instance.sum() < -12
    for column in np.flatnonzero(first.instance != 1.5):
        assert first.instance.sum() - first.instance[column] + 1.5 >= -12 - 1e-4


def test_a_decision_that_cannot_flip_gets_no_counterfactual():
    e = rules(lambda rows: two_classes(0.8 + rows.age.to_numpy() / 1000), ROW, LOANS)
    assert e.counterfactuals == []
    assert any("flips" in warning for warning in e.warnings)


def test_one_tree_tells_several_classes_apart():
    def model(rows):
        return np.eye(3)[np.where(rows.duration > 24, 0, np.where(rows.job == "a", 1, 2))]

    e = irframe.explain(model, ROW, LOANS, spec="rules", classes=["x", "y", "z"])
    assert {rule.label for rule in e.rules} == {
        "if duration > 24 then x",
        "if duration <= 24 and job = a then y",
        "if duration <= 24 and job != a then z",
    }


def test_a_crisp_tree_follows_decisions_and_not_probabilities():
    def model(rows):
        return two_classes(rows.age.to_numpy() / 99)

    e = rules(model, ROW, LOANS, surrogate="tree:crisp=true")
    assert (e.rules[0].conditions, e.fidelity.r2) == (("age <= 49",), pytest.approx(1))


def test_a_text_flips_without_both_of_its_planted_words():
    text = "the plot was awful and the long cast list was dreadful from start to end"
    e = rules(
        lambda texts: two_classes(np.array([("awful" in t) or ("dreadful" in t) for t in texts], float)), text
    )
    (found,) = e.counterfactuals
    assert found.label == 'without "awful" and "dreadful"'
    assert found.instance == text.replace("awful", "").replace("dreadful", "")


def test_an_image_flips_without_its_planted_segment():
    image = np.full((32, 32, 3), 20, np.uint8)
    image[:8, :8] = 250
    e = rules(
        lambda batch: two_classes((batch[:, 2, 2, 0] > 200) * 1.0), image, segmenter="grid:rows=4,columns=4"
    )
    (found,) = e.counterfactuals
    assert np.array_equal((found.instance != image).any(axis=2), image[..., 0] == 250)
    assert e.rules[0].conditions == ("segment 1 (top left) is shown",)
