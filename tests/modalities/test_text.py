"""Texts of every kind, and models that read only part of one."""

import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irframe
from tests.recording import Recorder, keyword, two_classes


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("bad", "bad"),
        ("  so\r\n\tbad \n\n", "bad"),
        ("фильм очень плохой", "плохой"),
        ("هذا الفيلم سيئ جدا", "سيئ"),
        ("यह फ़िल्म बुरी है", "बुरी"),
        ("a cafe\u0301 film", "cafe\u0301"),
        ("a \x00 bad \ud800 film", "bad"),
        (np.str_("a bad film"), "bad"),
    ],
)
def test_the_model_gets_the_text_exactly(text, word):
    model = Recorder(keyword(word))
    e = irframe.explain(model, text, spec="rules")
    ((start, end),) = e.effects[0].concept.spans
    assert model.seen[0] == text and text[start:end] == e.effects[0].label == word
    read = irframe.Explanation.from_json(e.to_json())
    assert read == e and irframe.verify(read, model)
    assert read.counterfactuals[0].instance == text.replace(word, "")


@given(
    st.text(max_size=12),
    st.sampled_from(["words", "whitespace", "stems", "ngrams", "sentences", "words:bag=true"]),
)
def test_a_tokens_weight_is_its_length_when_the_model_counts_characters(text, tokeniser):
    e = irframe.explain(lambda texts: list(map(len, texts)), f"a {text}", tokeniser=tokeniser, samples=2**13)
    assert e.prediction == len(text) + 2
    for effect in e.effects:
        assert effect.weight == pytest.approx(sum(end - start for start, end in effect.concept.spans))


def document(words, **planted):
    """Distinct words in sentences of twenty, with others planted at the places given."""
    tokens = [f"w{place}" + "." * (place % 20 == 19) for place in range(words)]
    tokens[::20] = [token.upper() for token in tokens[::20]]
    for word, place in planted.items():
        tokens[place] = word
    return " ".join(tokens)


def test_a_long_document_needs_a_coarser_tokeniser():
    text = document(6000, superb=4210)
    with pytest.raises(irframe.IrframeError, match="tokeniser='sentences'"):
        irframe.explain(keyword("superb"), text)
    e = irframe.explain(keyword("superb"), text, tokeniser="sentences", top=3)
    assert "superb" in e.effects[0].label and e.effects[0].weight == pytest.approx(0.7)


def test_least_squares_never_has_fewer_samples_than_concepts():
    with pytest.raises(irframe.IrframeError, match="too few to fit 300 concepts"):
        irframe.explain(keyword("superb"), document(300), surrogate="ols", samples=200)


def words_of(explanation):
    return [effect for effect in explanation.effects if effect.label != "."]


def adds(text):
    return 0.1 + 0.3 * ("good" in text) + 0.4 * ("superb" in text)


def either(text):
    return 0.1 + 0.8 * ("good" in text or "superb" in text or "great" in text)


def every_word(text):
    return 0.5 + sum(zlib.crc32(word.encode()) / 2**32 - 0.5 for word in text.split()) / 100


def reading(score, cut=str):
    return Recorder(lambda texts: two_classes([score(cut(text)) for text in texts]))


CUTS = {
    "words": lambda text: " ".join(text.split()[:30]),
    "characters": lambda text: text[: len(document(30, good=4, great=20))],
}


@pytest.mark.parametrize("score", [adds, either, every_word])
@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize(("words", "place"), [(40, 32), (80, 55), (400, 40)])
def test_only_the_words_that_a_function_reads_are_concepts(score, cut, words, place):
    text, model = document(words, good=4, great=20, superb=place), reading(score, CUTS[cut])
    e = irframe.explain(model, text, target=1)
    assert 29 <= len(words_of(e)) <= 30
    assert {"good", "great"} <= {effect.label for effect in e.effects}
    assert "truncated" in e.warnings[0]
    assert e.queries == len(model.seen)
    assert irframe.verify(e, model)


def test_the_reach_of_a_saturated_model_is_found_too():
    model = reading(lambda text: 1 - 1e-4 * every_word(text), CUTS["words"])
    assert len(words_of(irframe.explain(model, document(60)))) == 30


def test_a_keyword_that_is_out_of_reach_alone_gets_no_credit():
    e = irframe.explain(reading(adds, CUTS["words"]), document(60, superb=33))
    assert not any(effect.weight for effect in e.effects) and "truncated" in e.warnings[0]


def test_sentences_beyond_reach_get_no_credit():
    e = irframe.explain(reading(adds, CUTS["words"]), document(100, good=4, superb=45), tokeniser="sentences")
    assert len(e.effects) == 2 and "truncated" in e.warnings[0]


@pytest.mark.parametrize(
    "score",
    [
        adds,
        either,
        every_word,
        lambda text: 0.5,
        lambda text: 0.9 * ("superb" in text and "good" not in text),
        lambda text: 0.9 * ("superb" in text and "good" in text),
        lambda text: 0.9 * text.startswith(("W0", "superb", "w1", "w2")),
        lambda text: either(text) if "xx" not in text else np.nan,
        lambda text: adds(text) if text else 1 / 0,
    ],
)
def test_a_model_that_reads_everything_is_not_taken_for_one_that_stops(score):
    model = reading(score)
    e = irframe.explain(model, document(60, good=4, superb=50), batch_size=16)
    assert len(words_of(e)) == 60 and not any("truncated" in warning for warning in e.warnings)
    assert len(set(model.seen)) == len(model.seen) and max(map(len, model.batches)) <= 16


@pytest.mark.parametrize("setting", ["samples", "max_queries"])
@pytest.mark.parametrize("cut", [str, CUTS["words"]])
def test_probes_count_towards_the_cap(setting, cut):
    model = reading(either, cut)
    e = irframe.explain(model, document(60, good=4, superb=50), **{setting: 200})
    assert e.queries == len(model.seen) <= 200
