"""Several inputs as a modality: their recognition, settings and defaults."""

from collections.abc import Mapping
from numbers import Number
from typing import Any, ClassVar

import attrs

from irframe import Context, Modality, Space, Spec
from irframe.errors import SpecError
from irframe_builtins._recipes import CONTRIBUTIONS, wants_contributions

_RECORDS = ("Parts", "InPart", "Totals", "Items", "Item", "Constant")


@attrs.frozen(kw_only=True)
class Parts(Modality):
    """Several inputs in a dict or a list. Each is a list of strings, or of any modality that needs no reference data.

    frozen: what never varies: a part, some words of a text, (part, words or position) or (part, start, end).
    parts: for any part, settings of its own modality.
    """

    takes = "a dict or a list of inputs, such as texts and images"
    plural = "several inputs"
    slots = ("tokeniser", "segmenter", "occluder")
    generic = True
    defaults: ClassVar = CONTRIBUTIONS
    records = tuple(f"irframe_builtins.parts.records:{name}" for name in _RECORDS)
    view = "irframe_builtins.parts.view:PartsView"

    frozen: tuple[str | int | tuple[str | int, ...], ...] | None = None
    parts: dict[str, dict[str, Any]] | None = None

    @classmethod
    def recognises(cls, given: Any) -> bool:
        """Numbers alone are a row, and a list of dicts holds rows or messages."""
        members = given.values() if isinstance(given, Mapping) else given
        return isinstance(given, Mapping | list | tuple) and any(map(_is_input, members))

    @classmethod
    def example(cls) -> tuple[Any, Any, Any]:
        def shared_words(batch: dict[str, list[str]]) -> list[int]:
            pairs = zip(batch["query"], batch["passage"], strict=True)
            return [len(set(query.split()) & set(passage.split())) for query, passage in pairs]

        return shared_words, {"query": "red wine", "passage": "a glass of red"}, None

    def defaults_for(self, spec: Spec) -> Mapping[str, Any]:
        return self.defaults if wants_contributions(spec) else Modality.defaults

    def check(self, spec: Spec) -> None:
        if spec.tokeniser and (spec.segmenter or spec.occluder):
            raise SpecError(
                "A tokeniser, which is for text, and a segmenter or an occluder, which are for images, do not go "
                "together. For several inputs, give one to its part: parts={'caption': {'tokeniser': 'words'}}."
            )

    def open(self, instance: Any, context: Context) -> Space:
        from irframe_builtins.parts.opening import open_members, parts_of
        from irframe_builtins.parts.space import PartsSpace

        members = open_members(instance, context.spec, context.adapter, {}, self.frozen or ())
        return PartsSpace(members, parts_of(instance)[1])


def _is_input(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(each, str) for each in value)
    return value is not None and not isinstance(value, Number | Mapping)
