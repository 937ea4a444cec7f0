"""Windows of time series: planted causes, the forms that they come in, and bad input."""

import json

import numpy as np
import pandas as pd
import pytest

import irframe
from irframe.api.packing import pack
from tests.benchmarks import series as problems
from tests.recording import Recorder, two_classes

DATA = np.random.default_rng(0).normal(size=(60, 24, 3))
WINDOW = np.random.default_rng(1).normal(size=(24, 3))
NAMES = ["load", "temp", "wind"]


def lagged(batch):
    return 2 * np.asarray(batch)[:, -5, 1]


def frame(values, start="2024-03-01", **index):
    return pd.DataFrame(values, pd.date_range(start, periods=len(values), freq="h", **index), NAMES)


def saved(e):
    return irframe.Explanation.from_json(e.to_json())


def test_a_lag_gets_its_own_step_and_its_exact_contribution():
    e = irframe.explain(lagged, WINDOW, data=DATA)
    first, *others = e.effects
    assert (e.modality, first.label) == ("series", "channel 1 at step 19")
    assert first.weight == pytest.approx(2 * (WINDOW[19, 1] - DATA[:, 19, 1].mean()))
    assert e.intercept == pytest.approx(lagged(DATA).mean())
    assert {(each.weight, each.stderr) for each in others} == {(0, 0)}
    assert np.argwhere(first.concept.mask).tolist() == np.argwhere(e.heatmap()).tolist() == [[19, 1]]
    assert (sum(each.concept.mask for each in e.effects) == np.ones((24, 3))).all()


@pytest.mark.parametrize("name", ["spike", "level shift", "lags"])
def test_a_planted_cause_is_located_on_a_tenth_of_the_rows_that_shap_needs(name):
    found = problems.measure(name, range(3), {"irframe": problems.ours()}).mean()
    assert found["average precision"] > 0.85 and found["share on the cause"] > 0.85
    assert found["model rows"] < 16_000


def test_intervals_hold_the_shapley_values_of_stretches_and_of_channels():
    held = problems.coverage("lags", range(2), 10, 32)
    assert min(held["stretches"], held["channels"]) > 0.87 and held["intervals"] > 50


def test_every_seed_gives_the_same_stretches_and_an_ignored_channel_zero():
    def model(batch):
        return np.tanh(batch[:, :, 0].max(axis=1) - 2) * batch[:, 5:15, 2].mean(axis=1)

    runs = [irframe.explain(model, WINDOW, DATA, seed=seed) for seed in (0, 1)]
    assert {each.concept for each in runs[0].effects} == {each.concept for each in runs[1].effects}
    for e in runs:
        assert [total.weight for total in e.details.effects] == pytest.approx(e.heatmap().sum(axis=0))
        assert not e.heatmap()[:, 1].any()
        assert e.intercept + e.heatmap().sum() == pytest.approx(e.prediction)


def test_effects_that_cancel_within_a_channel_are_both_found():
    window = DATA.mean(axis=0)
    window[[4, 6], 0] += 3
    e = irframe.explain(lambda batch: batch[:, 4, 0] - batch[:, 6, 0], window, DATA)
    assert e.heatmap()[[4, 6], 0] == pytest.approx([3, -3], abs=0.05)


@pytest.mark.parametrize("most", [None, 150, 1000])
def test_the_model_sees_only_values_that_occur_at_their_step_and_each_row_is_counted(most):
    model = Recorder(lambda batch: np.sin(batch).sum(axis=(1, 2)))
    e = irframe.explain(model, WINDOW, DATA, max_queries=most)
    assert len(model.seen) == e.queries <= (most or 16_000)
    assert (model.seen[::7, None] == np.vstack([DATA, WINDOW[None]])).any(axis=1).all()


def test_a_forecasters_target_is_its_horizon():
    def forecast(batch):
        return 10 + batch[:, -3:, 0]

    explainer = irframe.Explainer(forecast, DATA)
    assert explainer.explain(WINDOW, 1).effects[0].label == "channel 0 at step 22"
    assert (
        irframe.explain(lambda batch: batch[:, -3:, :1], WINDOW, DATA, target=1).effects[0].concept.start
        == 22
    )
    both = explainer.explain(WINDOW, [0, 2])
    assert [e.effects[0].concept.start for e in both] == [21, 23]
    assert irframe.verify(saved(both[1]), forecast, data=DATA)
    assert "Choose another with target=" in explainer.explain(WINDOW).warnings[0]
    with pytest.raises(irframe.IrframeError, match="outputs='logits'"):
        irframe.explain(forecast, WINDOW, DATA, classes=["a", "b", "c"])


