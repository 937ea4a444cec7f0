"""The image classifiers of timm and torchvision, which know their preprocessing and their classes."""

from typing import Any

from irframe import OutputKind
from irframe.errors import ModelError, require, unknown
from irframe_builtins.adapters.preprocessing import Preprocessing
from irframe_builtins.adapters.pytorch import TorchAdapter
from irframe_builtins.image.batches import ImageBatch

_IMAGENET = 1000


class ClassifierAdapter(TorchAdapter):
    """A network whose images are prepared as its library does it."""

    generic = False
    _preprocessing: Preprocessing | None = None
    _doubt = ""
    """Why the preprocessing is not known."""
    _prepares_floats = False
    """A float tensor is the module's own input, unless the user has said how images are prepared."""

    def _images(self, batch: ImageBatch) -> Any:
        if batch.form.container == "tensor" and batch.form.dtype.kind == "f" and not self._prepares_floats:
            return super()._images(batch)
        if self._preprocessing is None:
            raise ModelError(
                f"How this {type(_unwrapped(self.model)).__name__}'s images are prepared is not known: "
                f"{self._doubt}. Pass irframe.with_transform(model, transform) as the model, with the "
                "transform that it was tested with, or with its torchvision weights."
            )
        return self._preprocessing(batch)

    def _laid_out(self, images: Any) -> Any:
        import torch

        if self._transform is not None or images.ndim != 4:
            return super()._laid_out(images)
        return images.contiguous(memory_format=torch.channels_last)


class TimmAdapter(ClassifierAdapter):
    """A timm classifier, with the transform and the classes of its pretrained_cfg.

    `--model timm:resnet18.a1_in1k` loads one with its pretrained weights.
    """

    def __init__(self, model: Any) -> None:
        from timm.data import create_transform, resolve_model_data_config

        super().__init__(model)
        module = _unwrapped(model)
        head = module.get_classifier()
        count, outputs = _ending(head[0] if isinstance(head, tuple) else head)
        self.outputs = outputs if _home(module).startswith("timm.") else None
        self.classes = _timm_classes(module.pretrained_cfg, count)
        config = resolve_model_data_config(module)
        if (channels := _channels(module)) not in (None, len(config["mean"])):
            self._doubt = (
                f"it takes {channels} channel(s), and its pretrained_cfg is for {len(config['mean'])}"
            )
            return
        size = getattr(getattr(module, "patch_embed", None), "img_size", None)
        height, width = size or config["input_size"][1:]
        transform = create_transform(**config | {"input_size": (len(config["mean"]), height, width)})
        self._preprocessing = Preprocessing(
            transform, transform.transforms[0], config["interpolation"], config["mean"], config["std"]
        )

    @classmethod
    def claims(cls, model: Any) -> bool:
        module = super().claims(model) and _unwrapped(model)
        return hasattr(module, "pretrained_cfg") and hasattr(module, "get_classifier")

    @classmethod
    def load(cls, name: str) -> Any:
        timm = require("timm", "torch")
        name = name.removeprefix("timm/")
        if ":" not in name and not timm.is_model(name):
            raise ModelError(unknown("timm model", name, timm.list_pretrained()))
        return timm.create_model(name, pretrained=True).eval()


