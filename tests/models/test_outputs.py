"""What a model may return."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

import irframe
from irframe.errors import ModelError
from tests.recording import keyword

TEXT = "a bad film"
PLAIN = keyword("bad")


@pytest.mark.parametrize(
    "wrap", [np.ndarray.tolist, pd.DataFrame, np.asfortranarray, sparse.csr_array, tuple]
)
def test_probabilities_may_come_in_any_container(wrap):
    e = irframe.explain(lambda texts: wrap(PLAIN(texts)), TEXT)
    assert (e.target, e.effects[0].label, e.effects[0].weight) == (1, "bad", pytest.approx(0.7))


def test_a_frame_names_its_classes_and_is_read_by_them():
    def model(texts):
        return pd.DataFrame(PLAIN(texts), columns=["ham", "spam"])

    assert irframe.explain(model, TEXT).target == "spam"
    e = irframe.explain(model, TEXT, classes=["spam", "ham"])
    assert (e.target, e.prediction) == ("spam", 0.9)


@pytest.mark.parametrize("classes", [["ham", "spam"], [3, 8], [False, True]])
@pytest.mark.parametrize("wrap", [list, np.array, pd.Series])
def test_labels_become_classes_once_they_are_named(classes, wrap):
    e = irframe.explain(lambda texts: wrap([classes["bad" in text] for text in texts]), TEXT, classes=classes)
    assert (e.target, e.effects[0].label, e.effects[0].weight) == (classes[1], "bad", pytest.approx(1))


def test_one_logit_gets_a_sigmoid():
    e = irframe.explain(lambda texts: [3.0 * ("bad" in text) for text in texts], TEXT, outputs="logits")
    assert e.effects[0].weight == pytest.approx(expit(3) - 0.5)


def test_a_model_may_reuse_its_output_buffer():
    buffer = np.empty((2, 2))

    def model(texts):
        buffer[:] = PLAIN(texts)
        return buffer[: len(texts)]

    assert irframe.explain(model, TEXT, batch_size=2).effects == irframe.explain(PLAIN, TEXT).effects


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda texts: None, "must return numbers"),
        (lambda texts: 0.5, "must return numbers"),
        (lambda texts: {"scores": PLAIN(texts)}, "must return numbers"),
        (lambda texts: [[0.5] * len(text) for text in texts], "must return numbers"),
        (lambda texts: np.ones(len(texts), complex), "must return numbers"),
        (lambda texts: [1e200] * len(texts), "too large"),
        (lambda texts: [None] * len(texts), "NaN or infinity"),
        (lambda texts: np.ones((len(texts), 2, 2)), r"shape \(8, 2, 2\)"),
        (lambda texts: np.ones((len(texts), 0)), r"shape \(8, 0\)"),
        (lambda texts: PLAIN(texts).T, r"shape \(2, 8\)"),
        (lambda texts: [[2.0, -1.0]] * len(texts), "outputs='logits'"),
        (lambda texts: [{"label": "POS", "score": 0.9}] * len(texts), "top_k=None"),
        (lambda texts: [[{"label": text, "score": 0.9}] for text in texts], "top_k=None"),
    ],
)
def test_an_output_that_cannot_be_explained_is_refused(model, message):
    with pytest.raises(ModelError, match=message):
        irframe.explain(model, TEXT)


def test_labels_for_rows_need_their_classes():
    with pytest.raises(ModelError, match="name them all in classes="):
        irframe.explain(lambda rows: ["spam"] * len(rows), [0, 1], data=np.eye(2))


def test_the_instance_alone_does_not_decide_that_outputs_are_rival_classes():
    e = irframe.explain(lambda texts: [[0.9 * ("a" in each), 0.1] for each in texts], "a b")
    assert (e.units, e.effects[0].label) == ("value", "a")


def test_a_function_may_squeeze_a_batch_of_one():
    assert (
        irframe.explain(lambda texts: PLAIN(texts).squeeze(), TEXT).effects
        == irframe.explain(PLAIN, TEXT).effects
    )


def test_the_number_of_outputs_may_not_change():
    def model(texts):
        return PLAIN(texts) if TEXT in texts else PLAIN(texts)[:, 0]

    with pytest.raises(ModelError, match="2 columns before, and 1"):
        irframe.explain(model, TEXT, batch_size=4)


@pytest.mark.parametrize("error", [KeyError("age"), SystemExit(3)])
def test_an_exception_names_the_model_and_keeps_its_cause(error):
    def scorer(texts):
        raise error

    with pytest.raises(ModelError, match="The model scorer raised") as caught:
        irframe.explain(scorer, TEXT)
    assert caught.value.__cause__ is error


def test_an_interrupt_is_not_blamed_on_the_model():
    def model(texts):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        irframe.explain(model, TEXT)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"classes": "ab"}, "must be a list"),
        ({"classes": ["a", "a"]}, "twice"),
        ({"outputs": "logit"}, "Did you mean 'logits'"),
        ({"target": "spam"}, "Name the outputs with classes="),
        ({"target": np.array([0, 1])}, "Unknown target"),
    ],
)
def test_bad_words_about_the_outputs_are_refused(settings, message):
    with pytest.raises(ModelError, match=message):
        irframe.explain(PLAIN, TEXT, **settings)
