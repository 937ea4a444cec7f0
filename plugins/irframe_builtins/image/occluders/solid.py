"""One colour for every segment."""

from difflib import get_close_matches
from typing import Any

import attrs
import numpy as np
from PIL import ImageColor

from irframe import Floats, Ints, IrframeError

_LUMA = (0.299, 0.587, 0.114)
_PAPER = {"green": "lime"}  # Sokol & Flach's green is twice as bright as CSS's


def _colour(value: Any) -> str | tuple[float, ...]:
    if isinstance(value, str):
        try:
            ImageColor.getrgb(value)
        except ValueError:
            near = "".join(
                f" Did you mean {name!r}?" for name in get_close_matches(value, ImageColor.colormap, 1)
            )
            raise ValueError(f"Unknown colour {value!r}.{near} Give a CSS name, #rrggbb or numbers") from None
        return value
    values = np.atleast_1d(np.asarray(value, float))
    if values.ndim > 1 or not values.size or not ((values >= 0) & (values <= 255)).all():
        raise ValueError(
            f"colour must be one number, or one for each channel, in 0..1 or 0..255, not {value}"
        )
    return tuple(values.tolist())


@attrs.frozen(kw_only=True)
class Solid:
    """One colour for every segment. A segment that already has that colour is not hidden.

    colour: A CSS name (black, white, red, green, blue, pink, grey, ...), "#rrggbb", one number, or one for
        each channel. Numbers run from 0 to 1, unless any is over 1: then all run from 0 to 255. A grey
        image gets the colour's brightness, and so do channels past the third when the colour is named.
        Green is (0, 255, 0), as in Sokol & Flach's paper.
    """

    colour: str | float | tuple[float, ...] = attrs.field(default="grey", converter=_colour)

    def fill(self, image: Floats, segments: Ints, rng: np.random.Generator) -> Floats:
        channels = image.shape[2]
        if isinstance(self.colour, str):
            rgb = np.array(ImageColor.getrgb(_PAPER.get(self.colour.lower(), self.colour))[:3]) / 255
            values = np.full(channels, rgb @ _LUMA)
            if channels >= 3:
                values[:3] = rgb
        else:
            values = np.atleast_1d(self.colour) / (255 if np.max(self.colour) > 1 else 1)
            if (len(values), channels) == (3, 1):
                values = np.array([values @ _LUMA])
            if len(values) not in (1, channels):
                raise IrframeError(
                    f"The occluder 'solid' has a colour of {len(values)} numbers, and the image has "
                    f"{channels} channel(s). Give a name, one number, or one for each channel."
                )
        return values.astype(np.float32).reshape(1, 1, -1)
