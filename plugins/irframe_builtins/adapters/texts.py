"""Giving batches of texts to the network inside a transformers pipeline.

Texts go shortest first, so that little is padding. A thread tokenises the next ones while the network runs.
"""

import copy
import inspect
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from irframe import Array
from irframe_builtins._devices import send
from irframe_builtins.adapters import tensors

# The tokens in one call of the network, and the padding that costs about as much as one more call.
_ON_CPU, _ON_DEVICE = (1024, 32), (32_768, 8192)
_TOKENISED = 256  # texts at a time
_ROUNDING = 5e-5  # of the largest logit, in float32

Input: TypeAlias = str | tuple[str, ...]
"""A text, or a pair."""


def as_given(text: Input) -> Any:
    """As a pipeline takes it."""
    return text if isinstance(text, str) else dict(zip(("text", "text_pair"), text, strict=True))


class TextBatcher:
    def __init__(self, pipeline: Any) -> None:
        self.pipeline = copy.copy(pipeline)
        """A twin with a tokenizer of its own, since a call leaves its truncation set in a fast tokenizer."""
        self.pipeline.tokenizer = copy.deepcopy(pipeline.tokenizer)
        network = pipeline.model
        self._limit, self._pad = position_limit(network), getattr(network.config, "pad_token_id", None)
        self._options = (
            {"use_cache": False} if "use_cache" in inspect.signature(network.forward).parameters else {}
        )
        tokens, padding = _ON_CPU if pipeline.device.type == "cpu" else _ON_DEVICE
        paddings = [padding, 0] if self._pad == pipeline.tokenizer.pad_token_id else [0]
        # Without a padding token, decoders refuse batches.
        self._batchings = [] if self._pad is None else [(tokens, each) for each in paddings]
        """Quickest first. One that changes the answers is dropped."""
        self._tried = False

    def encoded(self, texts: Sequence[Input]) -> tuple[Any, dict[str, Any]]:
        """Each text's tokens as the pipeline makes them, and the options that cut those too long for it to take."""
        options = {"verbose": False, **self.pipeline._preprocess_params}
        # That pads no lone text, and stops max_length from cutting it.
        if options.get("padding") in (True, "longest"):
            options = {"truncation": False, **options, "padding": False}
        # On its own, as the pipeline gives it, a fast tokenizer takes a pair whose second text is empty for one text.
        fast = self.pipeline.tokenizer.is_fast
        texts = [each[0] if fast and isinstance(each, tuple) and not each[1] else each for each in texts]
        encoded = self.pipeline.tokenizer(texts, **options)
        if self._limit is None or max(map(len, encoded["input_ids"])) <= self._limit:
            return encoded, {}
        cut = {"truncation": True, "max_length": self._limit}
        return self.pipeline.tokenizer(texts, **options | cut), cut

    def logits(self, texts: Sequence[Input], bfloat16: bool) -> Any:
        """On the network's device."""
        import torch

        if len(texts) > 1 and self._batchings and not self._tried:
            dtype = torch.bfloat16 if bfloat16 else tensors.placement(self.pipeline.model)[1]
            self._try_batchings(max(texts, key=_length), max(_ROUNDING, 4 * torch.finfo(dtype).eps))
        if len(texts) > 1 and self._batchings:
            return self._batched(texts, *self._batchings[0])
        return torch.cat([self._alone(text) for text in texts])

    def _try_batchings(self, text: Input, rounding: float) -> None:
        """Drop those that change the answers for a text or its ends: a leak may show only in some short texts."""
        import torch

        words = (text if isinstance(text, str) else " ".join(text)).split()
        words += list("".join(words))[: max(0, 8 - len(words))]
        ends = (" ".join(end) for count in (1, 2, 3, 8) for end in (words[:count], words[-count:]))
        texts = [*(end if isinstance(text, str) else (end, end) for end in dict.fromkeys(ends)), text]
        own = torch.cat([self._alone(each) for each in texts]).float()
        while self._batchings:
            found = self._batched(texts, *self._batchings[0]).float().cpu()
            if (found - own).abs().max() <= rounding * own.abs().max():
                break
            del self._batchings[0]
        self._tried = True

    def _alone(self, text: Input) -> Any:
        options = self.pipeline._preprocess_params | self.encoded([text])[1]
        return self.pipeline.forward(self.pipeline.preprocess(as_given(text), **options))["logits"]

    def _batched(self, texts: Sequence[Input], tokens: int, padding: int) -> Any:
        import torch

        order = np.argsort([_length(text) for text in texts], kind="stable")
        parts = np.array_split(order, -(-len(texts) // _TOKENISED))
        network, device = self.pipeline.model, self.pipeline.device
        places, logits = [], []
        with ThreadPoolExecutor(1) as tokenising:
            ready = tokenising.map(
                lambda part: self._padded([texts[at] for at in part], tokens, padding), parts
            )
            for part, batches in zip(parts, ready, strict=True):
                for rows, arrays in batches:
                    inputs = {key: send(torch.from_numpy(each), device) for key, each in arrays.items()}
                    logits.append(network(**inputs, **self._options)["logits"].clone())
                    places.append(part[rows])
        return torch.cat(logits)[send(torch.from_numpy(np.concatenate(places).argsort()), device)]

    def _padded(
        self, texts: Sequence[Input], tokens: int, padding: int
    ) -> list[tuple[list[int], dict[str, Array]]]:
        """For each call of the network: which of the texts it has, and its inputs."""
        encoded = self.encoded(texts)[0]
        lengths = list(map(len, encoded["input_ids"]))
        used = np.arange(max(lengths)) < np.array(lengths)[:, None]
        arrays = {
            key: np.full(used.shape, self._pad if key == "input_ids" else 0, np.int64) for key in encoded
        }
        for key, array in arrays.items():
            array[used] = np.fromiter(chain.from_iterable(encoded[key]), np.int64)
        return [
            (rows, {key: array[rows, : lengths[rows[-1]]] for key, array in arrays.items()})
            for rows in sub_batches(lengths, tokens, padding)
        ]


def _length(text: Input) -> int:
    return len("".join(text) if isinstance(text, tuple) else text)


def position_limit(network: Any) -> int | None:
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


def sub_batches(lengths: list[int], tokens: int, padding: int) -> Iterator[list[int]]:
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
