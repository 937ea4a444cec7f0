"""Readable names for columns, and the column that says whose row it is."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import irframe
from tests.recording import Recorder
from tests.views import views

rng = np.random.default_rng(0)
RAW = pd.DataFrame({"dti_x": rng.integers(0, 50, 400), "hm_x": rng.choice(["o", "r", "w"], 400), "sx_x": 1})
RAW.loc[0] = [45, "r", 1]
LOANS = pd.get_dummies(RAW)
NAMES = {"dti_x": "Debt to income", "hm_x": "Home", "hm_x_r": "rented", "sx_x": "Sex"}
CUSTOMERS = LOANS.assign(customer=np.arange(400) + 7000)


def risk(rows):
    return (rows["dti_x"] > 20) * 0.4 + rows["hm_x_r"] * 0.3


@pytest.mark.parametrize("spec", [None, "lime", "rules"])
def test_no_view_or_export_shows_a_column_by_the_name_that_was_replaced(spec):
    settings = {"frozen": ["sx_x"], "threshold": 0.5, "actions": {"dti_x": "down", "hm_x": ["o"]}}
    e = irframe.explain(risk, LOANS[:1], LOANS, spec=spec, names=NAMES, **settings)
    assert ("dti_x",) in [each.concept.columns for each in e.effects] and e.held == ("Sex",)
    assert "if Home were o (not rented)" in [each.label for each in e.counterfactuals]
    assert "Home: rented -> o" in str(e)
    e = irframe.Explanation.from_json(e.to_json())
    summary = irframe.summarise([e])
    for text in [*views(e), *views(summary), e.to_frame().to_csv(), summary.to_csv(long=True)]:
        without_spec = text.partition("format = 2")[0]
        assert "Debt to income" in without_spec and "Home" in without_spec and "_x" not in without_spec
    assert irframe.verify(e, risk, data=LOANS)


def test_an_arrays_columns_are_named_by_position_and_components_keep_the_datas_names():
    data = LOANS.to_numpy(float)[:, :2]
    edges = {"name": "given", "edges": {"x0": [20]}}
    e = irframe.explain(lambda rows: rows[:, 0], data[0], data, names={0: "Debt"}, discretiser=edges)
    assert e.effects[0].label == "Debt > 20" and irframe.summarise([e]).to_frame()["concept"][0] == "Debt"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"dti": "Debt"}, "Did you mean 'dti_x'"),
        ({"dti_x": "sx_x"}, "one column"),
        ({"dti_x": ""}, "one column"),
    ],
)
def test_a_name_for_no_column_or_for_two_is_refused(names, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.Explainer(risk, LOANS, names=names)


@pytest.mark.parametrize(
    ("row", "data"),
    [
        (CUSTOMERS[3:4], CUSTOMERS),
        (CUSTOMERS.iloc[3], LOANS),
        (CUSTOMERS.iloc[3].to_dict(), LOANS),
        (CUSTOMERS.iloc[3].tolist(), CUSTOMERS),
        (CUSTOMERS.set_index("customer")[3:4], LOANS),
        (CUSTOMERS.set_index("customer").iloc[3], CUSTOMERS.set_index("customer")),
    ],
)
def test_an_id_is_carried_along_and_changes_nothing_else(row, data):
    model = Recorder(risk)
    e = irframe.explain(model, row, data, id="customer")
    assert e.id == 7003 and "customer" not in model.seen
    assert e.effects == irframe.explain(risk, LOANS[3:4], LOANS).effects
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), risk, data=data)


def test_every_view_and_every_failure_says_whose_it_is():
    rows = CUSTOMERS[:3].astype({"dti_x": object}).set_index("customer")
    rows.loc[7001, "dti_x"] = "many"
    first, failed, _ = irframe.Explainer(risk, LOANS, id="customer").stream(rows)
    assert isinstance(failed, irframe.Failure) and failed.id == 7001
    assert all('For customer "7000", the model' in text for text in views(first))
    assert set(first.to_frame()["id"]) == {7000}


def test_a_model_that_was_fitted_on_the_id_still_gets_it():
    model = LinearRegression().fit(CUSTOMERS, CUSTOMERS.customer)
    e = irframe.explain(model, CUSTOMERS[:1], CUSTOMERS, id="customer")
    assert e.id == 7000 and e.effects[0].concept.columns == ("customer",)


def test_a_row_without_its_id_is_refused():
    with pytest.raises(irframe.IrframeError, match="Did you mean 'customer'"):
        irframe.explain(risk, CUSTOMERS[:1], LOANS, id="custmer")
