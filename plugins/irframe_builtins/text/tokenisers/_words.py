"""Where the words of a text are, in any script."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeAlias

import regex

Span: TypeAlias = tuple[int, int]
Tokens: TypeAlias = list[list[Span]]

# Telling words apart in these scripts takes a dictionary, so each character is a token.
_UNSPACED = r"[\p{Ideographic}\p{Hiragana}\p{Yi}\p{Line_Break=Complex_Context}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}--\p{{Katakana}}]"
# Marks, the joiners and the soft hyphen belong to the letter before. ASCII comes first only for speed.
_REST = rf"[a-zA-Z0-9_]*+(?:(?=[^\x00-\x7f])[{_LETTER}\p{{M}}\u200c\u200d\u00ad][a-zA-Z0-9_]*+)*+"
_WITHIN = rf"(?:['\u2019\u05f4](?={_LETTER})|[.,](?<=\d.)(?=\d))"  # didn't, 3.14, 1,000
WORD = "|".join(
    [
        rf"[a-zA-Z0-9{_LETTER}]{_REST}(?:{_WITHIN}{_REST})*+",
        r"(?=[^\x00-\x7f])(?:"
        r"\p{Katakana}[\p{Katakana}\p{M}\u30fc\uff70\uff9e\uff9f]*+"
        rf"|\p{{Logical_Order_Exception}}?(?={_UNSPACED})\X"  # a Thai vowel may stand before its consonant
        r"|\p{Regional_Indicator}{1,2}"  # \X would count back to the start of a row of flags each time
        r"|(?=[\p{Extended_Pictographic}\p{So}\p{Emoji_Modifier}])\X)",
        r"[#*]\ufe0f?\u20e3",
    ]
)
_WORDS = regex.compile(WORD, regex.V1)
_WORDS_AND_PUNCTUATION = regex.compile(rf"{WORD}|[^\s\p{{C}}]\p{{M}}*+", regex.V1)


def find_words(text: str, *, punctuation: bool = False) -> list[Span]:
    """The offsets of each word, number and emoji, in order."""
    return [match.span() for match in (_WORDS_AND_PUNCTUATION if punctuation else _WORDS).finditer(text)]


def gather(text: str, spans: Iterable[Span], key: Callable[[str], Hashable]) -> Tokens:
    """Make one token of all the spans whose text has the same key."""
    tokens: dict[Hashable, list[Span]] = {}
    for span in spans:
        tokens.setdefault(key(text[span[0] : span[1]]), []).append(span)
    return list(tokens.values())


def fold(word: str) -> str:
    """A word without its letter case, and with a plain apostrophe."""
    return word.lower().replace("\u2019", "'")
