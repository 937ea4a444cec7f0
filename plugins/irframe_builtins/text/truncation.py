"""Finding out whether a function reads only the start of a text, or only its end.

If it does, removing words would slide unread ones into its view, and they would get credit for an output that
they had no part in. Most models are cleared by cutting the text short. Only when the tail moves the model on its
own, and yet not in the whole text, is it put behind filler: a model that looks for keywords still hears it there.
The end is tried in the same way, on the text written backwards.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from irframe import Floats, Oracle, Task
from irframe.errors import ModelError

_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\s\u2e80-\ud7ff]+")  # East Asian scripts go by the character
_LEAST_WORDS = 11
_LEAST_WORDS_IF_EXACT = 65  # so that a few sentences cost just their masks
_NOISE = 2e-5  # what padding and batching change in a float32 network
_ROUNDING = 1.5e-7


class _TooManyProbes(Exception):
    pass


def detect_truncation(text: str, tokens: int, oracle: Oracle, budget: int) -> Task[tuple[int, int] | None]:
    """The offsets of the part that the model reads, or None if nothing shows that it skips any."""
    if len(_WORD.findall(text)) < (_LEAST_WORDS_IF_EXACT if 2**tokens <= budget else _LEAST_WORDS):
        return None
    (own,) = yield from oracle.outputs(np.ones((1, tokens), bool))
    for step in (1, -1):
        probe = _Probe(text, step, own, oracle, budget // 2)
        try:
            count = yield from probe.words_read()
        except (_TooManyProbes, ModelError):  # a model need not accept filler, or so short a text
            break
        if count is not None and count < len(probe.words):
            read = probe.words[count - 1][1]
            return (0, read) if step == 1 else (len(text) - read, len(text))
    return None


class _Probe:
    def __init__(self, text: str, step: int, own: Floats, oracle: Oracle, most: int):
        """With a `step` of -1, all texts here are backwards, and are turned round for the model."""
        self.text, self.step, self.oracle, self.most = text[::step], step, oracle, most
        self.words = [match.span() for match in _WORD.finditer(self.text)]
        self.heard = {self.text: own}

    def words_read(self) -> Task[int | None]:
        """How many words the model reads, or None if nothing shows that it stops."""
        text, total = self.text, len(self.words)
        if not (yield from self.same(self.part(0, total - 1), text)):
            return None
        needed = yield from self.words_needed()
        found = yield from self.signal(needed)
        if found is None:
            return None

        filler = re.sub(r"\w", "x", text) + " "
        if not (yield from self.same(filler + filler + found, filler + filler)):
            return None
        if not (yield from self.same(filler, "x")):
            return needed  # every word moves this model, so the last that did so is the last that it read

        def unheard(place: int) -> Task[bool]:
            head = filler[: self.words[place][0]].rstrip() + " "
            return (yield from self.same(head + found, head))

        # A model that minds only how a text opens is deaf after any filler at all.
        deaf = yield from self.first(1, total, unheard)
        return None if deaf == 1 else max(needed, deaf + len(_WORD.findall(found)) - 1)

    def words_needed(self) -> Task[int]:
        """The shortest start of the text that has the output of the whole, and not by coincidence."""
        low, last = 1, len(self.words) - 1
        while True:
            needed = yield from self.first(low, last, lambda end: self.same(self.part(0, end), self.text))
            longer = [min(needed + step, last) for step in (1, 2)]
            yield from self.ask([self.part(0, end) for end in longer])
            if not (other := [end for end in longer if not self.alike(self.part(0, end), self.text)]):
                return needed
            low = other[-1] + 1

    def signal(self, start: int) -> Task[str | None]:
        """A few words from `start` on that move the model on their own."""
        total = len(self.words)
        # A word slides into view from up to about twice as far as the model reads.
        near = np.geomspace(start, total, 2 + int(np.log(total / start) / np.log(1.4)), endpoint=False)
        starts = sorted({*near.round().astype(int).tolist(), *range(start, total, total // 6)} - {total})
        yield from self.ask(["", *(self.part(each, total) for each in starts)])
        moving = [each for each in starts if not self.alike(self.part(each, total), "")]
        if not moving:
            return None
        begin = moving[0]
        end = yield from self.first(begin + 1, total, lambda end: self.differs(self.part(begin, end), ""))
        late = yield from self.first(begin + 1, end, lambda start: self.same(self.part(start, end), ""))
        return self.part(late - 1, end)

    def first(self, low: int, high: int, holds: Callable[[int], Task[bool]]) -> Task[int]:
        """By bisection, the least number from `low` for which something holds, as it does for `high`."""
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if (yield from holds(middle)) else (middle + 1, high)
        return high

    def part(self, start: int, end: int) -> str:
        return self.text[self.words[start][0] if start else 0 : self.words[end - 1][1]]

    def same(self, one: str, other: str) -> Task[bool]:
        yield from self.ask([one, other])
        return self.alike(one, other)

    def differs(self, one: str, other: str) -> Task[bool]:
        return not (yield from self.same(one, other))

    def alike(self, one: str, other: str) -> bool:
        first, second = self.heard[one], self.heard[other]
        size = np.minimum(np.abs(second), np.abs(1 - second))  # a probability near 1 has little room to move
        return bool((np.abs(first - second) <= _NOISE * size + _ROUNDING * np.abs(second)).all())

    def ask(self, texts: Sequence[str]) -> Task[None]:
        if new := [text for text in dict.fromkeys(texts) if text not in self.heard]:
            if self.oracle.queries + len(new) > self.most:
                raise _TooManyProbes
            answers = yield from self.oracle.outputs(
                np.array([text[:: self.step] for text in new], object)[:, None]
            )
            self.heard.update(zip(new, answers, strict=True))
