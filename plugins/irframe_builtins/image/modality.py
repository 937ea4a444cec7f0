"""Images as a modality: their settings, defaults and presets."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from irframe import Context, Modality, Space, Spec
from irframe.api.libraries import is_a
from irframe.errors import SpecError
from irframe_builtins._recipes import CONTRIBUTIONS, wants_contributions

_LEAST_SIDE, _MOST_CHANNELS = 8, 16


@attrs.frozen(kw_only=True)
class Image(Modality):
    """An image: an array, a tensor or a PIL image.

    channels: whether they come first or last, where the shape does not tell.
    value_range: black and white, where the pixels do not tell.
    preprocess: whether a network's preprocessing runs once, or on each occluded image, or on each with torch's resize.
    """

    takes = "numbers of shape (H, W), (H, W, C) or (C, H, W), with sides from 8 and up to 16 channels; or see channels="
    plural = "images"
    slots = ("segmenter", "occluder")
    defaults: ClassVar = {**CONTRIBUTIONS, "segmenter": "slic:segments=200,pixels=16", "occluder": "contrast"}
    presets: ClassVar = {
        "lime": {
            "segmenter": "quickshift",
            "occluder": "mean",
            "sampler": "masks:keep=0.5,width=0.25",
            "surrogate": "ols:pairs=0",
            "samples": 1000,
        },
        **Modality.presets,
    }
    records = tuple(f"irframe_builtins.image.records:{name}" for name in ("Picture", "Region", "Regions"))
    view = "irframe_builtins.image.view:ImageView"
    formerly: ClassVar = {version: {"preprocess": "torch"} for version in ("0.1.0", "0.2.0")}

    channels: Literal["first", "last"] | None = None
    value_range: tuple[float, float] | None = None
    preprocess: Literal["once", "each", "torch"] | None = None

    @classmethod
    def recognises(cls, given: Any) -> bool:
        """A smaller or deeper array may as well be a window of a series, or a scan."""
        if is_a(given, "PIL.Image", "Image"):
            return True
        if isinstance(given, list | tuple) and any(map(cls._is_picture, given)):  # several inputs
            return False
        try:
            numbers = given if is_a(given, "torch", "Tensor") else np.asarray(given)
        except ValueError:
            return False
        if hasattr(given, "columns") or getattr(numbers.dtype, "kind", "f") not in "biuf":
            return False
        shape = numbers.shape[1:] if numbers.shape[:-3] == (1,) else numbers.shape
        layouts = (
            [(shape, 1)]
            if len(shape) == 2
            else [(shape[1:], shape[0]), (shape[:2], shape[2])]
            if len(shape) == 3
            else []
        )
        return any(min(sides) >= _LEAST_SIDE and depth <= _MOST_CHANNELS for sides, depth in layouts)

    @staticmethod
    def _is_picture(given: Any) -> bool:
        return is_a(given, "PIL.Image", "Image") or len(getattr(given, "shape", ())) > 1

    @classmethod
    def example(cls) -> tuple[Any, Any, Any]:
        return lambda images: images.mean(axis=(1, 2)), np.linspace(0, 1, 256).reshape(16, 16), None

    def defaults_for(self, spec: Spec) -> Mapping[str, Any]:
        coarse = {**self.defaults, **Modality.defaults, "segmenter": "slic"}
        return self.defaults if wants_contributions(spec) else coarse

    def check(self, spec: Spec) -> None:
        if self.value_range and not -math.inf < self.value_range[0] < self.value_range[1] < math.inf:
            raise SpecError(f"value_range must be (lowest, highest), not {self.value_range}.")

    def open(self, instance: Any, context: Context) -> Space:
        from irframe_builtins.image.space import ImageSpace

        return ImageSpace(instance, context.spec, context.adapter)
