"""An explanation as a matplotlib figure."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irframe.report import headline, panels, trees, wording
from irframe.report.sheet import Sheet, draw, root_of
from irframe.report.style import MUTED, PALETTE
from irframe.report.view import View, view_of
from irframe.results.explanation import Explanation

_NARROWEST, _NARROWEST_BARS = 250, 340  # points


def plot(explanation: Explanation, ax: Axes | None = None) -> Figure:
    """Draw every panel on a new figure, or the main panel alone on `ax`."""
    view = view_of(explanation)
    if ax is None:
        return draw(lambda sheet: _whole(sheet, view), None)
    figure = root_of(ax)
    if not view.draw_on(ax):
        draw(
            lambda sheet: _main_panel(sheet, view),
            ax,
            _NARROWEST if view.draw(Sheet(_NARROWEST)) else _NARROWEST_BARS,
        )
    return figure


def _main_panel(sheet: Sheet, view: View) -> None:
    explanation = view.told
    sheet.paragraph(headline.verdict(explanation), 9.5)
    if view.draw(sheet):
        sheet.paragraph(wording.footnote(explanation), 8)
        return
    (_tree if explanation.tree else panels.bars)(sheet, explanation)
    _held(sheet, explanation)
    _warnings(sheet, explanation)


def _whole(sheet: Sheet, view: View) -> None:
    explanation = view.told
    sheet.opening(*headline.headline(explanation))
    view.draw(sheet)
    _response(sheet, explanation)
    panels.bars(sheet, explanation)
    _held(sheet, explanation)
    sheet.y += 6
    sheet.paragraph(wording.key(explanation), 7.5, color=MUTED)
    view.draw_below(sheet)
    _pairs(sheet, explanation)
    if explanation.tree:
        _tree(sheet, explanation)
    if explanation.counterfactuals:
        sheet.heading("What would change the decision")
        panels.counterfactuals(sheet, explanation)
    _warnings(sheet, explanation)


def _response(sheet: Sheet, explanation: Explanation) -> None:
    for heading, (before, part, after) in wording.response(explanation):
        sheet.heading(heading)
        sheet.paragraph(" ".join(f"{before}{part and f'[{part}]'}{after}".split()), 10.5)


def _held(sheet: Sheet, explanation: Explanation) -> None:
    if explanation.held:
        sheet.y += 6
        sheet.paragraph(wording.held(explanation.held), 8)


def _tree(sheet: Sheet, explanation: Explanation) -> None:
    sheet.heading("The rule for this case")
    for rule in explanation.rules[:1]:
        sheet.paragraph(trees.rule_in_words(explanation, rule))
    panels.tree(sheet, explanation)
    sheet.y += 4
    sheet.paragraph(trees.tree_key(explanation), 7.5, color=MUTED)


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
