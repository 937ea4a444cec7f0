"""A result holds only its own instance's data. Every other row of the reference data carries a marker."""

import pickle

import numpy as np
import pandas as pd
import pytest

import irframe
from irframe.composition.modalities import presets
from tests.recording import two_classes
from tests.views import views

MARKER = "zq7"
RNG = np.random.default_rng(0)
COUNT = 600
SETTINGS = [
    *({"spec": name} for name, modalities in presets().items() if "table" in modalities),
    {},
    {"spec": "rules", "groups": {"person": ["email", "debt"]}},
    {"spec": "rules", "sampler": "marginal"},
    {"discretiser": "tree"},
    {"discretiser": "tree:scope=global"},
    {"discretiser": "interval", "surrogate": "tree"},
]


def people(dtype, repeats=1):
    """The first row is the instance. A person may have several rows."""
    who = np.arange(COUNT) // repeats
    marks = np.where(who == 0, "own", MARKER)
    hosts = np.where(who % 3 == 0, "spam.example", "mail.example")
    emails = [f"{mark}{number}@{host}" for mark, number, host in zip(marks, who, hosts, strict=True)]
    notes = [f"Called {mark}{number} twice" for mark, number in zip(marks, who, strict=True)]
    frame = pd.DataFrame({"email": emails, "note": notes}).astype(dtype)
    return frame.assign(debt=np.append(0.9, RNG.random(COUNT - 1)), home=RNG.choice(["own", "rent"], COUNT))


def ignoring(rows):
    return two_classes(rows["debt"])


def reading(rows):
    spam, odd = rows["email"].astype(str).str.contains("spam"), rows["note"].astype(str).str.contains("1")
    return two_classes(0.55 * spam + 0.15 * odd + 0.3 * rows["debt"])


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize(
    ("model", "dtype", "repeats"), [(ignoring, "category", 1), (reading, "category", 3), (reading, object, 1)]
)
def test_no_view_or_file_names_another_row(model, dtype, repeats, settings):
    data = people(dtype, repeats)
    e = irframe.explain(model, data[:1], data, **settings)
    summary = irframe.summarise([e])
    files = [e.to_json(), repr(e), e.to_frame().to_csv(), summary.to_csv(), summary.to_csv(long=True)]
    for text in [
        *views(e, figures=repeats > 1),
        *views(summary, figures=False),
        *files,
        str(pickle.dumps(e)),
    ]:
        assert MARKER not in text
    for change in e.counterfactuals:
        assert model(change.instance).argmax() == change.decision != e.decision


@pytest.mark.parametrize("spec", [None, "rules"])
def test_a_private_column_that_the_model_reads_still_gets_its_effect(spec):
    data = people(object)
    effect = irframe.explain(reading, data[:1], data, spec=spec).effects[0]
    assert effect.label == "email = own0@spam.example" and effect.weight > 0.15


def test_a_few_rows_do_not_show_the_rest_of_their_categorical_dtype():
    data = people("category")[:4].assign(debt=[0.9, 0.1, 0.2, 0.3])
    e = irframe.explain(ignoring, data[:1], data, spec="rules")
    assert e.counterfactuals and MARKER not in e.to_json()


def others(rows):
    return rows["email"].astype(str).str.contains(MARKER).to_numpy()


def complaining(rows):
    if others(rows).any():
        raise KeyError(f"unknown customer {rows['email'][others(rows)].iloc[0].upper()}")
    return rows["debt"]


@pytest.mark.parametrize(
    "model",
    [lambda rows: np.where(others(rows), np.nan, 0.5), complaining, lambda rows: rows["note"].tolist()],
)
def test_no_error_names_another_row(model):
    data = people(object)
    with pytest.raises(irframe.IrframeError) as caught:
        irframe.explain(model, data[:1], data)
    (failure,) = irframe.Explainer(model, data).stream(data[:1])
    assert MARKER not in (str(caught.value) + failure.to_json()).lower()


def test_an_error_says_which_redrawn_value_was_missing():
    data = pd.DataFrame({"income": [1.0, 2.0, np.nan]})
    with pytest.raises(irframe.IrframeError, match=r"NaN.* the row with income \(as missing\) redrawn"):
        irframe.explain(lambda rows: rows["income"], data[:1], data=data)


def test_an_error_names_the_redrawn_columns_and_keeps_the_input():
    data = people(object)
    with pytest.raises(irframe.IrframeError, match=r"NaN.* the row with email.* redrawn") as caught:
        irframe.explain(lambda rows: np.where(others(rows), np.nan, 0.5), data[:1], data)
    assert others(caught.value.input).tolist() == [True]


def test_an_error_that_quotes_nobody_is_shown_whole():
    def offline(rows):
        raise ConnectionError("the scoring service is down")

    with pytest.raises(irframe.IrframeError, match="the scoring service is down"):
        irframe.explain(offline, people(object)[:1], people(object))
