"""Resizing, cropping and normalising images, as timm and torchvision do.

Their transforms take one PIL image at a time. Past a megapixel or so, or on a GPU, that costs more than the network,
and PIL cannot hold colours of more than 8 bits. So those are resized by torch, which differs only in its rounding.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import attrs

from irframe_builtins.adapters import tensors
from irframe_builtins.image.batches import ImageForm

_EXACT_VALUES = 3 * 2**20


@attrs.frozen(kw_only=True)
class Preprocessing:
    """A library's own transform of one PIL image, and what it takes to do the same to a batch of tensors."""

    transform: Callable[[Any], Any]
    resize: tuple[int, int]
    crop: tuple[int, int]
    mode: str = "center"
    """"center" covers `resize`, "border" fits inside it, and "squash" takes its proportions."""
    interpolation: str
    mean: tuple[float, ...]
    std: tuple[float, ...]

    def __call__(self, batch: Any, form: ImageForm, device: Any) -> Any:
        import torch

        quick = device.type == "cpu" and math.prod(form.shape) <= _EXACT_VALUES
        if (quick and tensors.plain_bytes(form)) or self.interpolation not in ("bilinear", "bicubic"):
            return torch.stack(list(map(self.transform, tensors.pil_photos(batch, form, len(self.mean)))))
        return self._normalised(tensors.photos(batch, form, device, len(self.mean), self._resized))

    def _resized(self, images: Any) -> Any:
        """(N, C, H, W) bytes or floats at the size that is then cropped."""
        import torch

        resize = partial(torch.nn.functional.interpolate, mode=self.interpolation, antialias=True)
        count, channels, height, width = images.shape
        size = self._size(height, width)
        if size == (height, width):
            return images
        if images.device.type != "cpu":  # only the CPU resizes bytes
            return resize(images if images.is_floating_point() else images / 255, size)
        if not images.is_floating_point():
            return resize(images.contiguous(memory_format=torch.channels_last), size)
        if not images.is_contiguous():  # mixing whole rows first is twice as quick as torch's own order
            rows = resize(
                images.permute(0, 2, 3, 1).reshape(count, 1, height, -1), (size[0], width * channels)
            )
            images = rows.reshape(count, size[0], width, channels).permute(0, 3, 1, 2)
        return resize(images, size)

    def _normalised(self, images: Any) -> Any:
        """Crop and normalise resized bytes, or floats in 0..1."""
        import torch
        from torchvision.transforms.functional import center_crop

        white = 1 if images.is_floating_point() else 255
        kept = [min(side, most) for side, most in zip(images.shape[2:], self.crop, strict=True)]
        mean, std = torch.tensor([self.mean, self.std], device=images.device)[..., None, None] * white
        images = center_crop(images, kept).to(torch.float32, copy=True).clamp_(0, white).sub_(mean).div_(std)
        return center_crop(images, list(self.crop))  # pads with zeros, which are now the mean colour

    def _size(self, height: int, width: int) -> tuple[int, int]:
        rows, columns = self.resize
        if self.mode == "squash":
            return rows, columns
        if self.mode != "border" and rows == columns:
            return rows * height // min(height, width), rows * width // min(height, width)
        ratio = (max if self.mode == "border" else min)(height / rows, width / columns)
        return max(1, round(height / ratio)), max(1, round(width / ratio))
