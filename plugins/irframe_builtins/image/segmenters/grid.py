"""Equal rectangles."""

import attrs
import numpy as np
from attrs.validators import ge

from irframe import Floats, Ints
from irframe_builtins.image._resizing import resize_labels


@attrs.frozen(kw_only=True)
class Grid:
    """Rectangles whose sides are equal to within a pixel, whatever the image shows.

    rows: How many there are from top to bottom; at most one for each pixel.
    columns: How many there are from left to right; likewise.
    """

    rows: int = attrs.field(default=6, validator=ge(1))
    columns: int = attrs.field(default=6, validator=ge(1))

    def segment(self, image: Floats) -> Ints:
        rows, columns = min(self.rows, image.shape[0]), min(self.columns, image.shape[1])
        return resize_labels(np.arange(rows * columns).reshape(rows, columns), image.shape)
