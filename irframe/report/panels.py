"""The panels of a figure. Each lays itself out on a sheet, below what is there."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

from irframe.report import passages, trees, waterfall, wording
from irframe.report.sheet import SIZE, Sheet, measure, rows, words, wrap
from irframe.report.style import FAINT, INK, LOWERS, MUTED, NEUTRAL, RAISES, drawable, minus
from irframe.results.explanation import Explanation
from irframe.values.arrays import Array

_COLOURS = {"raises": RAISES, "lowers": LOWERS, "other": NEUTRAL}
_WASH = "#f4f5f7"


def bars(sheet: Sheet, explanation: Explanation) -> None:
    steps = waterfall.steps(explanation)
    low, high = waterfall.extent(steps)
    named = min(0.36 * sheet.width, max(70, *(measure(drawable(step.label)) + 4 for step in steps)))
    valued = min(0.19 * sheet.width, max(measure(drawable(step.value)) + 4 for step in steps))
    valued = max(valued, 42) if explanation.modality == "table" else 0
    amounts = (
        sheet.width - 4 - max(measure(f"±{step.margin}", 7.5) + 4 if step.margin else 0 for step in steps)
    )
    left = max(named + valued + 30, 165)
    right = amounts - max(measure(minus(step.amount), bold=True) for step in steps) - 12

    def at(value: float) -> float:
        return left + (value - low) / (high - low) * (right - left)

    sheet.y += 16
    for x, heading in ((4, wording.noun(explanation)), (named + 16, "this case" * bool(valued))):
        sheet.text(x, sheet.y, heading, 7.5, color=MUTED)
    sheet.text(amounts, sheet.y, "effect", 7.5, color=MUTED, ha="right")
    sheet.text(amounts + 4, sheet.y, "95%" * any(step.margin for step in steps), 7.5, color=MUTED)
    top = sheet.y = sheet.y + 8
    previous = None
    for step in steps:
        total, ink = step.kind == "total", MUTED if step.kind == "other" else INK
        label, value = [step.label] if step.gloss else wrap(step.label, named), wrap(step.value, valued)
        height = 9 + 1.25 * SIZE * max(len(label), len(value))
        y, start, end = sheet.y + height / 2, at(step.start), at(step.end)
        sheet.lines(4, y, label, bold=total, color=ink)
        sheet.lines(named + 16, y, value, color=MUTED)
        sheet.text(10 + measure(label[0], bold=total) if label else 0, y + 0.5, step.gloss, 7.5, color=MUTED)
        sheet.text(amounts, y, minus(step.amount), bold=total, color=ink, ha="right")
        if previous is not None:
            sheet.line([(start, previous), (start, y)], NEUTRAL, zorder=1)
        if total:
            sheet.box(0, sheet.y, sheet.width, height, _WASH, zorder=0)
            sheet.line([(end, y)], INK, marker="o")
        else:
            _bar(sheet, start, end, y, step.kind)
        if step.margin:
            sheet.text(amounts + 4, y + 0.5, f"±{step.margin}", 7.5, color=MUTED)
            ends = at(step.end - step.reach), at(step.end + step.reach)
            sheet.line([(x, y) for x in ends], INK, marker="|", markeredgewidth=0.7, zorder=3)
        previous, sheet.y = y, sheet.y + height
    ticks = waterfall.ticks(low, high)
    crowded = sum(measure(tick, 7.5) + 6 for _, tick in ticks) > 0.8 * (right - left)
    for place, tick in ticks[:: 1 + crowded]:
        sheet.line([(at(place), top), (at(place), sheet.y + 3)], FAINT, 0.6, zorder=0.5)
        sheet.text(at(place), sheet.y + 9, minus(tick), 7.5, color=MUTED, ha="center")
    sheet.y += 15
    for line in wrap(wording.output(explanation), right - left + 60, 7.5):
        sheet.text((left + right) / 2, sheet.y + 5, f"\u200e{line}", 7.5, color=MUTED, ha="center")
        sheet.y += 10


def _bar(sheet: Sheet, start: float, end: float, y: float, kind: str) -> None:
    """A reason's bar comes to a point, so that its direction does not rest on colour."""
    way = 1 if end >= start else -1
    end = start + way * max(abs(end - start), 0.8)
    neck = end if kind == "other" else end - way * min(4, 0.4 * abs(end - start))
    corners = [(start, y - 5.5), (neck, y - 5.5), (end, y), (neck, y + 5.5), (start, y + 5.5)]
    sheet.shape(corners, _COLOURS[kind], zorder=2)


