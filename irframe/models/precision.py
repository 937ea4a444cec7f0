"""Running a torch model in lower precision, on request."""

from typing import Any

from irframe.errors import ModelError, brief, require
from irframe.models.adapter import Adapter
from irframe.models.pipelines import PipelineAdapter
from irframe.models.pytorch import TorchAdapter


def bfloat16(model: Any) -> Adapter:
    """A torch module or a transformers pipeline, to be explained with bfloat16 arithmetic.

    That is faster on hardware made for it, and changes the outputs from about their third digit.
    The model itself is left as it is.
    """
    module = require("torch", "torch").nn.Module
    if isinstance(model, module):
        return TorchAdapter(model, bfloat16=True)
    if hasattr(model, "task") and isinstance(getattr(model, "model", None), module):
        return PipelineAdapter(model, bfloat16=True)
    raise ModelError(f"bfloat16() takes a torch module or a transformers pipeline, not {brief(model)}.")
