"""Runs of words."""

import attrs
from attrs.validators import ge

from irframe_builtins.text.tokenisers._words import Tokens, find_words


@attrs.frozen(kw_only=True)
class Ngrams:
    """Runs of consecutive words, with whatever stands between them. Runs do not overlap.

    n: How many words a run has. The last may have fewer.
    mask: What stands in for an absent token, such as "[MASK]". Unset, the token is removed.
    """

    n: int = attrs.field(default=2, validator=ge(1))
    mask: str | None = None

    def tokenise(self, text: str) -> Tokens:
        words = find_words(text)
        runs = (words[first : first + self.n] for first in range(0, len(words), self.n))
        return [[(run[0][0], run[-1][1])] for run in runs]
