"""Sentences, and then words."""

import attrs
from attrs import validators

from irframe_builtins.text.tokenisers._words import Tokens, find_words
from irframe_builtins.text.tokenisers.sentences import Sentences


@attrs.frozen(kw_only=True)
class Nested:
    """Sentences, of which those that matter most are then cut into words, if the budget has room.

    The spaces around whatever is removed close up.

    refine: the most sentences to cut into words.
    short: a text of at most so many words goes by word from the start, as one sentence does.
    """

    refine: int = attrs.field(default=3, validator=validators.ge(0))
    short: int = attrs.field(default=24, validator=validators.ge(0))

    def tokenise(self, text: str) -> Tokens:
        sentences, words = Sentences().tokenise(text), find_words(text)
        by_word = words and (len(words) <= self.short or len(sentences) == 1)
        return [[word] for word in words] if by_word else sentences
