"""The palette, and text that matplotlib draws as it is written, in whichever installed fonts have its letters."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING, Any

from irframe.report.safety import CLOSE, OPEN, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9")
RAISES, LOWERS = PALETTE[:2]
CUT_OFF = "#b0508a"  # their purple, made dark enough for text
INK, MUTED, NEUTRAL, FAINT = "#1d2630", "#5c6773", "#9aa4af", "#e3e7eb"
DASHED = (0, (3, 2))

_FAMILY = "DejaVu Sans"  # comes with matplotlib


def lettering(*texts: str) -> dict[str, Any]:
    """Keywords for any matplotlib call that draws these texts, once they have been through `drawable`."""
    found = {_family_with(letter) for text in texts for letter in set(text) if not letter.isascii()}
    others = sorted(family for family in found if family and family != _FAMILY)
    return {"fontfamily": [_FAMILY, *others], "parse_math": False, "usetex": False}


def drawable(text: object) -> str:
    """`text` with controls escaped, and with the name of each character that no installed font has."""
    marked = printable(text, keep="\n" + OPEN + CLOSE).replace(OPEN, "“" + OPEN).replace(CLOSE, CLOSE + "”")
    return "".join(
        letter if letter.isascii() or _family_with(letter) else _spelt(letter) for letter in marked
    )


def minus(number: str) -> str:
    """A written number with a true minus sign, which is as wide as a plus."""
    return number.replace("-", "\N{MINUS SIGN}")


def tidy(ax: "Axes") -> None:
    """Leave an axes only its bottom edge, and faint lines behind the data."""
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(NEUTRAL)
    ax.tick_params(axis="x", colors=MUTED, labelsize=8, length=3)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)


def _spelt(letter: str) -> str:
    if unicodedata.category(letter) in ("Cf", "Mn"):
        return ""
    symbol = unicodedata.name(letter, "") if unicodedata.category(letter) in ("So", "Sk") else ""
    return f"[{symbol.lower()}]" if symbol else ascii(letter)[1:-1]


@cache
def _family_with(letter: str) -> str | None:
    return next((family for family in _families() if _font(family).get_char_index(ord(letter))), None)


@cache
def _families() -> list[str]:
    from matplotlib.font_manager import fontManager

    # Last Resort has a placeholder for every character, and colour emoji are bitmaps of one size.
    regular = {
        font.name
        for font in fontManager.ttflist
        if (font.weight, font.style) == (400, "normal") and font.size == "scalable"
        if not any(word in font.name for word in ("Last Resort", "Color", "NonUnicode"))
    }
    return [_FAMILY, *sorted(regular - {_FAMILY}, key=lambda name: ("Sans" not in name, len(name), name))]


@cache
def _font(family: str) -> Any:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    return get_font(findfont(FontProperties(family=[family], weight=400, style="normal")))
