from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irframe

ALL = [
    "words",
    "words:bag=true,punctuation=true",
    "whitespace:mask=[MASK]",
    "ngrams:n=3",
    "stems:language=german",
    "sentences",
    'given:groups=[["a", "b a"], "!"]',
]
FAMILY = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
TEXTS = st.text() | st.lists(st.sampled_from([*"ab A.!?'1,\n\u0301\u200d好。カเก", FAMILY, "Dr."])).map(
    "".join
)


def spans(tokeniser, text):
    return irframe.Spec(tokeniser=tokeniser).tokeniser.component.tokenise(text)


def cut(tokeniser, text):
    return ["+".join(text[start:end] for start, end in token) for token in spans(tokeniser, text)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Not bad at all.", "Not bad at all"),
        ("I didn't, 'really' won\u2019t", "I didn't really won\u2019t"),
        ("3.14 or 1,000.Then snake_case", "3.14 or 1,000 Then snake_case"),
        ("cafe\u0301 nai\u0308ve", "cafe\u0301 nai\u0308ve"),
        (f"ok{FAMILY}👍🏽🇬🇧🇫🇷❤️#️⃣", f"ok {FAMILY} 👍🏽 🇬🇧 🇫🇷 ❤️ #️⃣"),
        ("这部iPhone很好。", "这 部 iPhone 很 好"),
        ("コーヒーが好き", "コーヒー が 好 き"),
        ("ไม่ดี", "ไม่ ดี"),
        ("यह फ़िल्म अच्छी है।", "यह फ़िल्म अच्छी है"),
        ("فيلم جيد، 정말 좋다", "فيلم جيد 정말 좋다"),
        ("?! \n", ""),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert cut("words", text) == words.split()


@pytest.mark.parametrize(
    ("tokeniser", "text", "tokens"),
    [
        ("words:bag=true", "so so good, so", ["so+so+so", "good"]),
        ("words:punctuation=true", "Good?! $5", ["Good", "?", "!", "$", "5"]),
        ("whitespace", " a,b\n(c) ", ["a,b", "(c)"]),
        ("ngrams", "Not bad at all, really.", ["Not bad", "at all", "really"]),
        ("stems", "Loved it, loving films", ["Loved+loving", "it", "films"]),
        ("stems:language=french", "chanter et chantons chanté", ["chanter+chanté", "et", "chantons"]),
        ('given:groups=[["not", "bad"]]', "Not a knot, bad.", ["Not+bad", "a", "knot"]),
        ('given:groups=["new", "new york", ":)"]', "New  York is new :)", ["New  York", "is", "new", ":)"]),
        ('given:groups=[["很好"], ["absent"]]', "它很好", ["它", "很好"]),
    ],
)
def test_each_tokeniser_cuts_as_it_says(tokeniser, text, tokens):
    assert cut(tokeniser, text) == tokens


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith paid 3.50 at a.org, e.g. on Jan. 5.", " ", "Why?!", " ", "So did I.", " ", "No."],
        ['He said "Go."', " ", "She left the U.S. in May...", "  ", "fine"],
        ["it is slow .", " ", "but fun ."],
        ["Title", "\r\n\r\n", "1. An item", "\n", "2. Another"],
        ["很好。", "", "「真的\uff01」", "", "是"],
        ["अच्छी है।", " ", "هل هو جيد؟", " ", "نعم"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert cut("sentences", "".join(sentences)) == sentences[::2]


@pytest.mark.parametrize("tokeniser", ALL)
@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(text=TEXTS)
def test_spans_never_overlap_and_cover_every_ascii_letter(tokeniser, text):
    tokens = spans(tokeniser, text)
    parts = sorted(part for token in tokens for part in token)
    assert all(tokens)
    assert all(0 <= start < end <= len(text) for start, end in parts)
    assert all(one[1] <= other[0] for one, other in pairwise(parts))
    covered = {at for start, end in parts for at in range(start, end)}
    assert {at for at, letter in enumerate(text) if letter.isascii() and letter.isalnum()} <= covered


@pytest.mark.parametrize("tokeniser", ALL)
def test_a_tokeniser_survives_toml(tokeniser):
    spec = irframe.Spec(tokeniser=tokeniser)
    assert irframe.Spec.from_toml(spec.to_toml()).tokeniser.component == spec.tokeniser.component


@pytest.mark.parametrize(
    ("tokeniser", "message"),
    [
        ("ngrams:n=0", "must be"),
        ("stems:language=elvish", "english"),
        ("given", "required"),
        ('given:groups=[["a"], ["A"]]', "more than one"),
        ('given:groups=[" "]', "no word"),
    ],
)
def test_a_bad_option_is_refused_when_composed(tokeniser, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.Spec(tokeniser=tokeniser)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("great:( but...ok?!", "great :( but ... ok ? !"),
        ("a well-made film - really :-D <3", "a well made film - really :-D <3"),
        ("see http://a.org (at 10:30)", "see http : // a . org ( at 10 : 30 )"),
        ("Note:Do it, x<3 didn't ^_^", "Note : Do it , x < 3 didn't ^_^"),
        (":)", ":)"),
    ],
)
def test_marks_and_emoticons_are_tokens(text, tokens):
    spans = irframe.Spec(tokeniser="punctuated").tokeniser.component.tokenise(text)
    assert [text[start:end] for ((start, end),) in spans] == tokens.split()
