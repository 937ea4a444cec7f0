"""`units="log-odds"` changes the scale of the numbers, and nothing about the decision."""

import numpy as np
import pytest
from scipy.special import expit, logit

import irframe
from tests.recording import normal, two_classes
from tests.views import views

X = normal()
WORDS = {"dull": -2.0, "plot": 0.5, "fine": 1.0}


def points(rows):
    return 2 * rows[:, 0] - rows[:, 1] - 1


def model(rows):
    return two_classes(expit(points(rows)))


@pytest.mark.parametrize("spec", [None, "lime"])
def test_log_odds_give_what_the_models_own_score_does(spec):
    e = irframe.explain(model, X[0], X, units="log-odds", target=1, spec=spec)
    direct = irframe.explain(points, X[0], X, spec=spec)
    assert (e.units, e.prediction) == ("log-odds", pytest.approx(points(X)[0]))
    assert e.intercept == pytest.approx(direct.intercept)
    assert [each.weight for each in e.effects[:2]] == pytest.approx(
        [each.weight for each in direct.effects[:2]]
    )
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), model, data=X)


def test_words_that_add_up_in_log_odds_get_their_own_points():
    def sentiment(texts):
        return two_classes(expit([sum(WORDS.get(word, 0) for word in text.split()) for text in texts]))

    e = irframe.explain(sentiment, " ".join(WORDS), units="log-odds", target=1)
    assert {effect.label: effect.weight for effect in e.effects} == pytest.approx(WORDS, abs=0.02)


def test_the_decision_its_cut_off_and_counterfactuals_stay_with_the_probability():
    row = [(logit(0.2) + 1) / 2, 0, 0, 0]
    settings = {"classes": ["good", "bad"], "threshold": {"bad": 0.15}, "spec": "rules"}
    e = irframe.explain(model, row, X, units="log-odds", **settings)
    assert (e.decision, e.target, e.threshold.value, e.rules[0].outcome) == ("bad", "bad", 0.15, "bad")
    assert e.counterfactuals
    for change in e.counterfactuals:
        assert change.prediction == pytest.approx(points(change.instance[None])[0])
        assert change.prediction < logit(0.15)
    for text in views(e, figures=False):
        assert 'for "bad" is 0.15) with probability 0.200, or log-odds of -1.3' in text


@pytest.mark.parametrize(
    ("function", "settings"),
    [(points, {}), (lambda rows: (points(rows) > 0) * 1, {"classes": ["no", "yes"]})],
)
def test_outputs_that_are_no_probabilities_are_refused(function, settings):
    with pytest.raises(irframe.IrframeError, match="needs probabilities"):
        irframe.explain(function, X[0], X, units="log-odds", **settings)


def test_probabilities_of_0_and_1_are_warned_of():
    e = irframe.explain(lambda rows: two_classes(np.clip(rows[:, 0], 0, 1)), X[0], X, units="log-odds")
    assert any("probability of 0 or 1" in warning for warning in e.warnings)
