import tracemalloc

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import irframe

QUADRANTS = np.kron([[0, 1], [2, 3]], np.ones((16, 16), int))
NOISE = np.random.default_rng(0).random((32, 32, 3), np.float32)


def fill(occluder, image, segments=QUADRANTS, seed=0):
    component = irframe.Spec(occluder=occluder).occluder.component
    return np.broadcast_to(component.fill(image, segments, np.random.default_rng(seed)), image.shape)


@pytest.mark.parametrize("channels", [1, 3, 5])
@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("level", np.linspace(0, 1, 11))
def test_contrast_changes_a_flat_segment_of_any_brightness(level, noise, channels):
    image = np.random.default_rng(0).normal(level, noise, (32, 32, channels)).clip(0, 1).astype(np.float32)
    change = np.sqrt(((fill("contrast", image) - image) ** 2).mean(axis=2))
    assert min(ndimage.median(change, QUADRANTS, range(4))) >= 0.09


def test_contrast_departs_from_grey_only_where_grey_would_not_hide():
    image = np.float32([0, 0.5, 1, 0.5])[QUADRANTS][..., None]
    image[-5:, -16:] = 0  # the last quadrant is largely grey, and otherwise black
    assert np.array_equal(fill("contrast", image)[..., 0], np.float32([0.5, 0, 0.5, 1])[QUADRANTS])


def test_mean_is_each_segments_mean_across_strips():
    image = (data.astronaut() / 255).astype(np.float32)
    segments = np.random.default_rng(0).integers(5, size=(8, 8)).repeat(64, 0).repeat(64, 1).astype(np.uint8)
    means = np.array([image[segments == label].mean(axis=0, dtype=float) for label in range(5)])
    np.testing.assert_allclose(fill("mean", image, segments), means[segments], atol=1e-6)


def test_random_gives_each_segment_one_colour_that_the_seed_decides():
    filled = fill("random", NOISE)
    assert len(np.unique(filled.reshape(-1, 3), axis=0)) == 4
    assert np.ptp(filled[:16, :16], axis=(0, 1)).max() == 0
    assert not np.array_equal(filled, fill("random", NOISE, seed=1))


@pytest.mark.parametrize("sigma", [2, 12])
def test_blur_is_a_gaussian_filter(sigma):
    image = (data.astronaut()[::2, ::2] / 255).astype(np.float32)
    exact = ndimage.gaussian_filter(image, (sigma, sigma, 0))
    assert abs(fill(f"blur:sigma={sigma}", image) - exact).mean() < 0.003


@pytest.mark.parametrize(
    ("colour", "channels", "expected"),
    [
        ("pink", 3, [255, 192, 203]),
        ("green", 3, [0, 255, 0]),
        ("#ff8000", 3, [255, 128, 0]),
        ("255,192,203", 3, [255, 192, 203]),
        ("1,0,0.2", 3, [255, 0, 51]),
        ("gray", 2, [128, 128]),
        ("white", 5, [255] * 5),
        ("red", 1, [76.245]),
        ("255,0,0", 1, [76.245]),
        ("0.2", 4, [51] * 4),
    ],
)
def test_solid_reads_names_and_both_scales(colour, channels, expected):
    filled = fill(f"solid:colour={colour}", np.zeros((32, 32, channels), np.float32))
    np.testing.assert_allclose(filled[3, 4] * 255, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("colour", "message"),
    [("blak", "Did you mean 'black'"), ("256", "0..255"), ("0,1", "2 numbers.*3 channel")],
)
def test_solid_refuses_what_is_no_colour(colour, message):
    with pytest.raises(irframe.IrframeError, match=message):
        fill(f"solid:colour={colour}", NOISE)


@pytest.mark.parametrize(
    "occluder", ["contrast", "mean", "random", "blur", "blur:sigma=3", "solid:colour=1", "solid:colour=9,8,7"]
)
def test_an_occluder_survives_toml(occluder):
    spec = irframe.Spec(occluder=occluder)
    assert irframe.Spec.from_toml(spec.to_toml()).occluder.component == spec.occluder.component


@pytest.mark.parametrize("occluder", ["contrast", "mean", "random", "blur", "solid"])
def test_an_occluder_needs_little_memory_beside_its_result(occluder):
    image, segments = np.full((1600, 1600, 3), 0.5, np.float32), QUADRANTS.repeat(50, 0).repeat(50, 1)
    fill(occluder, NOISE)
    tracemalloc.start()
    fill(occluder, image, segments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.8 * image.nbytes
