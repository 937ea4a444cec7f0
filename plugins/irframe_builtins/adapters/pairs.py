"""Pairs of texts for a transformers pipeline, such as a query and a passage."""

from collections.abc import Mapping
from typing import Any

from irframe import Adapter
from irframe.errors import InputError, brief
from irframe_builtins.adapters.texts import Input, TextBatcher
from irframe_builtins.parts.batches import PartsBatch


def texts_of(batch: PartsBatch) -> list[Input]:
    ordered = batch.batches[:: _step(list(batch.keys))]
    return list(zip(*ordered, strict=True)) if ordered[1:] else list(ordered[0])


def checked_texts(instance: Any, pipeline: str) -> list[str]:
    texts = list(instance.values() if isinstance(instance, Mapping) else instance)
    if len(texts) > 2 or not all(isinstance(text, str) for text in texts):
        raise InputError(
            f"The pipeline {pipeline} classifies one input or a pair of texts, not {brief(instance, 80)}. "
            "For several instances use explain_many, or else pass a function that calls the pipeline."
        )
    return texts


def readers(instance: Any, texts: list[str], batcher: TextBatcher) -> list[Adapter]:
    """How much the pipeline reads of each text depends on the other's length."""
    step = _step(list(instance) if isinstance(instance, Mapping) else [])
    first, *second = texts = texts[::step]
    whole = batcher.pipeline.tokenizer(first, *second, verbose=False).sequence_ids()
    kept = batcher.encoded([(first, *second) if second else first])[0].encodings[0]
    ends: list[int | None] = []
    for side in range(len(texts)):
        read = [end for (_, end), of in zip(kept.offsets, kept.sequence_ids, strict=True) if of == side]
        ends.append(None if len(read) == whole.count(side) else max(read, default=0))
    return [_Reader(end) for end in ends[::step]]


def _step(keys: list[Any]) -> int:
    """Texts are taken in their order, unless they have the pipeline's own names."""
    return -1 if keys == ["text_pair", "text"] else 1


class _Reader(Adapter):
    knows_reach = True

    def __init__(self, end: int | None) -> None:
        self._end = end

    def reads(self, text: str) -> int | None:
        return self._end
