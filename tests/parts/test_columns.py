"""Tables with columns of free text."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import irframe
from tests.parts.truth import by_label, never, shapley, totals
from tests.recording import Recorder
from tests.views import views

COUNT, MARKER = 60, "zq7"
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "debt": RNG.random(COUNT),
        "note": [
            f"{MARKER}{row} {'wants a refund' if row % 3 else 'seems quite happy'}" for row in range(COUNT)
        ],
        "home": RNG.choice(["own", "rent"], COUNT),
    }
)
ROW = pd.DataFrame({"debt": [0.9], "note": ["he wants a refund"], "home": ["own"]})


def risk(rows):
    return 2 * rows["debt"] + 0.5 * rows["note"].str.contains("refund", na=False) + 0.1 * rows["note"].isna()


def words(explanation):
    return {each.label: each for each in explanation.effects if hasattr(each.concept, "spans")}


def test_a_tf_idf_pipeline_gets_the_shapley_values_of_its_columns_and_words():
    columns = make_column_transformer((TfidfVectorizer(), "note"), ("passthrough", ["debt"]))
    model = make_pipeline(columns, LogisticRegression(C=10)).fit(DATA, risk(DATA) > 1.3)

    def value(kept):
        note = " ".join(np.array(ROW["note"][0].split())[list(kept[1:])])
        return model.predict_proba(DATA.assign(note=note, debt=0.9 if kept[0] else DATA["debt"]))[:, 1].mean()

    e, truth = irframe.explain(model, ROW, DATA), shapley(value, 5)
    labels = ["debt = 0.9", "note: he", "note: wants", "note: a", "note: refund"]
    assert by_label(e) == pytest.approx(dict(zip(labels, truth, strict=True)) | {"home = own": 0}, abs=2e-3)
    refund = words(e)["note: refund"].concept
    assert (e.modality, refund.columns, refund.spans) == ("table", ("note",), ((11, 17),))
    assert totals(e)["note"] == pytest.approx(truth[1:].sum(), abs=2e-3)
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), model, data=DATA)


@pytest.mark.parametrize(
    ("cell", "is_text"),
    [
        ("customer {} asked for a refund", True),
        ("CALLED BACK {} TIMES AND NOBODY PICKED UP THE PHONE", True),
        ("顧客{}は返金を求めています", True),
        ("Braund{}, Mr. Owen Harris", False),
        ("{} High Street, Leeds", False),
        ("someone{}@mail.example", False),
        ("2020-01-01 10:00:{} UTC", False),
        ("the same words in every row", False),
    ],
)
def test_only_a_column_of_mostly_unique_sentences_is_taken_for_text(cell, is_text):
    data = DATA.assign(note=[cell.format(row) for row in range(COUNT)])
    assert bool(words(irframe.explain(risk, data[:1], data, max_queries=300))) == is_text


@pytest.mark.parametrize(
    "settings",
    [
        {"text": []},
        {"categorical": ["note"]},
        {"frozen": ["note"]},
        {"spec": "conditions"},
        {"surrogate": "ols"},
        {"spec": "rules"},
    ],
    ids=str,
)
def test_other_settings_and_recipes_keep_the_column_whole(settings):
    model = Recorder(risk)
    assert not words(irframe.explain(model, ROW, DATA, **settings))
    assert set(model.seen["note"]) <= {*DATA["note"], *ROW["note"]}


@pytest.mark.parametrize("dtype", [object, "string", "str", "category"])
def test_a_named_column_is_text_whatever_its_values_and_dtype(dtype):
    data = DATA.assign(note=["a refund", "fine"] * 30).astype({"note": dtype})
    model = Recorder(risk)
    e = irframe.explain(model, data[:1], data, text=["note"])
    assert words(e)["note: refund"].weight == pytest.approx(0.5)
    assert dtype == "category" or {batch["note"].dtype for batch in model.batches} == {data["note"].dtype}


def test_no_other_rows_note_is_shown_or_even_asked_about():
    model = Recorder(lambda rows: np.column_stack([1 - risk(rows) / 3, risk(rows) / 3]))
    e = irframe.explain(model, ROW, DATA, actions={"debt": "down"})
    summary = irframe.summarise([e])
    for text in [
        *views(e),
        *views(summary, figures=False),
        e.to_json(),
        str(pickle.dumps(e)),
        *model.seen["note"],
    ]:
        assert MARKER not in text
    changed = e.counterfactuals[0].instance
    assert changed["note"].tolist() == ROW["note"].tolist() and model(changed).argmax() != e.decision


def test_all_rows_have_one_baseline_and_a_missing_note_has_its_own_effect():
    rows = pd.concat([ROW] * 4).assign(note=["a refund now", None, "", "?"], who=list("abcd"))
    many = irframe.Explainer(risk, DATA, id="who").explain_many(rows)
    assert [each.intercept for each in many] == pytest.approx([2 * DATA["debt"].mean()] * 4)
    assert by_label(many[1])["note: (missing)"] == pytest.approx(0.1) and many[1].id == "b"
    assert irframe.summarise(many).matrix()["note"].tolist() == pytest.approx([0.5, 0.1, 0, 0])
    for each in many:
        assert views(each, figures=False) and irframe.verify(
            irframe.Explanation.from_json(each.to_json()), risk, data=DATA
        )


def test_a_derived_column_follows_the_words():
    def length(rows):
        return rows["note"].str.split().str.len()

    e = irframe.explain(
        lambda rows: rows["words"], ROW.assign(words=4), DATA.assign(words=4), derived={"words": length}
    )
    assert [each.weight for each in words(e).values()] == pytest.approx([1] * 4)


def test_a_table_may_hold_nothing_but_texts():
    data = pd.DataFrame({"note": DATA["note"], "reply": DATA["note"]})
    e = irframe.explain(lambda rows: rows["reply"].str.contains("refund"), data[1:2], data)
    assert e.effects[0].label == "reply: refund" and totals(e) == pytest.approx({"note": 0, "reply": 1})
    assert not any("other columns" in text for text in views(e))


def test_the_surrogate_predicts_other_rows_by_their_words():
    e = irframe.explain(risk, ROW, DATA)
    assert e.predict(DATA) == pytest.approx(risk(DATA).to_numpy(), abs=0.02)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"text": ["notes"]}, "Did you mean 'note'"),
        ({"text": ["debt"]}, "other values than strings"),
        ({"text": ["note"], "categorical": ["note"]}, "both text= and categorical="),
        ({"text": ["note"], "spec": "conditions"}, "conditions or rules"),
    ],
)
def test_a_bad_text_setting_is_refused_before_any_query(settings, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.explain(never, ROW, DATA, **settings)


def test_a_model_that_takes_only_whole_notes_is_told_how_to_keep_them():
    known = dict.fromkeys(DATA["note"], 1.0)
    with pytest.raises(irframe.IrframeError, match=r"KeyError.*words of note.*categorical="):
        irframe.explain(lambda rows: [known[note] for note in rows["note"]], DATA[:1], DATA)


def test_a_row_with_a_text_may_itself_be_a_part():
    def model(batch):
        return risk(batch["row"]) + ["urgent" in title for title in batch["title"]]

    e = irframe.explain(model, {"row": ROW, "title": "very urgent"}, {"row": DATA})
    refund = words(e)["row: note: refund"]
    assert (refund.concept.part, refund.concept.columns, refund.weight) == (
        "row",
        ("note",),
        pytest.approx(0.5),
    )
    assert all("with note and title removed" in text and MARKER not in text for text in views(e)[:4])
    assert irframe.Explanation.from_json(e.to_json()) == e


def test_specs_are_compared_on_whole_columns():
    found = irframe.audit.compare(risk, DATA[:2], DATA, specs=["default", "conditions"], reruns=0, fresh=64)
    assert found.spec.text == ()
