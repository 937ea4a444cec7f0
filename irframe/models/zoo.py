"""Loading pretrained models by name."""

from typing import Any

from irframe.errors import ModelError, blame, require, unknown
from irframe.models.vision import WEIGHTS


def load_timm(name: str) -> Any:
    """A timm model with its pretrained weights, such as "resnet18.a1_in1k"."""
    timm = require("timm", "torch")
    name = name.removeprefix("timm/")
    if ":" not in name and not timm.is_model(name):
        raise ModelError(unknown("timm model", name, timm.list_pretrained()))
    with blame(f"Loading the timm model {name!r}", ModelError):
        return timm.create_model(name, pretrained=True).eval()


def load_torchvision(name: str) -> Any:
    """A torchvision classifier with its default weights, "resnet50", or others, "resnet50.IMAGENET1K_V1"."""
    models = require("torchvision", "torch").models
    architecture, _, version = name.partition(".")
    if architecture.lower() not in (known := models.list_models(models)):
        raise ModelError(unknown("torchvision classifier", architecture, known))
    choices = models.get_model_weights(architecture).__members__
    if (weights := choices.get(version.upper() or "DEFAULT")) is None:
        raise ModelError(unknown(f"weights for {architecture}", version, choices))
    with blame(f"Loading the torchvision model {name!r}", ModelError):
        module = models.get_model(architecture, weights=weights).eval()
    setattr(module, WEIGHTS, f"{type(weights).__name__}.{weights.name}")
    return module


def load_pipeline(name: str) -> Any:
    """The classification pipeline of a Hugging Face model, from its name or its folder."""
    require("torch", "text")
    transformers = require("transformers", "text")
    with blame(f"Loading the Hugging Face model {name!r}", ModelError):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        made_as = "".join(config.architectures or [])
        # transformers would give any other model a new, random head, and only log that.
        if "SequenceClassification" not in made_as and "ImageClassification" not in made_as:
            raise ModelError(
                f"The Hugging Face model {name!r} is a {made_as or config.model_type}, not a classifier. "
                "Name one that was fine-tuned to classify text or images."
            )
        task = "image-classification" if "ImageClassification" in made_as else "text-classification"
        return transformers.pipeline(task, model=name, trust_remote_code=False)
