"""The user's own groups of words."""

from collections.abc import Iterable

import attrs

from irframe_builtins.text.tokenisers._words import Span, Tokens, find_words, fold


def _groups(groups: Iterable[str | Iterable[str]]) -> tuple[tuple[str, ...], ...]:
    if isinstance(groups, str):
        raise TypeError(f"groups must be a list, as in [[{groups!r}, 'another']]")
    return tuple((group,) if isinstance(group, str) else tuple(group) for group in groups)


def _pieces(text: str) -> tuple[list[Span], tuple[str, ...]]:
    spans = find_words(text, punctuation=True)
    return spans, tuple(fold(text[start:end]) for start, end in spans)


@attrs.frozen(kw_only=True)
class Given:
    """Each of your groups is one token, wherever its members stand. Other words are tokens of their own.

    groups: Lists of words or phrases, as in [["not", "never"], ["New York"]]. They match whole words in any
        letter case, the longest phrase first. Members that a text lacks are passed over.
    mask: What stands in for an absent token, such as "[MASK]". Unset, the token is removed.
    """

    groups: tuple[str | tuple[str, ...], ...] = attrs.field(converter=_groups)
    mask: str | None = None
    _group_of: dict[tuple[str, ...], int] = attrs.field(init=False, eq=False, repr=False)

    @_group_of.default
    def _index_phrases(self) -> dict[tuple[str, ...], int]:
        group_of: dict[tuple[str, ...], int] = {}
        for number, group in enumerate(self.groups):
            for phrase in group:
                if not (words := _pieces(phrase)[1]):
                    raise ValueError(f"groups holds {phrase!r}, which has no word. Take it out")
                if group_of.setdefault(words, number) != number:
                    raise ValueError(f"{phrase!r} is in more than one of the groups. Keep it in one")
        return group_of

    def tokenise(self, text: str) -> Tokens:
        spans, pieces = _pieces(text)
        words = set(find_words(text))
        lengths = sorted({len(phrase) for phrase in self._group_of}, reverse=True)
        tokens: dict[int | Span, list[Span]] = {}
        at = 0
        while at < len(spans):
            runs = (pieces[at : at + length] for length in lengths)
            phrase = next((run for run in runs if run in self._group_of), ())
            if phrase:
                span = (spans[at][0], spans[at + len(phrase) - 1][1])
                tokens.setdefault(self._group_of[phrase], []).append(span)
            elif spans[at] in words:
                tokens[spans[at]] = [spans[at]]
            at += len(phrase) or 1
        return list(tokens.values())
