"""An explanation's JSON: whole, versioned, and safe to read when damaged."""

import json
import pickle
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given
from hypothesis import strategies as st

import irframe
from irframe import Explanation, IrframeError
from irframe.results.saving import FORMAT
from tests.results.examples import CASES, DATA, SAVED, example, lender


@pytest.mark.parametrize("name", CASES)
def test_an_explanation_reads_back_whole(name):
    e, (model, instance, settings) = example(name), CASES[name]
    read = Explanation.from_json(e.to_json())
    assert read == e == pickle.loads(pickle.dumps(read))
    assert read.to_json() == e.to_json() and json.loads(e.to_json())["spec"] == e.spec.to_mapping()
    assert irframe.verify(read, model, instance, data=settings.get("data"))


FILES = sorted(path.stem for path in SAVED.glob("*.json") if path.stem.partition("-")[0] in CASES)
MIGRATED = ("format", "balanced")


def is_within(old, new):
    """Whether nothing was lost. Later versions may add fields."""
    if isinstance(old, dict):
        return all(is_within(value, new[key]) for key, value in old.items() if key not in MIGRATED)
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


def test_each_example_is_saved_in_the_current_format():
    assert {f"{name}-{FORMAT}" for name in CASES} <= set(FILES), "run: python -m tests.results.examples"


@pytest.mark.parametrize("file", FILES)
def test_saved_files_open_whole(file):
    text, name = (SAVED / f"{file}.json").read_text(), file.partition("-")[0]
    read = Explanation.from_json(text)
    assert is_within(json.loads(text), json.loads(read.to_json()))
    assert len(read.to_frame()) == len(read.effects) > 0
    assert read.intercept + sum(effect.weight for effect in read.effects) + read.remainder == pytest.approx(
        read.prediction
    )
    assert irframe.Spec.load(SAVED / f"{file}.toml") == read.spec.replace()
    if read.modality == "table":
        off = 0.5 if name == "lime" else 1e-7  # no quartile ends at the age of 40
        assert read.predict(DATA) == pytest.approx(lender(DATA)[:, 1], abs=off)
    for change in read.counterfactuals:
        batch = change.instance if read.modality == "table" else change.instance[None]
        assert CASES[name][0](batch).argmax() == change.decision != read.decision


@pytest.mark.parametrize("file", FILES)
def test_saved_files_still_verify(file):
    model, instance, settings = CASES[file.partition("-")[0]]
    read = Explanation.from_json((SAVED / f"{file}.json").read_text())
    assert irframe.verify(read, model, instance, data=settings.get("data"))


def changed(name, path, value):
    saved = json.loads(example(name).to_json())
    reduce(getitem, path[:-1], saved)[path[-1]] = value
    return json.dumps(saved)


@pytest.mark.parametrize(
    ("name", "path", "value", "message"),
    [
        ("text", ["format"], 3, "newer"),
        ("text", ["spec", "format"], 3, "newer"),
        ("text", ["format"], None, "no format"),
        ("text", ["prediction"], float("nan"), "NaN"),
        ("text", ["surprise"], 1, "surprise"),
        ("text", ["effects", 0, "concept", "spans"], [[0, 999]], "do not belong"),
        ("table", ["effects", 0, "concept"], {"type": "token", "spans": [[0, 1]]}, "do not belong"),
        ("tree", ["tree", 0, "present"], 0, "no such child"),
        ("image", ["effects", 0, "concept", "shape"], [10**6, 10**6], "not valid"),
        ("image", ["subject", "preview"], "array:<f8:9000x9000x3:", "out of bounds"),
        ("image", ["subject", "preview"], "array:|O8:1:", "damaged"),
        ("image", ["subject", "preview"], "array:|u1:99999x99999x3:", "out of bounds"),
    ],
)
def test_damage_gets_a_clear_error(name, path, value, message):
    with pytest.raises(IrframeError, match=message):
        Explanation.from_json(changed(name, path, value))


@pytest.mark.parametrize(
    "text", ["", "[]", "null", '{"format": 1', "[" * 10**5, b"\xff", None, "9" * 10**4], ids=range(8)
)
def test_what_is_no_explanation(text):
    with pytest.raises(IrframeError, match="not an explanation"):
        Explanation.from_json(text)


def paths(saved, path=()):
    members = (
        saved.items() if isinstance(saved, dict) else enumerate(saved) if isinstance(saved, list) else ()
    )
    return [found for key, value in members for found in [(*path, key), *paths(value, (*path, key))]]


ODD = [
    None,
    True,
    0,
    -1,
    3,
    10**30,
    10**400,
    0.5,
    1e308,
    "",
    "date",
    "one-hot",
    "sparse",
    "pil",
    "\ud800",
    [],
    [0],
    [[0, 1]],
    {},
    {"name": "x"},
]


def use(text):
    """Do with a file whatever needs no model. Each step works, or raises an IrframeError."""
    with suppress(IrframeError):
        read = Explanation.from_json(text)
        assert Explanation.from_json(read.to_json()) == read
        assert len(read.to_frame()) == len(read.effects) and repr(read)
        for effect in read.effects if read.modality == "image" else ():
            assert effect.concept.mask.shape == read.subject.shape
        for change in read.counterfactuals:
            with suppress(IrframeError):
                assert change.instance is not None
        assert read.predict(DATA).shape == (len(DATA),)


@pytest.mark.parametrize("name", CASES)
@given(data=st.data())
def test_any_changed_value_is_read_or_refused(name, data):
    path = data.draw(st.sampled_from(paths(json.loads(example(name).to_json()))))
    use(changed(name, path, data.draw(st.sampled_from(ODD))))


def test_predict_says_what_the_rows_lack():
    with pytest.raises(IrframeError, match="lack these columns: age"):
        example("table").predict(DATA.drop(columns="age"))
    with pytest.raises(IrframeError, match="have 2 columns, and the data had 5"):
        example("table").predict([[1, 2]])
    with pytest.raises(IrframeError, match="only for the explanation of a row"):
        example("text").predict(DATA)


@pytest.mark.parametrize(
    ("saved", "meant"),
    [
        ('sampler = "marginal:balanced=true"', "marginal"),
        ('format = 1\nsampler = "masks:balanced=true,keep=0.5"', "masks:keep=0.5"),
        ('format = 1\nsampler = "masks:keep=0.5, balanced = false,width=0.25"', "masks:keep=0.5,width=0.25"),
        ('format = 1\n[sampler]\nname = "marginal"\nwidth = 0.5\nbalanced = true', "marginal:width=0.5"),
    ],
)
def test_a_spec_of_format_1_opens_without_the_option_balanced(saved, meant):
    assert irframe.Spec.from_toml(saved) == irframe.Spec(sampler=meant)


def test_an_explanation_of_format_1_that_names_balanced_opens_whole_and_replays():
    text = (SAVED / "balanced-1.json").read_text()
    read = Explanation.from_json(text)
    assert '"balanced": true' in text and is_within(json.loads(text), json.loads(read.to_json()))
    assert read.held == ("since",) and read.units == "probability"
    assert irframe.Spec.load(SAVED / "balanced-1.toml") == read.spec.replace()
    replayed = irframe.verify(read, lender, data=DATA).replayed
    assert replayed.effects[0].label == read.effects[0].label
    assert replayed.effects[0].weight == pytest.approx(
        read.effects[0].weight, abs=3 * replayed.effects[0].stderr
    )
