"""What the views show of an image: a heatmap, and its leading regions with what the model makes of them."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from irframe import Array, Counterfactual, Effect, Explanation
from irframe.errors import joined
from irframe.report import wording
from irframe.report.safety import name
from irframe.report.view import View
from irframe_builtins.image import regions
from irframe_builtins.image.records import Picture, Region, Regions, place

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from rich.text import Text

    from irframe.report.sheet import Sheet
    from irframe_builtins.image.pictures import Pictures

_SEGMENT = re.compile(r"segment \d+ \(([a-z ]+)\)")


class ImageView(View):
    noun = "region"
    topics = "part of the image"
    absent = "everything hidden"
    against = "showing that region moves the {}, compared with hiding it"
    small = False

    @cached_property
    def found(self) -> Regions:
        e = self.explanation
        return e.details if isinstance(e.details, Regions) else Regions([each for each, _ in regions.find(e)])

    @cached_property
    def told(self) -> Explanation:
        e, renamed = self.explanation, self._renamed
        effects = self.found.effects
        if e.tree:
            effects = [replace(effect, label=renamed(effect.label)) for effect in e.effects]
        return replace(
            e,
            effects=effects,
            ties=[],
            interactions=[
                replace(pair, labels=(renamed(pair.labels[0]), renamed(pair.labels[1])))
                for pair in e.interactions
                if not any(all(map(cast(Region, each.concept).holds, pair.concepts)) for each in effects)
            ],
            warnings=list(map(renamed, e.warnings)),
            tree=[replace(node, label=renamed(node.label)) for node in e.tree],
            rules=[replace(rule, conditions=tuple(map(renamed, rule.conditions))) for rule in e.rules],
            counterfactuals=[replace(other, label=_hiding(other)) for other in e.counterfactuals],
        )

    def labels(self, effects: list[Effect]) -> list[str]:
        return [self._renamed(effect.label) for effect in effects]

    def others(self, count: int) -> str:
        return super().others(count) if self.explanation.tree else "The rest"

    def mention(self, label: str) -> str:
        return f"the {name(label)}"

    def condition(self, phrase: str) -> str:
        return self.mention(phrase)

    def topic(self, effect: Effect) -> str:
        return place(cast(Region, effect.concept).centre)

    def pictures(self, other: Counterfactual) -> list[Array]:
        return [cast(Picture, each.subject).preview.array for each in (self.explanation, other)]

    def terminal(self) -> "Text | None":
        from irframe.report.terminal import said

        e, found = self.explanation, self.found
        if found.shown is None or found.hidden is None:
            return None
        these = joined([self.mention(effect.label) for effect in found.effects])
        return said(
            f"With just {these} shown, the {wording.output(e)} is {wording.amount(e, found.shown)}. "
            f"With just {'those' if found.effects[1:] else 'that'} hidden, it is {wording.amount(e, found.hidden)}."
        )

    def html(self, whole: bool, room: int) -> str:
        from irframe.report.page import render

        return render("irframe_builtins.image:view.html.j2", e=self.told, pictures=self._pictures())

    def draw(self, sheet: "Sheet") -> bool:
        from irframe_builtins.image.drawing import heatmap_and_gallery

        heatmap_and_gallery(sheet, self.told, self._pictures())
        return True

    def draw_on(self, ax: "Axes") -> bool:
        from irframe_builtins.image.drawing import heatmap_alone

        heatmap_alone(ax, self.told, self._pictures())
        return True

    def _pictures(self) -> "Pictures":
        from irframe_builtins.image.pictures import Pictures

        return Pictures(self.explanation, self.found)

    @cached_property
    def _segments(self) -> dict[str, Region]:
        e = self.explanation
        named = [(part.label, part.concept) for part in e.effects]
        named += [each for pair in e.interactions for each in zip(pair.labels, pair.concepts, strict=True)]
        named += [(node.label.partition(" is ")[0], node.concept) for node in e.tree if node.concept]
        return {label: cast(Region, concept) for label, concept in named}

    def _renamed(self, text: str) -> str:
        """A segment's number is on no picture, so a reader is told where it is."""

        def located(match: re.Match[str]) -> str:
            segment = self._segments.get(match[0])
            return f"patch at {regions.coordinates(segment)}" if segment else f"{match[1]} patch"

        return _SEGMENT.sub(located, text)


def _hiding(other: Counterfactual) -> str:
    places = list(dict.fromkeys(_SEGMENT.findall(" ".join(other.changes))))
    patches = "a patch" if len(other.changes) == 1 else f"{len(other.changes)} patches"
    return f"with {patches} hidden" + f" at the {joined(places)}" * (0 < len(places) <= 3)
