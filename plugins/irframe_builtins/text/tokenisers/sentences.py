"""Whole sentences."""

import attrs
import regex

from irframe_builtins.text.tokenisers._words import Tokens

_TITLES = "Mr|Mrs|Ms|Dr|Prof|Sr|Sra|St|Mt|Mme|Mlle|Gen|Rev|Capt|Lt|vs|cf|approx|ca|bzw|e\\.g|i\\.e|z\\.B"
_BEFORE_NUMBERS = "no|nr|fig|eq|vol|pp?|ch|sec|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
_ABBREVIATION = "|".join(
    [
        rf"(?<=\b(?:{_TITLES}|(?!I)\p{{Lu}}))\.",  # a title or an initial
        rf"(?<=\b(?i:{_BEFORE_NUMBERS}))\.(?= \d)",
        r"(?<=\b(?i:etc|inc|ltd|co|jr|al|\p{L}\.\p{L}))\.(?= [\p{Ll}\d])",  # these can also end a sentence
        r"(?<=(?:^|\n)\d{1,3})\.",  # the number of an item in a list
    ]
)
_CLOSERS = r"""[\p{Pe}\p{Pf}"']*+"""
_END = regex.compile(
    rf"(?:{_ABBREVIATION})(*SKIP)(*FAIL)"
    rf"|[.!?\u2026]++{_CLOSERS}(*SKIP)(?=[\s\p{{Han}}\p{{Hiragana}}\p{{Katakana}}])"  # not 3.14 or a.org
    rf"|(?![.!?])\p{{Sentence_Terminal}}++{_CLOSERS}"
    r"|[\n\r\v\f\x85\u2028\u2029]"
    r"|(?<=\p{Thai}) (?=\p{Thai})"  # Thai marks the end of a sentence with a space
)


@attrs.frozen(kw_only=True)
class Sentences:
    """Sentences in any script, each with its punctuation. A line break also ends one.

    A full stop after an initial or a common abbreviation does not.

    mask: What stands in for an absent token, such as "[MASK]". Unset, the token is removed.
    """

    mask: str | None = None

    def tokenise(self, text: str) -> Tokens:
        ends = [*(match.end() for match in _END.finditer(text)), len(text)]
        tokens = []
        for start, end in zip([0, *ends], ends, strict=False):
            if sentence := text[start:end].strip():
                first = text.index(sentence[0], start)
                tokens.append([(first, first + len(sentence))])
        return tokens
