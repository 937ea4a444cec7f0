"""The default occluder, which hides every segment."""

import attrs
import numpy as np
from attrs.validators import ge, le

from irframe import Bools, Floats, Ints
from irframe_builtins.image.occluders._segments import averages, paint

_GREY = 0.5


@attrs.frozen(kw_only=True)
class Contrast:
    """Mid-grey, except that a segment which is mostly mid-grey already gets black or white.

    It gets whichever of the two is further from its own brightness, so every segment is really hidden.

    tolerance: A segment is mid-grey if three quarters of its pixels are within this of 0.5, or half of
        them within a third of it.
    """

    tolerance: float = attrs.field(default=0.1, validator=[ge(0), le(0.5)])

    def fill(self, image: Floats, segments: Ints, rng: np.random.Generator) -> Floats:
        near, very_near, lean = averages(image, segments, self._measure)
        # Grey does hide a texture such as fur, although many of its pixels are near grey.
        unhidden = (near >= 0.75) | (very_near >= 0.5)
        if not unhidden.any():
            return np.full((1, 1, 1), _GREY, np.float32)
        return paint(np.where(unhidden, lean < 0, _GREY)[:, None], segments)

    def _measure(self, pixels: Floats) -> tuple[Bools, Bools, Floats]:
        offsets = pixels - np.float32(_GREY)
        mean = np.full(pixels.shape[1], 1 / pixels.shape[1], np.float32)
        distance = np.sqrt(np.square(offsets) @ mean)
        return distance <= self.tolerance, distance <= self.tolerance / 3, offsets @ mean
