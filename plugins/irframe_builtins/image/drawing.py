"""An image's heatmap in a figure."""

from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from irframe import Array, Explanation
from irframe.report import headline, wording
from irframe.report.panels import swatches
from irframe.report.sheet import Sheet, room_in, wrap
from irframe.report.style import INK, MUTED, lettering
from irframe_builtins.image.pictures import Outline, Pictures
from irframe_builtins.image.records import Picture

_GAP = 10


def heatmap_and_gallery(sheet: Sheet, explanation: Explanation, pictures: Pictures) -> None:
    """The heatmap, and beside it the gallery, two across."""
    heatmap, top = pictures.heatmap(), sheet.y + 12
    pitch = sheet.image(0, top, heatmap, 0.52 * sheet.width, 290)
    for outline in pictures.outlines():
        sheet.line(outline.points * pitch + (0, top), INK, 1.1, **_style(outline))
    left, sheet.y = pitch * heatmap.shape[1] + _GAP, top + pitch * heatmap.shape[0]
    each, gallery = (sheet.width - left + _GAP) / 2, pictures.gallery()
    below = max(
        _picture(sheet, left, top, each - _GAP, *gallery[0]),
        _key(sheet, left + each, top, explanation, pictures),
    )
    ends = [
        _picture(sheet, left + at * each, below + _GAP, each - _GAP, *pair)
        for at, pair in enumerate(gallery[1:])
    ]
    sheet.y = max(sheet.y, below, *ends)


def _picture(sheet: Sheet, x: float, y: float, width: float, caption: str, image: Array) -> float:
    """Returns where it ends, as does `_key`."""
    return _lines(
        sheet, x, y + sheet.image(x, y, image, width, 125) * len(image) + 2, wrap(caption, width, 7.5), INK
    )


def _key(sheet: Sheet, x: float, y: float, explanation: Explanation, pictures: Pictures) -> float:
    swatches(sheet, x, y + 6)
    said = f"the {wording.output(explanation)}; deeper colour is a larger effect. {pictures.key()}"
    return _lines(sheet, x, y + 15, wrap(said, sheet.width - x, 7.5), MUTED)


def _lines(sheet: Sheet, x: float, y: float, lines: list[str], colour: str) -> float:
    sheet.lines(x, y + 4.7 * len(lines) + 1, [f"\u200e{line}" for line in lines], 7.5, color=colour)
    return y + 9.4 * len(lines) + 2


def heatmap_alone(ax: Axes, explanation: Explanation, pictures: Pictures) -> None:
    """In the image's own pixel coordinates, as `imshow` would draw it."""
    picture, heatmap, (width, _) = cast(Picture, explanation.subject), pictures.heatmap(), room_in(ax)
    bottom, right = (picture.step * side - 0.5 for side in heatmap.shape[:2])
    ax.imshow(heatmap, extent=(-0.5, right, bottom, -0.5), origin="upper", aspect="equal")
    for outline in pictures.outlines():
        x, y = outline.points.T * picture.step - 0.5
        ax.plot(x, y, color=INK, linewidth=1.1, scalex=False, scaley=False, clip_on=False, **_style(outline))
    size = 10 if width > 130 else 8
    title, notes = (
        "\n".join(f"\u200e{line}" for line in wrap(text, width, size))
        for text in (headline.title(explanation), wording.footnote(explanation))
    )
    ax.set_title(title, fontsize=size, **lettering(title))
    ax.set_xlabel(notes, fontsize=8, **lettering(notes))
    ax.set(xticks=[], yticks=[], frame_on=False)


def _style(outline: Outline) -> dict[str, Any]:
    halo = withStroke(linewidth=2.3, foreground="white")
    return {"linestyle": "-" if outline.raises else (0, (3, 1.5)), "path_effects": [halo]}
