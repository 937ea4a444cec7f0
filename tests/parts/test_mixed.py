"""Parts with reference data, and images."""

import numpy as np
import pandas as pd
import pytest

import irframe
from tests.parts.truth import by_label, never, shapley, totals
from tests.recording import Recorder, normal
from tests.views import views

A, B = normal(12, 2, seed=1), normal(12, 3, seed=2)
ROWS = pd.DataFrame({"debt": np.linspace(0, 1, 9), "home": ["own", "rent", "rent"] * 3})
PHOTO = np.zeros((16, 16, 3))
PHOTO[:8, 8:, 0] = 1
GRID = {"segmenter": {"name": "given", "labels": np.arange(4).reshape(2, 2).repeat(8, 0).repeat(8, 1)}}


def crossed(a, b):
    return a[:, 0] * b[:, 1] + np.tanh(a[:, 1] + b[:, 0] + b[:, 2])


def risk(batch):
    late = np.array(["late" in note for note in batch["note"]])
    return batch["row"]["debt"] * (1 + late) + 0.5 * (batch["row"]["home"] == "rent")


def captioned(batch):
    red = batch["image"][:, :8, 8:, 0].mean(axis=(1, 2)) > 0.9
    return red * np.array(["red" in text for text in batch["caption"]]) + 0.2 * red


@pytest.mark.parametrize("keys", [("a", "b"), (0, 1)])
def test_two_arrays_get_their_shapley_values_against_whole_reference_cases(keys):
    def gathered(*values):
        return list(values) if keys == (0, 1) else dict(zip(keys, values, strict=True))

    own, joint = np.array([1.0, -2, 0.5, 3, 1]), np.hstack([A, B])
    truth = shapley(lambda kept: crossed(*np.split(np.where(kept, own, joint), [2], axis=1)).mean(), 5)
    e = irframe.explain(
        lambda batch: crossed(*(batch[key] for key in keys)), gathered(own[:2], own[2:]), gathered(A, B)
    )
    found = {(each.concept.part, *each.concept.columns): each.weight for each in e.effects}
    names = [(keys[0], 0), (keys[0], 1), (keys[1], 0), (keys[1], 1), (keys[1], 2)]
    assert found == pytest.approx(dict(zip(names, truth, strict=True)))
    assert e.intercept == pytest.approx(crossed(A, B).mean())
    assert totals(e) == pytest.approx({keys[0]: truth[:2].sum(), keys[1]: truth[2:].sum()})


def test_two_arrays_of_one_shape_are_not_taken_for_windows():
    e = irframe.explain(lambda batch: batch[0][:, 0] - batch[1][:, 1], [A[0], A[1]], [A, A[::-1]])
    assert totals(e) == pytest.approx({0: A[0, 0] - A[:, 0].mean(), 1: A[:, 1].mean() - A[1, 1]})


def test_long_data_stays_row_for_row_where_a_part_uses_only_a_sample():
    wide = np.arange(5000.0)[:, None] + np.zeros(1000)
    model = Recorder(lambda batch: batch[0][:, 0] * 0 + batch[1][:, 0])
    irframe.explain(
        model,
        [-wide[1], [-1.0]],
        [wide, wide[:, :1]],
        max_queries=300,
        parts={0: {"groups": {"all": list(range(1000))}}},
    )
    one, other = (np.concatenate([batch[part][:, 0] for batch in model.batches]) for part in (0, 1))
    real = (one >= 0) & (other >= 0)
    assert (one == other)[real].sum() >= 100


@pytest.mark.parametrize(
    "data", [{"row": ROWS}, {"row": ROWS, "note": None}, {"note": ["other"] * 9, "row": ROWS}]
)
def test_a_row_and_a_text_share_one_sum(data):
    instance = {"row": {"debt": 0.9, "home": "own"}, "note": "paid late twice"}
    e = irframe.explain(risk, instance, data)
    expected = {
        "row: debt = 0.9": 0.4 * 1.5,
        "row: home = own": -1 / 3,
        "note: late": 0.7,
        "note: paid": 0,
        "note: twice": 0,
    }
    assert by_label(e) == pytest.approx(expected) and e.intercept == pytest.approx(0.5 + 1 / 3)
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), risk, data=data)
    assert not irframe.verify(e, risk, data={"row": ROWS[1:]})
    for text in views(e)[:4]:
        assert "with note removed" in text and "row: +0.267 in all" in text


@pytest.mark.parametrize(
    ("frozen", "held"),
    [("home", "row: home"), (("row", "home"), "row: home"), ("row", "row"), ("note", "note")],
)
def test_a_column_or_a_whole_part_can_be_frozen(frozen, held):
    model, instance = Recorder(risk), {"row": {"debt": 0.9, "home": "own"}, "note": "paid late twice"}
    e = irframe.explain(model, instance, {"row": ROWS}, frozen=[frozen])
    homes = {home for batch in model.batches for home in batch["row"]["home"]}
    notes = {note for batch in model.batches for note in batch["note"]}
    assert e.held == (held,) and (homes == {"own"}, notes == {"paid late twice"}) == (
        frozen != "note",
        frozen == "note",
    )


