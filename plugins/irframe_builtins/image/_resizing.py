"""Working on a smaller copy of an image, so that a large photo costs little more than a small one."""

import math

import numpy as np
from PIL import Image

from irframe import Floats, Ints


def shape_within(shape: tuple[int, ...], most: float, least: float = 0) -> tuple[int, int]:
    """A height and width in the proportions of `shape`, with about `least` to `most` pixels."""
    height, width = shape[:2]
    pixels = min(max(height * width, least), most)
    if pixels == height * width:
        return height, width
    short = max(1, round(min(height, width) * math.sqrt(pixels / (height * width))))
    long = max(1, round(pixels / short))
    return (short, long) if height <= width else (long, short)


def resize(image: Floats, shape: tuple[int, int], *, smooth: bool = False) -> Floats:
    """An (H, W, C) image at another size: averaged when reduced, and blocky when enlarged unless `smooth`."""
    if image.shape[:2] == shape:
        return image
    # Four samples each way are enough for an average, and spare reading the rest.
    image = image[:: max(1, image.shape[0] // shape[0] // 4), :: max(1, image.shape[1] // shape[1] // 4)]
    method = Image.Resampling.BILINEAR if smooth else Image.Resampling.BOX
    resized = np.empty((*shape, image.shape[2]), np.float32)
    for channel in range(image.shape[2]):
        plane = Image.fromarray(np.ascontiguousarray(image[..., channel], np.float32))
        resized[..., channel] = np.asarray(plane.resize(shape[::-1], method))
    return resized


def resize_labels(labels: Ints, shape: tuple[int, ...]) -> Ints:
    """Non-negative labels at another size, by nearest neighbour, in the smallest type that holds them."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(labels.shape, shape[:2], strict=True)
    )
    resized: Ints = labels.astype(np.min_scalar_type(labels.max())).take(columns, axis=1).take(rows, axis=0)
    return resized
