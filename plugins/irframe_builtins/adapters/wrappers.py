"""What a user can say about a torch model that the model itself does not."""

import copy
from typing import Any

from irframe import Adapter, adapt
from irframe.api.libraries import is_a
from irframe.errors import ModelError, brief
from irframe_builtins.adapters.generators import GeneratorAdapter
from irframe_builtins.adapters.pipelines import PipelineAdapter
from irframe_builtins.adapters.pytorch import TorchAdapter
from irframe_builtins.adapters.vision import TorchvisionAdapter


def bfloat16(model: Any) -> Adapter:
    """A torch module or a transformers pipeline, to be explained with bfloat16 arithmetic.

    That is faster on hardware made for it, and changes the outputs from about their third digit.
    The model itself is left as it is.
    """
    adapter = copy.copy(adapt(model))
    if not isinstance(adapter, TorchAdapter | PipelineAdapter | GeneratorAdapter):
        raise ModelError(f"bfloat16() takes a torch module or a transformers pipeline, not {brief(model)}.")
    adapter._bfloat16 = True
    return adapter


def with_transform(model: Any, transform: Any) -> Adapter:
    """A torch module, with the function that makes its input of one image, or with its torchvision weights.

    The function gets a PIL image for a PIL image or an array of bytes, and any other image as it was given.
    """
    adapter = copy.copy(adapt(model))
    if not isinstance(adapter, TorchAdapter):
        raise ModelError(f"with_transform() takes a torch module, not {brief(model)}.")
    if is_a(transform, "torchvision.models", "WeightsEnum"):
        weighted = TorchvisionAdapter(adapter.model, transform)
        weighted.outputs, weighted._bfloat16 = adapter.outputs, adapter._bfloat16
        return weighted
    if not callable(transform) or isinstance(transform, type):
        raise ModelError(
            "with_transform() takes a function of one image, or weights such as "
            f"torchvision.models.ResNet50_Weights.IMAGENET1K_V1; not {brief(transform)}."
        )
    adapter._transform = transform
    return adapter
