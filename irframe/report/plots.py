"""An explanation as a matplotlib figure."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irframe.report import panels, trees, wording
from irframe.report.sheet import Sheet, draw
from irframe.report.style import MUTED, PALETTE
from irframe.report.view import view_of
from irframe.results.explanation import Explanation


def plot(explanation: Explanation, ax: Axes | None = None) -> Figure:
    """Draw every panel on a new figure, or the opening sentence, the main panel and any warnings on `ax`."""
    return draw(lambda sheet: _lay_out(sheet, explanation, whole=ax is None), ax)


def _lay_out(sheet: Sheet, explanation: Explanation, whole: bool) -> None:
    sheet.opening(*wording.headline(explanation))
    drawn = view_of(explanation).draw(sheet)
    if whole or not (drawn or explanation.tree):
        panels.bars(sheet, explanation)
    if explanation.held:
        sheet.y += 6
        sheet.paragraph(wording.held(explanation.held), 8)
    if whole:
        sheet.y += 6
        sheet.paragraph(wording.key(explanation), 7.5, color=MUTED)
        _pairs(sheet, explanation)
    if explanation.tree and (whole or not drawn):
        sheet.heading("The rule for this case")
        for rule in explanation.rules[:1]:
            sheet.paragraph(trees.rule_in_words(explanation, rule))
        panels.tree(sheet, explanation)
        sheet.y += 4
        sheet.paragraph(trees.tree_key(explanation), 7.5, color=MUTED)
    if explanation.counterfactuals and whole:
        sheet.heading("What would change the decision")
        panels.counterfactuals(sheet, explanation)
    _warnings(sheet, explanation)


def _pairs(sheet: Sheet, explanation: Explanation) -> None:
    if pairs := wording.pairs(explanation):
        sheet.heading("Pairs that act together")
        for pair in pairs:
            sheet.paragraph(pair)


def _warnings(sheet: Sheet, explanation: Explanation) -> None:
    if explanation.warnings:
        top = sheet.y = sheet.y + 8
        for warning in wording.warnings(explanation):
            sheet.paragraph(f"Warning: {warning}", 8, indent=8)
        sheet.line([(1, top), (1, sheet.y)], PALETTE[3], 2)
