"""What the views show of a text: the text itself, with its reasons shaded."""

from functools import cached_property
from typing import TYPE_CHECKING, cast

import rich.text
from msgspec.structs import replace

from irframe import Concept, Counterfactual, Effect, Explanation
from irframe.report import wording
from irframe.report.safety import name, quoted
from irframe.report.style import LOWERS, RAISES
from irframe.report.view import Change, View
from irframe_builtins._joined import with_effects
from irframe_builtins.text import names, passages
from irframe_builtins.text.records import Phrases, Text, Token

if TYPE_CHECKING:
    from irframe.report.sheet import Sheet

_CONTEXT = 30  # characters on each side of a change


class TextView(View):
    topics = "word"

    def __init__(self, explanation: Explanation) -> None:
        super().__init__(explanation)
        masked = explanation.spec.tokeniser and explanation.spec.tokeniser.options.get("mask")
        self.absent = f"words {'masked' if masked else 'removed'}"
        self.against = (
            f"keeping that text moves the {{}}, compared with {'masking' if masked else 'removing'} it"
        )
        self._text = cast(Text, explanation.subject).text
        spans = (cast(Token, effect.concept).spans[0] for effect in explanation.effects)
        self.noun = "phrase" if all(" " in self._text[start:end] for start, end in spans) else "word"

    @cached_property
    def told(self) -> Explanation:
        """A phrase stands in place of its words, and each of several equal words says which it is."""
        e = self.explanation
        phrases = e.details.effects if isinstance(e.details, Phrases) else []
        spans = [cast(Token, phrase.concept).spans[0] for phrase in phrases]

        def free(concept: Concept) -> bool:
            return not any(start <= cast(Token, concept).spans[0][0] < end for start, end in spans)

        joined = with_effects(e, [effect for effect in e.effects if free(effect.concept)] + phrases, id)
        warnings = e.warnings
        for tie in e.ties:  # a warning lists the first few
            listed = [e.effects[rank - 1] for rank in tie.ranks[:6]]
            old, new = "; ".join(each.label for each in listed), "; ".join(self.labels(listed))
            warnings = [
                warning.replace(f": {old}", f": {new}") if "tied" in warning else warning
                for warning in warnings
            ]
        return replace(
            joined,
            warnings=warnings,
            effects=[replace(each, label=self._named(each.label, each.concept)) for each in joined.effects],
            interactions=[
                replace(pair, labels=tuple(map(self._named, pair.labels, pair.concepts)))
                for pair in e.interactions
                if all(map(free, pair.concepts))
            ],
        )

    def labels(self, effects: list[Effect]) -> list[str]:
        return [self._named(effect.label, effect.concept) for effect in effects]

    def mention(self, label: str) -> str:
        words, ordinal = names.split(label, self._text)
        return f"the {ordinal} " * bool(ordinal) + quoted(words)

    def condition(self, phrase: str) -> str:
        return name(phrase)

    def topic(self, effect: Effect) -> str:
        return names.split(effect.label, self._text)[0].lower()

    def terminal(self) -> rich.text.Text:
        return marked(passages.pieces(self.told, characters=800, marks=self.bars))

    def html(self, whole: bool, room: int) -> str:
        from irframe.report.page import render

        pieces = passages.pieces(self.told, (250 if whole else 25) * room, 3 * room)
        write = wording.numerals_for(self.told)
        return render(
            "irframe_builtins.text:view.html.j2",
            e=self.explanation,
            pieces=pieces,
            passages=passages,
            write=write,
        )

    def draw(self, sheet: "Sheet") -> bool:
        from irframe_builtins.text.drawing import passage

        passage(sheet, self.told)
        return True

    def changes(self, other: Counterfactual) -> list[Change]:
        old, new = cast(Text, self.explanation.subject).text, cast(Text, other.subject).text
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        return [Change("text", _excerpt(old, head, tail), _excerpt(new, head, tail))]

    def _named(self, label: str, concept: Concept) -> str:
        first, *others = cast(Token, concept).spans
        return label if others else names.numbered(label, names.occurrence(self._text, *first))


def marked(pieces: list[passages.Piece]) -> rich.text.Text:
    text = rich.text.Text()
    for piece in pieces:
        if piece.weight and piece.clear:
            sign, colour = ("+", RAISES) if piece.weight > 0 else ("-", LOWERS)
            text.append(f"[{piece.text}]{sign}", f"bold {colour}")
        else:
            text.append(piece.text)
    return text


def _shared(one: str, other: str) -> int:
    """How many characters two texts start with in common."""
    differences = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _excerpt(text: str, head: int, tail: int) -> str:
    start, end = max(0, head - _CONTEXT), len(text) - max(0, tail - _CONTEXT)
    # Cut between words, where there is a space near enough.
    start = text.rfind(" ", max(0, start - 15), start) + 1 or (start if start > 15 else 0)
    end = max(text.find(" ", end, end + 15), end if len(text) - end > 15 else 0) or len(text)
    stretch = " ".join(text[start:end].split())
    return name("..." * (start > 0) + stretch + "..." * (end < len(text)), 300) or "(empty)"
