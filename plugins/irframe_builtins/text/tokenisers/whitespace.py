"""Splitting at spaces."""

import re

import attrs

from irframe_builtins.text.tokenisers._words import Tokens


@attrs.frozen(kw_only=True)
class Whitespace:
    """Whatever stands between spaces or line breaks, with its punctuation.

    mask: What stands in for an absent token, such as "[MASK]". Unset, the token is removed.
    """

    mask: str | None = None

    def tokenise(self, text: str) -> Tokens:
        return [[match.span()] for match in re.finditer(r"\S+", text)]
