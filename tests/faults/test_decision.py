"""The decision is the model's own, or follows a stated cut-off, in everything that speaks of it."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import irframe
from irframe import IrframeError, Spec
from irframe.cli import main
from tests.recording import two_classes
from tests.views import views

RNG = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {"debt": RNG.normal(size=1500), "income": RNG.normal(size=1500), "age": RNG.normal(size=1500)}
)


def risk(rows):
    return expit(1.5 * rows["debt"] - rows["income"] + 0.3 * rows["age"] - 1.5).to_numpy()


def chances(rows):
    return two_classes(1 - risk(rows))


LABELS = np.where(RNG.random(1500) < risk(LOANS), "bad", "good")
LENDER = FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label="bad").fit(LOANS, LABELS)
BORDERLINE = LOANS[(risk(LOANS) > 0.27) & (risk(LOANS) < 0.42)][:12]
STATED = {"classes": ["bad", "good"], "threshold": {"bad": 0.2}}


def declines(rows):
    return np.where(risk(rows) >= 0.2, "bad", "good")


@pytest.mark.parametrize(
    ("model", "settings", "decide"), [(LENDER, {}, LENDER.predict), (chances, STATED, declines)]
)
def test_targets_rules_and_counterfactuals_follow_a_low_cut_off(model, settings, decide):
    explanations = irframe.Explainer(model, LOANS, spec="rules", **settings).explain_many(BORDERLINE)
    for e in explanations:
        assert e.decision == e.target == "bad" and e.prediction < 0.5
        assert e.counterfactuals
        for change in e.counterfactuals:
            assert change.decision == decide(change.instance.to_frame().T)[0] == "good"
            assert change.prediction < e.prediction
    own = [e.rules[0] for e in explanations]
    assert np.mean([rule.outcome == "bad" for rule in own]) > 0.9
    assert np.mean([rule.precision for rule in own]) > 0.85
    assert set(irframe.summarise(explanations).to_frame(long=True)["decision"]) == {"bad"}


def test_a_stated_cut_off_overrides_the_models_own_and_is_in_every_view():
    e = irframe.explain(LENDER, BORDERLINE[:1], LOANS, threshold={"bad": 0.6})
    assert e.decision == e.target == "good"
    for text in [*views(e), *views(irframe.summarise([e]))]:
        assert 'cut-off for "bad" is 0.6' in text
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), LENDER, data=LOANS)


def test_a_score_is_decided_by_its_cut_off():
    e = irframe.explain(risk, BORDERLINE[:1], LOANS, threshold=0.15, spec="rules")
    assert e.decision is True and e.rules[0].label.endswith("then at least 0.15")
    assert all(risk(change.instance)[0] < 0.15 and change.decision is False for change in e.counterfactuals)
    assert e.counterfactuals and "would give less than the cut-off of 0.15" in views(e)[0]
    assert all("at or above the cut-off of 0.15" in text for text in views(e))


@pytest.mark.parametrize(
    ("value", "decision", "shown"), [(0.15, "bad", "0.150"), (0.149996, "good", "0.149996")]
)
def test_the_cut_off_itself_decides_and_rounding_does_not_cross_it(value, decision, shown):
    def model(texts):
        return [[value, 1 - value] if "late" in text else [0, 1] for text in texts]

    e = irframe.explain(model, "paid late", classes=["bad", "good"], threshold={"bad": 0.15}, target="bad")
    assert e.decision == decision and f"probability {shown}," in views(e)[0]


@pytest.mark.parametrize(("cut_off", "decision"), [(0.1, "c"), (0.3, "b")])
def test_below_its_cut_off_a_class_leaves_the_decision_to_the_others(cut_off, decision):
    def model(texts):
        return [[0.3, 0.5, 0.2]] * len(texts)

    assert irframe.explain(model, "a b", classes=list("abc"), threshold={"c": cut_off}).decision == decision


def test_a_surrogate_on_the_same_side_of_an_unknown_cut_off_is_not_said_to_disagree():
    class Cautious:
        classes_ = ("bad", "good")
        predict_proba, predict = staticmethod(chances), staticmethod(declines)

    rows = LOANS[(risk(LOANS) > 0.45) & (risk(LOANS) < 0.6)][:30]
    explanations = irframe.Explainer(Cautious(), LOANS, spec="lime", samples=500).explain_many(rows)
    fitted = [e.prediction - e.remainder for e in explanations]
    assert (
        sum((e.prediction > 0.5) != (value > 0.5) for e, value in zip(explanations, fitted, strict=True)) > 3
    )
    for e, value in zip(explanations, fitted, strict=True):
        assert value < 0.21 or not any("disagrees" in warning for warning in e.warnings)


def test_audits_count_the_models_own_decisions():
    result = irframe.audit.neighbourhood(LENDER, BORDERLINE[:2], LOANS, samplers=["marginal"], samples=2048)
    assert result.values["same_class"]["marginal"] == pytest.approx(
        (LENDER.predict(LOANS) == "bad").mean(), abs=0.04
    )
    own, told = irframe.audit.purity(LOANS, model=LENDER), irframe.audit.purity(LOANS, LENDER.predict(LOANS))
    assert own.values["impurity"] == pytest.approx(told.values["impurity"])


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        (0.2, "must name one"),
        ({"bda": 0.2}, "Did you mean 'bad'"),
        ({"bad": 20}, "is a probability"),
        ({"bad": 0.2, "good": 0.5}, "one class"),
        (float("nan"), "one number"),
    ],
)
def test_an_unclear_cut_off_is_refused(threshold, message):
    with pytest.raises(IrframeError, match=message):
        irframe.explain(LENDER, BORDERLINE[:1], LOANS, threshold=threshold)


def test_the_cut_off_is_a_flag_and_a_key_of_a_spec():
    written = CliRunner().invoke(main, ["compose", "--threshold", "bad=0.15", "--modality", "table"]).stdout
    assert Spec.from_toml(written).threshold == {"bad": 0.15}


@pytest.mark.parametrize("spec", [None, "rules"])
def test_every_view_says_what_was_frozen(spec):
    e = irframe.explain(
        LENDER, BORDERLINE[:1], LOANS, spec=spec, frozen=["age"], groups={"g": ["age", "income"]}
    )
    for text in [*views(e), *views(irframe.summarise([e]))]:
        assert 'not examined, though the model may use it: "income" and "age"' in text


def test_a_column_cannot_be_both_frozen_and_derived():
    data = LOANS.assign(gap=LOANS["debt"] - LOANS["income"])
    with pytest.raises(IrframeError, match="'gap' is both frozen and derived"):
        irframe.explain(risk, data[:1], data, frozen=["gap"], derived={"gap": "debt - income"})
