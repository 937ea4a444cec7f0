"""The default tokeniser."""

import attrs
import regex

from irframe_builtins.text.tokenisers._words import WORD, Tokens

_EMOTICON = (
    r">?[:;=]['\-^]?(?:\)++|\(++|[\]\[|*]|/(?!/)|[DPpOoS](?!\w))"
    r"|(?<!\S)(?:</?3++|[\^\-;>oOT]_++[\^\-;<oOT]|[()]-?:)(?!\w)"
)
# A hyphen within a word stays, as its removal would spell another word.
_MARKS = r"(?<=\w)[\-\u2010\u2011](?=\w)(*SKIP)(*FAIL)|(?<mark>[^\s\p{C}])\g<mark>*+\p{M}*+"
_TOKENS = regex.compile(rf"{_EMOTICON}|{WORD}|{_MARKS}", regex.V1)


@attrs.frozen(kw_only=True)
class Punctuated:
    """The tokens of `words`, each emoticon such as :-( or <3, and each punctuation mark or run of one, such as !!!

    Punctuation alone, with no word or emoticon beside it, is not a text.

    mask: What stands in for an absent token, such as "[MASK]". Unset, the token is removed.
    """

    mask: str | None = None

    def tokenise(self, text: str) -> Tokens:
        matches = list(_TOKENS.finditer(text))
        return [] if all(match["mark"] for match in matches) else [[match.span()] for match in matches]
