"""What the views show of an image: its leading segments outlined, and what the model saw without them."""

from typing import TYPE_CHECKING, cast

from irframe import Array, Counterfactual, Effect
from irframe.report.safety import name
from irframe.report.style import LOWERS, RAISES
from irframe.report.view import View
from irframe_builtins.image.records import Picture

if TYPE_CHECKING:
    from irframe.report.sheet import Sheet


class ImageView(View):
    noun = "segment"
    topics = "part of the image"
    absent = "segments hidden"
    against = "showing that segment moves the {}, compared with hiding it"
    bars = 8  # each is outlined on the image too
    small = False

    def mention(self, label: str) -> str:
        return name(label)

    def condition(self, phrase: str) -> str:
        return name(phrase)

    def topic(self, effect: Effect) -> str:
        return effect.label.rpartition("(")[2].rstrip(")")

    def pictures(self, other: Counterfactual) -> list[Array]:
        return [cast(Picture, each.subject).preview.array for each in (self.explanation, other)]

    def html(self, whole: bool, room: int) -> str:
        from irframe.report.page import render
        from irframe_builtins.image import pictures

        e, segments = self.explanation, pictures.segments(self.explanation)
        image, seen = pictures.tinted(e, segments), pictures.as_seen(e, segments)
        return render("irframe_builtins.image:view.html.j2", e=e, segments=segments, image=image, seen=seen)

    def draw(self, sheet: "Sheet") -> bool:
        from irframe.report.panels import gallery, legend
        from irframe_builtins.image import pictures

        explanation = self.explanation
        segments = pictures.segments(explanation)
        image, top = pictures.tinted(explanation, segments), sheet.y + 12
        pitch = sheet.image(0, top, image, 0.56 * sheet.width, 260)
        for segment in segments:
            colour = RAISES if segment.raises else LOWERS
            for outline in segment.outlines:
                points = outline * pitch + (0, top)
                sheet.line(points, "white", 2.4)
                sheet.line(points, colour, 1.2, linestyle="-" if segment.raises else (0, (3, 1.5)))
            x, y = segment.centre
            pill = {"boxstyle": "round,pad=0.25,rounding_size=0.6", "fc": "white", "ec": colour, "lw": 0.9}
            sheet.text(x * pitch, top + y * pitch, segment.badge, 7.5, bold=True, ha="center", bbox=pill)
        left, sheet.y = pitch * image.shape[1] + 14, top
        seen = pictures.as_seen(explanation, segments)
        for start in range(0, len(seen), 2):
            gallery(sheet, seen[start : start + 2], left, min(140, (sheet.width - left) / 2))
        sheet.y = max(sheet.y, top + pitch * image.shape[0])
        legend(sheet, explanation)
        return True
