"""Faults in handling an image. A number in a comment is an issue of marcotcr/lime."""

import io

import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

import irframe
from tests.recording import Recorder
from tests.views import views

PHOTO = astronaut()[::16, ::16]
QUADRANTS = np.kron([[0, 1], [2, 3]], np.ones((16, 16), int))


def brightness(batch):
    return np.array([np.asarray(image, float).mean() for image in batch])


def reopened(image, **options):
    file = io.BytesIO()
    image.save(file, **options)
    return Image.open(file)


def test_a_grey_image_stays_grey():  # 161
    grey = PHOTO[..., 0]
    model = Recorder(brightness)
    irframe.explain(model, grey)
    assert (model.seen.shape[1:], model.seen.dtype) == ((32, 32), np.uint8)
    assert (model.seen[0] == grey).all()


def test_channels_may_come_first():  # 250
    model = Recorder(brightness)
    first = irframe.explain(model, PHOTO.transpose(2, 0, 1))
    last = irframe.explain(brightness, PHOTO)
    assert model.seen.shape[1:] == (3, 32, 32)
    assert [effect.concept for effect in first.effects] == [effect.concept for effect in last.effects]


def test_an_ambiguous_layout_names_the_option():  # 250
    with pytest.raises(irframe.IrframeError, match="channels="):
        irframe.explain(brightness, np.zeros((3, 32, 3)))


@pytest.mark.parametrize("numbers", [(1, 2, 3, 4), (10, 20, 30, 40), (7, -1, 0, 10**9)])
def test_the_numbering_of_segments_does_not_matter(numbers):  # alibi 748
    def model(batch):
        return (batch[:, 16:, 16:] == PHOTO[16:, 16:]).all(axis=(1, 2, 3))

    e = irframe.explain(model, PHOTO, segmenter={"name": "given", "labels": np.array(numbers)[QUADRANTS]})
    assert (e.effects[0].concept.mask == (QUADRANTS == 3)).all()
    assert e.effects[0].weight == pytest.approx(1)


@pytest.mark.parametrize("side", [20, 26, 32])
def test_a_small_photo_has_a_useful_number_of_segments(side):  # 214
    assert 8 <= len(irframe.explain(brightness, PHOTO[:side, :side]).effects) <= 64


@pytest.mark.parametrize("level", [0, 127, 128, 255])
def test_a_flat_quadrant_that_decides_comes_first(level):  # 433
    image = np.array([[200, 30, 30], [30, 200, 30], [30, 30, 200], [level] * 3], np.uint8)[QUADRANTS]
    e = irframe.explain(
        lambda batch: 1 - np.abs(batch[:, 16:, 16:] - float(level)).mean(axis=(1, 2, 3)) / 255, image
    )
    assert (QUADRANTS[e.effects[0].concept.mask] == 3).all()
    assert sum(effect.weight for effect in e.effects if (QUADRANTS[effect.concept.mask] == 3).all()) > 0.3


def test_a_grey_disc_is_cut_as_well_as_its_rgb_copy():  # scikit-image 5093
    disc = np.hypot(*np.mgrid[-32:32, -32:32]) < 20

    def misplaced(image):
        masks = [effect.concept.mask for effect in irframe.explain(brightness, image).effects]
        return sum(min((mask & disc).sum(), (mask & ~disc).sum()) for mask in masks) / disc.size

    assert misplaced(disc * 1.0) <= misplaced(np.dstack([disc * 1.0] * 3)) < 0.01


def test_a_16_bit_png_keeps_its_levels():  # Pillow 2574
    levels = np.linspace(0, 65535, 32 * 32).astype(np.uint16).reshape(32, 32)
    model = Recorder(brightness)
    e = irframe.explain(model, reopened(Image.fromarray(levels), format="PNG"))
    assert (np.asarray(model.seen[0]) == levels).all()
    assert len(np.unique(e.subject.preview.array)) == 256


def test_a_jpeg_with_an_orientation_tag_is_upright():  # mflux 495
    upright = np.zeros((48, 32, 3), np.uint8)
    upright[:16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = reopened(Image.fromarray(np.rot90(upright)), format="JPEG", exif=exif)
    e = irframe.explain(lambda batch: brightness(np.asarray(image)[:16] for image in batch), stored)
    assert e.prediction > 250
    assert e.effects[0].concept.mask.shape == (48, 32)
    assert not e.effects[0].concept.mask[18:].any()


@pytest.mark.parametrize("shape", [(24, 3), (32, 32, 24), (1, 30), (100, 7, 3)])  # 741, 171
def test_a_window_or_a_scan_is_not_taken_for_a_picture(shape):
    def total(batch):
        return batch.reshape(len(batch), -1).sum(axis=1)

    instance = np.random.default_rng(0).random(shape)
    with pytest.raises(irframe.IrframeError, match=r"data=.*modality="):
        irframe.explain(total, instance)
    assert irframe.explain(total, instance, modality="image").prediction == pytest.approx(instance.sum())


def test_segments_that_a_network_crops_away_get_exactly_nothing():
    timm, torch = pytest.importorskip("timm"), pytest.importorskip("torch")
    torch.manual_seed(0)
    network = timm.create_model(
        "test_resnet", pretrained_cfg_overlay={"input_size": (3, 64, 64), "crop_pct": 1.0}
    )
    photo = np.asarray(Image.fromarray(astronaut()).resize((640, 360)))
    e = irframe.explain(network, photo, segmenter="slic:segments=32")
    assert e.subject.window == pytest.approx((0, 360, 140, 500), abs=6)
    outside = [effect for effect in e.effects if not effect.concept.mask[:, 134:506].any()]
    assert len(e.effects) == 32 and len(outside) >= 4
    assert all(effect.weight == effect.stderr == 0 for effect in outside)
    assert all(effect.weight for effect in e.effects if effect.concept.mask[:, 150:490].any())
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), network, photo)
    assert not e.heatmap()[:, :134].any() and e.heatmap().sum() == pytest.approx(sum(e.to_frame().weight))
    drawn = e.plot().axes[0].images[0].get_array()
    assert not np.ptp(drawn[:, :67], axis=2).any() and np.ptp(drawn[:, 70:250], axis=2).any()
    assert all("never sees the hatched part" in text for text in views(e)[1:4])
    # The pictures' outputs are what the user's own call gives for them.
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    e = irframe.explain(network, photo, segmenter="grid:rows=2,columns=3", occluder="solid:colour=black")
    outlined = sum(region.concept.mask for region in e.details.effects)[..., None]
    own = network.eval()(transform(Image.fromarray(np.where(outlined, 0, photo)))[None]).softmax(1)[0]
    assert e.details.hidden == pytest.approx(
        own[irframe.adapt(network).classes.index(e.target)].item(), rel=1e-5
    )