class TorchvisionAdapter(ClassifierAdapter):
    """A torchvision classifier, with the transform of its weights where those can be known.

    `--model torchvision:resnet50` loads one with its default weights, and `resnet50.IMAGENET1K_V1` with others.
    """

    def __init__(self, model: Any, weights: Any = None) -> None:
        from torchvision.transforms import Resize

        super().__init__(model)
        module = _unwrapped(model)
        count, self.outputs = _ending(_head(module)) if self.claims(model) else (0, None)
        self._prepares_floats = weights is not None
        candidates = [weights] if weights else _candidate_weights(module) if count == _IMAGENET else []
        categories = [each.meta.get("categories") or () for each in candidates]
        self.classes = next((list(names) for names in categories if len(names) == count > 0), None)
        if len({repr(each.transforms()) for each in candidates}) != 1:
            self._doubt = "it is not one of torchvision's ImageNet classifiers as they come"
            if candidates:
                self._doubt = f"the weights {' and '.join(map(str, candidates))} do not share one transform"
            return
        own = candidates[0].transforms()
        self._preprocessing = Preprocessing(
            own, Resize(own.resize_size), own.interpolation.value, own.mean, own.std
        )

    @classmethod
    def claims(cls, model: Any) -> bool:
        module = super().claims(model) and _unwrapped(model)
        return _home(module).rpartition(".")[0] == "torchvision.models" and _head(module) is not None

    @classmethod
    def load(cls, name: str) -> Any:
        models = require("torchvision", "torch").models
        architecture, _, version = name.partition(".")
        if architecture.lower() not in (known := models.list_models(models)):
            raise ModelError(unknown("torchvision classifier", architecture, known))
        choices = models.get_model_weights(architecture).__members__
        if (weights := choices.get(version.upper() or "DEFAULT")) is None:
            raise ModelError(unknown(f"weights for {architecture}", version, choices))
        return cls(models.get_model(architecture, weights=weights).eval(), weights)


def _unwrapped(module: Any) -> Any:
    """The module inside any number of torch.compile's and the parallel wrappers."""
    from torch import nn

    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(module.module)
    return _unwrapped(module._orig_mod) if hasattr(module, "_orig_mod") else module


def _home(module: Any) -> str:
    """Where its `forward` is written. A subclass with one of its own may do anything."""
    return str(getattr(getattr(type(module), "forward", None), "__module__", ""))


def _head(module: Any) -> Any:
    names = ("fc", "classifier", "heads", "head")
    return next((getattr(module, name) for name in names if hasattr(module, name)), None)


def _ending(head: Any) -> tuple[int, OutputKind | None]:
    """How many outputs a head has, and what they are. Users often put in their own."""
    from torch import nn

    layers = list(head.modules()) if isinstance(head, nn.Module) else []
    counts = (len(layer.weight) for layer in reversed(layers) if isinstance(layer, nn.Linear | nn.Conv2d))
    if (count := next(counts, 0)) <= 1:  # features, or a single score
        return count, None
    if isinstance(layers[-1], nn.Softmax):
        return count, "probabilities"
    return count, "values" if isinstance(layers[-1], nn.Sigmoid) else "logits"


def _channels(module: Any) -> int | None:
    from torch import nn

    first = next((part for part in module.modules() if isinstance(part, nn.Conv2d)), None)
    return getattr(module, "in_chans", None) or getattr(first, "in_channels", None)


def _timm_classes(trained: dict[str, Any], count: int) -> list[str] | None:
    from timm.data import ImageNetInfo, infer_imagenet_subset
    from torchvision.models import ResNet18_Weights

    if isinstance(names := trained.get("label_names"), list | tuple):
        return list(names) if len(names) == count else None
    if count == trained.get("num_classes") == _IMAGENET:
        return list(ResNet18_Weights.DEFAULT.meta["categories"])  # short, and unlike timm's all different
    if count == trained.get("num_classes") and (subset := infer_imagenet_subset(trained)):
        info = ImageNetInfo(subset)
        return [f"{info.label_name_to_description(name)} ({name})" for name in info.label_names()]
    return None


def _candidate_weights(module: Any) -> list[Any]:
    """All the weights of its architecture. A module records neither, so that is told by its exact size."""
    from torchvision import models

    size = sum(parameter.numel() for parameter in module.parameters())
    families = [
        models.get_model_weights(name)
        for name in models.list_models(models)
        if models.get_model_builder(name).__module__ == _home(module)
    ]
    sized = (family for family in families if any(each.meta["num_params"] == size for each in family))
    return [weights for family in sized for weights in family]
