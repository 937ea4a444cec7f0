"""Joining words that act as one, such as "not bad", into a phrase."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np

from irframe import Concept, Effect, Explanation, Floats, Trace
from irframe.report.wording import relation
from irframe_builtins.text.records import Phrases, Text, Token

_BETWEEN = 1  # words that may stand between two that act together, as in "not very good"
_STRONG = 0.5  # of the larger of their own weights
_LEAST = 0.1  # of the largest weight of all


def find(trace: Trace) -> Phrases | None:
    """Only contributions add up to what a phrase does. Words that cancel out stay apart."""
    e, count = trace.explanation, len(trace.concepts)
    if not e.anchored or not e.interactions:
        return None
    tokens = [cast(Token, trace.concepts.record(index)) for index in range(count)]
    order = np.array(sorted(range(count), key=lambda index: tokens[index].spans))
    spans, text = [tokens[index].spans for index in order], cast(Text, e.subject).text
    weights, joins = trace.fit.weights[order], np.zeros(count, bool)  # whether each word joins the next
    for first, last in _together(e, {each: place for place, each in enumerate(spans)}, weights):
        joins[first:last] = all(
            len(each) == 1 and " " not in text[slice(*each[0])] for each in spans[first : last + 1]
        )
    phrases = []
    for run in np.split(np.arange(count), np.flatnonzero(~joins[:-1]) + 1):
        if len(run) > 1 and abs(weights[run].sum()) >= _STRONG * np.abs(weights[run]).max():
            span, (weight, error) = (spans[run[0]][0][0], spans[run[-1]][0][1]), trace.total(order[run])
            phrases.append(
                Effect(label=text[slice(*span)], weight=weight, stderr=error, concept=Token((span,)))
            )
    return Phrases(phrases) if phrases else None


def _together(e: Explanation, places: Mapping[Any, int], weights: Floats) -> Iterator[tuple[int, int]]:
    """The first and last of some words that need each other. Two of which either is enough do not."""
    sizes = np.abs(weights)

    def placed(concepts: Sequence[Concept]) -> list[int]:
        return sorted(places[cast(Token, concept).spans] for concept in concepts)

    for pair in e.interactions:
        first, last = placed(pair.concepts)
        strong = abs(pair.weight) >= max(_STRONG * sizes[[first, last]].max(), _LEAST * sizes.max())
        if (
            last - first <= _BETWEEN + 1
            and strong
            and pair.significant
            and relation(pair) not in ("either", "overlap")
        ):
            yield first, last
    # Only a few pairs are reported, so a longer phrase shows as a term of the fit that its words share evenly.
    for term in e.formula.terms if e.formula else ():
        run = placed(term.concepts)
        shares = weights[run] * np.sign(term.weight)
        unbroken = not term.any and run[-1] - run[0] + 1 == len(run) > 2
        if unbroken and shares.min() >= max(_STRONG * shares.max(), _LEAST * sizes.max()):
            yield run[0], run[-1]
