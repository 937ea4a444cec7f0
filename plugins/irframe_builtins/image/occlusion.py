"""Making occluded images at about the speed of a copy.

An image's bytes are cut into equal strips, each so short that only a few segments cross it. Every look that a strip
can have is painted once, so an occluded image is one look for each strip, copied from that table.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from irframe.api.arrays import Array, Ints

_STRIP_BYTES = 512  # past this, a copy gets no quicker
_TABLE_IMAGES, _TABLE_BYTES = 3, 2**20  # the table may be so many times the image, and so many bytes more
_PAINTED_BYTES = 2**18  # at a time, so that painting stays in the cache


class _Strips(NamedTuple):
    pixels: int
    """The length of each."""
    counts: Ints
    """How many segments cross each."""
    segments: Ints
    """Those segments in order, strip after strip."""
    cuts: Ints
    """The pixels at which a run or a strip starts."""
    places: Ints
    """For the piece after each cut, its segment's place among those of its strip."""


class Occlusion:
    """An image and its fill, ready to be mixed.

    Strips that the same segments cross are of one kind, and a look's number has a bit for each of those segments.
    The table goes by kind, then by look and then by strip, so that copying from it mostly reads in order.
    """

    def __init__(self, image: Array, fill: Array, starts: Ints, owners: Ints, pixels: int) -> None:
        """The bytes of `image` are `pixels` equal parts, in runs that have these `starts` and `owners`."""
        depth, count = image.nbytes // pixels, int(owners.max()) + 1
        strips = _strips(starts, owners, count, pixels, depth)
        self.image_bytes, self.strip_bytes = image.nbytes, strips.pixels * depth

        # A sum of 64-bit salts stands for a set of segments, since sorting the sets themselves is slow.
        salts, offsets = (
            np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64),
            _before(strips.counts),
        )
        _, examples, self._kinds, self._sizes = np.unique(
            np.add.reduceat(salts[strips.segments], offsets),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        counts = strips.counts[examples]
        rows = self._sizes << counts
        self._first = (_before(rows) - _before(self._sizes))[self._kinds]
        """The row of each strip's first look."""
        self._first[self._kinds.argsort(kind="stable")] += np.arange(len(self._kinds))
        self._table = np.empty((rows.sum(), self.strip_bytes), np.uint8)
        self._paint(image.reshape(-1).view(np.uint8), fill.reshape(-1).view(np.uint8), strips, depth)

        places = np.arange(counts.max())[:, None]
        members = strips.segments.take(offsets[examples] + places, mode="clip")
        self._bits = np.append(1 << places, 0).astype(np.min_scalar_type(2 ** len(places) - 1))[:, None, None]
        self._terms = np.where(places < counts, places * count + members, len(places) * count)
        """Among the products of `_bits` and a mask, those that add up to each kind's look."""

    def write(self, masks: Array, out: Array, start: int) -> None:
        """Write each mask's image into flat bytes from `start` on, and up to one strip of zeros after them."""
        products = self._bits * masks.T.astype(self._bits.dtype, order="C")
        looks = np.bitwise_or.reduce(products.reshape(-1, len(masks)).take(self._terms, axis=0))
        rows = np.multiply(looks.T, self._sizes, dtype=np.intp, order="C").take(self._kinds, 1, mode="clip")
        rows += self._first
        # An image's last strip may run over into the next image, which is then written over it.
        strides = self.image_bytes, self.strip_bytes, 1
        images = np.ndarray((*rows.shape, self.strip_bytes), np.uint8, out, start, strides)
        for chosen, image in zip(rows, images, strict=True):
            self._table.take(chosen, 0, image, "clip")  # "raise" would buffer the output

    def _paint(self, image: Array, fill: Array, strips: _Strips, depth: int) -> None:
        lengths = np.diff(strips.cuts, append=len(strips.counts) * strips.pixels)
        places = np.repeat(strips.places.astype(np.uint8), lengths * depth).reshape(-1, self.strip_bytes)
        step = max(1, _PAINTED_BYTES // self.strip_bytes)
        for start in range(0, len(places), step):
            part = slice(start, start + step)
            first, counts, sizes = self._first[part], strips.counts[part], self._sizes[self._kinds[part]]
            self._table[first] = hidden = self._cut(fill, part)
            difference = hidden ^ self._cut(image, part)
            for place in range(counts.max()):  # showing one more segment doubles the looks
                (crossed,) = np.nonzero(counts > place)
                change = difference.take(crossed, 0) * (places[part].take(crossed, 0) == place).view(np.uint8)
                without = first[crossed] + sizes[crossed] * np.arange(1 << place)[:, None]
                self._table[without + (sizes[crossed] << place)] = self._table.take(without, 0) ^ change

    def _cut(self, flat: Array, strips: slice) -> Array:
        part = flat[strips.start * self.strip_bytes : strips.stop * self.strip_bytes]
        padding = np.zeros(-len(part) % self.strip_bytes, np.uint8)
        return np.append(part, padding).reshape(-1, self.strip_bytes)


def occluded(parts: Sequence[tuple[Occlusion, Array]]) -> Array:
    """The flat bytes of each mask's image. They are new each time, so a model may keep or change them."""
    *starts, end = accumulate([occlusion.image_bytes * len(masks) for occlusion, masks in parts], initial=0)
    out = np.empty(end + max(occlusion.strip_bytes for occlusion, _ in parts), np.uint8)
    for (occlusion, masks), start in zip(parts, starts, strict=True):
        occlusion.write(masks, out, start)
    return out[:end]


def _strips(starts: Ints, owners: Ints, count: int, pixels: int, depth: int) -> _Strips:
    """Strips of two or three runs, or shorter ones if their looks do not fit. Single pixels always fit."""
    length = 1 << max(1, min(3 * pixels // len(starts), _STRIP_BYTES // depth)).bit_length() - 1
    while True:
        cuts = np.sort(np.append(starts, np.arange(0, pixels, length)), kind="stable")
        strip, owner = cuts // length, owners[starts.searchsorted(cuts, "right") - 1]
        pairs, which = np.unique(strip * count + owner, return_inverse=True)
        counts = np.bincount(pairs // count)
        if np.exp2(counts).sum() * length * depth <= _TABLE_IMAGES * pixels * depth + _TABLE_BYTES:
            return _Strips(length, counts, pairs % count, cuts, which - _before(counts)[strip])
        length //= 2


def _before(sizes: Ints) -> Ints:
    """Where each of some consecutive runs starts."""
    starts: Ints = sizes.cumsum() - sizes
    return starts
