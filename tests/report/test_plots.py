import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import irframe
from irframe.report import style

pytestmark = pytest.mark.filterwarnings("error")


def drawn(figure):
    """Each text, without marks of direction, and where it is."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    texts = [text for ax in figure.axes for text in ax.texts if text.get_text().strip("\u200e\u200f")]
    with plt.rc_context({"text.hinting": "no_hinting"}):
        return [
            (text.get_text().strip("\u200e\u200f"), text.get_window_extent(canvas.get_renderer()))
            for text in texts
        ]


def test_every_figure_draws_quietly_with_its_text_inside_and_leaves_pyplot_alone(each, caplog):
    before, figure = plt.get_fignums(), each.plot()
    texts = drawn(figure)
    assert texts[0][0].startswith("The model")
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for _, box in texts)
    assert plt.get_fignums() == before
    assert not caplog.records


@pytest.mark.parametrize("name", ["table", "text", "image", "hostile tree"])
def test_a_given_axes_holds_the_whole_drawing_under_any_layout(case, name):
    figure = Figure(figsize=(9, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    assert case(name).plot(left) is figure
    assert all(left.bbox.padded(3).contains(*box.max) for _, box in drawn(figure))
    assert figure.axes == [left, right] and not right.has_data()


@pytest.mark.parametrize(("name", "smallest"), [("image", 8), ("text", 7), ("table", 4.5)])
def test_a_main_panel_stands_alone_and_is_legible_four_across(case, name, smallest):
    figure = Figure(figsize=(13, 3), layout="constrained")
    for ax in figure.subplots(1, 4):
        case(name).plot(ax)
    FigureCanvasAgg(figure).draw()
    texts = [ax.title, *(text for text in ax.texts if any(map(str.isalpha, text.get_text())))]
    assert min(text.get_fontsize() for text in texts) >= smallest
    said = " ".join(text.get_text() for text in texts)
    assert "guide" not in said and ("Baseline" in said) == (name == "table")


def test_something_other_than_an_axes_is_refused(case):
    with pytest.raises(irframe.IrframeError, match="one matplotlib Axes"):
        case("table").plot(Figure().subplots(2))


def test_bars_have_the_lengths_of_the_planted_effects(case):
    bars = {
        to_hex(patch.get_facecolor()): patch.get_xy()[:, 0] for patch in case("table").plot().axes[0].patches
    }
    up, down = bars[style.RAISES], bars[style.LOWERS]
    assert np.ptp(up) / np.ptp(down) == pytest.approx(0.5 / 0.2)
    assert up.max() == pytest.approx(down.max())


def test_right_to_left_text_runs_from_the_right_around_its_english(case):
    lefts = {}
    for text, box in drawn(case("right to left").plot()):
        lefts.setdefault(text, box.x0)
    assert sorted(["הסרט", "Star", "Wars", "מצוין"], key=lefts.get) == ["מצוין", "Star", "Wars", "הסרט"]


def test_a_character_that_no_font_has_is_named(monkeypatch):
    monkeypatch.setattr(style, "_family_with", lambda letter: None)
    assert style.drawable("🦄\ufe0f 年") == "[unicorn face] \\u5e74"


def test_drawable_text_draws_on_any_axes():
    figure = Figure()
    label = style.drawable("$\\oops{$ 年 🦄 \x00")
    figure.subplots().set_title(label, **style.lettering(label))
    figure.savefig(io.BytesIO())
    assert label.startswith("$\\oops{$") and label.endswith("\\x00")
