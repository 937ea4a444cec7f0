"""What the views show of a text: the text itself, with its reasons shaded."""

from typing import TYPE_CHECKING, cast

import rich.text

from irframe import Counterfactual, Effect, Explanation
from irframe.report import wording
from irframe.report.safety import name
from irframe.report.style import LOWERS, RAISES
from irframe.report.view import Change, View
from irframe_builtins.text import passages
from irframe_builtins.text.records import Text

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
        labels = (effect.label.replace(", ", "") for effect in explanation.effects)
        self.noun = "phrase" if any(" " in label for label in labels) else "word"

    def condition(self, phrase: str) -> str:
        return name(phrase)

    def topic(self, effect: Effect) -> str:
        return effect.label.lower()

    def terminal(self) -> rich.text.Text:
        text = rich.text.Text()
        for piece in passages.pieces(self.explanation, characters=800, marks=self.bars):
            if piece.weight:
                sign, colour = ("+", RAISES) if piece.weight > 0 else ("-", LOWERS)
                text.append(f"[{piece.text}]{sign}", f"bold {colour}")
            else:
                text.append(piece.text)
        return text

    def html(self, whole: bool, room: int) -> str:
        from irframe.report.page import render

        pieces = passages.pieces(self.explanation, (250 if whole else 25) * room, 3 * room)
        write = wording.numerals_for(self.explanation)
        return render(
            "irframe_builtins.text:view.html.j2",
            e=self.explanation,
            pieces=pieces,
            passages=passages,
            write=write,
        )

    def draw(self, sheet: "Sheet") -> bool:
        from irframe.report.panels import legend
        from irframe_builtins.text.drawing import passage

        passage(sheet, self.explanation)
        legend(sheet, self.explanation)
        return True

    def changes(self, other: Counterfactual) -> list[Change]:
        old, new = cast(Text, self.explanation.subject).text, cast(Text, other.subject).text
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        return [Change("text", _excerpt(old, head, tail), _excerpt(new, head, tail))]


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
