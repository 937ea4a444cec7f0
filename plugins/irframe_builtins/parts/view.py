"""What the views show of several inputs: a total for each, and each as its own modality shows it."""

import re
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
import rich.text
from msgspec.structs import replace

from irframe import Counterfactual, Effect, Explanation, View
from irframe.report import wording
from irframe.report.safety import name, quoted
from irframe.report.style import MUTED, minus
from irframe.report.view import Change, view_of
from irframe_builtins.parts.narrowing import narrowed
from irframe_builtins.parts.records import Constant, InPart, Item, Items, Key, Part, Parts, Totals
from irframe_builtins.text import passages
from irframe_builtins.text.records import Text, Token

if TYPE_CHECKING:
    from irframe.report.sheet import Sheet

_HEADING = re.compile(r"\A\s*<section>\s*<h2>.*?</h2>(.*)</section>\s*\Z", re.DOTALL)


class Section(NamedTuple):
    part: Part
    total: str
    """With its margin, or what stands in its place."""
    view: View


class PartsView(View):
    noun = "piece"
    topics = "piece of a part"
    absent = "everything removed"
    against = "keeping that piece moves the {}, compared with removing it"

    def __init__(self, explanation: Explanation) -> None:
        super().__init__(explanation)
        self._whole = cast(Parts, explanation.subject)
        self._views: dict[Key, View] = {}
        self.small = all(part.modality != "image" for part in self._whole.parts)
        if explanation.held:
            self.absent = "all removed but what is held"

    @cached_property
    def told(self) -> Explanation:
        """Each part's concepts are joined and named as its own view would."""
        e = self.explanation
        if e.tree:
            return e
        effects = [
            replace(effect, label=self._named(part, effect.label), concept=InPart(part.key, effect.concept))
            for part in self._whole.parts
            for effect in self._view(part.key).told.effects
        ]
        effects.sort(key=lambda effect: -np.float32(abs(effect.weight)))
        ranks = {self._identity(effect): rank for rank, effect in enumerate(effects, 1)}
        tied = [[ranks.get(self._identity(e.effects[rank - 1])) for rank in tie.ranks] for tie in e.ties]
        kept = {
            (part.key, *map(id, pair.concepts))
            for part in self._whole.parts
            for pair in self._view(part.key).told.interactions
        }
        pairs = []
        for pair in e.interactions:
            (key, one), (other_key, other) = map(self._whole.locate, pair.concepts)
            if (
                key != other_key
                or (key, id(one), id(other)) in kept
                or not self._view(key).explanation.details
            ):
                members = [
                    Effect(label=label, weight=0, stderr=0, concept=concept)
                    for label, concept in zip(pair.labels, pair.concepts, strict=True)
                ]
                pairs.append(replace(pair, labels=tuple(self.labels(members))))
        ties = [replace(tie, ranks=tuple(filter(None, new))) for tie, new in zip(e.ties, tied, strict=True)]
        return replace(e, effects=effects, ties=ties, interactions=pairs)

    def labels(self, effects: list[Effect]) -> list[str]:
        return [self._named(part, view.labels([own])[0]) for part, view, own in map(self._located, effects)]

    def others(self, count: int) -> str:
        return super().others(count) if self.small else "The rest"

    def mention(self, label: str) -> str:
        for part in sorted(self._whole.parts, key=lambda part: -len(part.label)):
            if label.startswith(prefix := self._named(part, "")):
                said = view_of(replace(self._bare, modality=part.modality, subject=part.subject)).mention(
                    label.removeprefix(prefix)
                )
                return f"{said} in {name(part.label, 60)}" if prefix else said
        return quoted(label)

    def value(self, effect: Effect) -> str:
        _, view, own = self._located(effect)
        return view.value(own)

    def amount(self, effect: Effect) -> Any:
        _, view, own = self._located(effect)
        return view.amount(own)

    def topic(self, effect: Effect) -> str:
        part, view, own = self._located(effect)
        return self._named(
            part, f"[{own.concept.index}]" if isinstance(own.concept, Item) else view.topic(own)
        )

    def terminal(self) -> rich.text.Text:
        from irframe_builtins.text.view import marked

        text = rich.text.Text()
        for part, total, view in self._sections:
            text.append(f"{name(part.label)}: {total}\n", "bold")
            shown = marked(pieces) if (pieces := self._pieces(part, 800, self.bars)) else view.terminal()
            text.append_text(shown + "\n\n" if shown else rich.text.Text("\n"))
        text.rstrip()
        return text

    def html(self, whole: bool, room: int) -> str:
        from irframe.report.page import render

        sections = [
            (each, pieces, "" if pieces else _HEADING.sub(r"\1", each.view.html(whole, room)))
            for each in self._sections
            for pieces in [self._pieces(each.part, (250 if whole else 25) * room, 3 * room)]
        ]
        shaded = [piece for _, pieces, _ in sections for piece in pieces]
        context = {"e": self.explanation, "passages": passages, "write": wording.numerals_for(self.told)}
        return render("irframe_builtins.parts:view.html.j2", sections=sections, shaded=shaded, **context)

    def draw(self, sheet: "Sheet") -> bool:
        from irframe.report.panels import legend
        from irframe_builtins.text.drawing import shaded

        drawn = []
        for part, total, view in self._sections:
            sheet.heading(f"{name(part.label)}: {minus(total).replace('+/-', '±')}")
            if pieces := self._pieces(part, 1000, 60):
                shaded(sheet, pieces)
                drawn += pieces
            else:
                view.draw(sheet)
        if drawn:
            legend(sheet, self.told)
            sheet.paragraph(passages.key(drawn), 8, color=MUTED)
        return True

    def html_below(self) -> str:
        return "".join(each.view.html_below() for each in self._sections)

    def draw_below(self, sheet: "Sheet") -> None:
        for each in self._sections:
            each.view.draw_below(sheet)

    def changes(self, other: Counterfactual) -> list[Change]:
        return [
            change._replace(what=name(part.label))
            for part in cast(Parts, other.subject).parts
            if isinstance(part.subject, Text) and part.subject != self._view(part.key).explanation.subject
            for change in self._view(part.key).changes(replace(other, subject=part.subject))
        ]

    @cached_property
    def _sections(self) -> list[Section]:
        details, write = self.explanation.details, wording.numerals_for(self.told)
        totals = {}
        for total in details.totals if isinstance(details, Totals) else ():
            margin = wording.margin(total, write)
            amount = write(total.weight, signed=True) + (margin and f" +/-{margin}")
            totals[cast(InPart, total.concept).part] = f"{amount} in all"
        return [
            Section(part, totals.get(part.key, "held fixed"), self._view(part.key))
            for part in self._whole.parts
        ]

    def _pieces(self, part: Part, characters: int, marks: int) -> list[passages.Piece]:
        """A text or a list of strings, shaded on the scale of all the parts, which share the room."""
        if isinstance(part.subject, Constant):
            return [passages.Piece(name(part.subject.shown))]
        if isinstance(part.subject, Items):
            lines = [f"[{place}] {' '.join(item.split())}" for place, item in enumerate(part.subject.items)]
            text, starts = (
                Text("\n".join(lines)),
                list(accumulate((len(line) + 1 for line in lines), initial=0)),
            )
        elif isinstance(part.subject, Text):
            text = part.subject
        else:
            return []
        effects = []
        for effect in self.told.effects:
            key, concept = self._whole.locate(effect.concept)
            if key == part.key and isinstance(concept, Item):
                concept = Token(((starts[concept.index], starts[concept.index + 1] - 1),))
            label = effect.label.removeprefix(self._named(part, ""))
            effects.append(replace(effect, label=label, concept=concept) if key == part.key else effect)
        texts = sum(isinstance(each.subject, Text | Items) for each in self._whole.parts)
        room = characters // max(texts - 1, 1)
        return passages.pieces(replace(self.told, subject=text, effects=effects), room, marks)

    def _view(self, key: Key) -> View:
        if key not in self._views:
            self._views[key] = view_of(narrowed(self.explanation, key))
        return self._views[key]

    @cached_property
    def _bare(self) -> Explanation:
        return replace(self.explanation, effects=[], ties=[], details=None)

    def _located(self, effect: Effect) -> tuple[Part, View, Effect]:
        key, concept = self._whole.locate(effect.concept)
        part = next(part for part in self._whole.parts if part.key == key)
        own = replace(effect, label=effect.label.removeprefix(self._named(part, "")), concept=concept)
        return part, self._view(key), own

    def _identity(self, effect: Effect) -> tuple[Key, str]:
        key, concept = self._whole.locate(effect.concept)
        return key, repr(concept) + repr(effect.weight)

    def _named(self, part: Part, label: str) -> str:
        return f"{part.label}: {label}"
