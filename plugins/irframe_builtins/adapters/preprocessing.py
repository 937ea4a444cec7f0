"""Putting images of any form through the transform of timm or torchvision."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from irframe_builtins.adapters import tensors
from irframe_builtins.image.batches import ImageBatch


@attrs.frozen
class Preprocessing:
    """A library's own transform. It gets a PIL image or, since PIL holds colours of only 8 bits, floats in 0..1."""

    transform: Callable[[Any], Any]
    resize: Callable[[Any], Any]
    """Its first step."""
    interpolation: str
    mean: Sequence[float]
    std: Sequence[float]

    def __call__(self, batch: ImageBatch) -> Any:
        import torch

        images, in_torch = (
            tensors.photos(batch, len(self.mean)),
            self.interpolation in ("bilinear", "bicubic"),
        )
        if in_torch and batch.form.torch_resizes and not images.is_floating_point():
            size = self.resize(torch.empty(1, *images.shape[2:], device="meta")).shape[1:]
            images = images.contiguous(memory_format=torch.channels_last)
            images = torch.nn.functional.interpolate(images, size, mode=self.interpolation, antialias=True)
        if not (in_torch and images.is_floating_point()):
            return torch.stack(list(map(self.transform, tensors.to_pil(images))))
        images = torch.stack(list(map(self.transform, images)))
        mean, std = torch.tensor([self.mean, self.std])[..., None, None]
        return images.clamp(-mean / std, (1 - mean) / std)  # a resize overshoots, and PIL clips that
