"""The panels of a figure. Each lays itself out on a sheet, below what is there."""

from collections.abc import Sequence

from irframe.api.arrays import Array
from irframe.report import trees, waterfall, wording
from irframe.report.sheet import SIZE, Sheet, measure, wrap
from irframe.report.style import CUT_OFF, DASHED, FAINT, INK, LOWERS, MUTED, NEUTRAL, RAISES, drawable, minus
from irframe.report.view import view_of
from irframe.results.explanation import Explanation

_COLOURS = {"raises": RAISES, "lowers": LOWERS, "other": NEUTRAL}
_WASH = "#f4f5f7"


def bars(sheet: Sheet, explanation: Explanation) -> None:
    steps = waterfall.steps(explanation)
    cut_off = waterfall.cut_off(explanation)
    low, high = waterfall.extent(steps, cut_off)
    named = min(0.36 * sheet.width, max(70, *(measure(drawable(step.label)) + 4 for step in steps)))
    valued = min(0.19 * sheet.width, max(measure(drawable(step.value)) + 4 for step in steps))
    valued = max(valued, 42) if view_of(explanation).valued else 0
    amounts = (
        sheet.width - 4 - max(measure(f"±{step.margin}", 7.5) + 4 if step.margin else 0 for step in steps)
    )
    left = max(named + valued + 30, 165)
    right = amounts - max(measure(minus(step.amount), bold=True) for step in steps) - 12

    def at(value: float) -> float:
        return left + (value - low) / (high - low) * (right - left)

    sheet.y += 16
    for x, heading in ((4, view_of(explanation).noun), (named + 16, "this case" * bool(valued))):
        sheet.text(x, sheet.y, heading, 7.5, color=MUTED)
    sheet.text(amounts, sheet.y, "effect", 7.5, color=MUTED, ha="right")
    sheet.text(amounts + 4, sheet.y, "95%" * any(step.margin for step in steps), 7.5, color=MUTED)
    top = sheet.y = sheet.y + 8
    if cut_off is not None:
        words = waterfall.cut_off_label(cut_off)
        half = measure(words, 7.5, True) / 2
        sheet.text(
            min(max(at(cut_off), left + half - 12), right - half + 12),
            top - 8,
            words,
            7.5,
            True,
            color=CUT_OFF,
            ha="center",
        )
    previous = None
    for step in steps:
        total, ink = step.kind == "total", MUTED if step.kind == "other" else INK
        label, value = (
            [step.label] if step.gloss else wrap(step.label, named),
            wrap(step.value, valued) if valued else [],
        )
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
    if cut_off is not None:
        sheet.line([(at(cut_off), top - 2), (at(cut_off), sheet.y)], CUT_OFF, 1, linestyle=DASHED, zorder=2.5)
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
    swatches(sheet, 0, sheet.y + 5.5)
    said = f"the {wording.output(explanation)}" + "; deeper colour is a larger effect" * (sheet.width > 400)
    sheet.paragraph(said, 8, indent=116, color=MUTED)
    sheet.y += 2


def swatches(sheet: Sheet, left: float, y: float) -> None:
    for x, label, up in ((left, "▲ raises", True), (left + 58, "▼ lowers", False)):
        shade(sheet, x, y, 52, 8, up, 0.5)
        sheet.text(x + 26, y, label, 8, ha="center")


def shade(
    sheet: Sheet, x: float, y: float, width: float, size: float, up: bool, strength: float, clear: bool = True
) -> None:
    colour, half = RAISES if up else LOWERS, 0.72 * size
    sheet.box(x, y - half, width, 2 * half, colour, alpha=(0.08 + 0.37 * strength) / (1 if clear else 2))
    if clear:
        sheet.line([(x, y + half), (x + width, y + half)], colour, 1.2, linestyle="-" if up else (0, (2, 1)))


def _side_by_side(sheet: Sheet, images: Sequence[Array], left: float, each: float) -> None:
    top = sheet.y
    for place, image in enumerate(images):
        bottom = top + sheet.image(left + place * each, top, image, each - 8, 105) * image.shape[0]
        sheet.y = max(sheet.y, bottom + 10)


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
    view = view_of(explanation)
    first = 0.3 * sheet.width
    columns = [(8, first - 8), (first + 8, (sheet.width - first) / 2 - 16)]
    columns.append((columns[1][0] + columns[1][1] + 16, columns[1][1]))
    for other in explanation.counterfactuals:
        sheet.paragraph(trees.describe_counterfactual(explanation, other))
        sheet.y += 2
        for row, cells in enumerate([("", "before", "after"), *trees.changes(explanation, other)]):
            wrapped = [wrap(cell, width, 8) for cell, (_, width) in zip(cells, columns, strict=True)]
            height = 4 + 10 * max(map(len, wrapped))
            for (x, _), lines in zip(columns, wrapped, strict=True):
                sheet.lines(x, sheet.y + height / 2, lines, 8, color=INK if row and x > 8 else MUTED)
            sheet.y += height
            sheet.line([(8, sheet.y), (sheet.width, sheet.y)], FAINT, 0.5)
        if pictures := view.pictures(other):
            sheet.y += 4
            _side_by_side(sheet, pictures, columns[1][0], columns[1][1] + 16)
        sheet.y += 8
