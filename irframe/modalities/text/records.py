"""A text and its concepts, as an explanation saves them."""

from irframe.modalities.records import Record


class Token(Record, frozen=True, tag="token"):
    """A concept of a text."""

    spans: tuple[tuple[int, int], ...]
    """The (start, end) offsets of its parts."""


class Text(Record, frozen=True, tag="text"):
    text: str

    def restore(self) -> str:
        return self.text
