"""Words that share a stem."""

from functools import cache

import attrs
import snowballstemmer

from irframe_builtins.text.tokenisers._words import Tokens, find_words, fold, gather


@attrs.frozen(kw_only=True)
class Stems:
    """All words with one Snowball stem are one token: "Loved", "loves" and "loving".

    language: The stemmer's language, in lower-case English: "french", "german", "russian", ...
    mask: What stands in for an absent token, such as "[MASK]". Unset, the token is removed.
    """

    language: str = attrs.field(default="english")
    mask: str | None = None

    @language.validator
    def _has_a_stemmer(self, _: object, language: str) -> None:
        if language not in (known := snowballstemmer.algorithms()):
            raise ValueError(f"Unknown language {language!r}. Choose from: {', '.join(sorted(known))}")

    def tokenise(self, text: str) -> Tokens:
        stem = cache(snowballstemmer.stemmer(self.language).stemWord)  # a stemmer cannot be shared by threads
        return gather(text, find_words(text), lambda word: stem(fold(word)))
