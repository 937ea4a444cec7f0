"""Each sampler draws from the distribution that it describes."""

import numpy as np
import pytest
from scipy.stats import binom

from irframe import Column, Draws, IrframeError, Locality, Table
from irframe_builtins.samplers.masks import Masks
from irframe_builtins.table.samplers.local import Local
from irframe_builtins.table.samplers.marginal import Marginal
from irframe_builtins.table.samplers.neighbours import Neighbours

ROWS = np.random.default_rng(0).exponential(size=(1000, 3))
AROUND = Locality(np.array([1.0, 2.0, 0.5]), Table(tuple(map(Column, "abc")), ROWS))


def test_uniform_points_are_stratified_and_later_rounds_fill_the_gaps():
    rounds = [Draws(count=256).uniform(5), Draws(count=256, start=256).uniform(5)]
    first_replicate = np.vstack([points[:32] for points in rounds])
    assert (np.arange(64) == np.sort((first_replicate * 64).astype(int), axis=0).T).all()


@pytest.mark.parametrize("sizes", ["binomial", "uniform"])
@pytest.mark.parametrize("budget", [0, 2**12])
def test_masks_follow_limes_kernel_whether_drawn_or_enumerated(sizes, budget):
    kept = np.arange(13)
    wanted = np.exp(-((1 - np.sqrt(kept / 12)) ** 2) / 0.125) * (
        binom.pmf(kept, 12, 0.5) if sizes == "binomial" else 1
    )
    sample = Masks(sizes=sizes, keep=0.5, width=0.25).sample(
        Locality(np.ones(12, bool)), Draws(count=2**15, budget=budget)
    )
    shares = np.bincount(sample.points.sum(axis=1), sample.weights, 13) / sample.weights.sum()
    assert sample.exact == bool(budget)
    assert shares == pytest.approx(wanted / wanted.sum(), abs=0.01)


def test_marginal_draws_each_columns_own_values():
    points = Marginal().sample(AROUND, Draws(count=4096)).points
    assert np.isin(points[:, 0], ROWS[:, 0]).all()
    assert np.median(points, axis=0) == pytest.approx(np.median(ROWS, axis=0), abs=0.02)


def test_local_keeps_each_value_as_often_as_asked_and_independently():
    kept = Local(keep=0.7).sample(AROUND, Draws(count=4096)).points == AROUND.instance
    assert kept.mean(axis=0) == pytest.approx([0.7] * 3, abs=0.01)
    assert kept.all(axis=1).mean() == pytest.approx(0.7**3, abs=0.01)


def test_neighbours_are_the_real_rows_within_the_radius_and_the_pilot_gets_others():
    sampler = Neighbours(radius=0.3, scale=False)
    pilot, rest = (
        sampler.sample(AROUND, Draws(count=5000, pilot=flag, piloted=True)).points for flag in (True, False)
    )
    distances = np.linalg.norm(ROWS - AROUND.instance, axis=1)
    assert sorted([*pilot[:, 0], *rest[:, 0]]) == sorted(ROWS[distances <= 0.3 * distances.max(), 0])
    with pytest.raises(IrframeError, match="radius"):
        Neighbours(radius=0.01).sample(AROUND, Draws(count=100))
