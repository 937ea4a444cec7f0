"""How a caller holds an image: its container, layout, dtype and range of values."""

from typing import Literal

import attrs
import numpy as np

Container = Literal["array", "pil", "tensor"]


@attrs.frozen(kw_only=True)
class ImageForm:
    """Images of one form can share a batch."""

    container: Container
    shape: tuple[int, ...]
    """One image's shape, as the caller has it: (H, W), (H, W, C) or (C, H, W)."""
    dtype: np.dtype[np.generic]
    channels_first: bool
    low: tuple[float, ...]
    """Each channel's value for black."""
    high: tuple[float, ...]
    """Each channel's value for white."""
    detail: str = ""
    """A PIL image's mode, or a tensor's dtype and device."""
