import numpy as np
import pytest
from scipy import stats
from skimage import data

import irframe
from irframe import audit

GRID = "grid:rows=2,columns=2"
BLACK, WHITE = "solid:colour=black", "solid:colour=white"


def brightness(images):
    return images.mean(axis=(1, 2, 3))


def flat(level):
    return np.full((8, 8, 3), level)


def test_errors_and_paired_intervals_have_their_closed_form():
    levels = np.array([0.2, 0.3, 0.7])
    result = audit.occlusion(
        brightness, list(map(flat, levels)), occluders=["mean", BLACK, WHITE], segments=GRID, hidden=[0.5, 1]
    )
    curves = result.to_frame("curves").set_index(["occluder", "hidden"])["mse"]
    assert curves[BLACK].tolist() == pytest.approx([0, np.mean(levels**2) / 4, np.mean(levels**2)])
    table = result.to_frame().set_index("occluder")
    expected = stats.ttest_1samp((1 - levels) ** 2 / 4, 0).confidence_interval()
    assert table.loc[WHITE, ["gap_low", "gap_high"]].tolist() == pytest.approx(expected, abs=1e-6)
    assert result.least == {GRID: "mean"}


def test_no_image_is_asked_about_twice():
    seen = []

    def model(images):
        seen.extend(image.tobytes() for image in images)
        return brightness(images)

    image = np.random.default_rng(0).random((8, 8, 3))
    audit.occlusion(model, image, occluders=[BLACK, WHITE], segments=[GRID, 3], hidden="all", masks=60)
    assert len(seen) == len(set(seen)) == 1 + 2 * (14 + 6 + 1)


def test_the_gap_grows_where_finer_segments_keep_more_under_mean_colour():
    photos = [
        photo()[:256:8, :256:8] / 255 for photo in (data.astronaut, data.coffee, data.chelsea, data.rocket)
    ]
    for photo in photos:
        result = audit.occlusion(
            lambda images, photo=photo: np.abs(images - photo).mean(axis=(1, 2, 3)),
            [photo] * 4,
            occluders=["mean", BLACK],
            segments=[2, 60],
            hidden=[1],
        )
        assert set(result.least.values()) == {"mean"}
        assert result.growth[1] > 0 and "it grows" in result.notes[-1]


def test_a_target_other_than_the_top_class_can_be_measured():
    def model(images):
        level = brightness(images) / 10
        return np.c_[np.full(len(level), 0.6), level, 0.4 - level]

    keywords = {"occluders": BLACK, "segments": GRID, "hidden": [1], "classes": list("abc")}
    assert audit.occlusion(model, [flat(0.5)], **keywords).to_frame()["mse"].item() == 0
    assert audit.occlusion(model, [flat(0.5)], target="b", **keywords).to_frame()[
        "mse"
    ].item() == pytest.approx(0.05**2)


def test_mean_colour_hides_least_from_a_real_network(data_dir):
    timm, image = pytest.importorskip("timm"), pytest.importorskip("PIL.Image")
    try:
        model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    except OSError:
        pytest.skip("the weights cannot be fetched")
    photos = [image.open(path).convert("RGB") for path in sorted(data_dir.glob("images/*.png"))[:8]]
    result = audit.occlusion(model, photos, occluders=["mean", "random", BLACK], hidden=[0.4], masks=1)
    assert set(result.least.values()) == {"mean"}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"images": []}, "no instances"),
        ({"images": ["cat.jpg"]}, "takes images"),
        ({"images": np.zeros((3, 8, 8))}, "one image or several"),
        ({"hidden": [2]}, "shares from 0 to 1"),
        ({"masks": 0}, "masks="),
        ({"occluders": ["meen"]}, "Did you mean 'mean'"),
    ],
)
def test_a_mistake_is_named(keywords, message):
    with pytest.raises(irframe.IrframeError, match=message):
        audit.occlusion(brightness, **{"images": [flat(0.5)]} | keywords)
