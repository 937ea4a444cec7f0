"""A shaded text in a figure, with each line in its own direction."""

import unicodedata
from itertools import groupby

from irframe import Explanation
from irframe.report.panels import legend, shade
from irframe.report.sheet import Sheet, measure, rows, words
from irframe.report.style import MUTED, drawable
from irframe_builtins.text import passages


def passage(sheet: Sheet, explanation: Explanation) -> None:
    sheet.y += 12
    shaded(sheet, pieces := passages.pieces(explanation, characters=1000, marks=60))
    legend(sheet, explanation)
    sheet.paragraph(passages.key(pieces), 8, color=MUTED)


def shaded(sheet: Sheet, pieces: list[passages.Piece]) -> None:
    size, after_words = 10.5, False
    for paragraph in passages.paragraphs(pieces):
        units = [
            piece._replace(text=word, signed=place == len(cut) and piece.clear)
            for piece in paragraph
            if (cut := words(drawable(piece.text.replace("\t", "    ")), sheet.width - 10, size))
            for place, word in enumerate(cut, 1)
        ]
        backwards = _direction("".join(unit.text for unit in units)) == "R"
        sheet.y += 6 if after_words and not units else 0  # a run of blank lines is one gap
        after_words = bool(units)
        for row in rows(units, [_width(unit, size) for unit in units], sheet.width):
            row = row[1:] if row[0] is not units[0] and row[0].text.isspace() else row
            x = sheet.width - sum(_width(unit, size) for unit in row) if backwards else 0
            for unit, mark in _left_to_right(row, backwards):
                _word(sheet, x, sheet.y + 10, unit, mark, size)
                x += _width(unit, size)
            sheet.y += 20


def _width(unit: passages.Piece, size: float) -> float:
    return measure(unit.text, size) + (9 + measure(unit.number, 6) if unit.weight and unit.signed else 0)


def _word(sheet: Sheet, x: float, y: float, unit: passages.Piece, mark: str, size: float) -> None:
    width = _width(unit, size)
    if unit.weight:
        shade(sheet, x, y, width, size, unit.weight > 0, unit.strength, unit.clear)
    if not unit.text.isspace():
        sheet.text(x + 1.5 * bool(unit.weight and unit.clear), y, mark + unit.text, size)
    if unit.weight and unit.signed:
        sheet.text(x + width - 1, y - 3.5, ("▲" if unit.weight > 0 else "▼") + unit.number, 6, ha="right")


def _direction(text: str) -> str:
    """L or R, from the first letter that has a direction."""
    kinds = (unicodedata.bidirectional(letter) for letter in text)
    return next((kind[0].replace("A", "R") for kind in kinds if kind in ("L", "R", "AL")), "")


def _left_to_right(row: list[passages.Piece], backwards: bool) -> list[tuple[passages.Piece, str]]:
    """Words in the order they are seen, each with the mark of its direction. Matplotlib orders their letters."""
    base, own = "R" if backwards else "L", [_direction(unit.text) for unit in row]
    ways: list[str] = []
    for place, unit in enumerate(row):  # a number goes with the word before it
        before = next(filter(None, reversed(own[:place])), base)
        own[place] = own[place] or (before if any(map(str.isdigit, unit.text)) else "")
    for place, way in enumerate(own):  # spaces and punctuation go with their neighbours, if those agree
        before, after = (next(filter(None, side), base) for side in (reversed(own[:place]), own[place:]))
        ways.append(way or (before if before == after else base))
    runs = [
        [(unit, "\u200f" if way == "R" else "\u200e") for unit, _ in run][:: -1 if way == "R" else 1]
        for way, run in groupby(zip(row, ways, strict=True), key=lambda pair: pair[1])
    ]
    return [pair for run in runs[:: -1 if backwards else 1] for pair in run]
