"""Checking what a model returns, and turning it into one matrix of floats."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from irframe.api.arrays import Bools, Floats
from irframe.errors import SEE_RECIPES, ModelError, brief

_LARGEST = 1e140  # sums of squares must stay finite
_FINDINGS = {"box", "boxes", "mask", "masks", "entity", "entity_group"}  # keys of what is no class's score
_EMBEDDING = 64  # outputs
_SUM_TOLERANCE = 0.01  # a softmax in bfloat16 is off by this much


def named_columns(raw: Any) -> tuple[Any, list[Any] | None]:
    """Outputs that carry their own class names, as a frame or a pipeline's scores do: the numbers and the names."""
    if isinstance(raw, np.ndarray):
        return raw, None
    raw = getattr(raw, "logits", raw)
    if hasattr(raw, "detach"):
        raw = raw.detach().cpu()
        return (raw.double() if raw.is_floating_point() else raw).numpy(), None
    if hasattr(_first(raw), "detach"):
        return [named_columns(each)[0] for each in raw], None
    if hasattr(raw, "columns"):
        return raw.to_numpy(), list(raw.columns)
    first = _first(_first(raw)) if isinstance(_first(raw), list) else _first(raw)
    if isinstance(first, Mapping):
        if keys := sorted(_FINDINGS.intersection(first)):
            raise ModelError(
                f"The model returns findings, each with its {keys[0]!r}, and not one score for each input. "
                f"Pass a function that picks one. {SEE_RECIPES}"
            )
        try:
            scores = [{entry["label"]: entry["score"] for entry in row} for row in raw]
            names = sorted(scores[0])
            return [[row[name] for name in names] for row in scores], names
        except (KeyError, TypeError):
            raise ModelError(
                "The model must score every label for every input. Call a pipeline with top_k=None."
            ) from None
    return raw, None


def from_labels(raw: Any, classes: Sequence[Any]) -> Bools | None:
    """(n, c) flags, if the outputs are one class for each input: its name or, where that is clear, its position."""
    if not isinstance(raw, list | tuple) and not hasattr(raw, "__array__"):
        return None
    labels = np.asarray(raw, None if hasattr(raw, "dtype") else object)
    if labels.shape[1:] not in ((), (1,)) or not labels.ndim:
        return None
    column: dict[Any, int] = {}
    for place, name in enumerate(classes):  # names from the command line are all text
        column[name] = column[int(name) if re.fullmatch(r"-?\d+", str(name)) else name] = place
    if all(column.get(place, place) == place for place in range(len(classes))):
        column |= {place: place for place in range(len(classes))}
    places = [column.get(each) if isinstance(each, Hashable) else None for each in labels.ravel().tolist()]
    return None if None in places else np.array(places)[:, None] == np.arange(len(classes))


def as_matrix(raw: Any, count: int, shown: Callable[[int], str]) -> Floats:
    """(count, c) finite floats. `shown` describes the input at a position, for errors."""
    try:
        given = np.asarray(raw.toarray() if hasattr(raw, "toarray") else raw)
        if count == 1 and given.ndim < 2 and given.size and given.dtype != object:
            given = given.reshape(1, -1)  # squeeze() drops the axis of a batch of one
        if given.dtype.kind in "SUTcMmV" or given.ndim == 0:
            raise TypeError
        matrix = given.astype(float)
    except (TypeError, ValueError):
        raise ModelError(
            f"The model must return numbers, of shape (n,) or (n, c), not {brief(raw)}. If those are class labels, "
            f"name them all in classes=. {SEE_RECIPES} Its batch began with {shown(0)}."
        ).quoting(brief(raw)) from None
    matrix = matrix[..., 0] if matrix.shape[2:] == (1,) else matrix  # as a forecast of one channel is
    if matrix.ndim > 2 or len(matrix) != count or not matrix.size:
        raise ModelError(
            f"For {count:,} inputs the model returned shape {matrix.shape}, not ({count},) or ({count}, c). "
            + f"Pass a function that picks one score. {SEE_RECIPES} " * (matrix.ndim > 2 or not matrix.size)
            + f"Its batch began with {shown(0)}."
        )
    matrix = matrix.reshape(count, -1)
    if not np.abs(matrix).max() < _LARGEST:
        index = int(np.argmin((np.abs(matrix) < _LARGEST).all(axis=1)))
        what = (
            "a number too large to fit a surrogate to"
            if np.isfinite(matrix[index]).all()
            else "NaN or infinity"
        )
        raise ModelError(
            f"The model returned {what}, {brief(matrix[index].tolist(), 80)}, for {shown(index)}."
        )
    return matrix


def independent(matrix: Floats) -> bool:
    """Whether the outputs are several numbers in 0..1 that do not sum to 1, as the chances of separate labels are."""
    return bool(matrix.shape[1] > 1 and _off_sum(matrix).any() and matrix.min() >= 0 and matrix.max() <= 1)


def unlike_probabilities(matrix: Floats) -> bool:
    return bool(matrix.shape[1] > 1 and (_off_sum(matrix).any() or matrix.min() < -1e-6))


def interpreted(
    matrix: Floats, kind: str | None, shown: Callable[[int], str], multilabel: bool = False
) -> Floats:
    """Probabilities from logits; other outputs as they are, once it is clear what they are."""
    if kind == "logits":
        if matrix.shape[1] == 1 or multilabel:
            return np.exp(-np.logaddexp(0, -matrix))
        powers: Floats = np.exp(matrix - matrix.max(axis=1, keepdims=True))
        powers /= powers.sum(axis=1, keepdims=True)
        return powers
    if kind not in ("values", "scores") and matrix.shape[1] > 1 and not multilabel:
        wrong = _off_sum(matrix)
        if wrong.any() or matrix.min() < -1e-6:
            index = int(np.argmax(wrong | (matrix < -1e-6).any(axis=1)))
            raise ModelError(
                f"The model's {matrix.shape[1]} outputs are not probabilities that sum to 1. Pass outputs='logits' "
                f"to have a softmax applied, or outputs='values' to explain them as they are. "
                + f"{SEE_RECIPES} " * (matrix.shape[1] >= _EMBEDDING)
                + f"It returned {brief(matrix[index].round(4).tolist(), 80)} for {shown(index)}."
            )
    return matrix


def _off_sum(matrix: Floats) -> Bools:
    return np.abs(matrix @ np.ones(matrix.shape[1]) - 1) > _SUM_TOLERANCE


def _first(items: Any) -> Any:
    return items[0] if isinstance(items, list) and items else None
