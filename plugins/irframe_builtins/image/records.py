"""An image and its concepts, as an explanation saves them."""

from typing import Any

import numpy as np

from irframe import limits
from irframe.api.arrays import Bools, Floats
from irframe.api.records import Concept, Packed, Record, Subject
from irframe.errors import InputError
from irframe_builtins.image.batches import Container, contain

_PLACES = [
    ["top left", "top", "top right"],
    ["left", "centre", "right"],
    ["bottom left", "bottom", "bottom right"],
]


def place(shares: Floats) -> str:
    """The ninth of an image that a point is in, given how far down and across it is."""
    return _PLACES[int(3 * shares[0])][int(3 * shares[1])]


class Region(Record, Concept, frozen=True, tag="region"):
    """A concept of an image."""

    shape: tuple[int, int]
    runs: Packed
    """(start, length) of each run of its pixels, counted along the rows."""

    def __post_init__(self) -> None:
        runs, pixels = self.runs.array, self.shape[0] * self.shape[1]
        if min(self.shape) < 1 or pixels > limits.PIXELS or runs.dtype.kind != "i" or runs.shape[1:] != (2,):
            raise ValueError("a region's shape or runs are not valid")
        if runs.min() < 0 or max(runs.max(), np.add(runs[:, 0], runs[:, 1], dtype=np.int64).max()) > pixels:
            raise ValueError("a region lies outside its image")

    @property
    def mask(self) -> Bools:
        """(H, W) booleans: which pixels belong to the region."""
        starts, lengths = self.runs.array.T
        steps = np.zeros(self.shape[0] * self.shape[1] + 1, np.int8)
        steps[starts] += 1
        steps[starts + lengths] -= 1
        return np.cumsum(steps[:-1], dtype=np.int8).astype(bool).reshape(self.shape)

    def extent(self, subject: Any) -> Bools:
        return self.mask.ravel()


class Picture(Record, Subject, frozen=True, tag="picture"):
    """An image. The explained one is saved only as a preview; a counterfactual has its pixels too."""

    shape: tuple[int, int]
    preview: Packed
    """(h, w, 3) bytes, reduced if the image is large."""
    hidden: Packed | None = None
    """The preview with every segment hidden."""
    pixels: Packed | None = None
    container: Container = "array"
    detail: str = ""
    window: tuple[int, int, int, int] | None = None
    """The top, bottom, left and right of what the network sees, if it crops the image."""

    def __post_init__(self) -> None:
        if min(self.shape) < 1 or self.shape[0] * self.shape[1] > limits.PIXELS:
            raise ValueError("an image's shape is not valid")
        top, bottom, left, right = self.window or (0, 1, 0, 1)
        if not (0 <= top < bottom <= self.shape[0] and 0 <= left < right <= self.shape[1]):
            raise ValueError("an image's window is not valid")
        for view in filter(None, (self.preview, self.hidden)):
            if view.array.dtype != np.uint8 or view.array.shape != (*self.preview.array.shape[:2], 3):
                raise ValueError("a preview must be (height, width, 3) bytes")

    def fits(self, other: Concept | Subject) -> bool:
        """Whether a concept or a counterfactual can belong to this image."""
        return isinstance(other, Region | Picture) and other.shape == self.shape

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def restore(self) -> Any:
        """The image in the form in which it was given."""
        if self.pixels is None:
            raise InputError("An explanation holds only a preview of its image. Pass the image itself.")
        return contain(self.pixels.array.copy()[None], self.container, self.detail)[0]
