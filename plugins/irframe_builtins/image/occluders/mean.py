"""LIME's occluder."""

import attrs
import numpy as np

from irframe import Floats, Ints
from irframe_builtins.image.occluders._segments import averages, paint


@attrs.frozen(kw_only=True)
class Mean:
    """Each segment's mean colour. It hides texture only, and leaves a flat segment as it is."""

    def fill(self, image: Floats, segments: Ints, rng: np.random.Generator) -> Floats:
        return paint(averages(image, segments, np.transpose).T, segments)
