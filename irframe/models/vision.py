"""What timm and torchvision know of their classifiers: the preprocessing, the head and the classes."""

import math
from functools import partial
from typing import Any

import attrs

from irframe.models.adapter import OutputKind

WEIGHTS = "irframe_weights"
"""The attribute in which a torchvision model may name its weights, as in "ResNet50_Weights.IMAGENET1K_V1"."""

_IMAGENET = 1000


@attrs.frozen(kw_only=True)
class Preprocessing:
    """Resize, crop the centre and normalise, as the two libraries do, but for a whole batch at once."""

    resize: tuple[int, int]
    crop: tuple[int, int]
    mode: str = "center"
    """"center" covers `resize`, "border" fits inside it, and "squash" takes its proportions."""
    interpolation: str
    mean: tuple[float, ...]
    std: tuple[float, ...]

    def resized(self, images: Any) -> Any:
        """(N, C, H, W) bytes or floats at the size that is then cropped."""
        import torch

        mode = "bilinear" if self.interpolation == "bilinear" else "bicubic"
        resize = partial(torch.nn.functional.interpolate, mode=mode, antialias=True)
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

    def __call__(self, images: Any) -> Any:
        """Prepare resized bytes, or floats in 0..1."""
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


@attrs.frozen
class Classifier:
    """A recognised image classifier."""

    preprocessing: Preprocessing
    outputs: OutputKind | None
    classes: list[str] | None


def recognise(module: Any) -> Classifier | None:
    """Describe a classifier from timm or torchvision. Any other module gives None."""
    import torch

    module = getattr(module, "_orig_mod", module)  # torch.compile's wrapper
    if isinstance(module, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        module = module.module
    if hasattr(module, "pretrained_cfg") and hasattr(module, "get_classifier"):
        return _timm(module)
    home = str(getattr(getattr(type(module), "forward", None), "__module__", ""))
    return _torchvision(module, home) if home.rpartition(".")[0] == "torchvision.models" else None


def _timm(module: Any) -> Classifier:
    from timm.data import ImageNetInfo, infer_imagenet_subset, resolve_model_data_config
    from torchvision.models import ResNet18_Weights

    config, trained = resolve_model_data_config(module), module.pretrained_cfg
    height, width = (
        getattr(getattr(module, "patch_embed", None), "img_size", None) or config["input_size"][1:]
    )
    preprocessing = Preprocessing(
        resize=(math.floor(height / config["crop_pct"]), math.floor(width / config["crop_pct"])),
        crop=(height, width),
        mode=config["crop_mode"],
        interpolation=config["interpolation"],
        mean=_per_channel(config["mean"], module),
        std=_per_channel(config["std"], module),
    )
    head = module.get_classifier()
    last, outputs = _ending(head[0] if isinstance(head, tuple) else head)
    count = len(last.weight) if last is not None else 0
    classes = None
    if isinstance(names := trained.get("label_names"), list | tuple):
        classes = list(names) if len(names) == count else None
    elif count == trained.get("num_classes") == _IMAGENET:
        classes = ResNet18_Weights.DEFAULT.meta["categories"]  # short, and unlike timm's all different
    elif count == trained.get("num_classes") and (subset := infer_imagenet_subset(trained)):
        info = ImageNetInfo(subset)
        classes = [f"{info.label_name_to_description(name)} ({name})" for name in info.label_names()]
    return Classifier(preprocessing, outputs, classes)


def _torchvision(module: Any, home: str) -> Classifier | None:
    from torchvision import models

    heads = [getattr(module, name) for name in ("fc", "classifier", "heads", "head") if hasattr(module, name)]
    builders = [
        name for name in models.list_models(models) if models.get_model_builder(name).__module__ == home
    ]
    if not heads or not builders:
        return None
    last, outputs = _ending(heads[0])
    count = len(last.weight) if last is not None else 0
    if hasattr(module, WEIGHTS):
        weights = models.get_weight(getattr(module, WEIGHTS))
    else:
        # A module does not record its weights, so take the default ones of the architecture nearest in size.
        size = sum(parameter.numel() for parameter in module.parameters())
        size += (_IMAGENET - count) * (last.weight[0].numel() + 1) if count else 0
        families = [models.get_model_weights(name) for name in builders]
        weights = min(
            (each for family in families for each in (family.DEFAULT, *family)),
            key=lambda each: abs(each.meta["num_params"] - size),
        )
    own = weights.transforms()
    crop = getattr(module, "image_size", own.crop_size[0])
    resize = own.resize_size[0] * crop // own.crop_size[0]
    preprocessing = Preprocessing(
        resize=(resize, resize),
        crop=(crop, crop),
        interpolation=own.interpolation.value,
        mean=_per_channel(own.mean, module),
        std=_per_channel(own.std, module),
    )
    return Classifier(preprocessing, outputs, weights.meta["categories"] if count == _IMAGENET else None)


def _ending(head: Any) -> tuple[Any, OutputKind | None]:
    """The head's last layer with weights, and what the head gives. Users often put in their own."""
    from torch import nn

    layers = list(head.modules()) if isinstance(head, nn.Module) else []
    last = next((layer for layer in reversed(layers) if isinstance(layer, nn.Linear | nn.Conv2d)), None)
    if last is None or len(last.weight) == 1:  # features, or a single score
        return last, None
    if isinstance(layers[-1], nn.Softmax):
        return last, "probabilities"
    return last, "values" if isinstance(layers[-1], nn.Sigmoid) else "logits"


def _per_channel(values: Any, module: Any) -> tuple[float, ...]:
    """One value for each channel that the module's first convolution takes."""
    from torch import nn

    first = next((part for part in module.modules() if isinstance(part, nn.Conv2d)), None)
    channels = getattr(module, "in_chans", None) or getattr(first, "in_channels", len(values))
    return tuple(values) if len(values) == channels else (sum(values) / len(values),) * channels
