"""An image's explanation at the size of its preview: the heatmap, the outlines, and the regions shown and hidden."""

from typing import NamedTuple, cast

import numpy as np
from PIL import ImageColor
from skimage.measure import approximate_polygon, find_contours

from irframe import Array, Bools, Explanation, Floats
from irframe.report import wording
from irframe.report.style import LOWERS, RAISES
from irframe_builtins.image import regions
from irframe_builtins.image.records import Picture, Region, Regions

_FINE = 256  # a smaller image is traced at this size, so that outlines follow the edges of its pixels
_PALE, _CONTRAST = 214, 27  # the grey photo's mean and deviation, however dark the photo is
_COVER, _GAMMA = 0.8, 1.2  # of the deepest colour; and how weak effects fade, as most are noise


class Outline(NamedTuple):
    raises: bool
    points: Floats
    """(x, y) in pixels from the preview's top left corner."""


class Pictures:
    def __init__(self, explanation: Explanation, found: Regions) -> None:
        self._explanation, self._found, self._picture = explanation, found, cast(Picture, explanation.subject)
        self._image = self._picture.preview.array
        self._labels = regions.label_map(
            self._picture, [cast(Region, each.concept) for each in found.effects]
        )
        self._seen = np.zeros(self._labels.shape, bool)
        top, bottom, left, right = (-(-edge // self._picture.step) for edge in self._picture.seen)
        self._seen[top:bottom, left:right] = True

    def heatmap(self) -> Array:
        """A pale grey copy of the photo, so that all colour is the weights'."""
        labels = regions.label_map(self._picture, regions.segments_of(self._explanation))
        strength = np.append(regions.strengths(self._explanation), 0)[labels][..., None]
        grey = self._image @ np.array([[0.3], [0.59], [0.11]])
        grey = (_PALE + _CONTRAST * (grey - grey.mean()) / max(grey.std(), 8)).clip(
            _PALE - 3 * _CONTRAST, 255
        )
        colour = np.where(strength > 0, *map(ImageColor.getrgb, (RAISES, LOWERS)))
        cover = _COVER * np.abs(strength) ** _GAMMA
        return self._hatched((1 - cover) * grey + cover * colour)

    def outlines(self) -> list[Outline]:
        zoom, outlines = -(-_FINE // max(self._labels.shape)), []
        for place, effect in enumerate(self._found.effects):
            fine = np.pad(((self._labels == place) & self._seen).repeat(zoom, axis=0).repeat(zoom, axis=1), 1)
            for line in sorted(find_contours(fine, 0.5), key=len, reverse=True)[:20]:
                outlines.append(
                    Outline(effect.weight > 0, (approximate_polygon(line, 0.4)[:, ::-1] - 0.5) / zoom)
                )
        return outlines

    def gallery(self) -> list[tuple[str, Array]]:
        """The image, then with just the outlined regions shown, and hidden. A caption has the model's own output."""
        found, these = self._found, "this" if len(self._found.effects) == 1 else "these"
        cases: list[tuple[str, float | None, Bools]] = [
            ("The image", self._explanation.prediction, np.ones_like(self._seen))
        ]
        if found.effects:
            inside = self._labels >= 0
            cases += [
                (f"Just {these} shown", found.shown, inside),
                (f"Just {these} hidden", found.hidden, ~inside),
            ]
        return [
            (
                caption if output is None else f"{caption}: {wording.amount(self._explanation, output)}",
                self._with(shown),
            )
            for caption, output, shown in cases
        ]

    def key(self) -> str:
        """What a reader needs besides the colours."""
        notes = [
            f"{'The outlined region matters' if len(self._found.effects) == 1 else 'The outlined regions matter'} most."
            * bool(self._found.effects),
            "The network never sees the hatched part." * (not self._seen.all()),
            "The occluder fills in each image anew, so grey stands for its fill."
            * (not self._picture.hidden),
        ]
        return " ".join(filter(None, notes))

    def _with(self, shown: Bools) -> Array:
        hidden = self._picture.hidden
        return self._hatched(np.where(shown[..., None], self._image, hidden.array if hidden else 128))

    def _hatched(self, image: Array) -> Array:
        pitch = max(2, max(self._seen.shape) // 80)
        stripes = np.indices(self._seen.shape).sum(axis=0) % (2 * pitch) < pitch / 2
        unseen = 0.2 * self._image.mean(axis=2) + np.where(stripes, 165, 204)
        return np.where(self._seen[..., None], image, unseen[..., None]).round().clip(0, 255).astype(np.uint8)
