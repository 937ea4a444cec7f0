"""Equal words and phrases in the views of a text."""

import pytest
from msgspec.structs import replace

import irframe
from irframe_builtins.text.names import numbered, occurrence
from tests.views import views


def test_equal_words_are_told_apart_in_every_view():
    def model(texts):
        return [2.0 * ("Dull" in text) - ("dull" in text.split()) for text in texts]

    e = irframe.explain(model, "Dull and duller and dull", samples=64)
    *whole, alone = views(e)
    assert all('raised most by the 1st "Dull", and lowered most by the 2nd "dull"' in text for text in whole)
    assert all("Dull (1st)" in text and "dull (2nd)" in text for text in whole)
    assert "Dull ▲1" in alone and "dull ▼2" in alone
    assert irframe.summarise([e]).to_frame()["concept"].tolist() == ["dull"]


@pytest.mark.parametrize(
    ("text", "span", "number"),
    [
        ("a cat, a hat", (7, 8), 2),
        ("a cat, a hat", (2, 5), 0),
        ("好看不好", (3, 4), 2),
        ("no, no, no", (6, 7), 2),
    ],
)
def test_a_word_is_counted_among_its_equals(text, span, number):
    assert occurrence(text, *span) == number


@pytest.mark.parametrize("padding", ["", " and so on, as we have all come to expect from this director"])
@pytest.mark.parametrize("phrase", ["not bad", "over the top", "a complete waste of time"])
def test_a_phrase_that_acts_as_one_has_one_bar(phrase, padding):
    def model(texts):
        return [0.6 * (set(phrase.split()) <= set(text.split())) + 0.2 * ("film" in text) for text in texts]

    e = irframe.explain(model, f"film is {phrase}{padding}")
    (found,) = e.details.effects
    assert (found.label, found.weight) == (phrase, pytest.approx(0.6, abs=0.03))
    assert all(f'raised most by "{phrase}" and "film"' in text for text in views(e)[:4])
    assert f"[{phrase}]+" in str(e) and irframe.verify(irframe.Explanation.from_json(e.to_json()), model)


@pytest.mark.parametrize("join", [sum, max], ids=["each adds", "either is enough"])
def test_neighbours_that_do_not_need_each_other_stay_apart(join):
    e = irframe.explain(
        lambda texts: [join(["rude" in it, "filthy" in it]) for it in texts], "a rude filthy inn"
    )
    assert e.details is None and "[rude]+ [filthy]+" in str(e)


def test_a_large_but_uncertain_word_is_shaded_without_an_arrow():
    e = irframe.explain(lambda texts: [("good" in it) + 0.9 * ("fun" in it) for it in texts], "good old fun")
    e = replace(e, effects=[e.effects[0], replace(e.effects[1], stderr=1.0)])
    assert "[good]+ old fun" in str(e) and e.to_html().count('class="raises unclear"') == 1
    assert all("without an arrow is uncertain" in text for text in views(e)[1:])


def test_ordinals():
    assert [numbered("a", n)[3:-1] for n in (1, 2, 3, 11, 12, 21)] == [
        "1st",
        "2nd",
        "3rd",
        "11th",
        "12th",
        "21st",
    ]
