"""The default occluder, which hides every segment."""

import attrs
import numpy as np
from attrs.validators import ge, le

from irframe import Bools, Floats, Ints
from irframe_builtins.occluders._segments import averages, paint

_GREY = 0.5


@attrs.frozen(kw_only=True)
class Contrast:
    """Mid-grey, except that a segment which is mostly mid-grey already gets black or white.

    It gets whichever of the two is further from its own brightness, so every segment is really hidden.

    tolerance: How near to mid-grey a pixel must be to count as grey, on a scale of 0 to 1.
    """

    tolerance: float = attrs.field(default=0.1, validator=[ge(0), le(0.5)])

    def fill(self, image: Floats, segments: Ints, rng: np.random.Generator) -> Floats:
        greyness, lean = averages(image, segments, self._measure)
        unhidden = greyness >= 0.5
        if not unhidden.any():
            return np.full((1, 1, 1), _GREY, np.float32)
        return paint(np.where(unhidden, lean < 0, _GREY)[:, None], segments)

    def _measure(self, pixels: Floats) -> tuple[Bools, Floats]:
        offsets = pixels - np.float32(_GREY)
        mean = np.full(pixels.shape[1], 1 / pixels.shape[1], np.float32)
        return np.square(offsets) @ mean <= self.tolerance**2, offsets @ mean