def legend(sheet: Sheet, explanation: Explanation) -> None:
    sheet.y += 6
    for x, label, up in ((0, "▲ raises", True), (58, "▼ lowers", False)):
        _shade(sheet, x, sheet.y + 5.5, 52, 8, up, 0.5)
        sheet.text(x + 26, sheet.y + 5.5, label, 8, ha="center")
    sheet.paragraph(
        f"the {wording.output(explanation)}; deeper colour is a larger effect", 8, indent=116, color=MUTED
    )
    sheet.y += 2


def _shade(sheet: Sheet, x: float, y: float, width: float, size: float, up: bool, strength: float) -> None:
    colour, half = RAISES if up else LOWERS, 0.72 * size
    sheet.box(x, y - half, width, 2 * half, colour, alpha=0.08 + 0.37 * strength)
    sheet.line([(x, y + half), (x + width, y + half)], colour, 1.2, linestyle="-" if up else (0, (2, 1)))


def passage(sheet: Sheet, explanation: Explanation) -> None:
    size = 10.5
    sheet.y += 12
    after_words = False
    for paragraph in passages.paragraphs(passages.pieces(explanation, characters=1000, marks=60)):
        units = [
            piece._replace(text=word, signed=place == len(cut))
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
    return measure(unit.text, size) + (9 if unit.weight and unit.signed else 0)


def _word(sheet: Sheet, x: float, y: float, unit: passages.Piece, mark: str, size: float) -> None:
    width = _width(unit, size)
    if unit.weight:
        _shade(sheet, x, y, width, size, unit.weight > 0, unit.strength)
    if not unit.text.isspace():
        sheet.text(x + 1.5 * bool(unit.weight), y, mark + unit.text, size)
    if unit.weight and unit.signed:
        sheet.text(x + width - 1, y - 3.5, "▲" if unit.weight > 0 else "▼", 6, ha="right")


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


def overlay(sheet: Sheet, explanation: Explanation) -> None:
    """The outlined image, and beside it what the model saw."""
    from irframe.report import pictures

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


def gallery(sheet: Sheet, captioned: Sequence[tuple[str, Array]], left: float, each: float) -> None:
    top = sheet.y
    for place, (caption, image) in enumerate(captioned):
        x = left + place * each
        bottom = top + sheet.image(x, top, image, each - 8, 105) * image.shape[0]
        lines = wrap(caption, each - 8, 7)
        sheet.lines(x, bottom + 3 + 4.5 * len(lines), lines, 7, color=MUTED)
        sheet.y = max(sheet.y, bottom + 10 + 9 * len(lines))


def tree(sheet: Sheet, explanation: Explanation) -> None:
    lines = trees.outline(explanation)
    step = min(16, 0.4 * sheet.width / (1 + max(line.depth for line in lines)))
    parents: dict[int, float] = {}
    sheet.y += 6
    for line in lines:
        x, y = 8 + step * line.depth, sheet.y + 8
        colour, ink = (RAISES, INK) if line.on_path else (NEUTRAL, MUTED)
        if line.depth:
            elbow = [(x - step, parents[line.depth - 1]), (x - step, y), (x, y)]
            sheet.line(elbow, colour, 1.8 if line.on_path else 0.7, zorder=2 + line.on_path)
        sheet.line([(x, y)], colour, marker="s" if line.leaf else "o", zorder=4)
        parents[line.depth] = y
        said = f"{line.answer and f'{line.answer} → '}{line.text}{line.detail and f'  ({line.detail})'}"
        sheet.y += 1.7
        sheet.paragraph(
            said + "  ← this case" * (line.on_path and line.leaf), 8.5, line.on_path, x + 9, color=ink
        )
        sheet.y += 1.7


def counterfactuals(sheet: Sheet, explanation: Explanation) -> None:
    from irframe.report import pictures

    afters = pictures.counterfactuals(explanation)
    first = (0.2 if explanation.modality == "text" else 0.34) * sheet.width
    columns = [(8, first - 8), (first + 8, (sheet.width - first) / 2 - 16)]
    columns.append((columns[1][0] + columns[1][1] + 16, columns[1][1]))
    for place, other in enumerate(explanation.counterfactuals):
        sheet.paragraph(trees.supposing(explanation, other))
        sheet.y += 2
        for row, cells in enumerate([("", "before", "after"), *trees.changes(explanation, other)]):
            wrapped = [wrap(cell, width, 8) for cell, (_, width) in zip(cells, columns, strict=True)]
            height = 4 + 10 * max(map(len, wrapped))
            for (x, _), lines in zip(columns, wrapped, strict=True):
                sheet.lines(x, sheet.y + height / 2, lines, 8, color=INK if row and x > 8 else MUTED)
            sheet.y += height
            sheet.line([(8, sheet.y), (sheet.width, sheet.y)], FAINT, 0.5)
        if afters:
            sheet.y += 4
            pair = [("", pictures.preview(explanation)), ("", afters[place])]
            gallery(sheet, pair, columns[1][0], columns[1][1] + 16)
        sheet.y += 8
