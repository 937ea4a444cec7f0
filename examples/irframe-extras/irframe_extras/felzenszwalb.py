"""Felzenszwalb and Huttenlocher's graph-based segmentation."""

import warnings

import attrs
from attrs.validators import ge, gt, le
from skimage.segmentation import felzenszwalb

import irframe


@attrs.frozen(kw_only=True)
class Felzenszwalb:
    """Regions that follow edges, of any shape.

    scale: Higher values give larger segments.
    sigma: How much the image is smoothed first, in pixels.
    smallest: The least share of the image that a segment covers.
    """

    scale: float = attrs.field(default=100.0, validator=gt(0))
    sigma: float = attrs.field(default=0.5, validator=ge(0))
    smallest: float = attrs.field(default=0.01, validator=[gt(0), le(1)])

    def segment(self, image: irframe.Floats) -> irframe.Ints:
        pixels = round(self.smallest * image.shape[0] * image.shape[1])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Got image with third dimension")  # they are indeed channels
            return felzenszwalb(image.astype(float), scale=self.scale, sigma=self.sigma, min_size=pixels)
