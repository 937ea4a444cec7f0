"""transformers pipelines.

A pipeline takes one input at a time, so the network inside is given batches. That is done only for a pipeline whose
steps are transformers' own, and only as far as the batches give what the pipeline's own steps give.
"""

import copy
import inspect
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from irframe import Adapter, Array
from irframe.api.libraries import is_a
from irframe.errors import ModelError, listed, require
from irframe_builtins.adapters import tensors
from irframe_builtins.image.batches import ImageBatch

_CPU_TOKENS = 1024  # in one call of the model
_GPU_TOKENS = 16_384
_PADDING_SHARE = 1 / 32  # of those: about what one more call would cost
_ROUNDING = 5e-5  # of the largest logit, in float32
_STEPS = ("__call__", "run_single", "preprocess", "forward", "_forward", "postprocess")


class PipelineAdapter(Adapter):
    """A transformers pipeline for text or image classification, with its labels in the order of its config.

    `--model hf:NAME` loads one from the Hugging Face hub or from a folder.
    """

    builds = (ImageBatch,)
    classes: list[str]
    _bfloat16 = _tried = False

    def __init__(self, model: Any) -> None:
        from transformers import ImageClassificationPipeline, TextClassificationPipeline

        super().__init__(model)
        self._takes_text = isinstance(model, TextClassificationPipeline)
        stock = TextClassificationPipeline if self._takes_text else ImageClassificationPipeline
        if not isinstance(model, stock):
            raise ModelError(
                f"The pipeline's task is {model.task or type(model).__name__!r}, and only text and image "
                "classification are explained directly. Pass a function that calls the pipeline "
                "and returns one row of scores for each input."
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
        on_cpu = model.device.type == "cpu"
        self.batch_size = 1024 if self._takes_text else 8 if on_cpu else 64
        tokens = _CPU_TOKENS if on_cpu else _GPU_TOKENS
        pad = getattr(config, "pad_token_id", None) if self._takes_text else None
        self._batchings = (
            [] if pad is None else [(tokens, 0)]
        )  # without a padding token, decoders refuse batches
        """The tokens and the padding of a batch, quickest first. One that changes the answers is dropped."""
        if self._batchings and pad == model.tokenizer.pad_token_id:
            self._batchings.insert(0, (tokens, int(tokens * _PADDING_SHARE)))

    @classmethod
    def claims(cls, model: Any) -> bool:
        return is_a(model, "transformers.pipelines.base", "Pipeline")

    @classmethod
    def load(cls, name: str) -> Any:
        require("torch", "text")
        transformers = require("transformers", "text")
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

    @property
    def name(self) -> str:
        return str(self.model.model.name_or_path or super().name)

    def __call__(self, batch: Any) -> Any:
        from scipy.special import expit

        if not isinstance(batch, list if self._takes_text else ImageBatch):
            wanted = "a text, as a str" if self._takes_text else "an image"
            raise ModelError(f"The pipeline {self.name} classifies {wanted}, and the instance is not one.")
        inputs = (
            tensors.pil_photos(batch.stacked(), batch.form, 3) if isinstance(batch, ImageBatch) else batch
        )
        with tensors.inferring(self.model.model, bfloat16=self._bfloat16):
            if self._function is None:
                return [self._own_scores(each) for each in inputs]
            logits = self._texts(inputs) if self._takes_text else self._images(inputs)
        return expit(logits) if self._function == "sigmoid" else logits

    def reads(self, text: str) -> int | None:
        if not self.knows_reach or self.model.tokenizer.truncation_side != "right":
            return None
        tokenizer = self._pipeline.tokenizer

        def encode(part: str, **options: bool) -> Any:
            return tokenizer(part, add_special_tokens=False, verbose=False, **options)

        with tensors.inferring(self.model.model):  # for its lock: a call sets the tokenizer's truncation
            room = len(self._encoded([text])[0]["input_ids"][0]) - tokenizer.num_special_tokens_to_add()
            if len(encode(text).input_ids) <= room:
                return None
            if tokenizer.is_fast:
                return int(encode(text, return_offsets_mapping=True)["offset_mapping"][room - 1][1])
            return (
                bisect_left(range(len(text) + 1), True, key=lambda n: len(encode(text[:n]).input_ids) > room)
                - 1
            )

    @cached_property
    def _pipeline(self) -> Any:
        """A twin with a tokenizer of its own, since a call leaves its truncation set in a fast tokenizer."""
        twin = copy.copy(self.model)
        twin.tokenizer = copy.deepcopy(twin.tokenizer)
        return twin

    def _encoded(self, texts: list[str]) -> tuple[Any, dict[str, Any]]:
        """Each text's tokens as the pipeline makes them, and the options that cut those too long for it to take."""
        options = {"verbose": False, **self.model._preprocess_params}
        if options.get("padding") in (
            True,
            "longest",
        ):  # which pads no lone text, and stops max_length from cutting it
            options = {"truncation": False, **options, "padding": False}
        encoded, limit = self._pipeline.tokenizer(texts, **options), _positions(self.model.model)
        if limit is None or max(map(len, encoded["input_ids"])) <= limit:
            return encoded, {}
        cut = {"truncation": True, "max_length": limit}
        return self._pipeline.tokenizer(texts, **options | cut), cut

    def _own_scores(self, one: Any) -> list[float]:
        cut = self._encoded([one])[1] if self.knows_reach else {}
        scores: dict[str, list[float]] = {}
        for entry in np.ravel(self._pipeline(one, top_k=len(self.classes), **cut)):
            scores.setdefault(entry["label"], []).append(entry["score"])
        if sorted(label for label, each in scores.items() for _ in each) != sorted(self.classes):
            raise ModelError(
                f"The pipeline {self.name} must score each label of its config, {listed(self.classes)}, and scored "
                f"{listed(scores)}. Pass a function that calls it and returns one row of scores for each input."
            )
        return [scores[label].pop(0) for label in self.classes]

    def _texts(self, texts: list[str], check_all: bool = False) -> Array:
        """The logits, from the quickest batching that leaves the first text's and the most padded one's unchanged."""
        import torch

        if not self._tried and len(texts) > 1:  # a leak through padding may show only in some short texts
            self._tried, words = True, texts[0].split()
            parts = (part for count in (1, 2, 3, 8) for part in (words[:count], words[-count:]))
            self._texts(list(dict.fromkeys(" ".join(part) for part in parts)), check_all=True)
        pipeline = self._pipeline
        encoded, cut = self._encoded(texts)
        lengths = [len(ids) for ids in encoded["input_ids"]]

        def alone(row: int) -> Any:
            inputs = pipeline.preprocess(texts[row], **pipeline._preprocess_params | cut)
            return tensors.to_numpy(pipeline.forward(inputs)["logits"])[0]

        dtype = torch.bfloat16 if self._bfloat16 else tensors.placement(pipeline.model)[1]
        rounding = max(_ROUNDING, 4 * torch.finfo(dtype).eps)
        for batching in self._batchings if len(texts) > 1 else ():
            groups = list(_sub_batches(lengths, *batching))
            logits = np.empty((len(texts), len(self.classes)))
            for rows in groups:
                logits[rows] = self._padded(encoded, rows)
            most_padded = max(groups, key=lambda rows: (lengths[rows[-1]] - lengths[rows[0]], len(rows)))[0]
            slack = rounding * np.abs(logits).max()
            checked = range(len(texts)) if check_all else {0, most_padded}
            if all(np.abs(logits[row] - alone(row)).max() <= slack for row in checked):
                return logits
            self._batchings = [other for other in self._batchings if other != batching]
        return np.array([alone(row) for row in range(len(texts))])

    def _padded(self, encoded: Any, rows: list[int]) -> Any:
        import torch

        network, length = self.model.model, len(encoded["input_ids"][rows[-1]])
        pad = network.config.pad_token_id
        inputs: dict[str, Any] = {}
        for key, values in encoded.items():
            padded = [
                values[row] + [pad if key == "input_ids" else 0] * (length - len(values[row])) for row in rows
            ]
            inputs[key] = torch.tensor(padded, dtype=torch.long, device=self.model.device)
        if "use_cache" in inspect.signature(network.forward).parameters:
            inputs["use_cache"] = False
        return tensors.to_numpy(network(**inputs)["logits"])

    def _images(self, images: list[Any]) -> Any:
        import torch

        prepared = [self.model.preprocess(image, **self.model._preprocess_params) for image in images]
        inputs = {key: torch.cat([each[key] for each in prepared]) for key in prepared[0]}
        return tensors.to_numpy(self.model.forward(inputs)["logits"])


def _function(pipeline: Any, stock: Any, count: int) -> str | None:
    """Which of the usual functions transformers applies to this pipeline's logits, going by what it makes of some."""
    import torch

    logits = torch.linspace(2, -1, count)[None]
    options = pipeline._postprocess_params | stock._sanitize_parameters(pipeline, top_k=count)[2]
    scores = [entry["score"] for entry in stock.postprocess(pipeline, {"logits": logits}, **options)]
    usual = {"sigmoid": logits.sigmoid(), "softmax": logits.softmax(dim=1), "none": logits}
    return next((name for name, result in usual.items() if np.allclose(result, scores, 1e-4)), None)


def _positions(network: Any) -> int | None:
    """The most tokens that a network can take, if it looks each position up in a table. Others read on."""
    most = getattr(network.config, "max_position_embeddings", None)
    if not most:
        return None
    for name, table in network.named_modules():
        positional = hasattr(table, "padding_idx") and re.search("pos|wpe", name.rpartition(".")[2])
        if positional and (rows := len(getattr(table, "weight", ()))) >= most:
            unused = 0 if table.padding_idx is None else table.padding_idx + 1  # RoBERTa counts from there
            return int(min(most, rows - unused))
    return None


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