def test_a_classifiers_decision_is_explained():
    window = WINDOW.copy()
    window[7, 2] = 9
    e = irframe.explain(
        lambda batch: two_classes(batch[:, :, 2].max(axis=1) > 5), window, DATA, classes=["ok", "fault"]
    )
    assert (e.target, e.effects[0].label) == ("fault", "channel 2 at step 7")
    assert e.effects[0].weight == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("form", ["array", "tensor", "frames"])
def test_a_gru_gets_steps_by_channels(form):
    torch = pytest.importorskip("torch")

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.gru = torch.nn.GRU(3, 2, batch_first=True)

        def forward(self, batch):
            assert batch.shape[1:] == (24, 3)
            return self.gru(batch)[1][0]

    torch.manual_seed(0)
    net, make = Net(), {"array": np.array, "tensor": torch.tensor, "frames": frame}[form]
    data = list(map(frame, DATA)) if form == "frames" else make(DATA)
    e = irframe.explain(net, make(WINDOW), data, outputs="logits", max_queries=900)
    assert e.prediction == pytest.approx(net(torch.tensor(WINDOW[None]).float()).softmax(1).max().item())
    assert e.effects[0].concept.start >= 20
    assert irframe.verify(saved(e), net, data=data)


def test_a_function_gets_tensors_if_the_data_are():
    torch = pytest.importorskip("torch")
    model = Recorder(lambda batch: batch[:, 3].sum(dim=1))
    irframe.explain(model, torch.tensor(WINDOW).bfloat16(), torch.tensor(DATA).bfloat16(), max_queries=600)
    assert {batch.dtype for batch in model.batches} == {torch.bfloat16}


@pytest.mark.parametrize("zone", [None, "Europe/London"])
def test_frames_keep_their_names_types_and_the_windows_times(zone):
    def typed(values, start):
        return frame(values, start, tz=zone).astype({"wind": int})

    window, data = typed(WINDOW, "2024-03-30 12:00"), [typed(each, "2023-01-01") for each in DATA]
    model = Recorder(lambda frames: [each["temp"][each.index.hour == 15].sum() for each in frames])
    e = irframe.explain(model, window[NAMES[::-1]].rename(columns={"temp": " Temp"}), data, max_queries=500)
    assert e.effects[0].label == "temp at 2024-03-30 15:00" + "+00:00" * bool(zone)  # the clocks change
    for seen in model.seen[::50]:
        assert seen.index.equals(window.index) and seen.dtypes.equals(window.dtypes)
    assert irframe.verify(saved(e), model, data=data)


@pytest.mark.parametrize(
    ("index", "label"),
    [
        (pd.period_range("2020-01", periods=24, freq="M"), "temp at 2021-08"),
        (pd.date_range("2020-01-01", periods=24), "temp at 2020-01-20"),
        (pd.timedelta_range(0, periods=24, freq="s"), "temp at 0 days 00:00:19"),
        (pd.RangeIndex(100, 124), "temp at step 119"),
        (pd.Index([f"w{place}" for place in range(24)]), "temp at w19"),
    ],
)
def test_any_index_names_the_steps_and_is_restored(index, label):
    e = saved(irframe.explain(lagged, pd.DataFrame(WINDOW, index, NAMES), DATA, max_queries=600))
    assert e.effects[0].label == label and e.subject.restore().index.equals(index)
    assert irframe.verify(e, lagged, data=DATA)


def test_one_channel_needs_no_axis_of_its_own():
    e = irframe.explain(lambda batch: batch[:, 3], WINDOW[:, 0], DATA[:, :, 0], modality="series")
    assert e.heatmap().shape == (24,) and np.flatnonzero(e.effects[0].concept.mask).tolist() == [3]
    assert "channel 0" in str(saved(e))


def test_a_frozen_channel_keeps_its_values_and_is_said_to():
    model = Recorder(lambda batch: batch[:, -1].sum(axis=1))
    e = irframe.explain(model, WINDOW, DATA, frozen=[1], names={"1": "hour"})
    assert (model.seen[:, :, 1] == WINDOW[:, 1]).all()
    assert e.held == ("hour",) and "frozen" in str(e)


def test_no_value_of_a_reference_window_is_saved_or_shown():
    window = WINDOW.copy()
    window[2:5, 0] = np.nan
    e = irframe.explain(lambda batch: np.tanh(batch[:, -1, 1]), window, DATA)
    text = e.to_json()
    assert json.loads(text)["subject"]["values"] == pack(window) and text.count("array:") == 1
    assert e.formula is None and not e.counterfactuals and saved(e) == e
    with pytest.raises(irframe.IrframeError, match="other windows' values"):
        irframe.explain(lagged, WINDOW, DATA, surrogate="tree")


