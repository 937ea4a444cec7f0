"""Mixing an image and its fill as masks say: in NumPy for a function of arrays, and in torch on any device."""

from typing import Any

import numpy as np

from irframe import Array, Bools, Ints
from irframe_builtins._devices import send


class Occlusion:
    """Bits are mixed, which suits any dtype and is ten times as quick as `np.where`."""

    def __init__(self, image: Array, fill: Array, lengths: Ints, owners: Ints, planes: int) -> None:
        """Each of the image's `planes` is cut into runs of pixels, which have these `lengths` and `owners`."""
        self._image, self._owners = image, owners
        self._word = np.dtype(f"u{min(image.itemsize, 8)}")
        self._fill = fill.reshape(planes, -1).view(self._word)
        self._difference = image.reshape(planes, -1).view(self._word) ^ self._fill
        self._lengths = lengths * (self._fill.shape[1] // lengths.sum())

    def __call__(self, masks: Bools) -> Array:
        """Each mask's image. They are new each time, so a model may keep or change them."""
        all_or_no_bits = -masks.astype(self._word)
        mixed = all_or_no_bits.take(self._owners, axis=1).repeat(self._lengths, axis=1)[:, None]
        mixed = np.bitwise_and(mixed, self._difference, out=mixed if len(self._fill) == 1 else None)
        mixed ^= self._fill
        images: Array = mixed.view(self._image.dtype).reshape(-1, *self._image.shape)
        return images


class DeviceOcclusion:
    """The image, its fill and its labels go to the device once. After that only masks do, and nothing is waited for."""

    def __init__(self, image: Any, fill: Any, labels: Ints, device: Any) -> None:
        """`image` and `fill` are batches of one, and `labels` broadcasts to an image."""
        import torch

        self._image, self._fill = image.to(device), fill.to(device)
        self._labels, self._shape = torch.tensor(labels.reshape(1, -1)).to(device).long(), labels.shape

    def __call__(self, masks: Bools) -> Any:
        import torch

        states = send(torch.from_numpy(masks.copy()), self._image.device)
        floats = self._image.is_floating_point()
        states = states.to(self._image.dtype) if floats else states
        shown = states.gather(1, self._labels.expand(len(masks), -1)).view(-1, *self._shape)
        # lerp is exact at 0 and 1, and on a CPU five times as quick as where.
        return self._fill.lerp(self._image, shown) if floats else self._image.where(shown, self._fill)
