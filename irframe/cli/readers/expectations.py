"""What a fitted model tells of the table that it was fitted on."""

from collections.abc import Hashable
from typing import Any

from irframe.cli.readers.words import Vocabulary
from irframe.models.adapter import Adapter
from irframe.models.recognition import adapt


class Expectations:
    """`names` and `width` are those of its columns, and `categories` their text values, where it keeps them."""

    def __init__(self, model: Any) -> None:
        self.adapter = None if model is None else adapt(model)
        known = self.adapter or Adapter(None)
        self.names: list[Hashable] = list(known.columns or ())
        self.width, self.underscores = known.column_count, known.underscores
        self.classes = set() if known.classes is None else set(map(str, known.classes))
        self.categories = {
            name: Vocabulary(words)
            for name, levels in known.categories().items()
            if (words := [level for level in levels if isinstance(level, str)])
        }
