"""Single words."""

import attrs

from irframe_builtins.text.tokenisers._words import Tokens, find_words, gather


@attrs.frozen(kw_only=True)
class Words:
    """Words, numbers and emoji. In scripts without spaces, such as Chinese or Thai, each character.

    bag: All occurrences of a word, in the same letter case, are one token, as in LIME.
    punctuation: Each punctuation mark is a token too.
    mask: What stands in for an absent token, such as "[MASK]". Unset, the token is removed.
    """

    bag: bool = False
    punctuation: bool = False
    mask: str | None = None

    def tokenise(self, text: str) -> Tokens:
        spans = find_words(text, punctuation=self.punctuation)
        return gather(text, spans, str) if self.bag else [[span] for span in spans]
