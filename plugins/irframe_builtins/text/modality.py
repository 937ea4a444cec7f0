"""Text as a modality: its defaults and presets."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

from irframe import Context, Modality, Space, Spec
from irframe.errors import InputError, brief
from irframe_builtins._recipes import CONTRIBUTIONS, wants_contributions


@attrs.frozen(kw_only=True)
class Text(Modality):
    """A text, as a string.

    frozen: what is never removed, as the text's own words or as (start, end) offsets.
    offsets: give a function texts that know which spans were `removed`, and can `locate` the rest.
    """

    takes = "a str"
    slots = ("tokeniser",)
    defaults: ClassVar = {**CONTRIBUTIONS, "tokeniser": "punctuated"}
    presets: ClassVar = {
        "lime": {
            "tokeniser": "words:bag=true",
            "sampler": "masks:sizes=uniform,width=0.25",
            "surrogate": "ols:pairs=0",
            "samples": 5000,
            "top": 10,
        },
        **Modality.presets,
    }
    records = tuple(f"irframe_builtins.text.records:{name}" for name in ("Text", "Token", "Phrases"))
    view = "irframe_builtins.text.view:TextView"

    frozen: tuple[str | tuple[int, int], ...] | None = None
    offsets: bool | None = None

    @classmethod
    def recognises(cls, given: Any) -> bool:
        return isinstance(given, str)

    @classmethod
    def example(cls) -> tuple[Any, Any, Any]:
        return lambda texts: [len(text) for text in texts], "not bad at all", None

    def defaults_for(self, spec: Spec) -> Mapping[str, Any]:
        return self.defaults if wants_contributions(spec) else {**Modality.defaults, "tokeniser": "words"}

    def open(self, instance: Any, context: Context) -> Space:
        from irframe_builtins.text.frozen import frozen_spans
        from irframe_builtins.text.offsets import OffsetsSpace
        from irframe_builtins.text.prompts import PromptSpace
        from irframe_builtins.text.space import TextSpace

        if not isinstance(instance, str):
            raise InputError(f"Cannot explain {brief(instance, 80)} as a text, which is a str.")
        text, adapter = str(instance), context.adapter
        reads = adapter.reads if adapter.knows_reach else None
        prompt = adapter.outputs == "responses" or context.spec.tokeniser.name == "nested"
        kind = OffsetsSpace if self.offsets else PromptSpace if prompt else TextSpace
        return kind(text, context.spec.tokeniser, reads, frozen_spans(self.frozen or (), text))
