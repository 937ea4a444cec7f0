"""SLIC superpixels, merged down to an exact count."""

import math

import attrs
import numpy as np
from attrs.validators import ge, gt, le

from irframe import Floats, Ints
from irframe_builtins.image._resizing import resize, resize_labels, shape_within
from irframe_builtins.image.segmenters._colour import perceptual
from irframe_builtins.image.segmenters._merging import merge
from irframe_builtins.image.segmenters.grid import Grid

_WORKING_PIXELS = 320 * 320
_SURPLUS = 4  # superpixels for each segment
_FEWEST = 32
_FEW_PIXELS = 1024  # up to here, merging can start from single pixels


@attrs.frozen(kw_only=True)
class Slic:
    """Compact regions of similar colour: SLIC's superpixels, merged until the count is exact.

    segments: How many there are. Only an image with fewer pixels gets fewer.
    compactness: Higher values give squarer segments, and lower ones follow colour more closely.
    pixels: The fewest that an average segment may have. A small image gets fewer segments, down to 32.
    """

    segments: int = attrs.field(default=32, validator=[ge(1), le(10_000)])
    compactness: float = attrs.field(default=20.0, validator=[gt(0), le(1e6)])
    pixels: int = attrs.field(default=1, validator=ge(1))

    def segment(self, image: Floats) -> Ints:
        small = resize(image, shape_within(image.shape, _WORKING_PIXELS))
        # A dim image is stretched, so that it is cut as its bright copy would be.
        colours = perceptual((small - small.min()) / (np.ptp(small) or 1))
        height, width = small.shape[:2]
        count = min(self.segments, max(math.prod(image.shape[:2]) // self.pixels, _FEWEST), height * width)
        spacing = math.sqrt(height * width / count)
        places = np.moveaxis(np.indices((height, width), np.float32), 0, -1) * (self.compactness / spacing)
        labels = merge(self._superpixels(colours, count), np.dstack([colours, places]), count)
        return resize_labels(labels, image.shape)

    def _superpixels(self, colours: Floats, count: int) -> Ints:
        """At least `count` connected regions, numbered from 0."""
        from skimage.measure import label
        from skimage.segmentation import slic

        height, width = colours.shape[:2]
        if height * width <= max(_FEW_PIXELS, count * _SURPLUS):
            return np.arange(height * width).reshape(height, width)
        labels: Ints = slic(
            colours,
            n_segments=max(count * _SURPLUS, 64),
            compactness=self.compactness
            / max(float(np.ptp(colours)), 1),  # slic divides colours by their range
            max_num_iter=4,
            convert2lab=False,
            min_size_factor=0.1,
        )
        if labels.max() < count:  # noise can shatter the superpixels, which slic then lumps together
            columns = min(width, math.ceil(count / min(height, math.ceil(math.sqrt(count * height / width)))))
            cells = Grid(rows=math.ceil(count / columns), columns=columns).segment(colours)
            labels = labels + cells.astype(np.int64) * count
        labels = label(labels, background=-1, connectivity=1)
        return labels - 1
