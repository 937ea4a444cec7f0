"""What the views show of several inputs: a total for each, and each as its own modality shows it."""

import re
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import rich.text
from msgspec.structs import replace

from irframe import Concept, Counterfactual, Effect, Explanation, View
from irframe.errors import joined
from irframe.report import wording
from irframe.report.safety import name, quoted
from irframe.report.style import MUTED, minus
from irframe.report.view import Change, view_of
from irframe_builtins._joined import with_effects
from irframe_builtins.parts.narrowing import narrowed
from irframe_builtins.parts.records import Constant, InPart, Item, Items, Key, Part, Parts, Totals
from irframe_builtins.text import passages
from irframe_builtins.text.records import Text, Token
from irframe_builtins.text.view import marked

if TYPE_CHECKING:
    from irframe.report.sheet import Sheet

_UNDER_HEADING = re.compile(r"\A\s*<section>\s*<h2>.*?</h2>(.*)</section>\s*\Z", re.DOTALL)
_TEXTS = 2  # that each get as much room as a lone text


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
        self._parts = {part.key: part for part in self._whole.parts}
        self._views: dict[Key, View] = {}
        self.small = all(part.modality != "image" for part in self._parts.values())
        if explanation.held:
            self.absent = "only what is held"
        # A row among the parts may have parts of its own, which are its columns of text.
        parts = (each for part in self._parts.values() for each in getattr(part.subject, "parts", [part]))
        removed = [part.label for part in parts if part.masked]
        self.emptied = name(joined(removed), 60)

    @cached_property
    def told(self) -> Explanation:
        """Each part's concepts are joined and named as its own view would."""
        e, locate = self.explanation, self._whole.locate
        if e.tree:
            return e
        effects = [effect for effect in e.effects if locate(effect.concept)[1] is None]
        for key in self._parts:
            effects += [
                replace(effect, label=self._named(key, effect.label), concept=InPart(key, effect.concept))
                for effect in self._view(key).told.effects
            ]

        def identity(concept: Concept) -> tuple[Key, int]:
            key, own = locate(concept)
            return key, id(own)

        joined_up = with_effects(e, effects, lambda effect: identity(effect.concept))
        kept = {identity(effect.concept) for effect in effects}
        # Two words of a phrase are told as that. A patch of an image has no bar of its own, but may be one of a pair.
        pairs = [
            replace(pair, labels=tuple(map(self._label, pair.labels, pair.concepts)))
            for pair in e.interactions
            if not all(
                isinstance(locate(each)[1], Token) and identity(each) not in kept for each in pair.concepts
            )
        ]
        warnings = [self._reworded(warning) for warning in e.warnings]
        return replace(joined_up, interactions=pairs, warnings=warnings)

    def labels(self, effects: list[Effect]) -> list[str]:
        return [self._label(effect.label, effect.concept) for effect in effects]

    def others(self, count: int) -> str:
        """An image's told effects are only its leading regions."""
        return super().others(count) if self.small else "The rest"

    def mention(self, label: str) -> str:
        for key in sorted(self._parts, key=lambda key: -len(self._named(key, ""))):
            if label.startswith(prefix := self._named(key, "")):
                said = self._view(key).mention(label.removeprefix(prefix))
                return f"{said} in {name(self._parts[key].label, 60)}" if prefix else said
        return quoted(label)

    def amount(self, effect: Effect) -> Any:
        _, view, own = self._located(effect)
        return view.amount(own)

    def value(self, effect: Effect) -> str:
        _, view, own = self._located(effect)
        return view.value(own)

    def topic(self, effect: Effect) -> str:
        key, view, own = self._located(effect)
        return self._named(
            key, f"[{own.concept.index}]" if isinstance(own.concept, Item) else view.topic(own)
        )

    def position(self, effect: Effect) -> int:
        key, _, own = self._located(effect)
        before = list(self._parts.values())[: list(self._parts).index(key)]
        return sum(part.subject.size for part in before) + self._within(key, own)

    def terminal(self) -> rich.text.Text:
        text = rich.text.Text()
        for part, total, view in self._shown():
            text.append(f"{name(part.label)}: {total}\n", "bold")
            shown = marked(pieces) if (pieces := self._pieces(part, 800, self.bars)) else view.terminal()
            text.append_text(shown + "\n\n" if shown else rich.text.Text("\n"))
        text.rstrip()
        return text

    def html(self, whole: bool, room: int) -> str:
        from irframe.report.page import render

        sections = [
            (each, pieces, "" if pieces else _UNDER_HEADING.sub(r"\1", each.view.html(whole, room)))
            for each in self._shown()
            for pieces in [self._pieces(each.part, (250 if whole else 25) * room, 3 * room)]
        ]
        shaded = [piece for _, pieces, _ in sections for piece in pieces if piece.weight]
        context = {"e": self.explanation, "passages": passages, "write": wording.numerals_for(self.told)}
        return render("irframe_builtins.parts:view.html.j2", sections=sections, shaded=shaded, **context)

    def draw(self, sheet: "Sheet") -> bool:
        from irframe.report.panels import legend
        from irframe_builtins.text.drawing import shaded

        drawn = []
        for part, total, view in self._shown():
            sheet.heading(f"{name(part.label)}: {minus(total.replace('+/-', '±'))}")
            if pieces := self._pieces(part, 1000, 60):
                shaded(sheet, pieces)
                drawn += [piece for piece in pieces if piece.weight]
            else:
                view.draw(sheet)
        if drawn:
            legend(sheet, self.told)
            sheet.paragraph(passages.key(drawn), 8, color=MUTED)
        return True

    def html_below(self) -> str:
        return "".join(each.view.html_below() for each in self._shown())

    def draw_below(self, sheet: "Sheet") -> None:
        for each in self._shown():
            each.view.draw_below(sheet)

    def changes(self, other: Counterfactual) -> list[Change]:
        return [
            change._replace(what=name(part.label))
            for part in cast(Parts, other.subject).parts
            if isinstance(part.subject, Text) and part.subject != self._parts[part.key].subject
            for change in self._view(part.key).changes(replace(other, subject=part.subject))
        ]

    def _shown(self) -> list[Section]:
        details, write = self.explanation.details, wording.numerals_for(self.told)
        totals = {}
        for total in details.totals if isinstance(details, Totals) else ():
            margin = wording.margin(total, write)
            amount = write(total.weight, signed=True) + (margin and f" +/-{margin}")
            totals[cast(InPart, total.concept).part] = f"{amount} in all"
        return [
            Section(part, totals.get(key, "held fixed"), self._view(key)) for key, part in self._parts.items()
        ]

    def _pieces(self, part: Part, characters: int, marks: int) -> list[passages.Piece]:
        """A text, a list of strings or a row's values, shaded on the scale of all the parts."""
        if isinstance(subject := part.subject, Constant):
            return [passages.Piece(name(subject.shown))]
        located = [(key == part.key, own) for key, _, own in map(self._located, self.told.effects)]
        if isinstance(subject, Items):
            lines = {place: f"[{place}] {' '.join(item.split())}" for place, item in enumerate(subject.items)}
            subject, tokens = _listed(lines, "\n")
        elif part.modality == "table" and not subject.view:
            position = self._view(part.key).position
            subject, tokens = _listed({position(own): own.label for inside, own in located if inside}, ",  ")
        if not isinstance(subject, Text):
            return []
        effects = []
        for effect, (inside, own) in zip(self.told.effects, located, strict=True):
            if inside and subject is not part.subject:
                own = replace(own, concept=tokens[self._within(part.key, own)])
            effects.append(own if inside else effect)
        room = characters * _TEXTS // max(len(self._parts), _TEXTS)
        return passages.pieces(replace(self.told, subject=subject, effects=effects), room, marks)

    def _within(self, key: Key, own: Effect) -> int:
        return own.concept.index if isinstance(own.concept, Item) else self._view(key).position(own)

    def _view(self, key: Key) -> View:
        if key not in self._views:
            self._views[key] = view_of(narrowed(self.explanation, key))
        return self._views[key]

    def _located(self, effect: Effect) -> tuple[Key, View, Effect]:
        """An effect's part, that part's view, and the effect as it is there."""
        key, concept = self._whole.locate(effect.concept)
        own = replace(effect, label=effect.label.removeprefix(self._named(key, "")), concept=concept)
        return key, View(self.explanation) if concept is None else self._view(key), own

    def _label(self, label: str, concept: Concept) -> str:
        key, view, own = self._located(Effect(label=label, weight=0, stderr=0, concept=concept))
        return self._named(key, view.labels([own])[0])

    def _reworded(self, warning: str) -> str:
        """With the names that a reader sees, where it lists concepts."""
        for effect in self.explanation.effects:
            for end in ";." if effect.label in warning else ():
                warning = warning.replace(
                    f" {effect.label}{end}", f" {self._label(effect.label, effect.concept)}{end}"
                )
        return warning

    def _named(self, key: Key, label: str) -> str:
        return f"{self._parts[key].label}: {label}"


def _listed(entries: dict[int, str], between: str) -> tuple[Text, dict[int, Token]]:
    """Some entries in order as one text, and where each stands in it."""
    places = sorted(entries)
    starts = accumulate((len(entries[place] + between) for place in places), initial=0)
    tokens = {
        place: Token(((start, start + len(entries[place])),))
        for place, start in zip(places, starts, strict=False)
    }
    return Text(between.join(map(entries.__getitem__, places))), tokens
