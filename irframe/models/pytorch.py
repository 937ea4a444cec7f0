"""torch modules."""

from typing import Any

from irframe.models import tensors, vision
from irframe.models.adapter import Adapter
from irframe.values.images import ImageForm

_CPU_PIXELS = 8 * 224 * 224  # past this, a batch's activations fall out of the cache
_GPU_PIXELS = 128 * 224 * 224


class TorchAdapter(Adapter):
    """Any module, on any device. A timm or torchvision classifier also gets its own preprocessing.

    A float tensor is taken to be the module's own input, and is not preprocessed.
    """

    takes_pil = False

    def __init__(self, model: Any, *, bfloat16: bool = False) -> None:
        super().__init__(model)
        self._bfloat16 = bfloat16
        self._classifier = vision.recognise(model)
        if self._classifier:
            self.classes, self.outputs = self._classifier.classes, self._classifier.outputs
            height, width = self._classifier.preprocessing.crop
            on_cpu = tensors.placement(model)[0].type == "cpu"
            self.batch_size = max(1, (_CPU_PIXELS if on_cpu else _GPU_PIXELS) // (height * width))

    def __call__(self, batch: Any, form: ImageForm | None = None) -> Any:
        import torch

        device, dtype = tensors.placement(self.model)
        with tensors.inferring(self.model, bfloat16=self._bfloat16):
            inputs = self._inputs(batch, form, device).to(device, dtype)
            if self._classifier and inputs.ndim == 4:
                inputs = inputs.contiguous(memory_format=torch.channels_last)
            else:
                inputs = inputs.contiguous()  # an unknown module may call view()
            return tensors.to_numpy(self.model(inputs))

    def _inputs(self, batch: Any, form: ImageForm | None, device: Any) -> Any:
        if form is None or (form.container == "tensor" and batch.is_floating_point()):
            return tensors.to_tensor(batch)
        if self._classifier:
            prepare = self._classifier.preprocessing
            return prepare(tensors.photos(batch, form, device, len(prepare.mean), prepare.resized))
        images = tensors.pixels(batch, form, device)
        return images if images.is_floating_point() else tensors.to_unit(images, form)