def test_many_instances_come_as_a_list_or_as_a_batch_for_each_part():
    model = Recorder(lambda batch: crossed(batch["a"], batch["b"]))
    explainer = irframe.Explainer(model, {"a": A, "b": B})
    alone = [explainer.explain({"a": a, "b": b}) for a, b in zip(A[:3] + 1, B[:3], strict=True)]
    assert explainer.explain_many({"a": A[:3] + 1, "b": B[:3]}) == alone


def test_a_frozen_part_is_each_instances_own_among_many():
    explainer = irframe.Explainer(lambda batch: batch["a"][:, 0] * batch["scale"], {"a": A}, frozen=["scale"])
    many = explainer.explain_many([{"a": A[0], "scale": 1}, {"a": A[0], "scale": 3}])
    assert [each.intercept for each in many] == pytest.approx([A[:, 0].mean(), 3 * A[:, 0].mean()])


def test_an_image_and_its_caption():
    instance = {"image": PHOTO, "caption": "a red corner"}
    e = irframe.explain(captioned, instance, **GRID)
    region, word = (each.concept for each in e.effects[:2])
    assert (region.part, word.part, word.spans) == ("image", "caption", ((2, 5),)) and region.mask[0, 15]
    assert totals(e) == pytest.approx({"image": 0.7, "caption": 0.5})
    assert e.subject.apart(e.heatmap())["image"][:8, 8:].sum() == pytest.approx(0.7)
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), captioned, instance)
    assert all("image: +0.70 in all" in text and "caption: +0.50 in all" in text for text in views(e))
    assert 'the top right region in image and "red" in caption' in " ".join(str(e).split())


def test_two_images_of_one_shape_are_two_parts_and_not_two_channels():
    grey = PHOTO[..., 0]
    e = irframe.explain(lambda batch: batch[1][:, :8, 8:].mean(axis=(1, 2)) > 0.9, [grey, grey], **GRID)
    assert totals(e) == pytest.approx({0: 0, 1: 1})


@pytest.mark.parametrize(
    ("instance", "data", "message"),
    [
        ({"a": A[0]}, {"a": A, "b": B}, "lacks these parts of data=: b"),
        ({"a": A[0], "b": B[0]}, {"a": A}, r"'b'.*shape \(3,\).*data="),
        ({"a": A[0], "b": A[0]}, {"a": A, "b": B}, "'b'.*2 values.*3 columns"),
        ({"a": A[0], "b": B[0]}, {"a": A, "b": B[:5]}, "'a' has 12, 'b' has 5"),
        ({"a": A[0], "b": "a text"}, {"a": A, "b": B}, "'b'.*one row"),
        ({"a": A[0], "b": 3}, {"a": A, "b": B[:, 0]}, "'b'.*as a row"),
        ([A[0], B[0]], {"a": A, "b": B}, "a list of 2 parts, and data= a dict"),
        ([A[0], B[0], "text"], [A, B], "a list of 3 parts, and data= a list of 2"),
        (A[0], {"a": A, "b": B}, "a dict or a list of parts"),
        ({"row": {"debt": 1}}, {"row": ROWS}, "'row'.*lacks these columns.*home"),
        ({"image": PHOTO}, {"image": np.stack([PHOTO] * 3)}, "need no data="),
        ({"a": A[0], "note": "a text"}, A, "give data= the same keys"),
        ({"row": ROWS.iloc[0], "note": "a text"}, ROWS, "lacks these columns"),
    ],
)
def test_parts_that_do_not_match_the_data_are_refused_before_any_query(instance, data, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.explain(never, instance, data)


def test_a_window_and_a_row_keep_their_reference_cases_side_by_side():
    windows = np.random.default_rng(0).normal(size=(2000, 12, 2))
    rows, window = windows[:, 5, :1].copy(), np.zeros((12, 2))
    window[5, 0] = 4
    e = irframe.explain(lambda batch: batch[0][:, 5, 0] * batch[1][:, 0], [window, [1.0]], [windows, rows])
    assert e.intercept == pytest.approx(1, abs=0.25)  # the mean square, where unrelated cases would give 0
    assert next(each.concept for each in e.effects if each.concept.part == 0).mask[5, 0]


def test_a_list_of_windows_is_still_the_data_of_one_window():
    windows = list(np.random.default_rng(0).normal(size=(3, 12, 2)))
    assert irframe.explain(lambda batch: batch[:, -2:, 0], windows[0] + 1, windows).modality == "series"
