"""Quick shift, with LIME's settings."""

import attrs
import numpy as np
from attrs.validators import ge, gt, le

from irframe import Floats, Ints
from irframe_builtins.image._resizing import resize, resize_labels, shape_within
from irframe_builtins.image.segmenters._colour import perceptual

_MOST_PIXELS = 320 * 320
_LEAST_PIXELS = 128 * 128


@attrs.frozen(kw_only=True)
class Quickshift:
    """Regions around the modes of colour and position. The defaults are LIME's.

    An image of under 128 x 128 or over 320 x 320 pixels is cut at that size, so that it gets neither one
    segment nor thousands. Distances are in pixels of that copy.

    kernel_size: The width of the kernel that smooths the density. Higher values give fewer segments.
    max_dist: The longest link within a segment. Higher values give fewer segments.
    ratio: The weight of colour against position, from 0 to 1.
    """

    kernel_size: float = attrs.field(default=4.0, validator=[ge(1), le(100)])
    max_dist: float = attrs.field(default=200.0, validator=gt(0))
    ratio: float = attrs.field(default=0.2, validator=[ge(0), le(1)])

    def segment(self, image: Floats) -> Ints:
        from skimage.segmentation import quickshift

        small = resize(image, shape_within(image.shape, _MOST_PIXELS, _LEAST_PIXELS))
        # In single precision, the noise that breaks ties in flat regions would be rounded away.
        colours = perceptual(small.astype(np.float64))
        labels = quickshift(colours, self.ratio, self.kernel_size, self.max_dist, convert2lab=False, rng=0)
        return resize_labels(labels, image.shape)
