"""An explanation as text for a terminal."""

import io
from collections.abc import Iterable, Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from irframe.report import headline, trees, waterfall, wording
from irframe.report.safety import CLOSE, OPEN, printable
from irframe.report.style import LOWERS, RAISES
from irframe.report.view import view_of
from irframe.results.explanation import Explanation

WIDTH = 100
_STYLES = {"raises": RAISES, "lowers": LOWERS, "other": "dim", "total": "bold"}
_STROKES = {"raises": "+", "lowers": "-", "other": ".", "total": "|"}


def safe(text: object, style: str = "") -> Text:
    """Any text, made safe to print: rich reads no markup in it, and `str()` of it has no control but line breaks."""
    return Text(printable(text, keep="\n"), style)


def as_text(explanation: Explanation) -> str:
    """Plain text, without colour."""
    return plain(_blocks(explanation, WIDTH, blocks=False))


def show(explanation: Explanation) -> None:
    """Print to standard output, in colour if that is a terminal."""
    console = Console(force_jupyter=False)
    blocks = console.is_terminal and not console.options.ascii_only
    with console.capture() as captured:
        for block in _blocks(explanation, min(console.width, 120), blocks):
            console.print(block, width=min(console.width, 120))
    text = _trimmed(captured.get()) + "\n"
    console.file.write(text.encode(console.encoding, "backslashreplace").decode(console.encoding))


def plain(blocks: Iterable[RenderableType]) -> str:
    page = io.StringIO()
    console = Console(file=page, width=WIDTH, color_system=None, force_jupyter=False, legacy_windows=False)
    for block in blocks:
        console.print(block)
    return _trimmed(page.getvalue())


def said(sentence: str, style: str = "") -> Text:
    """A sentence from `wording`, with quotation marks around its names."""
    return Text(sentence.replace(OPEN, '"').replace(CLOSE, '"'), style)


def grid(*headings: str, right: tuple[int, ...] = ()) -> Table:
    """A table without lines, whose cells fold rather than lose their ends."""
    table = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headings))
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place in right else "left", overflow="fold")
    return table


def _trimmed(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.rstrip().split("\n"))


def _blocks(explanation: Explanation, width: int, blocks: bool) -> Iterator[RenderableType]:
    view = view_of(explanation)
    explanation = view.told
    verdict, trust = headline.headline(explanation)
    yield Text.assemble(said(verdict, "bold"), " ", said(trust))
    if instance := view.terminal():
        yield Padding(instance, (1, 0, 0, 2))
    for heading, (before, part, after) in wording.response(explanation):
        yield from _section(heading, [Text.assemble(before, (part and f"[{part}]", "bold"), after)])
    yield Padding(_waterfall(explanation, width, blocks), (1, 0))
    yield said(wording.key(explanation), "dim")
    if explanation.held:
        yield said(f"\n{wording.held(explanation.held)}")
    yield from _section("Pairs that act together", list(map(said, wording.pairs(explanation))))
    yield from _section("Ties", list(map(said, wording.ties(explanation)[:3])))
    yield from _section(
        "Rule", [said(trees.rule_in_words(explanation, rule)) for rule in explanation.rules[:1]]
    )
    if explanation.tree:
        yield from _section("Tree (* marks this case's path)", _tree(explanation))
    yield from _section("What would change the decision", list(_counterfactuals(explanation)))
    yield from _section("Warnings", [said(warning, "yellow") for warning in wording.warnings(explanation)])
    yield said(f"\n{wording.figures(explanation)}", "dim")


def _section(heading: str, lines: list[Text]) -> Iterator[RenderableType]:
    if lines:
        yield Text(f"\n{heading}", "bold")
        yield from (Padding(line, (0, 0, 0, 2)) for line in lines)


def _waterfall(explanation: Explanation, width: int, blocks: bool) -> Table:
    rows = waterfall.steps(explanation)
    low, high = waterfall.extent(rows)
    cells = width // 5 if width >= 70 else 0
    uncertain = any(row.margin for row in rows)
    columns = [0, *[1] * view_of(explanation).valued, 2, *[3] * uncertain, *[4] * bool(cells)]
    table = grid(
        *(("", "this case", "effect", "95%", "")[place] for place in columns), right=(columns.index(2),)
    )
    for column in table.columns[columns.index(2) :]:
        column.no_wrap = True
    for row in rows:
        first, last = sorted(round((end - low) / (high - low) * (cells - 1)) for end in (row.start, row.end))
        stroke = "█" if blocks and row.kind in ("raises", "lowers") else _STROKES[row.kind]
        style, reason = _STYLES[row.kind], row.kind in ("raises", "lowers")
        texts = (
            Text(row.label, "" if reason else style),
            Text(row.value, "dim"),
            Text(row.amount, style),
            Text(row.margin and f"+/-{row.margin}", "dim"),
            Text(" " * first + stroke * max(1, last - first), style),
        )
        table.add_row(*(texts[place] for place in columns))
    return table


def _tree(explanation: Explanation) -> list[Text]:
    return [
        said(
            f"{'*' if line.on_path else ' '} {'  ' * line.depth}{line.answer and f'{line.answer} -> '}{line.text}"
            + (line.detail and f" ({line.detail})"),
            "bold" if line.on_path else "",
        )
        for line in trees.outline(explanation)
    ]


def _counterfactuals(explanation: Explanation) -> Iterator[Text]:
    for other in explanation.counterfactuals:
        yield said(trees.describe_counterfactual(explanation, other))
        for change in trees.changes(explanation, other):
            if len(change.before) + len(change.after) < 60:
                yield said(f"  {change.what}: {change.before} -> {change.after}", "dim")
            else:
                yield Text(f"  before: {change.before}\n  after:  {change.after}", "dim")
