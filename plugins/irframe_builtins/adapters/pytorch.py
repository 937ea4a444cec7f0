"""torch modules."""

from contextlib import suppress
from typing import Any

import numpy as np

from irframe import Adapter
from irframe.api.libraries import is_a
from irframe_builtins.adapters import tensors
from irframe_builtins.image.batches import ImageBatch, ImageForm


class TorchAdapter(Adapter):
    """Any torch module, on any device. It gets rows as a matrix, and images as (n, C, H, W) floats."""

    generic = True
    builds = (ImageBatch,)
    _bfloat16 = False
    _transform: Any = None
    """The user's own preparation of one image."""

    @classmethod
    def claims(cls, model: Any) -> bool:
        return is_a(model, "torch.nn", "Module")

    def __call__(self, batch: Any) -> Any:
        import torch

        device, dtype = tensors.placement(self.model)
        with tensors.inferring(self.model, bfloat16=self._bfloat16):
            if not isinstance(batch, ImageBatch):
                return tensors.to_numpy(self._on_rows(batch, device, dtype))
            form, batch = batch.form, batch.stacked()
            if self._transform is None:
                images = self._images(batch, form, device)
            else:
                images = torch.stack([self._transform(_for_transform(image, form)) for image in batch])
            return tensors.to_numpy(self.model(images.to(device, dtype)))

    def _images(self, batch: Any, form: ImageForm, device: Any) -> Any:
        if form.container == "tensor" and batch.is_floating_point():  # the module's own input
            return batch.contiguous()
        images = tensors.pixels(batch, form, device)
        images = images if images.is_floating_point() else tensors.to_unit(images, form)
        return images.contiguous()  # an unknown module may call view()

    def _on_rows(self, batch: Any, device: Any, dtype: Any) -> Any:
        """An embedding takes only integers and a linear layer only floats, so whole numbers are tried as both."""
        import torch

        rows = tensors.to_tensor(batch).to(device).contiguous()
        if rows.is_floating_point():
            return self.model(rows.to(dtype))
        first, second = dtype, torch.long
        if any(isinstance(part, torch.nn.Embedding | torch.nn.EmbeddingBag) for part in self.model.modules()):
            first, second = second, first
        try:
            return self.model(rows.to(first, copy=True))
        except (RuntimeError, IndexError):
            with suppress(RuntimeError, IndexError):
                return self.model(rows.to(second))
            raise


def _for_transform(image: Any, form: ImageForm) -> Any:
    """torchvision's transforms take PIL images and tensors, and most of them no arrays."""
    from PIL import Image

    if form.container == "pil":
        return Image.fromarray(image)
    if form.container == "tensor" or form.dtype != np.uint8:
        return image
    pixels = np.moveaxis(image, 0, -1) if form.channels_first else np.atleast_3d(image)
    return (
        image if pixels.shape[2] > 4 else Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    )
