"""Equal words and phrases in the views of a text."""

import pytest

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


def test_ordinals():
    assert [numbered("a", n)[3:-1] for n in (1, 2, 3, 11, 12, 21)] == [
        "1st",
        "2nd",
        "3rd",
        "11th",
        "12th",
        "21st",
    ]
