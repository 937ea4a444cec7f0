"""A text cut into shaded and plain pieces, in its original layout."""

import re
from typing import NamedTuple

import numpy as np

from irframe import Explanation
from irframe.report import wording
from irframe.report.safety import printable
from irframe_builtins.text import names
from irframe_builtins.text.records import Text, Token

GAP = " [...] "
_CONTEXT = 60  # characters kept on each side of a reason, when a text is too long to show
_LARGE = 0.4  # of the largest weight
_LINE = 30  # a line break takes the room of this many characters


class Piece(NamedTuple):
    text: str
    weight: float = 0.0
    strength: float = 0.0
    """The weight's size as a share of the largest."""
    signed: bool = True
    """Whether its sign follows it. Of a phrase that is cut into words, only the last has it."""
    number: str = ""
    """Which of several equal words it is."""
    clear: bool = True
    """Whether it is a reason. Otherwise it is as large as one, but its interval reaches zero."""


def pieces(explanation: Explanation, characters: int, marks: int) -> list[Piece]:
    """At most about `characters` of the text, around its main reasons, with at most `marks` spans shaded."""
    assert isinstance(explanation.subject, Text)
    text, found = explanation.subject.text, wording.reasons(explanation)
    clear, largest = len(found), max((abs(effect.weight) for effect in explanation.effects), default=0)
    reasons = set(map(id, found))
    found += [
        each
        for each in explanation.effects
        if id(each) not in reasons and abs(each.weight) > _LARGE * largest
    ]
    # Every reason's first occurrence comes before any second, so that a common word cannot crowd out the rest.
    spans = sorted(
        (occurrence, rank, start, end)
        for rank, effect in enumerate(found)
        if isinstance(effect.concept, Token)
        for occurrence, (start, end) in enumerate(effect.concept.spans[:marks])
    )[:marks]
    hidden, plain = -2, -1
    owners, costs, room = np.full(len(text), hidden), np.ones(len(text), int), characters
    costs[[each.start() for each in re.finditer("\n", text)]] = _LINE
    wanted = [(max(0, start - more), end + more) for *_, start, end in spans for more in (0, _CONTEXT)]
    for start, end in [*wanted, (0, len(text))]:
        fresh = start + np.flatnonzero(owners[start:end] == hidden)
        fresh = fresh[costs[fresh].cumsum() <= room]
        owners[fresh], room = plain, room - costs[fresh].sum()
    for _, rank, start, end in spans:
        owners[start:end][owners[start:end] == plain] = rank
    starts = np.flatnonzero(np.diff(owners, prepend=hidden - 1)).tolist()
    cut = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        owner = owners[start]
        words = GAP if owner == hidden else printable(text[start:end].replace("\r\n", "\n"), keep="\n\t")
        weight = found[owner].weight if owner >= 0 else 0.0
        number = names.split(found[owner].label, text)[1][:-2] if owner >= 0 else ""
        cut.append(Piece(words, weight, abs(weight) / (largest or 1), number=number, clear=owner < clear))
    return cut


def key(cut: list[Piece]) -> str:
    notes = [
        "A small number says which of several equal words it is."
        * any(each.number and each.clear for each in cut),
        "Shading without an arrow is uncertain." * any(not each.clear for each in cut),
    ]
    return " ".join(filter(None, notes))


def paragraphs(cut: list[Piece]) -> list[list[Piece]]:
    """The pieces of each line. A line takes its own direction, from its first letter."""
    lines: list[list[Piece]] = [[]]
    for piece in cut:
        for place, part in enumerate(piece.text.split("\n")):
            lines += [[]] if place else []
            lines[-1] += [piece._replace(text=part)] if part else []
    return lines
