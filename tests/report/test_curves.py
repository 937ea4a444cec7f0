"""The cut-off on a row's waterfall, and the curves of its leading columns."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import irframe
from irframe.report.style import CUT_OFF
from tests.recording import Recorder, two_classes
from tests.views import views

rng = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "debt": rng.lognormal(0, 0.5, 600),
        "home": rng.choice(["own", "rent", "other"], 600),
        "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 500, 600), "D"),
        "idle": rng.normal(size=600),
    }
)
LOANS.loc[0] = [2.5, "rent", pd.Timestamp("2021-03-01"), 0.0]


def risk(rows):
    return np.tanh(rows.debt.fillna(3) / 3) / 2 + 0.2 * (rows.home == "rent") + 0.2 * (rows.opened > "2021")


def test_a_curve_holds_the_models_own_answers_and_passes_through_the_row():
    e = irframe.explain(risk, LOANS[:1], LOANS)
    curves = {curve.label: curve for curve in e.details.curves}
    assert set(curves) >= {"debt", "home", "opened"} and curves["home"].values == ("other", "own", "rent")
    for name, kind in (("debt", float), ("home", str), ("opened", pd.Timestamp)):
        rows = LOANS.iloc[[0] * len(curves[name].values)].assign(
            **{name: list(map(kind, curves[name].values))}
        )
        assert curves[name].outputs == pytest.approx(risk(rows).tolist())
        assert curves[name].outputs[curves[name].own] == e.prediction
    assert sum(len(curve.values) for curve in curves.values()) < 70
    for text in views(e)[1:4]:
        assert "If one column were different" in text and "2021-03-01" in text


def test_a_missing_value_has_a_curve_and_no_dot():
    e = irframe.explain(risk, LOANS[:1].assign(debt=np.nan), LOANS)
    assert all("debt (missing or infinite here)" in text for text in views(e)[1:4])


@pytest.mark.parametrize("settings", [{"spec": "lime"}, {"spec": "slime"}, {"max_queries": 300}])
def test_curves_stay_within_a_stated_number_of_queries(settings):
    model = Recorder(risk)
    e = irframe.explain(model, LOANS[:1], LOANS, **settings)
    assert (e.details is None) == ("spec" in settings)
    assert "spec" in settings or len(model.seen) <= e.queries <= 300


def test_a_private_or_grouped_column_has_no_curve():
    data = LOANS.assign(name=[f"person{place}" for place in range(len(LOANS))])

    def model(rows):
        return risk(rows) + (rows.name == "person0")

    e = irframe.explain(model, data[:1], data, groups={"past": ["home", "opened"]})
    assert e.effects[0].concept.columns == ("name",)
    assert {curve.label for curve in e.details.curves} - {"idle"} == {"debt"}


def test_verify_allows_a_curve_the_models_rounding_and_no_more():
    saved = json.loads(irframe.explain(risk, LOANS[:1], LOANS).to_json())
    for change, holds in ((1e-9, True), (0.01, False)):
        saved["details"]["curves"][0]["outputs"][0] += change
        assert (
            irframe.verify(irframe.Explanation.from_json(json.dumps(saved)), risk, data=LOANS).holds == holds
        )
    saved["details"]["curves"][0]["own"] = 99
    with pytest.raises(irframe.IrframeError, match="damaged"):
        irframe.Explanation.from_json(json.dumps(saved))


@pytest.mark.parametrize(
    ("target", "units", "cut_off"), [("bad", None, 0.15), ("good", None, 0.85), ("good", "log-odds", 1.735)]
)
def test_the_waterfall_shows_the_cut_off_on_the_scale_of_its_target(target, units, cut_off):
    settings = {"classes": ["good", "bad"], "threshold": {"bad": 0.15}, "target": target, "units": units}
    e = irframe.explain(lambda rows: two_classes(risk(rows)), LOANS[:1], LOANS, **settings)
    assert all(f"cut-off {cut_off}" in text for text in views(e)[1:])
    lines = e.plot().axes[0].lines
    baseline, prediction = [line.get_xdata()[0] for line in lines if line.get_marker() == "o"][:2]
    drawn = next(line.get_xdata()[0] for line in lines if line.get_color() == CUT_OFF)
    share = (cut_off - e.intercept) / (e.prediction - e.intercept)
    assert (drawn - baseline) / (prediction - baseline) == pytest.approx(share, abs=0.001)
    assert all(curve.outputs[curve.own] == e.prediction for curve in e.details.curves)
    drawn, baseline, *_, prediction = map(
        float, re.findall(r'<i class="(?:cut|dot)" style="left: ([\d.]+)', e.to_html())
    )
    assert (drawn - baseline) / (prediction - baseline) == pytest.approx(share, abs=0.01)


def test_a_contributions_value_is_drawn_in_its_label_and_not_again_beside_it():
    drawn = [text.get_text() for text in irframe.explain(risk, LOANS[:1], LOANS).plot().axes[0].texts]
    assert "home = rent" in drawn and not {"r", "e", "n", "t"} & set(drawn)
