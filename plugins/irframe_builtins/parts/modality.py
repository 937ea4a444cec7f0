"""Several inputs as a modality: their recognition, settings and defaults."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs

from irframe import Context, Files, Modality, Space, Spec
from irframe.errors import SpecError
from irframe_builtins._recipes import CONTRIBUTIONS, wants_contributions
from irframe_builtins.parts.shapes import is_input, is_stacked

_UNBIASED = {"sampler": "mixtures", "surrogate": "shapley"}
_EXACT, _QUERIES_EACH = (
    10,
    16,
)  # the concepts whose masks are all tried, and what each of more needs for `_UNBIASED`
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
    suffixes = (".json", ".jsonl")

    frozen: tuple[str | int | tuple[str | int, ...], ...] | None = None
    parts: dict[str, dict[str, Any]] | None = None

    @classmethod
    def recognises(cls, given: Any) -> bool:
        """Numbers alone are a row, and a list of dicts holds rows or messages."""
        members = given.values() if isinstance(given, Mapping) else given
        return isinstance(given, Mapping | list | tuple) and any(map(is_input, members))

    @classmethod
    def example(cls) -> tuple[Any, Any, Any]:
        def shared_words(batch: dict[str, list[str]]) -> list[int]:
            pairs = zip(batch["query"], batch["passage"], strict=True)
            return [len(set(query.split()) & set(passage.split())) for query, passage in pairs]

        return shared_words, {"query": "red wine", "passage": "a glass of red"}, None

    @classmethod
    def read(cls, path: Path, files: Files) -> Sequence[Any]:
        from irframe_builtins.parts.files import Instances, read_saved

        return Instances(read_saved(path, files), path.parent, files)

    @classmethod
    def read_data(cls, path: Path, instance: Any, files: Files) -> Any:
        from irframe_builtins.parts.files import read_references

        return read_references(path, instance, files)

    def defaults_for(self, spec: Spec) -> Mapping[str, Any]:
        if any(_unbiased(spec)):
            return Mixed.defaults
        return self.defaults if wants_contributions(spec) else Modality.defaults

    def check(self, spec: Spec) -> None:
        if (self.needs_data or any(_unbiased(spec))) and not all(_unbiased(spec)):
            raise SpecError(
                "For several inputs, the sampler 'mixtures' and the surrogate 'shapley' go only with each other, and "
                "data= needs them. Leave sampler= and surrogate= out."
            )
        if spec.tokeniser and (spec.segmenter or spec.occluder):
            raise SpecError(
                "A tokeniser, which is for text, and a segmenter or an occluder, which are for images, do not go "
                "together. For several inputs, give one to its part: parts={'caption': {'tokeniser': 'words'}}."
            )

    def prepare(self, context: Context) -> Any:
        if context.data is not None:
            raise SpecError(
                "Several inputs with data= are the modality 'mixed'. Name that, or leave modality= out."
            )

    def open(self, instance: Any, context: Context) -> Space:
        from irframe_builtins.parts.mixed import MOST_QUERIES, MixedSpace
        from irframe_builtins.parts.opening import open_members, parts_of
        from irframe_builtins.parts.space import PartsSpace

        spec, form = context.spec, parts_of(instance)[1]
        members = open_members(instance, spec, context.adapter, {}, self.frozen or ())
        if spec.surrogate.name == _UNBIASED["surrogate"]:
            return MixedSpace(members, form, spec)
        space = PartsSpace(members, form)
        # A fit to few masks can misjudge how parts act together, and so their totals, by more than its noise shows.
        affordable = (
            _EXACT < len(space) <= (spec.samples or spec.max_queries or MOST_QUERIES) // _QUERIES_EACH
        )
        if affordable and sum(bool(member.varied) for member in members) > 1:
            space.recipe = _UNBIASED
        return space


@attrs.frozen(kw_only=True)
class Mixed(Parts):
    """Several inputs in a dict or a list, with the reference data of some in a like one, as `data`.

    frozen: what never varies: a part, a column, some words of a text, (part, column or words) or (part, start, end).
    parts: for any part, settings of its own modality.
    """

    takes = (
        "a dict or a list of inputs, with the reference data of its rows or windows in a like one as data="
    )
    plural = "several inputs with data"
    points = "rows"
    needs_data = True
    defaults: ClassVar = CONTRIBUTIONS | _UNBIASED
    presets: ClassVar = {}

    @classmethod
    def recognises(cls, given: Any) -> bool:
        if isinstance(given, Mapping):
            return any(map(is_stacked, given.values()))
        return isinstance(given, list | tuple) and any(
            hasattr(each, "shape") and is_stacked(each) for each in given
        )

    @classmethod
    def suits(cls, instance: Any, data: Any) -> bool:
        """A list of arrays may as well hold windows, but then the instance is one array."""
        return isinstance(data, Mapping) or isinstance(instance, Mapping | list | tuple)

    @classmethod
    def example(cls) -> tuple[Any, Any, Any]:
        def risk(batch: dict[str, Any]) -> Any:
            return batch["row"].sum(axis=1) + ["late" in note for note in batch["note"]]

        return risk, {"row": [3, 1], "note": "paid late twice"}, {"row": [[0, 0], [1, 2], [2, 1], [3, 5]]}

    def defaults_for(self, spec: Spec) -> Mapping[str, Any]:
        return self.defaults

    def prepare(self, context: Context) -> Any:
        from irframe_builtins.parts.references import References

        return References(context.data, context.spec, context.adapter)

    def open(self, instance: Any, context: Context) -> Space:
        space: Space = context.data.open(instance, context.spec)
        return space

    def split(self, instances: Any) -> Iterator[Any]:
        from irframe_builtins.parts.references import one_of_each

        return one_of_each(instances) if isinstance(instances, Mapping) else super().split(instances)


def _unbiased(spec: Spec) -> list[bool]:
    """Whether each of those components that is named is the one that estimates the model's own Shapley values."""
    return [choice.name == name for slot, name in _UNBIASED.items() if (choice := getattr(spec, slot))]
