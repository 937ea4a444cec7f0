"""Biharmonic inpainting."""

import math
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge
from skimage.restoration import inpaint_biharmonic

import irframe


@attrs.frozen(kw_only=True)
class Inpaint:
    """What is hidden, filled in smoothly from the pixels that are shown. With none shown, it is mid-grey.

    side: The longer side of the reduced copy on which the filling is solved. Larger is finer and slower.
    """

    per_mask: ClassVar[bool] = True

    side: int = attrs.field(default=32, validator=ge(8))

    def fill(self, image: irframe.Floats, segments: irframe.Ints, rng: np.random.Generator) -> irframe.Floats:
        step = math.ceil(max(segments.shape) / self.side)
        hole = segments[::step, ::step] >= 0  # what is shown is numbered -1
        if hole.all():
            return np.full(1, 0.5)
        mended = inpaint_biharmonic(image[::step, ::step] * ~hole[..., None], hole, channel_axis=-1)
        rows, columns = np.indices(segments.shape) // step
        # A sliver that falls between the reduced copy's pixels takes the shown pixel beside it.
        return mended[rows, columns].clip(0, 1)
