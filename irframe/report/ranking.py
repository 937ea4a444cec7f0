"""The views of a summary: its leading concepts as text, as a page and as a figure."""

from typing import TYPE_CHECKING, NamedTuple

from irframe.report.style import MUTED, PALETTE, drawable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from irframe.composition.spec import Spec
    from irframe.report.sheet import Sheet


class Rank(NamedTuple):
    concept: str
    length: float
    """Its importance as a share of the first's."""
    importance: str
    among: str
    usual: str


class Ranking(NamedTuple):
    verdict: str
    trust: str
    noun: str
    ranks: list[Rank]
    notes: list[str]


def as_text(view: Ranking) -> str:
    from irframe.report.terminal import grid, plain, said

    table = grid(view.noun, "importance", "", "a reason in", "most often", right=(1, 3))
    for rank in view.ranks:
        cells = rank.concept, rank.importance, "#" * round(12 * rank.length), rank.among, rank.usual
        table.add_row(*map(said, cells))
    opening, notes = said(f"{view.verdict} {view.trust}\n"), map(said, view.notes)
    return plain([opening, table, "", *notes] if view.ranks else [opening, *notes])


def html(view: Ranking, spec: "Spec | None", whole: bool) -> str:
    from irframe.report.page import render, spec_text

    return render("summary.html.j2", view=view, whole=whole, spec=spec and spec_text(spec))


def plot(view: Ranking, ax: "Axes | None") -> "Figure":
    from irframe.report.sheet import draw

    return draw(lambda sheet: _lay_out(sheet, view), ax)


def _lay_out(sheet: "Sheet", view: Ranking) -> None:
    from irframe.report.sheet import measure, wrap

    sheet.opening(view.verdict, view.trust)
    named = min(0.25 * sheet.width, max([80, *(measure(drawable(rank.concept)) + 4 for rank in view.ranks)]))
    left, usual = named + 12, 0.66 * sheet.width
    room = usual - 60 - left - max((measure(rank.importance, 8) for rank in view.ranks), default=0)
    sheet.y += 16
    for x, heading in (
        (0, view.noun),
        (left, "importance"),
        (usual - 54, "a reason in"),
        (usual, "most often"),
    ):
        sheet.text(x, sheet.y, heading * bool(view.ranks), 7.5, color=MUTED)
    sheet.y += 8
    for rank in view.ranks:
        label, gloss = wrap(rank.concept, named), wrap(rank.usual, sheet.width - usual, 7.5)
        height = 8 + max(11.25 * len(label), 9.5 * len(gloss))
        y = sheet.y + height / 2
        sheet.lines(0, y, label)
        sheet.box(left, y - 5, room * rank.length, 10, PALETTE[2])
        sheet.text(left + room * rank.length + 4, y, rank.importance, 8)
        sheet.text(usual - 13, y, rank.among, 8, color=MUTED, ha="right")
        sheet.lines(usual, y, [f"\u200e{line}" for line in gloss], 7.5, color=MUTED)
        sheet.y += height
    sheet.y += 8
    for note in view.notes:
        sheet.paragraph(note, 7.5, color=MUTED)