def test_verify_notices_other_data_and_an_altered_total():
    e = irframe.explain(lagged, WINDOW, DATA)
    assert "The data is not the same" in str(irframe.verify(e, lagged, data=DATA[::-1]))
    fields = json.loads(e.to_json())
    fields["details"]["effects"][0]["weight"] = 1.0
    assert not irframe.verify(irframe.Explanation.from_json(json.dumps(fields)), lagged, data=DATA)
    fields["effects"][0]["concept"]["channel"] = 3
    with pytest.raises(irframe.IrframeError, match="damaged"):
        irframe.Explanation.from_json(json.dumps(fields))


def test_many_windows_are_explained_as_each_alone_and_summarised_by_channel():
    explainer, windows = irframe.Explainer(lagged, DATA), [frame(each) for each in DATA[:3] + 1]
    many = explainer.explain_many(windows)
    assert many == [explainer.explain(each) for each in windows]
    assert irframe.summarise(many).matrix().abs().sum().gt(0).to_dict() == {
        "load": False,
        "temp": True,
        "wind": False,
    }


def test_a_sample_stands_for_very_many_references():
    data = np.random.default_rng(2).normal(size=(20_000, 4, 2))
    e = irframe.explain(lambda batch: batch[:, 1, 1], np.full((4, 2), 2.0), data)
    low, high = e.effects[0].interval
    assert e.queries < 12_000 and low < 2 - data[:, 1, 1].mean() < high


def test_the_views_show_each_channel_with_its_stretches_and_total():
    window = frame(WINDOW).rename(columns={"temp": "<b>$t$\x1b"})
    e = irframe.explain(lambda batch: batch[:, -5, 1] - 9 * (batch[:, -5, 1] != WINDOW[-5, 1]), window, DATA)
    lines = str(e).splitlines()
    lane = next(place for place, line in enumerate(lines) if line.startswith("  <b>$t$\\x1b  "))
    assert f"{e.effects[0].weight:+.2f}" in lines[lane] and lines[lane + 1] == " " * (14 + 19) + "+"
    page = e.to_html()
    assert page.count('<rect class="raises"') == 1 and "<b>$t$" not in page
    assert {"load", "<b>$t$\\x1b", "total"} <= {text.get_text() for text in e.plot().axes[0].texts}


def test_a_long_wide_window_has_a_small_page_and_still_one_step():
    data = np.random.default_rng(0).normal(size=(9, 3000, 20)).astype(np.float32)
    e = irframe.explain(lambda batch: batch[:, 1234, 17], data[0] + 1, data[1:], max_queries=1200)
    assert e.effects[0].label == "channel 17 at step 1234"
    assert "Not drawn: 8 channels" in str(e) and len(e.to_html()) < 100_000


@pytest.mark.parametrize(
    ("window", "data", "settings", "message"),
    [
        (WINDOW[:20], DATA, {}, "The window has 20 steps, and those in data= have 24"),
        (frame(WINDOW[:20]), [frame(DATA[0])], {}, "has 20 steps"),
        (WINDOW[:, :2], DATA, {}, r"shape \(24, 2\), and those in data= have \(24, 3\)"),
        (WINDOW.T, DATA, {}, "Transpose it"),
        (DATA[:2], DATA, {}, "explain_many"),
        (WINDOW, [DATA[0], DATA[1, :23]], {}, "Window 1 of data= has the shape"),
        (frame(WINDOW).rename(columns={"temp": "t"}), [frame(DATA[0])], {}, "has the channels load, t, wind"),
        (frame(WINDOW).reset_index(), [frame(DATA[0])], {}, "Make a column of times the index"),
        (frame(WINDOW), frame(DATA[0]), {"modality": "series"}, "Cut this frame into windows"),
        ("a text", DATA, {}, "Expected numbers in the window"),
        (WINDOW, DATA[:0], {}, "has none"),
        (WINDOW, DATA, {"frozen": ["hour"]}, "Unknown channel 'hour'"),
        (WINDOW, DATA, {"frozen": [0, 1, 2]}, "Every channel is frozen"),
        (np.ones((2, 501)), np.ones((2, 2, 501)), {}, "501 channels"),
    ],
)
def test_bad_input_gets_one_error_before_any_query(window, data, settings, message):
    model = Recorder(lagged)
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.explain(model, window, data, **settings)
    assert not model.batches
