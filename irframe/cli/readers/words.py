"""Matching names and categories that differ only in how they were typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import Any


def folded(text: object) -> str:
    """`text` without its letter case, spacing, final full stop or choice among equal characters."""
    plain = unicodedata.normalize("NFKC", str(text)).casefold()
    return re.sub(r"[\s_\0]+", " ", plain).strip().removesuffix(".")


class Vocabulary:
    """Known values, to be found by any spelling that fits only one of them."""

    def __init__(self, known: Iterable[Hashable]) -> None:
        self.exact = {str(value): value for value in known}
        self.alike: dict[str, list[Hashable]] = defaultdict(list)
        for text, value in self.exact.items():
            self.alike[folded(text)].append(value)

    def __contains__(self, text: object) -> bool:
        return str(text) in self.exact or len(self.alike.get(folded(text), ())) == 1

    def spelt(self, text: Any) -> Any:
        """The known value that `text` stands for, or else `text` itself."""
        if str(text) in self.exact:
            return self.exact[str(text)]
        alike = self.alike.get(folded(text), [])
        return alike[0] if len(alike) == 1 else self.exact.get(bare(str(text)), text)


def rarer_spellings(cells: Iterable[object]) -> dict[str, str]:
    """For each text that is more often typed in another way, that way."""
    texts = [text for text, _ in Counter(each for each in cells if isinstance(each, str)).most_common()]
    usual = {folded(text): text for text in reversed(texts)}
    return {text: usual[folded(text)] for text in texts if usual[folded(text)] != text}


def bare(text: str) -> str:
    """`text` without what cannot be seen: spaces around it, and accents stored apart from their letters."""
    return unicodedata.normalize("NFC", text.strip())
