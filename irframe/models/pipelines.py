"""transformers pipelines. The model inside is called directly, with the pipeline's own settings."""

import copy
import inspect
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from irframe.errors import ModelError
from irframe.models import tensors
from irframe.models.adapter import Adapter
from irframe.values.arrays import Array
from irframe.values.images import ImageForm

_CPU_TOKENS = 1024  # in one call of the model
_GPU_TOKENS = 16_384
_PADDING_SHARE = 1 / 32  # of those: about what one more call would cost
_NO_LIMIT = 10**9  # a tokenizer without a limit gives 1e30


class PipelineAdapter(Adapter):
    """A pipeline for text or image classification, with its labels in the order of the model's config."""

    takes_pil = False

    def __init__(self, model: Any, *, bfloat16: bool = False) -> None:
        from transformers import ImageClassificationPipeline, TextClassificationPipeline

        super().__init__(model)
        if not isinstance(model, TextClassificationPipeline | ImageClassificationPipeline):
            raise ModelError(
                f"The pipeline's task is {model.task or type(model).__name__!r}, and only text and image "
                "classification are explained directly. Pass a function that calls the pipeline "
                "and returns one row of scores for each input."
            )
        self._bfloat16 = bfloat16
        self._takes_text = isinstance(model, TextClassificationPipeline)
        config = model.model.config
        self.classes = [config.id2label[column] for column in range(config.num_labels)]
        self._function = _function(model, self._takes_text)
        self.outputs = "logits" if self._function == "softmax" else "values"
        self._on_cpu = model.device.type == "cpu"
        self.batch_size = 1024 if self._takes_text else 8 if self._on_cpu else 64

    @property
    def name(self) -> str:
        return str(self.model.model.name_or_path or super().name)

    def __call__(self, batch: Any, form: ImageForm | None = None) -> Any:
        from scipy.special import expit

        if not (isinstance(batch, list) and form is None if self._takes_text else form):
            wanted = "a text, as a str" if self._takes_text else "an image"
            raise ModelError(f"The pipeline {self.name} classifies {wanted}, and the instance is not one.")
        with tensors.inferring(self.model.model, bfloat16=self._bfloat16):
            logits = self._images(batch, form) if form else self._texts(batch)
        return expit(logits) if self._function == "sigmoid" else logits

    def reads(self, text: str) -> int | None:
        if not self._takes_text or self._limit is None or self._tokenizer.truncation_side != "right":
            return None
        room = self._limit - self._tokenizer.num_special_tokens_to_add()

        def encode(part: str, **options: bool) -> Any:
            return self._tokenizer(part, add_special_tokens=False, verbose=False, **options)

        with tensors.inferring(self.model.model):  # for its lock: a call sets the tokenizer's truncation
            if self._tokenizer.is_fast:
                offsets = encode(text, return_offsets_mapping=True)["offset_mapping"]
                return int(offsets[room - 1][1]) if len(offsets) > room else None
            end = bisect_left(
                range(len(text) + 1), True, key=lambda n: len(encode(text[:n]).input_ids) > room
            )
            return end - 1 if end <= len(text) else None

    @cached_property
    def _tokenizer(self) -> Any:
        return copy.deepcopy(self.model.tokenizer)  # a call leaves its truncation set in a fast tokenizer

    @cached_property
    def _limit(self) -> int | None:
        """The most tokens that the model reads."""
        network, asked = self.model.model, self.model._preprocess_params
        positions = getattr(network.config, "max_position_embeddings", None)
        table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
        if positions and getattr(table, "padding_idx", None) is not None:
            positions -= table.padding_idx + 1  # type: ignore[union-attr]  # RoBERTa counts from there
        limits = [asked.get("max_length") or self._tokenizer.model_max_length, positions]
        return min((int(limit) for limit in limits if limit and 0 < limit < _NO_LIMIT), default=None)

    def _texts(self, texts: list[str]) -> Array:
        import torch

        tokenizer, network = self._tokenizer, self.model.model
        options = {"truncation": self._limit is not None, "max_length": self._limit}
        encoded = tokenizer(texts, **self.model._preprocess_params | options)
        lengths = [len(ids) for ids in encoded["input_ids"]]
        paddable = (
            "attention_mask" in encoded
            and tokenizer.padding_side == "right"
            and tokenizer.pad_token_id is not None
            and tokenizer.pad_token_id == getattr(network.config, "pad_token_id", None)
        )
        tokens = _CPU_TOKENS if self._on_cpu else _GPU_TOKENS
        if getattr(network.config, "pad_token_id", None) is None:
            tokens = 1  # decoders without a padding token refuse batches
        fixed = {"use_cache": False} if "use_cache" in inspect.signature(network.forward).parameters else {}
        logits = np.empty((len(texts), network.config.num_labels))
        for rows in _sub_batches(lengths, tokens, int(tokens * _PADDING_SHARE) if paddable else 0):
            inputs = {}
            for key, values in encoded.items():
                pad = [tokenizer.pad_token_id if key == "input_ids" else 0]
                padded = [values[row] + pad * (lengths[rows[-1]] - lengths[row]) for row in rows]
                inputs[key] = torch.tensor(padded, dtype=torch.long, device=self.model.device)
            logits[rows] = tensors.to_numpy(network(**inputs, **fixed)["logits"])
        return logits

    def _images(self, batch: Any, form: ImageForm) -> Any:
        from torchvision.transforms.functional import to_pil_image

        images = tensors.photos(batch, form, "cpu", 3)
        if images.is_floating_point():
            images = (images * 255).round().clamp(0, 255).byte()
        inputs = self.model.image_processor([to_pil_image(image) for image in images], return_tensors="pt")
        device, dtype = tensors.placement(self.model.model)
        return tensors.to_numpy(self.model.model(**inputs.to(device=device, dtype=dtype))["logits"])


def _function(pipeline: Any, takes_text: bool) -> str:
    """What the pipeline applies to the logits: "softmax", "sigmoid" or "none"."""
    config = pipeline.model.config
    if (chosen := pipeline._postprocess_params.get("function_to_apply")) is not None:
        return str(getattr(chosen, "value", chosen)).lower()
    if takes_text and config.problem_type == "regression":
        return "none"
    several = config.problem_type == "multi_label_classification"
    return "sigmoid" if several or config.num_labels == 1 else "softmax"


def _sub_batches(lengths: list[int], tokens: int, padding: int) -> Iterator[list[int]]:
    """Rows, shortest first, in groups of at most `tokens` when padded, and `padding` spent on padding."""
    rows: list[int] = []
    used = 0
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if rows and ((len(rows) + 1) * lengths[row] > tokens or len(rows) * lengths[row] - used > padding):
            yield rows
            rows, used = [], 0
        rows.append(row)
        used += lengths[row]
    if rows:
        yield rows
