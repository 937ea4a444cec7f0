"""Telling which modality an instance has, and making its space."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

from irframe.composition.spec import Spec
from irframe.errors import InputError, brief
from irframe.modalities.image.space import ImageSpace
from irframe.modalities.space import Space
from irframe.modalities.text.space import TextSpace


class Spaces:
    """Data means a table, a string means text, and anything else is an image."""

    def __init__(
        self,
        spec: Spec,
        data: Any = None,
        columns: Sequence[Hashable] | None = None,
        reads: Callable[[str], int | None] | None = None,
    ) -> None:
        """`columns` and `reads` are what the model's adapter knows."""
        self.spec, self.reads = spec, reads
        self.resolved: dict[str, Spec] = {}
        self.table: Callable[[Any], Space] | None = None
        if data is not None:
            from irframe.modalities.table.space import TableSpaces  # pandas is slow to import

            self.table = TableSpaces(data, self.spec_for("table"), columns)
        elif spec.modalities == ("table",):
            raise InputError(
                "This spec explains a table, which needs its reference rows. Pass them as data=."
            )

    def spec_for(self, modality: str) -> Spec:
        if modality not in self.resolved:
            self.resolved[modality] = self.spec.resolve(modality)
        return self.resolved[modality]

    def open(self, instance: Any) -> tuple[Space, Spec]:
        """An instance's space, and the spec with its modality's defaults."""
        if self.table:
            return self.table(instance), self.spec_for("table")
        if isinstance(instance, str):
            spec = self.spec_for("text")
            assert spec.tokeniser
            text = str(instance)
            return TextSpace(text, spec.tokeniser, self.reads), spec
        if isinstance(instance, PathLike | bytes):
            raise InputError(
                f"Cannot explain {brief(instance, 80)}. Pass the image or the text itself, not its file."
            )
        spec = self.spec_for("image")
        return ImageSpace(instance, spec), spec

    def split(self, instances: Any) -> Iterator[Any]:
        """The instances of a table, a stack of images or any other iterable, one by one."""
        try:
            if self.table:
                from irframe.modalities.table.rows import split_rows

                return split_rows(instances)
            if isinstance(instances, str | Mapping) or hasattr(instances, "columns"):
                raise TypeError
            items: Iterator[Any] = iter(instances)
            return items
        except TypeError:
            raise InputError(
                f"Expected several instances, such as a list of texts or images, or a table with data=; "
                f"not {brief(instances, 80)}."
            ) from None
