"""transformers pipelines.

A pipeline takes one input at a time, so the network inside is given batches. That is done only for a pipeline whose
steps are transformers' own, and only as far as the batches give what the pipeline's own steps give.
"""

from bisect import bisect_left
from functools import cached_property
from typing import Any

import numpy as np

from irframe import Adapter
from irframe.api.libraries import is_a
from irframe.errors import SEE_RECIPES, ModelError, listed, require
from irframe_builtins.adapters import pairs, tensors
from irframe_builtins.adapters.generators import GeneratorAdapter
from irframe_builtins.adapters.texts import TextBatcher, as_given
from irframe_builtins.image.batches import ImageBatch
from irframe_builtins.parts.batches import PartsBatch

_STEPS = ("__call__", "run_single", "preprocess", "forward", "_forward", "postprocess")
_RECIPES = {  # by a word in the name of a pipeline's or a network's class
    "TokenClassification": "One entity of a token classifier",
    "ObjectDetection": "One box of a detector",
    "Segmentation": "A region of a segmentation",
    "FeatureExtraction": "The similarity of two embeddings",
}


class PipelineAdapter(Adapter):
    """A transformers pipeline for text or image classification, with its labels in the order of its config.

    `--model hf:NAME` loads one from the Hugging Face hub or from a folder.
    """

    builds = (ImageBatch, PartsBatch)
    classes: list[str]
    _bfloat16 = False

    def __init__(self, model: Any) -> None:
        from transformers import ImageClassificationPipeline, TextClassificationPipeline

        super().__init__(model)
        self._takes_text = isinstance(model, TextClassificationPipeline)
        stock = TextClassificationPipeline if self._takes_text else ImageClassificationPipeline
        if not isinstance(model, stock):
            raise ModelError(
                f"The pipeline's task is {model.task or type(model).__name__!r}, and only text generation and "
                "text and image classification are explained directly. Pass a function that calls the pipeline "
                "and returns one row of scores for each input." + _recipe(type(model).__name__)
            )
        config = model.model.config
        self.classes = [config.id2label[column] for column in range(config.num_labels)]
        changed = {
            step
            for step in _STEPS
            if getattr(getattr(model, step), "__func__", None) is not getattr(stock, step)
        }
        function = _function(model, stock, len(self.classes))
        self._function = None if changed else function
        self.multilabel = function == "sigmoid" and len(self.classes) > 1
        self.outputs = "logits" if self._function == "softmax" else "values" if function == "none" else None
        self.knows_reach = self._takes_text and changed <= {"postprocess"}
        if self._takes_text:
            self.batch_size = 1024 if model.device.type == "cpu" else 8192

    @classmethod
    def claims(cls, model: Any) -> bool:
        return is_a(model, "transformers.pipelines.base", "Pipeline") and not GeneratorAdapter.claims(model)

    @classmethod
    def load(cls, name: str) -> Any:
        require("torch", "text")
        transformers = require("transformers", "text")
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        made_as = "".join(config.architectures or [])
        for loader, models in (
            (transformers.AutoModelForSeq2SeqLM, transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING),
            (transformers.AutoModelForCausalLM, transformers.MODEL_FOR_CAUSAL_LM_MAPPING),
        ):
            if type(config) in models and models[type(config)].__name__ == made_as:
                return loader.from_pretrained(name, trust_remote_code=False).to(_accelerator())
        # transformers would give any other model a new, random head, and only log that.
        if "SequenceClassification" not in made_as and "ImageClassification" not in made_as:
            raise ModelError(
                f"The Hugging Face model {name!r} is a {made_as or config.model_type}, not a classifier. "
                "Name one that classifies text or images, or that generates text." + _recipe(made_as)
            )
        task = "image-classification" if "ImageClassification" in made_as else "text-classification"
        return transformers.pipeline(task, model=name, trust_remote_code=False)

    @property
    def name(self) -> str:
        return str(self.model.model.name_or_path or super().name)

    @property
    def device(self) -> Any:
        return self.model.device

    def __call__(self, batch: Any) -> Any:
        batch = pairs.texts_of(batch) if isinstance(batch, PartsBatch) else batch
        if not issubclass(type(batch), list if self._takes_text else ImageBatch):
            wanted = "a text, as a str" if self._takes_text else "an image"
            raise ModelError(f"The pipeline {self.name} classifies {wanted}, and the instance is not one.")
        with tensors.inferring(self.model.model, bfloat16=self._bfloat16):
            if self._function is None:
                inputs = batch if self._takes_text else tensors.to_pil(tensors.photos(batch, 3))
                return [self._own_scores(each) for each in inputs]
            logits = self._texts.logits(batch, self._bfloat16) if self._takes_text else self._images(batch)
        return tensors.answer(logits.float().sigmoid() if self._function == "sigmoid" else logits)

    def prepare(self, batch: ImageBatch) -> Any:
        inputs = {} if self._takes_text or self._function is None else self._preprocessed(batch)
        return inputs["pixel_values"] if list(inputs) == ["pixel_values"] else None

    def reads(self, text: str) -> int | None:
        if not self.knows_reach or self.model.tokenizer.truncation_side != "right":
            return None
        tokenizer = self._texts.pipeline.tokenizer

        def encode(part: str, **options: bool) -> Any:
            return tokenizer(part, add_special_tokens=False, verbose=False, **options)

        with tensors.inferring(self.model.model):  # for its lock: a call sets the tokenizer's truncation
            room = len(self._texts.encoded([text])[0]["input_ids"][0]) - tokenizer.num_special_tokens_to_add()
            if len(encode(text).input_ids) <= room:
                return None
            if tokenizer.is_fast:
                return int(encode(text, return_offsets_mapping=True)["offset_mapping"][room - 1][1])
            return (
                bisect_left(range(len(text) + 1), True, key=lambda n: len(encode(text[:n]).input_ids) > room)
                - 1
            )

    def of_parts(self, instance: Any) -> list[Adapter] | None:
        if not self._takes_text:
            raise ModelError(
                f"The pipeline {self.name} classifies an image, and the instance has several parts."
            )
        texts, tokenizer = pairs.checked_texts(instance, self.name), self.model.tokenizer
        if not (self.knows_reach and tokenizer.is_fast and tokenizer.truncation_side == "right"):
            return None
        with tensors.inferring(self.model.model):
            return pairs.readers(instance, texts, self._texts)

    @cached_property
    def _texts(self) -> TextBatcher:
        return TextBatcher(self.model)

    def _own_scores(self, one: Any) -> list[float]:
        cut = self._texts.encoded([one])[1] if self.knows_reach else {}
        pipeline = self._texts.pipeline if self._takes_text else self.model
        scores: dict[str, list[float]] = {}
        for entry in np.ravel(
            pipeline(as_given(one) if self._takes_text else one, top_k=len(self.classes), **cut)
        ):
            scores.setdefault(entry["label"], []).append(entry["score"])
        if sorted(label for label, each in scores.items() for _ in each) != sorted(self.classes):
            raise ModelError(
                f"The pipeline {self.name} must score each label of its config, {listed(self.classes)}, and scored "
                f"{listed(scores)}. Pass a function that calls it and returns one row of scores for each input."
            )
        return [scores[label].pop(0) for label in self.classes]

    def _preprocessed(self, batch: ImageBatch) -> dict[str, Any]:
        import torch

        options = self.model._preprocess_params
        each = [self.model.preprocess(image, **options) for image in tensors.to_pil(tensors.photos(batch, 3))]
        return {key: torch.cat([inputs[key] for inputs in each]) for key in each[0]}

    def _images(self, batch: ImageBatch) -> Any:
        if batch.prepared:
            return self.model.model(pixel_values=batch.prepared())["logits"]
        return self.model.forward(self._preprocessed(batch))["logits"]


def _recipe(kind: str) -> str:
    title = next((title for word, title in _RECIPES.items() if word in kind), None)
    return f' See the recipe "{title}" in docs/recipes.md.' if title else f" {SEE_RECIPES}"


def _accelerator() -> Any:
    """The device that a pipeline would choose."""
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _function(pipeline: Any, stock: Any, count: int) -> str | None:
    """Which of the usual functions transformers applies to this pipeline's logits, going by what it makes of some."""
    import torch

    logits = torch.linspace(2, -1, count)[None]
    options = pipeline._postprocess_params | stock._sanitize_parameters(pipeline, top_k=count)[2]
    scores = [entry["score"] for entry in stock.postprocess(pipeline, {"logits": logits}, **options)]
    usual = {"sigmoid": logits.sigmoid(), "softmax": logits.softmax(dim=1), "none": logits}
    return next((name for name, result in usual.items() if np.allclose(result, scores, 1e-4)), None)
