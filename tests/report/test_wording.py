import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irframe
from irframe.report import headline, trees, waterfall, wording
from irframe.report.safety import CLOSE, OPEN
from irframe_builtins.text import passages
from tests.report.conftest import REVIEW, loans


def sentence(explanation):
    return " ".join(headline.headline(explanation)).replace(OPEN, "'").replace(CLOSE, "'")


def test_the_opening_sentence_gives_the_prediction_the_planted_reasons_and_the_fit(case):
    assert sentence(case("table")) == (
        "The model predicts 'lend' with probability 0.600, raised most by 'home = own', and lowered most by "
        "'debt > 50'; this explanation is a good guide, capturing 100% of the model's behaviour on similar cases."
    )


def test_contributions_open_with_the_average_and_say_nothing_of_a_fit(case):
    assert sentence(case("contributions")) == (
        "The model predicts 'lend' with probability 0.600, raised most by 'home = own', and lowered most by "
        "'debt = 73'; the average over the data is 0.424, and the reasons share out the difference exactly."
    )
    assert [step.label for step in waterfall.steps(case("contributions"))] == [
        "Baseline",
        "home = own",
        "debt = 73",
        "Prediction",
    ]


def test_a_target_that_was_not_predicted_is_told_apart_from_the_decision():
    assert "predicts 'lend' and gives 'refuse' probability 0.400, lowered most by 'home = own'" in sentence(
        loans(target="refuse")
    )


def test_a_flat_model_gets_no_reason_and_no_praise(case):
    assert sentence(case("flat")).endswith("no column has a clear effect on that; read the warning below.")


def test_a_pair_that_outweighs_every_word_opens_the_explanation():
    explanation = irframe.explain(
        lambda texts: [float(("not" in t) == ("bad" in t)) for t in texts], "not so bad", surrogate="ols"
    )
    assert "raised most by 'not' and 'bad' (they act together)" in sentence(explanation)
    assert "poor guide" in sentence(explanation)


def test_an_uncertain_effect_is_no_reason_however_large(case):
    explanation = case("table")
    home, debt, *_ = explanation.effects
    doubtful = msgspec.structs.replace(explanation, effects=[msgspec.structs.replace(home, stderr=1.0), debt])
    assert "home" not in sentence(doubtful)
    assert [(step.label, step.amount) for step in waterfall.steps(doubtful)[1:3]] == [
        ("debt > 50", "-0.200"),
        ("1 other", "+0.500"),
    ]


def test_the_waterfall_runs_unbroken_from_the_baseline_to_the_prediction(each):
    steps = waterfall.steps(each)
    assert (steps[0].start, steps[-1].end) == (each.intercept, each.prediction)
    assert [step.start for step in steps[1:]] == pytest.approx([step.end for step in steps[:-1]])
    assert len(steps) <= irframe.View.bars + 4


def test_each_condition_stands_beside_the_value_of_the_row(case):
    assert {step.label: step.value for step in waterfall.steps(case("table")) if step.value} == {
        "home = own": "own",
        "debt > 50": "73",
    }


def test_missing_values_and_dates_are_written_plainly():
    data = pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=200), "pay": [np.nan, 1.0, 2.0, 3.0] * 50}
    )
    explanation = irframe.explain(
        lambda rows: 2.0 * rows.pay.isna() + (rows.day > "2020-04-01"), data.iloc[[0]], data=data
    )
    assert [step.value for step in waterfall.steps(explanation)[1:3]] == ["missing", "2020-01-01"]


@given(st.floats(1e-30, 1e30), st.sampled_from([1, -1]))
def test_a_number_of_any_size_keeps_three_figures_and_its_sign(size, sign):
    written = wording.numerals(size)(sign * size, signed=True)
    assert written[0] == "+-"[sign < 0]
    assert float(written.replace(",", "")) == pytest.approx(sign * size, rel=0.006, abs=0)


def test_pieces_spell_the_text_and_shade_the_planted_words(case):
    cut = passages.pieces(case("text"), 1000, 10)
    assert "".join(piece.text for piece in cut) == REVIEW
    assert {piece.text: piece.weight > 0 for piece in cut if piece.weight} == {"dull": False, "superb": True}


def test_a_long_text_is_cut_around_its_reason(case):
    cut = passages.pieces(case("long text"), 300, 10)
    assert [piece.text for piece in cut if piece.weight] == ["superb"]
    assert 0 < sum(len(piece.text) for piece in cut if piece.text != passages.GAP) <= 300
    assert len(passages.paragraphs(cut)) <= 11


@pytest.mark.parametrize("name", ["table tree", "text tree", "image tree", "hostile tree"])
@pytest.mark.parametrize("most", [1, 99])
def test_the_marked_path_ends_at_the_leaf_of_the_instance(case, name, most):
    explanation = case(name)
    path = [line for line in trees.outline(explanation, most) if line.on_path]
    assert [line.answer for line in path] == ["", *["yes"] * (len(path) - 1)]
    assert [line.leaf for line in path] == [*[False] * (len(path) - 1), True]
    assert path[-1].detail.startswith(f"{explanation.prediction - explanation.remainder:.3f}")


def test_a_counterfactual_is_shown_as_before_and_after(case):
    table, text = case("table tree"), case("text tree")
    assert [change[1:] for change in trees.changes(table, table.counterfactuals[0])] == [
        ("own", "rent"),
        ("0.600", "0.100"),
    ]
    words, _ = trees.changes(text, text.counterfactuals[0])
    assert words.before.replace("superb ", "") == words.after != words.before
