"""The masks over a prompt. Its gaps close up, since a language model reads them, and its sentences may be cut."""

import copy
from collections.abc import Callable, Collection
from typing import Any, Self, cast

import numpy as np

from irframe import Array, Effect, Ints, Oracle, Space, Stage, Task, Trace, limits
from irframe.api.space import MaskSpace
from irframe_builtins.text.frozen import Span
from irframe_builtins.text.records import Phrases, Token
from irframe_builtins.text.space import TextSpace
from irframe_builtins.text.tokenisers._words import find_words
from irframe_builtins.text.tokenisers.nested import Nested

_FOR_SENTENCES, _FOR_WORDS = 32, 24  # the fewest queries that each stage is worth
_MATTERS = 0.2  # of the largest weight
_CLOSING = ".,;:!?)]"


class PromptSpace(TextSpace):
    @property
    def refine(self) -> int:
        """How many of its tokens may be cut into words."""
        nested = self.tokeniser.component
        return nested.refine if isinstance(nested, Nested) and any(map(self.words, range(len(self)))) else 0

    def words(self, index: int) -> list[Span]:
        """A token's words, if it has several."""
        found = [
            (start + first, start + last)
            for start, end in self.tokens[index]
            for first, last in find_words(self.text[start:end])
        ]
        return found if len(found) > 1 else []

    def cut(self, chosen: Collection[int]) -> Self:
        """This space with some tokens cut into their words."""
        parts: list[list[tuple[Span, ...]]] = [
            [(word,) for word in (self.words(index) if index in chosen else ())] or [token]
            for index, token in enumerate(self.tokens)
        ]
        finer = copy.copy(self)
        vars(finer).pop("_spans", None)
        vars(finer).pop("_variants", None)
        finer.tokens = [token for own in parts for token in own]
        limits.check("tokens in the text", len(finer.tokens), 2 * limits.TOKENS, self.coarser)
        finer.parents = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        MaskSpace.__init__(finer, len(finer.tokens))
        return finer

    def probe(self, oracle: Stage, budget: int) -> Task[Space]:
        space = yield from super().probe(oracle, budget)
        return (yield from in_stages(self, oracle, budget, self.refine, self.cut)) if space is self else space

    def follow_up(self, trace: Trace, oracle: Oracle, budget: int) -> Task[dict[str, Any]]:
        """A sentence is told whole if it clearly matters, and yet most of its weight is with no clear word."""
        found = (yield from super().follow_up(trace, oracle, budget))["details"]
        phrases: list[Effect] = found.effects if found else []
        clear = trace.order[[effect.significant for effect in trace.explanation.effects]]
        for words in self._sentences():
            span = self.tokens[words[0]][0][0], self.tokens[words[-1]][0][1]
            weight, error = trace.total(words)
            whole = Effect(label=self.text[slice(*span)], weight=weight, stderr=error, concept=Token((span,)))
            if whole.significant and trace.fit.weights[np.intersect1d(words, clear)].sum() / weight < 0.5:
                phrases = [
                    each for each in phrases if not span[0] <= cast(Token, each.concept).spans[0][0] < span[1]
                ]
                phrases.append(whole)
        return {"details": Phrases(phrases) if phrases else None}

    def _sentences(self) -> list[Ints]:
        """The words of each that was cut."""
        if self.parents is None:
            return []
        return [
            np.flatnonzero(self.parents == each) for each in np.flatnonzero(np.bincount(self.parents) > 1)
        ]

    def inputs(self, masks: Array) -> list[str]:
        if masks.dtype == object or self.tokeniser.can.mask:
            return super().inputs(masks)
        unread = [(0, self.skipped)] * bool(self.skipped)
        return [
            self.text
            if mask.all()
            else _without(
                self.text[: self.read], unread + [span[:2] for span in self._spans if not mask[span[2]]]
            )
            for mask in masks
        ]


def in_stages(
    space: Space, oracle: Stage, budget: int, most: int, cut: Callable[[set[int]], Space]
) -> Task[Space]:
    """Explain in a space, and then `cut` the `most` concepts that matter most to any target."""
    first = min(2 ** len(space.units), max(_FOR_SENTENCES, budget // 3))
    if not most or budget - oracle.queries - first < _FOR_WORDS:
        return space
    shares: dict[int, float] = {}
    traces: list[Trace] = yield from oracle.explain(first)
    for trace in traces:
        largest = np.abs(trace.fit.weights).max()
        for index, effect in zip(trace.order.tolist(), trace.explanation.effects, strict=True):
            if effect.significant and abs(effect.weight) >= _MATTERS * largest:
                shares[index] = max(shares.get(index, 0), abs(effect.weight) / largest)
    return cut(set(sorted(shares, key=shares.__getitem__, reverse=True)[:most]))


def _without(text: str, spans: list[Span]) -> str:
    """Of the spaces that come together, one run stays: that with most line breaks, so that the layout holds."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    kept, spaces = list[str](), list[str]()
    for piece in (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)):
        spaces.append(piece[: len(piece) - len(piece.lstrip())])
        if words := piece.strip():
            space = max(reversed(spaces), key=lambda run: (run.count("\n"), bool(run)))
            kept += [spaces[0] if not kept else "" if piece[0] in _CLOSING else space, words]
            spaces = [piece[len(piece.rstrip()) :]]
    return "".join(kept) + spaces[-1]
