"""How a prompt is cut and spelt, and how its sentences give way to words."""

import numpy as np
import pytest

import irframe
from irframe_builtins.text.prompts import PromptSpace
from tests.generation.test_functions import HOME, ask, passages
from tests.recording import Recorder, keyword

LONG = " ".join(passages(60, HOME)[0])


@pytest.mark.parametrize(
    ("text", "tokeniser", "mask", "left"),
    [
        ("One. Two. Three.", "sentences", [1, 0, 1], "One. Three."),
        ("One. Two. Three.", "sentences", [0, 1, 0], "Two."),
        ("One. Two.\n\nThree.\n", "sentences", [1, 0, 1], "One.\n\nThree.\n"),
        ("One.\n\nTwo. Three.\n", "sentences", [1, 0, 0], "One.\n"),
        ("a b, c", "words", [1, 0, 1], "a, c"),
        ("a, b", "punctuated", [1, 0, 1], "a b"),
        ("a b c", "words:mask=_", [1, 0, 1], "a _ c"),
    ],
)
def test_gaps_close_up_and_keep_their_line_breaks(text, tokeniser, mask, left):
    space = PromptSpace(text, irframe.Spec(tokeniser=tokeniser).tokeniser)
    assert space.inputs(np.array([mask], bool)) == [left]


@pytest.mark.parametrize("chat", [False, True])
def test_the_sentence_that_matters_is_cut_into_words_within_one_budget(chat):
    model = Recorder(lambda batch: ask([each[1]["content"] for each in batch] if chat else batch))
    instance = (
        [{"role": "system", "content": "Be brief."}, {"role": "user", "content": LONG}] if chat else LONG
    )
    e = irframe.explain(model, instance, tokeniser="nested", max_queries=64)
    (found,) = [each for each in e.effects if each.significant]
    assert [LONG[slice(*span)] for span in found.concept.spans] == ["Lisbon"]
    assert found.weight == pytest.approx(1, abs=0.05)
    assert len(e.effects) == 59 + 4 + 2 * chat
    assert e.queries == len(model.seen) == len(set(map(str, model.seen))) <= 64
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), model)


def test_a_small_budget_is_all_spent_on_sentences():
    e = irframe.explain(ask, LONG, tokeniser="nested", max_queries=32)
    assert (e.effects[0].label, len(e.effects)) == (HOME, 60)


def test_what_is_frozen_stays_in_both_stages():
    model = Recorder(ask)
    e = irframe.explain(model, LONG, tokeniser="nested", max_queries=64, frozen=["lives in"])
    assert e.effects[0].label == "Lisbon"
    assert all("lives in" in each for each in model.seen)


def test_a_sentence_is_told_whole_if_none_of_its_words_is_clear():
    source = " ".join(f"w{place}" for place in range(40)) + "."
    prompt = " ".join(passages(30, source)[0])
    e = irframe.explain(
        lambda texts: ["yes" if " w" in f" {each}" else "no" for each in texts],
        prompt,
        tokeniser="nested",
        max_queries=57,
    )
    assert len(e.effects) == 29 + 40
    assert "w0 w1 w2" in repr(e)


def test_a_classifier_can_go_by_sentence_and_then_by_word_too():
    model = Recorder(keyword("Lisbon"))
    e = irframe.explain(model, LONG, tokeniser="nested", max_queries=200)
    assert (e.effects[0].label, e.effects[0].weight) == ("Lisbon", pytest.approx(0.7, abs=0.01))
    assert e.queries == len(model.seen) <= 200


def test_a_function_of_one_prompt_is_told_that_it_gets_a_list():
    with pytest.raises(irframe.IrframeError, match=r"'lower'\. It was given a list of texts"):
        irframe.explain(lambda prompt: prompt.lower(), "Where is Maria?")
