"""Joining words that act as one, such as "not bad", into a phrase."""

from typing import cast

import numpy as np

from irframe import Effect, Trace
from irframe.report.wording import relation
from irframe_builtins.text.records import Phrases, Text, Token

_BETWEEN = 1  # words that may stand between two that act together, as in "not very good"
_STRONG = 0.5  # of the larger of their own weights
_LEAST = 0.1  # of the largest weight of all


def find(trace: Trace) -> Phrases | None:
    """Only contributions add up to what a phrase does. Two words of which either is enough are no phrase."""
    e, count = trace.explanation, len(trace.concepts)
    if not e.anchored or not e.interactions:
        return None
    tokens = [cast(Token, trace.concepts.record(index)) for index in range(count)]
    order = sorted(range(count), key=lambda index: tokens[index].spans)
    places = {tokens[index]: place for place, index in enumerate(order)}
    text, sizes = cast(Text, e.subject).text, np.abs(trace.fit.weights[order])
    joins = np.zeros(count, bool)  # each word to the next
    for pair in e.interactions:
        first, last = sorted(places[cast(Token, concept)] for concept in pair.concepts)
        words = [tokens[index].spans for index in order[first : last + 1]]
        if last - first > _BETWEEN + 1 or any(
            len(spans) > 1 or " " in text[slice(*spans[0])] for spans in words
        ):
            continue
        least = max(_STRONG * sizes[[first, last]].max(), _LEAST * sizes.max())
        if pair.significant and abs(pair.weight) >= least and relation(pair) not in ("either", "overlap"):
            joins[first:last] = True
    phrases = []
    for members in np.split(np.array(order), np.flatnonzero(~joins[:-1]) + 1):
        own = trace.fit.weights[members]
        if (
            len(members) > 1 and abs(own.sum()) >= _STRONG * np.abs(own).max()
        ):  # words that cancel out stay apart
            span = tokens[members[0]].spans[0][0], tokens[members[-1]].spans[0][1]
            weight, error = trace.total(members)
            phrases.append(
                Effect(label=text[slice(*span)], weight=weight, stderr=error, concept=Token((span,)))
            )
    return Phrases(phrases) if phrases else None
