"""Images of every layout, dtype and range."""

import io

import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

import irframe
from irframe_builtins.image.space import ImageSpace
from tests.recording import Recorder, two_classes

PHOTO = astronaut()[::12, ::16].copy()
PHOTO[0, 0], PHOTO[0, 1] = 0, 255
UNIT = PHOTO / 255
FORMS = {
    "float64": UNIT,
    "float32": UNIT.astype(np.float32),
    "floats to 255": PHOTO.astype(np.float32),
    "int64": PHOTO.astype(np.int64),
    "uint16": PHOTO * np.uint16(257),
    "big-endian": (PHOTO * np.uint16(257)).astype(">u2"),
    "int8": (PHOTO - 128.0).astype(np.int8),
    "-1 to 1": (UNIT * 2 - 1).astype(np.float32),
    "normalised": ((UNIT - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32),
    "far from zero": UNIT * 3000 - 1000,
    "tiny": UNIT * 1e-6,
    "channels first": PHOTO.transpose(2, 0, 1),
    "fortran": np.asfortranarray(PHOTO),
    "batch of one": PHOTO[None],
    "pil": Image.fromarray(PHOTO),
}


class Halves:
    """A segmenter that keeps what it was shown."""

    def segment(self, image):
        self.shown = image
        return np.broadcast_to(np.arange(image.shape[1]) * 2 >= image.shape[1], image.shape[:2])


def total(batch):
    return np.array([np.asarray(image, float).sum() for image in batch])


@pytest.mark.parametrize("form", FORMS)
def test_the_segmenter_sees_the_same_image_whatever_its_form(form):
    segmenter, image, model = Halves(), FORMS[form], Recorder(total)
    irframe.explain(model, image, segmenter=segmenter)
    assert (segmenter.shown == UNIT.astype(np.float32)).all()
    own, pixels = model.batches[0][0], np.asarray(image).squeeze()
    assert isinstance(own, type(image)) and np.asarray(own).dtype == pixels.dtype
    assert np.array_equal(own, pixels)
    assert pixels.min() <= np.min(model.batches[-1]) and np.max(model.batches[-1]) <= pixels.max()


@pytest.mark.parametrize("form", FORMS)
def test_white_is_the_forms_own_white(form):
    model, pixels = Recorder(total), np.asarray(FORMS[form]).squeeze()
    irframe.explain(model, FORMS[form], segmenter=Halves(), occluder="solid:colour=white")
    hidden = np.asarray(model.batches[-1][-1])
    white = pixels[:, 0, 1][:, None, None] if form == "channels first" else pixels[0, 1]
    assert np.allclose(hidden, white, rtol=1e-5, atol=0)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float16", "bfloat16"])
def test_a_tensor_stays_one(dtype):
    torch = pytest.importorskip("torch")
    image = torch.tensor(PHOTO if dtype == "uint8" else UNIT).permute(2, 0, 1).to(getattr(torch, dtype))
    model = Recorder(
        lambda batch: two_classes((batch[:, :, 20:, 20:] == image[:, 20:, 20:]).flatten(1).all(1))
    )
    e = irframe.explain(model, image, segmenter=Halves(), spec="rules")
    assert model.batches[0].dtype == image.dtype and torch.equal(model.batches[0][0], image)
    changed = irframe.Explanation.from_json(e.to_json()).counterfactuals[0].instance
    assert changed.dtype == image.dtype and model(changed[None]).argmax() == 0


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGBA", "I", "I;16", "F", "P", "CMYK", "YCbCr", "HSV"])
def test_a_pil_image_of_any_mode(mode):
    image = Image.fromarray(PHOTO[..., 0] if mode == "I;16" else PHOTO).convert(mode)
    model = Recorder(total)
    e = irframe.explain(model, image, segmenter="grid")
    expected = image.convert("RGB") if mode in ("P", "CMYK", "YCbCr", "HSV") else image
    assert {each.mode for each in model.seen} == {expected.mode}
    assert model.seen[0].tobytes() == expected.tobytes()
    assert e.fidelity.r2 == pytest.approx(1)


SHAPES = [
    (8, 8),
    (8, 8, 3),
    (3, 8, 8),
    (2, 4),
    (1, 8),
    (9, 12, 1),
    (1, 9, 12),
    (9, 12, 2),
    (9, 12, 4),
    (16, 16, 13),
    (13, 16, 16),
    (9, 9, 40),
    (8, 300, 3),
]


@pytest.mark.parametrize(
    "settings",
    [{}, {"spec": "lime", "samples": 100}, {"occluder": "blur"}, {"occluder": "random", "segmenter": "grid"}],
    ids=str,
)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_any_size_and_number_of_channels(shape, settings):
    image, model = np.random.default_rng(0).random(shape), Recorder(total)
    e = irframe.explain(model, image, modality="image", **settings)
    assert model.seen.shape[1:] == shape
    assert e.remainder == pytest.approx(0, abs=1e-6)
    assert (sum(effect.concept.mask for effect in e.effects) <= 1).all()
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), model, image)


