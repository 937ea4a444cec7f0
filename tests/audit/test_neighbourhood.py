import attrs
import numpy as np
import pytest

import irframe
from irframe import audit

ROWS = np.random.default_rng(0).normal(size=(2000, 4))


def sign(rows):
    return np.c_[rows[:, 0] <= 0, rows[:, 0] > 0].astype(float)


@attrs.frozen
class Pinned:
    """The sampler `marginal`, with the first column set to the row's."""

    def sample(self, around, draws):
        rows = around.table.observed(draws.uniform(4)).copy()
        rows[:, 0] = around.instance[0]
        return irframe.Sample(rows)


def test_nearness_and_variety_follow_from_how_rows_are_drawn():
    result = audit.neighbourhood(sign, np.zeros((3, 4)), ROWS, samplers=["marginal", "local:keep=0.25"])
    assert result.differs == pytest.approx({"marginal": 4, "local:keep=0.25": 3}, abs=0.05)
    chi = 1.880  # the mean length of four standard normal values
    assert result.distance["marginal"] == pytest.approx(chi, rel=0.03)
    assert result.spread["marginal"] == pytest.approx(chi * 2**0.5, rel=0.05)
    assert result.same_class["marginal"] == pytest.approx(0.5, abs=0.03)
    assert "changed" not in result.values  # local's rows are not marginal's


def test_changes_to_the_first_samplers_rows_are_counted():
    result = audit.neighbourhood(sign, np.ones((2, 4)), ROWS, samplers=["marginal", Pinned()])
    assert list(result.changed.values()) == [1]
    assert list(result.reclassified.values()) == pytest.approx([0.5], abs=0.03)


def test_the_projection_keeps_the_distances_of_two_columns():
    rows = ROWS[:, :2] * [1, 1000]
    result = audit.neighbourhood(sign, rows[:1], rows, samplers="marginal", samples=500)
    points = result.to_frame("projection")[["first", "second"]].to_numpy()
    assert np.linalg.norm(points[1:] - points[0], axis=1).mean() == pytest.approx(result.distance["marginal"])


def test_masks_are_measured_with_their_weights():
    result = audit.neighbourhood(lambda texts: list(map(len, texts)), "a b c d", samplers="masks:keep=0.75")
    assert result.differs == pytest.approx({"masks:keep=0.75": 1})
