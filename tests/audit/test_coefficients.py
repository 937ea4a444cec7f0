import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import irframe
from irframe import audit

CELLS, COUNTS, MEANS = [[1, 1], [1, 0], [0, 1], [0, 0]], [4, 4, 8, 8], [0.9, 0.6, 0.4, 0.2]
ROWS = np.random.default_rng(0).uniform(0, 3, (600, 2))


def test_appendix_c_has_the_reference_values():
    result = audit.decompose(CELLS, MEANS, COUNTS)
    assert [result.intercept, *result.weights] == pytest.approx([11 / 60, 9 / 20, 7 / 30])
    proportions = result.to_frame("proportions").set_index("given").to_numpy()
    assert proportions == pytest.approx(np.array([[1, 1 / 3, 1 / 2], [1, 1, 1 / 2], [1, 1 / 3, 1]]))
    assert audit.decompose(CELLS, MEANS, COUNTS, intercept=False).weights == pytest.approx([0.56, 0.38])


def test_the_empty_cell_moves_the_slopes_only_with_an_intercept():
    means = [*MEANS[:3], 0.7]
    assert audit.decompose(CELLS, means, COUNTS).weights == pytest.approx([0.2, -0.1])
    assert audit.decompose(CELLS, means, COUNTS, intercept=False).weights == pytest.approx([0.56, 0.38])


@given(st.integers(1, 14), st.booleans(), st.integers(0, 999))
def test_weights_and_their_shifts_are_those_of_least_squares(concepts, intercept, seed):
    rng = np.random.default_rng(seed)
    present, outputs, counts = rng.random((120, concepts)) < 0.6, rng.normal(size=120), rng.random(120)
    result = audit.decompose(present, outputs, counts, intercept=intercept)
    oracle = LinearRegression(fit_intercept=intercept)
    assert result.weights == pytest.approx(oracle.fit(present, outputs, counts).coef_)

    shift = result.to_frame("shifts").query("factor == 4").head(concepts + intercept)
    inside = (present == [digit == "1" for digit in shift["cell"].iloc[0]]).all(axis=1)
    moved = oracle.fit(present, outputs, counts * np.where(inside, 4, 1)).coef_
    assert shift["weight"].to_numpy()[-concepts:] == pytest.approx(moved)


@pytest.mark.parametrize(
    ("model", "instance", "data"),
    [
        (lambda rows: rows[:, 0] * rows[:, 1], [0.5, 2.5], ROWS),
        (lambda texts: [len(text) * ("not" in text) for text in texts], "not a bad film", None),
        (lambda images: images[:, :9, :5].mean(axis=(1, 2)), np.random.default_rng(0).random((16, 16)), None),
    ],
)
def test_the_parts_make_up_the_explanations_own_weights(model, instance, data):
    explanation = irframe.explain(model, instance, data, spec=None if data is None else "conditions")
    result = audit.coefficients(model, instance, data)
    assert result.to_frame()["concept"].tolist()[1:] == [effect.label for effect in explanation.effects]
    assert result.weights == pytest.approx([effect.weight for effect in explanation.effects], abs=1e-5)
    assert "differ" not in str(result)


def test_figure_6_merges_nine_cells_into_four():
    bins = "given:edges={x0=[1,2],x1=[1,2]}"
    result = audit.coefficients(
        lambda rows: rows[:, 0], [0.5, 2.5], ROWS, discretiser=bins, sampler="marginal"
    )
    assert (result.cells, result.encodings, result.most_merged) == (9, 4, 4)


def test_a_surrogate_with_other_weights_is_pointed_out():
    result = audit.coefficients(lambda rows: rows[:, 0], [0.5, 2.5], ROWS, surrogate="ols:ridge=500")
    assert any("differ" in note for note in result.notes)


def test_concepts_that_go_together_are_pointed_out():
    assert "always go together" in audit.decompose([[1, 1], [0, 0]], [1, 0]).notes[-1]


@pytest.mark.parametrize(
    "arguments", [([[2]], [1]), ([[1]], [1, 2]), ([[1]], ["a"]), ([[1]], [1], [-1]), ([1, 0], [1, 0])]
)
def test_cells_that_are_not_well_formed_are_refused(arguments):
    with pytest.raises(irframe.IrframeError):
        audit.decompose(*arguments)
