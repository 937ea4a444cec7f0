"""Faults in handling a text. A number in a comment is an issue of marcotcr/lime."""

import numpy as np
import pytest

import irframe
from tests.recording import Recorder, keyword, two_classes


def found(explanation):
    return {effect.label: effect.weight for effect in explanation.effects if effect.weight}


def test_a_sentence_without_spaces_has_several_tokens():  # LIT 361
    e = irframe.explain(keyword("好"), "这部电影很好看")
    assert len(e.effects) > 3 and e.effects[0].label == "好"


@pytest.mark.parametrize("token", ["😡", "👩‍👩‍👧", "didn't"])
def test_an_emoji_or_a_contraction_is_one_token(token):
    e = irframe.explain(keyword(token), f"I {token} like it")
    assert (e.effects[0].label, e.effects[0].weight) == (token, pytest.approx(0.7))


@pytest.mark.parametrize("text", ["?!", "", " \n"])
def test_a_text_without_tokens_says_so(text):  # 286
    with pytest.raises(irframe.IrframeError, match="no tokens"):
        irframe.explain(keyword("!"), text)


def test_four_words_make_sixteen_texts_in_small_calls():  # 681
    model = Recorder(keyword("bad"))
    e = irframe.explain(model, "not bad at all", batch_size=5)
    assert len(model.seen) == len(set(model.seen)) == e.queries == 16
    assert max(map(len, model.batches)) <= 5


def test_words_that_the_model_never_saw_get_no_credit():
    def model(texts):
        return two_classes(
            [0.2 + 0.3 * ("good" in t.split()[:30]) + 0.4 * ("superb" in t.split()[:30]) for t in texts]
        )

    words = [f"w{place}" for place in range(60)]
    words[4], words[35] = "good", "superb"
    e = irframe.explain(model, " ".join(words), target=1)
    assert {effect.label: effect.weight for effect in e.effects if effect.weight} == {
        "good": pytest.approx(0.3)
    }
    assert any("truncated" in warning for warning in e.warnings)


@pytest.mark.parametrize("words", [20, 60, 300])
def test_words_before_those_that_the_model_reads_get_no_credit(words):
    def model(texts):
        return [0.2 + 0.3 * ("good" in t.split()[-12:]) + 0.4 * ("superb" in t.split()[-12:]) for t in texts]

    tokens = [f"w{place}" for place in range(words)]
    tokens[-4], tokens[-15] = "good", "superb"
    e = irframe.explain(model, " ".join(tokens))
    assert found(e) == {"good": pytest.approx(0.3)}
    assert sorted(effect.label for effect in e.effects) == sorted(tokens[-12:])
    assert "reads only the last" in e.warnings[0] and irframe.verify(e, model)


def test_145_words_that_each_add_one_each_get_one():
    e = irframe.explain(lambda texts: [len(t.split()) for t in texts], " ".join(f"w{n}" for n in range(145)))
    assert [effect.weight for effect in e.effects] == pytest.approx([1] * 145)
    assert (e.intercept, e.remainder, e.warnings) == (0, pytest.approx(0, abs=1e-9), [])


@pytest.mark.parametrize("words", [9, 40, 150])
def test_a_deciding_word_that_is_there_eight_times_shares_the_whole_effect(words):  # 190
    tokens = np.array([f"w{place}" for place in range(words)], object)
    tokens[np.random.default_rng(0).choice(words, 8, replace=False)] = "bad"
    e = irframe.explain(keyword("bad"), " ".join(tokens))
    assert [(effect.label, effect.weight) for effect in e.effects if effect.weight] == [
        ("bad", pytest.approx(0.7 / 8))
    ] * 8
    assert e.fidelity.r2 > 0.9 and "either is enough" in str(e).replace("\n", " ")


@pytest.mark.parametrize("mark", [":(", ":-(", "</3", "!!!", "?"])
@pytest.mark.parametrize("opening", ["", "We came on a Monday, waited for an hour and then had the soup. "])
def test_an_emoticon_or_a_mark_that_decides_is_found(mark, opening):  # eli5 102
    e = irframe.explain(keyword(mark), f"{opening}It was fine {mark}")
    assert found(e) == {mark: pytest.approx(0.7)}


def test_markup_in_a_class_name_stays_text():  # tokenizers 1937
    markup = "<img src=x onerror=alert(1)>"
    e = irframe.explain(keyword("bad"), f"bad {markup}", classes=["fine", markup])
    assert irframe.Explanation.from_json(e.to_json()).target == markup
    assert "<img src=x" not in e.to_html() and "&lt;img src=x" in e.to_html()
