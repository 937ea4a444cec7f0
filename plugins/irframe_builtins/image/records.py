"""An image and its concepts, as an explanation saves them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irframe import limits
from irframe.api.arrays import Bools, Floats
from irframe.api.records import Concept, Packed, Record, Subject
from irframe.errors import InputError
from irframe_builtins._joined import Joined
from irframe_builtins.image.batches import Container, contain

_PLACES = [
    ["top left", "top", "top right"],
    ["left", "centre", "right"],
    ["bottom left", "bottom", "bottom right"],
]


def place(shares: Floats) -> str:
    """The ninth of an image that a point is in, given how far down and across it is."""
    return _PLACES[min(2, int(3 * shares[0]))][min(2, int(3 * shares[1]))]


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

    @property
    def area(self) -> int:
        return int(self.runs.array[:, 1].sum())

    @property
    def centre(self) -> Floats:
        """How far down and across the image it is, from 0 to 1."""
        starts, lengths = self.runs.array.T
        rows, columns = np.divmod(starts, self.shape[1])
        centre: Floats = np.array([rows + 0.5, columns + lengths / 2]) @ lengths / self.area / self.shape
        return centre

    def holds(self, segment: Any) -> bool:
        """Whether a segment is one of those that it was joined from."""
        return bool(segment.runs.array[0, 0] in self.runs.array[:, 0])

    def extent(self, subject: Any) -> Bools:
        return self.mask.ravel()


class Regions(Joined, frozen=True, tag="regions"):
    """The groups of neighbouring segments that matter most: at most three, largest first."""

    shown: float | None = None
    """The model's output with just these shown, if it was asked."""
    hidden: float | None = None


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
        top, bottom, left, right = self.seen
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

    @property
    def seen(self) -> tuple[int, int, int, int]:
        return self.window or (0, self.shape[0], 0, self.shape[1])

    @property
    def step(self) -> int:
        """The image's pixels to each of the preview's."""
        return -(-max(self.shape) // max(int(side) for side in self.preview.array.shape[:2]))

    def spread(self, concepts: Sequence[Region], weights: Sequence[float]) -> Floats:
        """Only over the pixels that the network sees."""
        total, seen = np.zeros(self.size), np.zeros(self.shape, bool)
        top, bottom, left, right = self.seen
        seen[top:bottom, left:right] = True
        for concept, weight in zip(concepts, weights, strict=True):
            starts, lengths = concept.runs.array.T
            pixels = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(concept.area)
            pixels = pixels[within] if (within := seen.take(pixels)).any() else pixels
            total[pixels] += weight / len(pixels)
        return total.reshape(self.shape)

    def restore(self) -> Any:
        """The image in the form in which it was given."""
        if self.pixels is None:
            raise InputError("An explanation holds only a preview of its image. Pass the image itself.")
        return contain(self.pixels.array.copy()[None], self.container, self.detail)[0]
