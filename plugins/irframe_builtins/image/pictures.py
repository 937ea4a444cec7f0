"""An image's leading segments at the size of its preview: their outlines, and the image without each."""

import re
from typing import NamedTuple

import numpy as np
from PIL import ImageColor
from scipy.ndimage import distance_transform_edt
from skimage.measure import approximate_polygon, find_contours

from irframe import Explanation
from irframe.api.arrays import Array, Bools, Floats
from irframe.report import waterfall
from irframe.report.safety import name
from irframe.report.style import LOWERS, RAISES
from irframe_builtins.image.records import Picture, Region

_FINE = 256  # a smaller image is traced at this size, so that outlines follow the edges of its pixels


class Segment(NamedTuple):
    label: str
    raises: bool
    strength: float
    mask: Bools
    badge: str
    centre: tuple[float, float]
    """(x, y) of its innermost point, in pixels from the preview's top left corner."""
    outlines: list[Floats]


def segments(explanation: Explanation) -> list[Segment]:
    found, shown = waterfall.leading(explanation), []
    height, width, _ = preview(explanation).shape
    zoom = -(-_FINE // max(height, width))
    for effect in found:
        assert isinstance(effect.concept, Region)
        mask = _reduced(effect.concept, height, width)
        fine = np.pad(mask.repeat(zoom, axis=0).repeat(zoom, axis=1), 1)
        depth = np.asarray(distance_transform_edt(fine))
        deepest = np.argwhere(depth == depth.max())
        y, x = (deepest[len(deepest) // 2] - 0.5) / zoom
        longest = sorted(find_contours(fine, 0.5), key=len, reverse=True)[:20]
        outlines = [(approximate_polygon(line, 0.4)[:, ::-1] - 0.5) / zoom for line in longest]
        badge = ("▲" if effect.weight > 0 else "▼") + "".join(re.findall(r"\d+", effect.label)[:1])
        strength = abs(effect.weight / found[0].weight)
        shown.append(Segment(name(effect.label), effect.weight > 0, strength, mask, badge, (x, y), outlines))
    return shown


def preview(explanation: Explanation) -> Array:
    assert isinstance(explanation.subject, Picture)
    return explanation.subject.preview.array


def tinted(explanation: Explanation, shown: list[Segment]) -> Array:
    """The image with each segment coloured by its effect, and the rest faded."""
    image = preview(explanation).astype(np.float32)
    result = 0.3 * image + 0.3 * image.mean(axis=2, keepdims=True) + 0.4 * 255 if shown else image
    for segment in shown:
        colour = np.array(ImageColor.getrgb(RAISES if segment.raises else LOWERS))
        cover = 0.12 + 0.33 * segment.strength
        result[segment.mask] = (1 - cover) * image[segment.mask] + cover * colour
    return result.round().astype(np.uint8)


def as_seen(explanation: Explanation, shown: list[Segment]) -> list[tuple[str, Array]]:
    """What the model saw, each with a caption: the image itself, then with each leading segment hidden."""
    assert isinstance(explanation.subject, Picture)
    image, hidden = preview(explanation), explanation.subject.hidden
    return [("the image itself", image)] + [
        (f"{segment.label} hidden", np.where(segment.mask[..., None], hidden.array, image))
        for segment in shown[:3]
        if hidden
    ]


def _reduced(region: Region, height: int, width: int) -> Bools:
    """The region's pixels in the preview, read from its runs so that no full-size mask is made."""
    step = -(-max(region.shape) // max(height, width))
    places = step * (np.arange(height)[:, None] * region.shape[1] + np.arange(width))
    starts, lengths = region.runs.array.T
    run = np.searchsorted(starts, places, side="right") - 1
    mask: Bools = (run >= 0) & (places < (starts + lengths)[run])
    if not mask.any():  # it falls between the preview's pixels
        row, column = divmod(int(starts[0]), region.shape[1])
        mask[min(row // step, height - 1), min(column // step, width - 1)] = True
    return mask
