"""Faults in reading a model's output. A number in a comment is an issue of marcotcr/lime."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

import irframe
from tests.recording import Recorder, normal, two_classes, weights

X = normal()
ROW = np.array([0.0, 0.0, 2.0, 0.0])


def three_classes(rows):
    return softmax(2 * rows[:, :3], axis=1)


def test_the_predicted_class_is_explained():  # 248
    e = irframe.explain(three_classes, ROW, data=X)
    assert e.target == 2
    assert e.prediction == pytest.approx(three_classes(ROW[None])[0, 2])
    assert e.effects[0].concept.columns == (2,) and e.effects[0].weight > 0


def test_each_of_two_targets_has_its_own_fit_from_the_same_queries():  # 506
    model = Recorder(three_classes)
    first, third = irframe.explain(model, ROW, data=X, target=[0, 2])
    assert [first.prediction, third.prediction] == pytest.approx(three_classes(ROW[None])[0, [0, 2]])
    assert first.fidelity != third.fidelity
    assert weights(first)[2] < 0 < weights(third)[2]
    assert len(model.seen) == first.queries == third.queries


def test_a_wrong_number_of_class_names_is_an_error_that_gives_both_counts():  # 343
    with pytest.raises(irframe.IrframeError, match=r"2 class names.*3 columns"):
        irframe.explain(three_classes, ROW, data=X, classes=["a", "b"])


def test_a_target_is_named_as_the_model_names_it():  # 627
    model = LogisticRegression().fit(X, np.where(X[:, 0] > 0, "spam", "ham"))
    e = irframe.explain(model, [-1.0, 0, 0, 0], data=X, target="spam")
    assert (e.target, e.decision) == ("spam", "ham")
    assert e.effects[0].concept.columns == (0,) and e.effects[0].weight < 0
    with pytest.raises(irframe.IrframeError, match="ham, spam"):
        irframe.explain(model, ROW, data=X, target="eggs")


def test_integer_labels_are_not_positions():  # 627
    model = LogisticRegression().fit(X, 3 + np.digitize(X[:, 0], [-1, -0.5, 0, 0.5, 1]))
    e = irframe.explain(model, ROW, data=X, target=3)
    assert e.prediction == pytest.approx(model.predict_proba(ROW[None])[0, 0])
    with pytest.raises(irframe.IrframeError, match="3, 4, 5, 6, 7, 8"):
        irframe.explain(model, ROW, data=X, target=0)


def test_a_score_has_the_same_weights_in_any_shape():  # 437
    def chance(rows):
        return expit(rows[:, 2] - rows[:, 0])

    flat = weights(irframe.explain(chance, ROW, data=X))
    assert weights(irframe.explain(lambda rows: chance(rows)[:, None], ROW, data=X)) == flat
    paired = irframe.explain(lambda rows: two_classes(chance(rows)), ROW, data=X, target=1)
    assert weights(paired) == pytest.approx(flat)


def test_logits_must_be_declared_and_then_get_a_softmax():  # 416
    def logits(texts):
        return np.array([[5.0, 4.0] if "odd" in text else [0.0, 1.0] for text in texts])

    with pytest.raises(irframe.IrframeError, match="outputs="):
        irframe.explain(logits, "an odd film")
    e = irframe.explain(logits, "an odd film", outputs="logits", target=1)
    assert (e.effects[0].label, e.effects[0].weight) == ("odd", pytest.approx(expit(-1) - expit(1)))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_softmax_of_low_precision_is_accepted(dtype):  # eli5 342
    e = irframe.explain(lambda rows: three_classes(rows).astype(dtype), ROW, data=X)
    assert e.target == 2 and e.effects[0].concept.columns == (2,)


def test_a_regression_has_one_set_of_weights_with_the_right_sign():  # 262
    e = irframe.explain(lambda rows: 5 * rows[:, 0], [2.0, 0, 0, 0], data=X)
    assert e.target is None and e.prediction == 10
    assert e.effects[0].concept.columns == (0,) and e.effects[0].weight > 5


def test_the_output_that_was_asked_for_is_explained():  # 314
    e = irframe.explain(lambda rows: rows[:, :2], [3.0, 2, 0, 0], data=X, outputs="values", target=1)
    assert e.prediction == 2 and e.effects[0].concept.columns == (1,)


def test_labels_sorted_by_score_are_matched_by_name():
    def pipeline(texts):
        chances = [0.9 if "not" in text else 0.3 for text in texts]
        scores = [[{"label": "POS", "score": p}, {"label": "NEG", "score": 1 - p}] for p in chances]
        return [sorted(row, key=lambda entry: -entry["score"]) for row in scores]

    e = irframe.explain(pipeline, "not bad at all")
    assert (e.target, e.effects[0].label, e.effects[0].weight) == ("POS", "not", pytest.approx(0.6))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_an_output_that_is_not_finite_shows_its_input(bad):
    with pytest.raises(irframe.IrframeError, match=r"NaN or infinity.*'one  three'"):
        irframe.explain(lambda texts: [bad if t == "one  three" else 0 for t in texts], "one two three")


def test_a_wrong_number_of_outputs_shows_an_input():
    with pytest.raises(irframe.IrframeError, match=r"For 4 inputs.*\(3,\).*'one two'"):
        irframe.explain(lambda texts: np.zeros(len(texts) - 1), "one two")
