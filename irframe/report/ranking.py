"""The views of a summary: its leading concepts as text, as a page and as a figure."""

from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from irframe.report import wording
from irframe.report.safety import name, quoted
from irframe.report.style import MUTED, PALETTE, drawable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from irframe.report.sheet import Sheet
    from irframe.report.summary import Summary

_MOST = 15
_NOUNS = {"table": "column", "text": "word", "image": "part of the image", None: "concept"}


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


def ranking(summary: "Summary") -> Ranking:
    frame, total, noun = summary.to_frame(), len(summary.fits), _NOUNS[summary.modality]
    records = frame.head(_MOST).to_dict("records")
    largest = records[0]["importance"] if records else 0
    write, ranks = wording.numerals(largest), []
    for row in records:
        label = quoted(row["usual_label"], 80) + " " if summary.modality == "table" else ""
        target = "the output" if row["usual_target"] is None else quoted(row["usual_target"], 40)
        usual = f"{label}{'raises' if row['usual_weight'] > 0 else 'lowers'} {target}"
        length, among = row["importance"] / (largest or 1), wording.share(row["explanations"] / total)
        ranks.append(Rank(name(row["concept"], 120), length, write(row["importance"]), among, usual))
    notes = [
        f"Importance is the average size of the effect, up or down, over all the explanations; where a {noun} is not "
        "a reason it counts as zero."
        + (f" {len(frame) - _MOST:,} more rank lower." if len(frame) > _MOST else "")
    ]
    if summary.held:
        notes.append(wording.held(summary.held))
    if cut := summary.threshold:
        whose = "" if cut.target is None else f" for {quoted(cut.target)}"
        notes.append(f"The cut-off{whose} is {cut.value:g}.")
    for place, failure in list(summary.failures.items())[:3]:
        notes.append(f"Instance {place} failed: {name(failure.message, 300)}")
    failed = f"{wording.count(len(summary.failures), 'instance')} failed"
    if not total:
        return Ranking(
            "There are no explanations to summarise;",
            f"{failed}." if summary.failures else "none was given.",
            noun,
            [],
            notes[1:],
        )
    main = [quoted(rank.concept) for rank in ranks[:3] if rank.length >= 0.2]
    drivers = (
        f"the model responds most to {wording.series(main)}" if main else f"no {noun} has a clear effect"
    )
    typical = wording.share(median(summary.fits))
    trust = (
        f"a typical explanation captures {typical} of the model's behaviour on similar cases"
        + (f", {summary.warned:,} came with a warning" if summary.warned else "")
        + (f", and {failed}." if summary.failures else ".")
    )
    return Ranking(f"Across {wording.count(total, 'explanation')}, {drivers};", trust, noun, ranks, notes)


def as_text(summary: "Summary") -> str:
    from irframe.report.terminal import grid, plain, said

    view = ranking(summary)
    table = grid(view.noun, "importance", "", "a reason in", "most often", right=(1, 3))
    for rank in view.ranks:
        cells = rank.concept, rank.importance, "#" * round(12 * rank.length), rank.among, rank.usual
        table.add_row(*map(said, cells))
    opening, notes = said(f"{view.verdict} {view.trust}\n"), map(said, view.notes)
    return plain([opening, table, "", *notes] if view.ranks else [opening, *notes])


def html(summary: "Summary", whole: bool) -> str:
    from irframe.report.page import render, spec_text

    spec = spec_text(summary.spec) if summary.spec else None
    return render("summary.html.j2", view=ranking(summary), whole=whole, spec=spec)


def plot(summary: "Summary", ax: "Axes | None") -> "Figure":
    from irframe.report.sheet import draw

    view = ranking(summary)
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
