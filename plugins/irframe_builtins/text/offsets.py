"""`offsets=True`: texts that know what was removed from them, for a function that follows one place in a text."""

from typing import Any

from irframe import Array
from irframe_builtins.text.space import TextSpace


class Ablated(str):
    """A text with some spans of the original removed, or masked."""

    removed: list[tuple[int, int]]
    """Their (start, end) offsets in the original, in order."""
    mask = ""

    def locate(self, offset: int) -> int | None:
        """Where the original's character at `offset` is in this text, or None if it was removed."""
        before = [(start, end) for start, end in self.removed if start <= offset]
        if before and offset < before[-1][1]:
            return None
        return offset + sum(len(self.mask) - (end - start) for start, end in before)


class OffsetsSpace(TextSpace):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.knows_reach = (
            True  # a probe of the model's reach would give it texts that are not made by removal
        )

    def inputs(self, masks: Array) -> list[str]:
        texts = list(map(Ablated, super().inputs(masks)))
        for text, shown in zip(texts, masks.tolist(), strict=True):
            text.removed = [(start, end) for start, end, token in self._spans if not shown[token]]
            text.mask = self.tokeniser.can.mask or ""
        return list(texts)
