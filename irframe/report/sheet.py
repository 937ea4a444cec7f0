"""A sheet that is laid out in points from its top left corner, and then drawn on one matplotlib axes.

Text is measured and wrapped before anything is drawn, so no name runs off a figure or into its neighbour.
"""

import io
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import regex
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from irframe.api.arrays import Array
from irframe.errors import InputError, brief
from irframe.report.style import FAINT, INK, MUTED, drawable, lettering

WIDTH, MARGIN = 560.0, 22.0
LEADING = 1.4
SIZE = 9.0

_BOLD_LETTERS = regex.compile("[ -\u024f\u200e-\u2069\u2212▲▼←→]*")  # other scripts may have no bold font


class Plot(Figure):
    """A figure that pyplot does not hold on to, and that a notebook shows all the same."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


class _Line(Text):
    """Text that grows and shrinks with its axes, which a layout engine or a window may resize."""

    def __init__(self, x: float, y: float, text: str, size: float, **keywords: Any) -> None:
        super().__init__(x, y, text, in_layout=False, clip_on=False, **keywords)
        self.size = size

    def draw(self, renderer: RendererBase) -> None:
        pixels = self.get_transform().get_matrix()[0, 0]
        self.get_fontproperties().set_size(self.size * pixels / renderer.points_to_pixels(1))
        with rc_context({"text.hinting": "no_hinting"}):  # which would make small type wider than it measured
            super().draw(renderer)


class Sheet:
    def __init__(self, width: float) -> None:
        self.width, self.y = width, 0.0
        self.marks: list[Callable[[Axes, float], object]] = []
        """Each draws on an axes, with its type and lines scaled by a factor."""

    def text(
        self, x: float, y: float, text: str, size: float = SIZE, bold: bool = False, **keywords: Any
    ) -> None:
        """One line of `drawable` text, centred on the height `y`."""
        keywords = {"color": INK, "va": "baseline", **_font(text, bold), **keywords}
        self.marks.append(
            lambda ax, k: ax.add_artist(_Line(x, y + 0.35 * size, text, size, fontsize=size * k, **keywords))
        )

    def lines(self, x: float, y: float, lines: Sequence[str], size: float = SIZE, **keywords: Any) -> None:
        """Several lines, centred together on the height `y`."""
        for place, line in enumerate(lines):
            self.text(x, y + (place - (len(lines) - 1) / 2) * size * 1.25, line, size, **keywords)

    def paragraph(
        self, text: str, size: float = SIZE, bold: bool = False, indent: float = 0, **keywords: Any
    ) -> None:
        """Wrap a sentence below what is there."""
        for line in wrap(text, self.width - indent, size, bold):
            self.text(indent, self.y + size * LEADING / 2, f"\u200e{line}", size, bold, **keywords)
            self.y += size * LEADING

    def opening(self, verdict: str, trust: str) -> None:
        self.paragraph(verdict, 11.5)
        self.y += 2
        self.paragraph(trust, color=MUTED)

    def heading(self, text: str) -> None:
        self.y += 14
        self.paragraph(text, 9.5, bold=True)
        self.line([(0, self.y + 2), (self.width, self.y + 2)], FAINT)
        self.y += 8

    def line(self, points: Any, colour: str, width: float = 0.7, **keywords: Any) -> None:
        xs, ys = zip(*points, strict=True)
        keywords = {"color": colour, "clip_on": False, "solid_capstyle": "butt", **keywords}
        size = keywords.pop("markersize", 5)
        self.marks.append(lambda ax, k: ax.plot(xs, ys, linewidth=width * k, markersize=size * k, **keywords))

    def shape(self, points: Any, colour: str, **keywords: Any) -> None:
        keywords = {"facecolor": colour, "edgecolor": "none", "clip_on": False, **keywords}
        self.marks.append(lambda ax, _: ax.add_patch(Polygon(points, **keywords)))

    def box(self, x: float, y: float, width: float, height: float, colour: str, **keywords: Any) -> None:
        self.shape([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour, **keywords)

    def image(self, x: float, y: float, pixels: Array, width: float, height: float) -> float:
        """Fit an image into a box, and return the size of its pixels."""
        pitch: float = min(width / pixels.shape[1], height / pixels.shape[0])
        extent = (x, x + pitch * pixels.shape[1], y + pitch * pixels.shape[0], y)
        self.marks.append(lambda ax, _: ax.imshow(pixels, extent=extent, origin="upper"))
        return pitch


def root_of(ax: Axes) -> Figure:
    if not isinstance(ax, Axes) or (root := ax.get_figure(root=True)) is None:
        raise InputError(f"ax= takes one matplotlib Axes, as plt.subplots() gives, not {brief(ax, 80)}.")
    return root


def room_in(ax: Axes) -> tuple[float, float]:
    """The width and height, in points, that an axes may fill."""
    dpi = root_of(ax).dpi
    ax.set_aspect("auto")
    ax.apply_aspect()
    return float(ax.bbox.width) * 72 / dpi, float(ax.bbox.height) * 72 / dpi


def draw(lay_out: Callable[[Sheet], None], ax: Axes | None, narrowest: float = 420) -> Figure:
    """Draw on a new figure of the right height, or make the type small enough to fit `ax`."""
    scale = 1.0
    if ax is None:
        lay_out(sheet := Sheet(WIDTH))
        width, height = WIDTH + 2 * MARGIN, sheet.y + 2 * MARGIN
        figure = Plot(figsize=(width / 72, height / 72), dpi=110, facecolor="white")
        figure.set_layout_engine("none")
        ax = figure.add_axes((MARGIN / width, MARGIN / height, WIDTH / width, sheet.y / height))
    else:
        width, height = room_in(ax)
        scale = min(1.0, width / narrowest)
        lay_out(sheet := Sheet(width / scale))
        while sheet.y * scale > height:
            scale *= min(0.95, (height / (sheet.y * scale)) ** 0.5)
            lay_out(sheet := Sheet(width / scale))
    sheet.box(-4, -4, sheet.width + 8, sheet.y + 8, "white", zorder=-1)  # the ink is dark, whatever the style
    for mark in sheet.marks:
        mark(ax, scale)
    ax.set(xlim=(0, sheet.width), ylim=(sheet.y, 0), aspect="equal", anchor="N")
    ax.set_axis_off()
    return root_of(ax)


@lru_cache(maxsize=4096)
def measure(text: str, size: float = SIZE, bold: bool = False) -> float:
    """The width of `drawable` text."""
    font = _font(text, bold)
    properties = FontProperties(
        family=font["fontfamily"], style="normal", weight=font["fontweight"], size=size
    )
    # Between two bars, spaces at the ends count too.
    bracketed, brackets = (
        text_to_path.get_text_width_height_descent(each, properties, ismath=False)[0]
        for each in (f"|{text}|", "||")
    )
    return float(bracketed - brackets)


def words(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    """Words and the spaces between them. A word wider than `width`, and Chinese or Japanese, is cut up."""
    cut: list[str] = []
    for word in regex.findall(
        r"\s+|[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+", text
    ):
        letters = regex.findall(r"\X", word) if measure(word, size, bold) > width else [word]
        cut += ["".join(row) for row in rows(letters, [measure(each, size, bold) for each in letters], width)]
    return cut


def rows(items: Sequence[Any], widths: Sequence[float], width: float) -> list[list[Any]]:
    """Fill one row after another."""
    filled: list[list[Any]] = []
    used = width
    for item, needs in zip(items, widths, strict=True):
        if not filled or used + needs > width:
            filled.append([])
            used = 0
        filled[-1].append(item)
        used += needs
    return filled


def wrap(text: str, width: float, size: float = SIZE, bold: bool = False) -> list[str]:
    """Any text as `drawable` lines."""
    cut = words(drawable(text), width, size, bold)
    lines = rows(cut, [measure(word, size, bold) for word in cut], width)
    return [line for row in lines if (line := "".join(row).strip())]


def fitted(text: str, width: float, size: float = SIZE, bold: bool = False) -> str:
    """As much of any text as fits on one `drawable` line."""
    if measure(whole := drawable(text), size, bold) <= width:
        return whole
    letters = regex.findall(r"\X", whole)
    return "".join(rows(letters, [measure(each, size, bold) for each in letters], width - size)[0]) + "…"


def _font(text: str, bold: bool) -> dict[str, Any]:
    weight = "bold" if bold and _BOLD_LETTERS.fullmatch(text) else "normal"
    return {**lettering(text), "fontweight": weight, "fontstyle": "normal"}
