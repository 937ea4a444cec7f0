"""A random colour for each segment."""

import attrs
import numpy as np

from irframe import Floats, Ints
from irframe_builtins.image.occluders._segments import paint


@attrs.frozen(kw_only=True)
class Random:
    """One random colour for each segment. The seed chooses them, and they are fixed for the explanation."""

    def fill(self, image: Floats, segments: Ints, rng: np.random.Generator) -> Floats:
        return paint(rng.random((int(segments.max()) + 1, image.shape[2])), segments)
