import numpy as np
import pytest
from PIL import Image
from skimage import data, measure, segmentation

import irframe
from irframe_builtins.image.segmenters.given import Given
from irframe_builtins.image.segmenters.grid import Grid
from irframe_builtins.image.segmenters.quickshift import Quickshift
from irframe_builtins.image.segmenters.slic import Slic

PHOTO = (data.astronaut() / 255).astype(np.float32)
LABELS = np.kron([[10, 20], [30, 40]], np.ones((4, 5), int))
BLANK = np.zeros((8, 10, 3), np.float32)


def count(labels):
    return len(np.unique(labels))


def misplaced(labels, truth):
    """The share of pixels that are not in their segment's main region of `truth`."""
    return 1 - sum(np.bincount(truth[labels == label]).max() for label in np.unique(labels)) / truth.size


@pytest.mark.parametrize("segments", [1, 5, 32, 40, 300])
def test_slic_gives_exactly_as_many_connected_segments_as_asked(segments):
    labels = Slic(segments=segments).segment(PHOTO[::3, ::3])
    assert count(labels) == segments
    assert measure.label(labels.astype(int), background=-1, connectivity=1).max() == segments


@pytest.mark.parametrize("seed", range(30))
def test_slic_is_exact_for_any_shape_channels_and_content(seed):
    rng = np.random.default_rng(seed)
    shape = (*rng.choice([1, 2, 8, 20, 45, 130], 2), rng.choice([1, 2, 3, 4, 7]))
    image = rng.random(shape, np.float32) * rng.integers(2)
    segments = int(rng.integers(1, 200))
    labels = Slic(segments=segments, compactness=rng.choice([0.1, 20])).segment(image)
    assert labels.shape == shape[:2]
    assert count(labels) == min(segments, labels.size)


@pytest.mark.parametrize("side", [8, 32, 50, 64, 224])
@pytest.mark.parametrize("segments", [4, 32])
def test_slic_keeps_flat_quadrants_apart(side, segments):
    truth = np.kron([[0, 1], [2, 3]], np.ones((side // 2, side // 2), int))
    image = np.float32([0, 0.5, 1, 0.25])[truth][..., None]
    assert misplaced(Slic(segments=segments).segment(image), truth) == 0


def test_slic_follows_a_grey_disc_as_it_does_the_rgb_copy():
    disc = np.hypot(*(np.indices((100, 100)) - 47)) < 30
    grey = (0.3 + 0.3 * disc[..., None]).astype(np.float32)
    labels = Slic().segment(grey)
    assert misplaced(labels, disc.astype(int)) < 0.005
    assert np.array_equal(labels, Slic().segment(grey.repeat(3, axis=2)))


def test_slic_follows_edges_in_an_image_that_it_has_to_reduce():
    disc = np.hypot(*(np.indices((900, 1300)) - 400)) < 250
    labels = Slic().segment(disc[..., None].astype(np.float32))
    assert count(labels) == 32
    assert misplaced(labels, disc.astype(int)) < 0.005


def test_quickshift_is_limes_on_a_photo_of_ordinary_size():
    photo = PHOTO[::3, ::3]
    limes = segmentation.quickshift(photo.astype(float), kernel_size=4, max_dist=200, ratio=0.2, rng=0)
    assert np.array_equal(Quickshift().segment(photo), limes)


@pytest.mark.parametrize(("step", "channels"), [(64, 3), (25, 1), (16, 2)])
def test_quickshift_gives_a_tiny_photo_a_useful_number_of_segments(step, channels):
    assert 6 <= count(Quickshift().segment(PHOTO[::step, ::step, :channels])) <= 64


def test_grid_cells_are_equal_to_within_a_pixel():
    labels = Grid(rows=3, columns=4).segment(BLANK)
    assert count(labels) == 12
    assert set(np.unique(labels[0], return_counts=True)[1]) == {2, 3}
    assert count(Grid(rows=99, columns=99).segment(BLANK)) == 80


def test_given_reads_arrays_lists_and_files_alike(tmp_path):
    np.save(tmp_path / "labels.npy", LABELS)
    Image.fromarray(LABELS.astype(np.uint8)).save(tmp_path / "8.png")
    Image.fromarray(LABELS.astype(np.uint16)).save(tmp_path / "16.png")
    for source in (LABELS, LABELS.tolist(), LABELS * 1.0, *tmp_path.iterdir()):
        labels = Given(labels=source).segment(BLANK)
        assert np.array_equal(labels, LABELS)
        assert labels.dtype == np.uint8


def test_given_reads_each_colour_as_a_label(tmp_path):
    colours = np.uint8([[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]])
    Image.fromarray(colours[LABELS // 10 - 1]).save(tmp_path / "mask.png")
    spec = irframe.Spec(segmenter=f"given:labels={tmp_path / 'mask.png'},merge=[[0xff0000,0x00ff00]]")
    assert set(spec.segmenter.component.segment(BLANK).flat) == {0xFF0000, 0xFF, 0}


def test_given_keeps_negative_labels_and_its_own_copy():
    labels = np.where(LABELS == 10, -1, LABELS * 5)
    given, before = Given(labels=labels), labels.copy()
    labels[:] = 0
    assert np.array_equal(given.segment(BLANK), before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [1, 2]}, "height and width"),
        ({"labels": [[1, 2], [3]]}, "equally long"),
        ({"labels": [[0.5, np.nan]]}, "whole numbers"),
        ({"labels": "absent.png"}, "cannot read labels from absent.png"),
        ({"labels": LABELS, "merge": [[10, 11]]}, r"\[11\].*10, 20, 30, 40"),
        ({"labels": LABELS, "merge": [[10, 20], [20, 30]]}, "more than one group"),
    ],
)
def test_given_refuses_bad_labels_when_composed(options, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.Spec(segmenter={"name": "given", **options})


def test_given_names_both_shapes_when_they_differ():
    with pytest.raises(irframe.IrframeError, match=r"\(10, 8\).*\(8, 10\)"):
        Given(labels=LABELS.T).segment(BLANK)


@pytest.mark.parametrize(
    "segmenter",
    ["slic:segments=7", "quickshift:ratio=0.5", "grid:rows=2", Given(labels=LABELS, merge=[[10, 40]])],
    ids=["slic", "quickshift", "grid", "given"],
)
def test_a_segmenter_survives_toml(segmenter):
    spec = irframe.Spec(segmenter=segmenter)
    again = irframe.Spec.from_toml(spec.to_toml())
    assert again == spec
    assert again.segmenter.component == spec.segmenter.component


@pytest.mark.parametrize("segmenter", ["slic:segments=0", "slic:compactness=nan", "grid:rows=0"])
def test_an_option_out_of_range_is_refused(segmenter):
    with pytest.raises(irframe.IrframeError, match="must be"):
        irframe.Spec(segmenter=segmenter)
