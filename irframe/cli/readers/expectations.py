"""What a fitted model tells of the table that it was fitted on."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from irframe.cli.readers.words import Vocabulary
from irframe.models.model import Model


class Expectations:
    """`names` and `width` are those of its columns, and `categories` their text values, where it keeps them."""

    def __init__(self, model: Any) -> None:
        self.adapter = None if model is None else Model(model).adapter
        fitted = getattr(self.adapter, "model", None)
        self.names: list[Hashable] = list(getattr(self.adapter, "columns", None) or ())
        self.width: int | None = getattr(fitted, "n_features_in_", None)
        classes = getattr(self.adapter, "classes", None)
        self.classes = set() if classes is None else set(map(str, classes))
        self.categories = {
            name: Vocabulary(words)
            for name, levels in _categories(fitted, self.names)
            if (words := [level for level in levels if isinstance(level, str)])
        }
        self.underscores = type(fitted).__module__.startswith("lightgbm")
        """Whether the model put underscores for the spaces in its names, as LightGBM does."""


def _categories(estimator: Any, names: Sequence[Any]) -> Iterator[tuple[Hashable, Any]]:
    """The levels that each encoder in a pipeline has for a column. `names` are the columns that reach it."""
    names = list(getattr(estimator, "feature_names_in_", names))
    levels = getattr(estimator, "categories_", ())
    if len(levels) == len(names):
        yield from zip(names, levels, strict=True)
    for _, step in getattr(estimator, "steps", ()):
        yield from _categories(step, names)
    for _, transformer, columns in getattr(estimator, "transformers_", ()):
        yield from _categories(transformer, columns if isinstance(columns, list) else [])
    if hasattr(estimator, "best_estimator_"):
        yield from _categories(estimator.best_estimator_, names)
