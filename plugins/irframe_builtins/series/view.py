"""What the views show of a window: its channels with their stretches shaded, and a total for each."""

from typing import TYPE_CHECKING, cast

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from irframe import Effect, View
from irframe.report.safety import name
from irframe.report.style import LOWERS, RAISES
from irframe_builtins.series import chart
from irframe_builtins.series.records import Stretch, Window

if TYPE_CHECKING:
    from irframe.report.sheet import Sheet

_CELLS, _NAME = 50, 18
_MARKED = 0.1  # the least strength, since a mark has no shades
_HEIGHTS = np.array(list("_.-'^ "))  # the last is for a gap


class SeriesView(View):
    noun = "stretch"
    topics = "channel"
    absent = "every stretch from other windows"
    against = "that stretch moves the {}, compared with the same steps of other windows"

    def topic(self, effect: Effect) -> str:
        return self._window.channels[self.position(effect)]

    def position(self, effect: Effect) -> int:
        return cast(Stretch, effect.concept).channel

    def terminal(self) -> Text:
        lanes, steps = chart.lanes(self.explanation), self._window.shape[0]
        names = [name(lane.name, _NAME) for lane in lanes]
        indent, cells = max(map(cell_len, names)) + 2, min(steps, _CELLS)
        first, last = (name(self._window.time(step), 30) for step in (0, steps - 1))
        width = max(cells, len(first) + len(last) + 2)
        text = Text.assemble((f"{'':{indent}}{first}{last:>{width - len(first)}}  total", "dim"))
        for lane, called in zip(lanes, names, strict=True):
            lows, highs = chart.envelope(lane.heights, cells)
            # Of the steps that share a cell, the one furthest from the usual level is shown.
            heights = np.where(lows + highs > 2 * np.median(np.nan_to_num(highs)), highs, lows)
            line = "".join(_HEIGHTS[np.nan_to_num(heights * 4.99, nan=5).astype(int)])
            margin = lane.margin and f" +/-{lane.margin}"
            text.append(f"\n{set_cell_size(called, indent)}{line:{width}}  {lane.total}{margin}")
            if marked := [each for each in lane.reasons if each.strength >= _MARKED]:
                marks = np.full(cells, " ")
                for stretch, weight, _ in reversed(marked):
                    start, stop = stretch.start * cells // steps, (stretch.stop - 1) * cells // steps + 1
                    marks[start:stop] = "+" if weight > 0 else "-"
                under = Text(f"\n{'':{indent}}{''.join(marks).rstrip()}")
                under.highlight_regex(r"\++", f"bold {RAISES}")
                under.highlight_regex("-+", f"bold {LOWERS}")
                text.append(under)
        return text.append(f"\n{rest}", "dim") if (rest := chart.rest(self.explanation)) else text

    def html(self, whole: bool, room: int) -> str:
        from irframe.report.page import render

        e = self.explanation
        drawn = chart.lay_out(e, 560, room + 50, lambda text, width: name(text, int(width / 4.8)))
        return render("irframe_builtins.series:view.html.j2", e=e, chart=drawn, key=chart.key(e))

    def draw(self, sheet: "Sheet") -> bool:
        chart.draw(sheet, self.explanation)
        return True

    @property
    def _window(self) -> Window:
        return cast(Window, self.explanation.subject)
