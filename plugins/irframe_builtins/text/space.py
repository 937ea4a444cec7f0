"""The masks over one text's tokens, and the texts that they make."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from irframe import Trace, limits
from irframe.api.arrays import Array, Ints, pack_bits
from irframe.api.choice import Choice
from irframe.api.records import fingerprint
from irframe.api.sampling import Geometry
from irframe.api.space import MaskSpace, Oracle, Space, Stage, Task
from irframe.errors import InputError, brief
from irframe_builtins.text import phrases
from irframe_builtins.text.frozen import Span, outside
from irframe_builtins.text.records import Text, Token
from irframe_builtins.text.truncation import detect_truncation

_BATCH_BYTES = 2**22
_LONG = 20_000  # characters, past which 256 spellings of each part of the text take too much memory


class TextSpace(MaskSpace):
    batch_key = "text"
    coarser = "Use a coarser tokeniser, such as tokeniser='sentences' or 'ngrams:n=10'."

    def __init__(
        self,
        text: str,
        tokeniser: Choice,
        reads: Callable[[str], int | None] | None = None,
        frozen: Sequence[Span] = (),
        skipped: int = 0,
    ) -> None:
        """`reads` says how many characters of a text the model reads, if that is known; but for the `skipped` first."""
        limits.check("characters in the text", len(text), limits.CHARACTERS, "Explain it in parts.")
        self.text = text
        self.tokeniser, self.knows_reach = tokeniser, reads is not None
        read = reads(text) if reads else None
        self.read = len(text) if read is None else read
        self.skipped, self.tokens = skipped, _tokens(text[skipped : self.read], tokeniser, skipped)
        if not self.tokens:
            raise InputError(f"The text {brief(text)} has no tokens under the tokeniser {tokeniser.name!r}.")
        self.frozen, self.held = frozen, tuple(dict.fromkeys(text[start:end] for start, end in frozen))
        if frozen:
            self.tokens = outside(self.tokens, frozen, text)
        if not self.tokens:
            raise InputError(f"All of the text {brief(text)} is frozen, so there is nothing to explain with.")
        limits.check("tokens in the text", len(self.tokens), limits.TOKENS, self.coarser)
        super().__init__(len(self.tokens))
        self.input_bytes = len(text)
        self.batch_size = min(1024, max(1, _BATCH_BYTES // len(text)))
        if skipped or text[self.read :].strip():
            self.warnings = (
                f"The model reads only the {'last' if skipped else 'first'} {self.read - skipped:,} "
                f"of the text's {len(text):,} characters. "
                "The rest is truncated: the model never saw it, so it gets no credit.",
            )

    def probe(self, oracle: Stage, budget: int) -> Task[Space]:
        if self.knows_reach or self.frozen:  # a probe cuts the text, frozen or not
            return self
        read = yield from detect_truncation(self.text, len(self), oracle, budget)
        return type(self)(self.text, self.tokeniser, lambda _: read[1], skipped=read[0]) if read else self

    def follow_up(self, trace: Trace, oracle: Oracle, budget: int) -> Task[dict[str, Any]]:
        yield from ()
        return {"details": phrases.find(trace)}

    def geometry(self) -> Geometry:
        starts, ends, owners = np.array(self._spans).T
        sizes = np.bincount(owners, ends - starts)
        centres = np.bincount(owners, (ends - starts) * (starts + ends) / 2) / sizes
        return Geometry(sizes.astype(float), centres[:, None], Geometry.pairs(owners[:-1], owners[1:]))

    def owners(self) -> Ints:
        owners = np.full(len(self.text), -1)
        for start, end, index in self._spans:
            owners[start:end] = index
        return owners

    def refilled(self, fill: Any) -> dict[str, Any]:
        return {"tokeniser": _Tokens(self.tokens, fill)}

    def inputs(self, masks: Array) -> list[str]:
        if masks.dtype == object:  # whole texts, as a probe of the model's reach asks for
            return list(masks[:, 0])
        owners, variants = self._variants
        choices = pack_bits(masks.T[owners].T)
        if variants.shape[1] == 16:
            choices = np.dstack([choices & 15, choices >> 4]).reshape(len(masks), -1)
        choices = choices + variants.shape[1] * np.arange(len(variants))
        texts = list(map("".join, variants.take(choices).tolist()))
        # What is unread stays off every other text: it would slide into view as words are removed.
        for index in np.flatnonzero(masks.all(axis=1)):
            texts[index] = self.text
        return texts

    @cached_property
    def _spans(self) -> list[tuple[int, int, int]]:
        return sorted((start, end, index) for index, token in enumerate(self.tokens) for start, end in token)

    @cached_property
    def _variants(self) -> tuple[Array, Array]:
        """Which token each span belongs to, and every spelling of each run of eight spans, or of four."""
        spans, mask = self._spans, self.tokeniser.can.mask or ""
        pieces = np.full((-(-len(spans) // 8) * 8, 2), "", object)
        follows = [start for start, _, _ in spans[1:]] + [self.read]
        for place, ((start, end, _), following) in enumerate(zip(spans, follows, strict=True)):
            lead, gap = self.text[self.skipped : start] if place == 0 else "", self.text[end:following]
            pieces[place] = lead + mask + gap, lead + self.text[start:following]
        for _ in range(3 if self.read <= _LONG else 2):
            pieces = (pieces[0::2, None, :] + pieces[1::2, :, None]).reshape(len(pieces) // 2, -1)
        return np.array([index for _, _, index in spans]), pieces

    def label(self, index: int) -> str:
        return ", ".join(dict.fromkeys(self.text[start:end] for start, end in self.tokens[index]))

    def mention(self, index: int) -> str:
        return f'"{self.label(index)}"'

    def record(self, index: int) -> Token:
        return Token(self.tokens[index])

    def subject(self, point: Array | None = None) -> Text:
        return Text(self.text if point is None else self.inputs(point[None])[0])

    def describe(self, point: Array) -> str:
        return f"the text {brief(self.subject(point).text)}"

    def refusal(self, reason: str) -> str:
        """The likeliest cause is a function that wants one text at a time."""
        return reason if " raised " not in reason else f"{reason.rstrip('.')}. It was given a list of texts."

    def fingerprint(self) -> str:
        return fingerprint(self.text)


class _Tokens:
    def __init__(self, tokens: Sequence[Sequence[tuple[int, int]]], mask: str) -> None:
        self._tokens, self.mask = tokens, mask

    def tokenise(self, text: str) -> Sequence[Sequence[tuple[int, int]]]:
        return self._tokens


def _tokens(text: str, tokeniser: Choice, offset: int = 0) -> list[tuple[tuple[int, int], ...]]:
    with tokeniser.running():
        given = list(tokeniser.component.tokenise(text))
    try:
        tokens = [tuple(sorted((a.__index__(), b.__index__()) for a, b in token)) for token in given]
    except (TypeError, ValueError, AttributeError):
        tokens = [()]
    tokeniser.expect(all(tokens), "return, for each token, a list of (start, end) offsets")
    edges = np.array(sorted(span for token in tokens for span in token))
    steps = np.diff(edges.ravel(), prepend=0, append=len(text))
    tokeniser.expect(
        (steps >= 0).all() and (steps[1::2] > 0).all(),
        "return spans that lie within the text, are not empty and do not overlap",
    )
    return [tuple((start + offset, end + offset) for start, end in token) for token in tokens]
