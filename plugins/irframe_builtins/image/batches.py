"""How a caller holds an image: its container, layout, dtype and range of values; and a batch of them."""

from collections.abc import Callable
from typing import Any, Literal

import attrs
import numpy as np

from irframe import Array, Batch
from irframe.errors import InputError, require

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
    guessed: bool = False
    """Whether `low` and `high` only bound the pixels. That is enough to hide segments, but not to rescale them."""
    detail: str = ""
    """A PIL image's mode, or a tensor's dtype and device."""
    torch_resizes: bool = False
    """Whether torch resizes bytes for timm and torchvision, in place of PIL, which rounds otherwise."""

    def black_and_white(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The values that a network takes as 0 and 1. A guess here would change its prediction."""
        if not self.guessed:
            return self.low, self.high
        least, most = self.low[0], self.high[0]
        if self.dtype.kind == "f":  # dark, or with the overshoot that resizing leaves
            if least >= -most / 32 and most <= 1.25:
                return (0,), (1,)
            if least >= -64 and 128 < most <= 320:
                return (0,), (255,)
        elif least >= 0 and 4080 <= most <= 4095:
            return (0,), (4095,)
        raise InputError(
            f"The model needs to know black and white, and an image of {self.dtype} with values within "
            f"{least:.4g}..{most:.4g} does not tell them. State them with value_range=, such as 0 and 4095 for 12 bits."
        )


@attrs.frozen
class ImageBatch(Batch):
    """Images of one form, made when they are asked for."""

    form: ImageForm
    pixels: Callable[[], Array]
    """Makes them on the host, as one array."""
    tensor: Callable[[], Any] | None = None
    """For a tensor instance: makes them on its device."""
    prepared: Callable[[], Any] | None = None
    """For an adapter that can `prepare` images: makes the network's input, on the adapter's device."""

    def build(self) -> Any:
        return self.tensor() if self.tensor else contain(self.pixels(), self.form.container, self.form.detail)

    def stacked(self) -> Any:
        """As `build`, but PIL images as one array, since a network would only unwrap them."""
        return self.pixels() if self.form.container == "pil" else self.build()


def contain(batch: Array, container: Container, detail: str) -> Any:
    """A batch of pixel arrays as the kind of object that the caller gave."""
    if container == "pil":
        from PIL import Image

        return [Image.fromarray(pixels) for pixels in batch]
    if container == "tensor":
        torch = require("torch", "torch")
        dtype, _, device = detail.partition(" ")
        return torch.from_numpy(batch).to(
            device or "cpu", torch.bfloat16 if dtype == "torch.bfloat16" else None
        )
    return batch
