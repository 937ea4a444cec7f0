"""A text and its concepts, as an explanation saves them."""

from irframe.modalities.records import Record


class Token(Record, frozen=True, tag="token"):
    """A concept of a text."""

    spans: tuple[tuple[int, int], ...]
    """The (start, end) offsets of its parts."""


class Text(Record, frozen=True, tag="text"):
    text: str

    def fits(self, other: Record) -> bool:
        """Whether a concept or a counterfactual can belong to this text."""
        if isinstance(other, Token):
            return bool(other.spans) and all(0 <= start < end <= len(self.text) for start, end in other.spans)
        return isinstance(other, Text)

    def restore(self) -> str:
        return self.text
