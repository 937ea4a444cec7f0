"""A Gaussian blur."""

import attrs
import numpy as np
from attrs.validators import and_, gt, le, optional

from irframe import Floats, Ints
from irframe_builtins.image._resizing import resize

_WORKING_SIGMA = 4  # a blur this wide leaves nothing that a reduced copy would lose


@attrs.frozen(kw_only=True)
class Blur:
    """The image under a Gaussian blur. It hides detail, and leaves a flat region as it is.

    sigma: The blur's standard deviation in pixels. Unset, it is a twentieth of the longer side, at least 1.
    """

    sigma: float | None = attrs.field(default=None, validator=optional(and_(gt(0.0), le(1e6))))

    def fill(self, image: Floats, segments: Ints, rng: np.random.Generator) -> Floats:
        from scipy.ndimage import gaussian_filter

        height, width = image.shape[:2]
        sigma = self.sigma or max(height / 20, width / 20, 1)
        scale = min(1, _WORKING_SIGMA / sigma)
        rows, columns = max(1, round(height * scale)), max(1, round(width * scale))
        sigmas = [min(sigma, 2 * height) * rows / height, min(sigma, 2 * width) * columns / width, 0]
        blurred = resize(
            gaussian_filter(resize(image, (rows, columns)), sigmas), (height, width), smooth=True
        )
        return np.clip(blurred, 0, 1, out=blurred)
