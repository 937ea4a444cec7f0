"""An image's heatmap, its regions, and what the views make of them."""

import re
import tracemalloc

import numpy as np
import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace
from skimage.data import astronaut

import irframe
from irframe.api.records import Packed
from irframe.report.view import view_of
from irframe_builtins.image.pictures import Pictures
from irframe_builtins.image.records import Picture, Region
from tests.results.examples import SAVED
from tests.views import views

TILES = np.arange(64).reshape(8, 8).repeat(8, axis=0).repeat(8, axis=1)
NOISE = np.random.default_rng(0).integers(1, 256, (64, 64, 3), np.uint8)
CUT = {"segmenter": {"name": "given", "labels": TILES}, "occluder": "solid:colour=black"}


def pictures(explanation):
    return Pictures(explanation, view_of(explanation).found)


def adding(worth):
    """A model to which each tile that is shown adds its worth."""
    return lambda batch: (batch[:, ::8, ::8, 0] > 0).reshape(len(batch), -1) @ worth.ravel()


def islands():
    worth = np.zeros((8, 8))
    worth[:2, :3], worth[6:, 6:], worth[6:, :1], worth[0, 7], worth[4, 4] = 1, -0.9, 0.8, 0.7, 0.05
    return worth


def test_a_heatmap_shares_each_weight_over_its_pixels(each):
    heatmap = each.heatmap()
    assert heatmap.sum() == pytest.approx(sum(effect.weight for effect in each.effects))
    assert heatmap.shape == getattr(each.subject, "shape", (each.subject.size,))


def test_the_three_largest_islands_are_the_regions_with_the_models_own_outputs():
    e = irframe.explain(adding(islands()), NOISE, **CUT)
    np.testing.assert_allclose(e.heatmap(), np.kron(islands(), np.ones((8, 8))) / 64, atol=1e-3)
    assert [each.label for each in e.details.effects] == [
        f"{place} region" for place in ("top left", "bottom right", "bottom left")
    ]
    assert [each.weight for each in e.details.effects] == pytest.approx([6, -3.6, 1.6], abs=0.1)
    assert np.array_equal(e.details.effects[0].concept.mask, np.isin(TILES, [0, 1, 2, 8, 9, 10]))
    assert (e.details.shown, e.details.hidden) == pytest.approx((4, 0.75))
    assert irframe.summarise([e]).to_frame()["concept"].tolist() == [
        "top left",
        "bottom right",
        "bottom left",
    ]
    for text in views(e)[:4]:
        assert "raised most by the top left region and the bottom left region, and lowered most by" in text


def test_a_small_mark_is_outlined_tightly_under_default_settings():
    photo = astronaut()[::4, ::4].copy()
    photo[20:33, 90:103] = (255, 0, 255)
    mark = (photo == (255, 0, 255)).all(axis=2)
    e = irframe.explain(lambda batch: (batch[:, mark] == (255, 0, 255)).all(axis=2).mean(axis=1), photo)
    (region,) = e.details.effects
    assert (region.concept.mask & mark).sum() / (region.concept.mask | mark).sum() > 0.7
    assert e.details.shown > 0.8 and e.details.hidden < 0.2


def test_colour_follows_the_weights_and_not_the_photo():
    model, tints = adding(islands()), []
    for photo in (NOISE, np.full_like(NOISE, (250, 20, 20))):
        drawn = pictures(irframe.explain(model, photo, **CUT)).heatmap().astype(int)
        tints.append(drawn[..., 2] - drawn[..., 0])
    assert np.abs(tints[0] - tints[1]).max() <= 1
    by_worth = [tints[0][::8, ::8][islands() == worth].mean() for worth in np.unique(islands())]
    assert (np.diff(by_worth) >= 0).all() and by_worth[0] < -50 and abs(by_worth[1]) < 1 and by_worth[-1] > 50


def test_noise_alone_is_not_outlined():
    rng = np.random.default_rng(0)
    explainer = irframe.Explainer(lambda batch: rng.normal(size=len(batch)), spec="lime", samples=300, **CUT)
    assert sum(bool(explainer.explain(NOISE).details.effects) for _ in range(20)) == 0


@pytest.mark.parametrize(
    "settings", [{"spec": "lime", "samples": 200}, {"samples": 200}, {"max_queries": 200}]
)
def test_the_two_pictures_never_take_queries_past_a_stated_number(settings):
    e = irframe.explain(adding(islands()), NOISE, **CUT | settings)
    assert e.queries <= 200 and (e.details.shown is not None or not e.anchored)
    assert all("Just these shown" in text for text in views(e)[1:4])


def test_an_altered_output_of_a_picture_does_not_verify():
    model = adding(islands())
    e = irframe.explain(model, NOISE, **CUT)
    assert irframe.verify(replace(e, details=replace(e.details, shown=e.details.shown + 1e-7)), model, NOISE)
    assert not irframe.verify(replace(e, details=replace(e.details, shown=5.0)), model, NOISE)


@pytest.mark.parametrize("name", ["image", "image tree", "saved"])
def test_no_view_names_a_segment_by_its_number(case, name):
    e = irframe.Explanation.from_json((SAVED / "image-1.json").read_text()) if name == "saved" else case(name)
    for text in [*views(e), repr(e), str(irframe.summarise([e]))]:
        assert not re.search(r"segment \d", text)


def test_outlines_fall_on_the_planted_tiles_in_the_images_own_coordinates(case):
    ax = Figure().subplots()
    case("image").plot(ax)
    first, last = (line.get_xydata() + 0.5 for line in ax.lines)
    assert [*first.min(axis=0), *first.max(axis=0)] == pytest.approx([24, 0, 48, 16])
    assert [*last.min(axis=0), *last.max(axis=0)] == pytest.approx([72, 48, 96, 64])
    assert [line.get_linestyle() for line in ax.lines] == ["-", "--"] and not ax.texts


def test_the_regions_of_a_reduced_image_are_its_masks_at_every_kth_pixel():
    image = np.random.default_rng(0).uniform(0.6, 1, (1100, 301))
    e = irframe.explain(
        lambda batch: batch[:, 500, 150], image, segmenter="grid", occluder="solid:colour=black"
    )
    _, (_, shown), _ = pictures(e).gallery()
    assert np.array_equal(shown[..., 0] > 0, e.details.effects[0].concept.mask[::3, ::3])


def test_a_one_pixel_segment_of_a_huge_image_is_shown_without_a_full_mask(case):
    explanation, shape = case("image"), (4000, 6000)
    speck = Region(shape, Packed(np.array([[6001, 1]], np.int32)))
    huge = replace(
        explanation,
        subject=Picture(shape, Packed(np.zeros((334, 500, 3), np.uint8))),
        effects=[replace(explanation.effects[0], concept=speck)],
        details=None,
    )
    tracemalloc.start()
    (outline,) = pictures(huge).outlines()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.ptp(outline.points, axis=0).tolist() == [1, 1] and peak < shape[0] * shape[1]
