"""Colours as coordinates in which distance follows what the eye sees."""

import numpy as np

from irframe import Floats


def perceptual(image: Floats) -> Floats:
    """CIELAB for grey and RGB. Other channels are scaled alike, with black and white 100 apart."""
    from skimage.color import rgb2lab

    channels = image.shape[2]
    if channels not in (1, 3):
        return image * np.float32(100 / channels**0.5)
    lab: Floats = rgb2lab(np.broadcast_to(image, (*image.shape[:2], 3)))
    return lab
