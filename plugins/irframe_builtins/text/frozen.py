"""`frozen=` in a text: the stretches that are never removed."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from irframe.errors import InputError, SpecError, brief

Span: TypeAlias = tuple[int, int]

_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)


def occurrences(words: str, text: str, within: bool = True) -> list[Span]:
    """Wherever they stand as whole words or, in a text that has them only `within` others, there."""
    exact = re.escape(words)
    whole = r"(?<!\w)" * bool(re.match(r"\w", words)) + exact + r"(?!\w)" * bool(re.search(r"\w\Z", words))
    found = list(re.finditer(whole, text)) or (re.finditer(exact, text) if within else [])
    return [match.span() for match in found if match[0].strip()]


def frozen_spans(entries: Iterable[Any], text: str) -> list[Span]:
    """Each entry is some of the text's own words, or (start, end) offsets."""
    spans: list[Span] = []
    for entry in entries:
        match entry:
            case str() if found := occurrences(entry, text):
                spans += found
            case str():
                raise InputError(f"In frozen=: the text {brief(text, 80)} does not hold {brief(entry, 80)}.")
            case (int(start), int(end)) if 0 <= start < end <= len(text):
                spans.append((start, end))
            case (int(), int()):
                raise InputError(f"In frozen=: {entry} is no span of a text of {len(text):,} characters.")
            case _:
                raise SpecError(
                    f"For a text, frozen= lists its own words or (start, end) offsets, as in "
                    f"frozen=['Dear Sir', (0, 12)]; not {brief(entry)}."
                )
    return sorted(set(spans))


def outside(tokens: list[tuple[Span, ...]], frozen: Sequence[Span], text: str) -> list[tuple[Span, ...]]:
    """What is left of the tokens without the frozen spans."""
    free = np.ones(len(text), bool)
    for start, end in frozen:
        free[start:end] = False

    def left(start: int, end: int) -> Iterable[Span]:
        if free[start:end].all():
            return [(start, end)]
        edges = start + np.flatnonzero(np.diff(free[start:end], prepend=False, append=False))
        runs = (_TRIMMED.search(text, *run) for run in edges.reshape(-1, 2).tolist())
        return [run.span() for run in runs if run]

    return [rest for token in tokens if (rest := tuple(each for span in token for each in left(*span)))]