@pytest.mark.parametrize(
    "image", [np.full((16, 16), value) for value in (0, 0.0, 0.5, 1.0, 255, -3.0, 1e6, True, np.uint8(1))]
)
def test_a_flat_image_can_still_be_hidden(image):
    e = irframe.explain(lambda batch: batch[:, 3, 3] == image[3, 3], image)
    assert e.effects[0].concept.mask[3, 3] and e.effects[0].weight == pytest.approx(1)


def test_an_image_that_overshoots_a_little_is_not_taken_for_a_normalised_one():
    image, model = UNIT * 1.1 - 0.05, Recorder(total)
    irframe.explain(model, image, segmenter=Halves(), occluder="solid:colour=black")
    assert model.seen.min() == pytest.approx(-0.05)


def test_a_stated_range_is_used():
    model = Recorder(total)
    irframe.explain(model, UNIT, segmenter=Halves(), occluder="solid:colour=white", value_range=(0, 40))
    assert (model.seen[-1] == 40).all()


def test_a_model_that_writes_into_its_input_changes_nothing():
    def vandal(batch):
        outputs = total(batch)
        batch[:] = 0
        return outputs

    image = PHOTO.copy()
    assert irframe.explain(vandal, image, batch_size=7).effects == irframe.explain(total, PHOTO).effects
    assert (image == PHOTO).all()


def cut_short():
    file = io.BytesIO()
    Image.fromarray(PHOTO).save(file, "PNG")
    return Image.open(io.BytesIO(file.getvalue()[:500]))


@pytest.mark.parametrize(
    ("image", "settings", "message"),
    [
        (np.zeros(5), {}, "data="),
        ({"age": 3}, {}, "data="),
        (None, {}, "data="),
        (["one text", "another"], {}, "Cannot explain"),
        (np.zeros((2, 8, 8, 3)), {}, "Cannot explain"),
        (np.zeros((0, 8)), {}, "Cannot explain"),
        (np.full((8, 8), np.nan), {}, "NaN or infinity"),
        (b"\x89PNG", {}, "not its file"),
        (PHOTO, {"value_range": (0, 1000)}, "beyond what an image of uint8"),
        (cut_short(), {}, "truncated"),
    ],
)
def test_what_is_no_image_is_refused(image, settings, message):
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.explain(total, image, **settings)


def test_an_opaque_array_stays_opaque():
    model = Recorder(total)
    irframe.explain(model, np.asarray(Image.fromarray(PHOTO).convert("RGBA")))
    assert model.seen[..., 3].min() == 255


@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint16", "float64"])
@pytest.mark.parametrize("shape", [(1, 7), (61, 67), (3, 37, 41), (131, 127, 3), (9, 9, 200)], ids=str)
@pytest.mark.parametrize("cut", ["blocks", "noise", "a noisy patch", "whole"])
def test_each_pixel_comes_from_the_image_or_the_fill_as_its_mask_says(shape, dtype, cut):
    rng, first = np.random.default_rng(0), shape[0] == 3
    image = rng.integers(2 if dtype == "bool" else 256, size=shape).astype(dtype)
    rows, columns = np.indices(shape[1:] if first else shape[:2])
    blocks, noise = rows // 13 * 20 + columns // 17, rng.integers(40, size=rows.shape)
    labels = {"blocks": blocks, "noise": noise, "whole": 0 * rows}.get(
        cut, np.where(rows == 0, noise, blocks)
    )
    spec = irframe.Spec(segmenter={"name": "given", "labels": labels}, occluder="random").resolve("image")
    space = ImageSpace(image, spec)
    regions = np.array([space.record(index).mask for index in range(len(space))])
    masks = rng.random((5, len(space))) < 0.5
    for mask, found in zip(masks, space.inputs(masks), strict=True):
        shown = regions[mask].any(axis=0)
        shown = shown[..., None] if image.ndim == 3 and not first else shown
        assert np.array_equal(found, np.where(shown, image, space.fill))


def test_images_that_share_a_batch_do_not_spill_into_each_other():
    images = [
        np.random.default_rng(seed).integers(256, size=(17, 19, 3), dtype=np.uint8) for seed in range(3)
    ]
    explainer = irframe.Explainer(total, batch_size=50)
    assert [e.effects for e in explainer.explain_many(images)] == [
        explainer.explain(image).effects for image in images
    ]


def test_a_batch_that_the_model_keeps_is_never_written_to_again():
    kept = []
    irframe.explain(lambda batch: kept.append((batch, batch.copy())) or total(batch), PHOTO, batch_size=7)
    assert len(kept) > 2 and all(np.array_equal(batch, copy) for batch, copy in kept)
