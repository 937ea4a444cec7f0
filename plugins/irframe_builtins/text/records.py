"""A text and its concepts, as an explanation saves them."""

import numpy as np

from irframe import Bools, Concept, Record, Subject
from irframe_builtins._joined import Joined


class Token(Record, Concept, frozen=True, tag="token"):
    """A concept of a text."""

    spans: tuple[tuple[int, int], ...]
    """The (start, end) offsets of its parts."""

    def extent(self, subject: Subject) -> Bools:
        covered = np.zeros(subject.size, bool)
        for start, end in self.spans:
            covered[start:end] = True
        return covered


class Phrases(Joined, frozen=True, tag="phrases"):
    """Runs of words that act as one."""


class Text(Record, Subject, frozen=True, tag="text"):
    text: str

    def fits(self, other: Concept | Subject) -> bool:
        """Whether a concept or a counterfactual can belong to this text."""
        if isinstance(other, Token):
            return bool(other.spans) and all(0 <= start < end <= len(self.text) for start, end in other.spans)
        return isinstance(other, Text)

    @property
    def size(self) -> int:
        return len(self.text)

    def restore(self) -> str:
        return self.text
