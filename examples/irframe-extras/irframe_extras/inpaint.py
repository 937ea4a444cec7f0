"""Biharmonic inpainting."""

import math

import attrs
import numpy as np
from attrs.validators import ge
from scipy.ndimage import binary_dilation, uniform_filter
from skimage.restoration import inpaint_biharmonic

import irframe


@attrs.frozen(kw_only=True)
class Inpaint:
    """Each segment, filled in smoothly from the pixels around it. With none around it, it is mid-grey.

    side: The longer side of the reduced copy on which the filling is solved. Larger is finer and slower.
    """

    side: int = attrs.field(default=64, validator=ge(8))

    def fill(self, image: irframe.Floats, segments: irframe.Ints, rng: np.random.Generator) -> irframe.Floats:
        step = math.ceil(max(segments.shape) / self.side)
        small = uniform_filter(image, (step, step, 1), float)[::step, ::step]
        filled = np.full(image.shape, 0.5, np.float32)
        for label in range(int(segments.max()) + 1):
            rows, columns = np.nonzero(segments == label)
            hole = np.zeros(small.shape[:2], bool)
            hole[rows // step, columns // step] = True
            hole = binary_dilation(hole)  # the segment's own colour bleeds a little past its edge
            if not hole.all():
                mended = inpaint_biharmonic(small, hole, channel_axis=-1)
                filled[rows, columns] = mended[rows // step, columns // step]
        return filled.clip(0, 1)
