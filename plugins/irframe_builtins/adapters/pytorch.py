"""torch modules."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np

from irframe import Adapter
from irframe.api.adapter import built
from irframe.api.libraries import is_a
from irframe_builtins._devices import send
from irframe_builtins.adapters import tensors
from irframe_builtins.image.batches import ImageBatch, ImageForm
from irframe_builtins.parts.batches import PartsBatch
from irframe_builtins.parts.records import gathered


class TorchAdapter(Adapter):
    """Any torch module, on any device. It gets rows as a matrix, and images as (n, C, H, W) floats."""

    generic = True
    builds = (ImageBatch, PartsBatch)
    _bfloat16 = False
    _transform: Any = None
    """The user's own preparation of one image."""

    @classmethod
    def claims(cls, model: Any) -> bool:
        return is_a(model, "torch.nn", "Module")

    @property
    def device(self) -> Any:
        return tensors.placement(self.model)[0]

    def __call__(self, batch: Any) -> Any:
        device, dtype = tensors.placement(self.model)
        if not isinstance(batch, ImageBatch):
            with tensors.inferring(self.model, bfloat16=self._bfloat16):
                ask = self._on_parts if isinstance(batch, PartsBatch) else self._on_rows
                return tensors.answer(ask(batch, device, dtype))
        images = batch.prepared() if batch.prepared else send(self.prepare(batch), device)
        with tensors.inferring(self.model, bfloat16=self._bfloat16):
            return tensors.answer(self.model(self._laid_out(images)))

    def prepare(self, batch: ImageBatch) -> Any:
        import torch

        if self._transform is None:
            images = self._images(batch)
        else:
            images = torch.stack(
                [self._transform(_for_transform(each, batch.form)) for each in batch.stacked()]
            )
        return self._laid_out(images.detach().to(tensors.placement(self.model)[1]))

    def _images(self, batch: ImageBatch) -> Any:
        if batch.form.container == "tensor" and batch.form.dtype.kind == "f":  # the module's own input
            return tensors.to_tensor(batch.pixels())
        images = tensors.pixels(batch)
        return images if images.is_floating_point() else tensors.to_unit(images, batch.form)

    def _laid_out(self, images: Any) -> Any:
        return images.contiguous()  # an unknown module may call view()

    def _on_parts(self, batch: PartsBatch, device: Any, dtype: Any) -> Any:
        """Each part is an argument, by name or in order, unless `forward` takes them all as one."""

        def argument(part: Any) -> Any:
            if isinstance(part, list):  # of texts
                return part
            values = self.prepare(part) if isinstance(part, ImageBatch) else tensors.to_tensor(built(part))
            return send(
                values if not values.is_floating_point() and self._embeds() else values.to(dtype), device
            )

        given = gathered(batch.form, batch.keys, list(map(argument, batch.batches)))
        positional, named = ((), given) if batch.form == "dict" else (given, {})
        try:
            with suppress(ValueError):  # a scripted module has no signature
                inspect.signature(self.model.forward).bind(*positional, **named)
        except TypeError:
            return self.model(given)
        return self.model(*positional, **named)

    def _embeds(self) -> bool:
        import torch

        return any(
            isinstance(part, torch.nn.Embedding | torch.nn.EmbeddingBag) for part in self.model.modules()
        )

    def _on_rows(self, batch: Any, device: Any, dtype: Any) -> Any:
        """An embedding takes only integers and a linear layer only floats, so whole numbers are tried as both."""
        import torch

        rows = send(tensors.to_tensor(batch), device).contiguous()
        if rows.is_floating_point():
            return self.model(rows.to(dtype))
        first, second = dtype, torch.long
        if self._embeds():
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
