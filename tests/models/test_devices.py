"""What crosses to a model's device, when the host waits for it, and what a network sees of a hidden segment."""

import threading

import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage.data import chelsea

import irframe
from irframe.api.adapter import built
from tests.models.networks import WORDS, image_pipeline, text_pipeline

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")
transforms = pytest.importorskip("torchvision.transforms")

from tests.models.device import DEVICE, Device  # noqa: E402

PHOTO = chelsea()[::2, ::2].copy()
TENSOR = torch.tensor(PHOTO / 255).float().permute(2, 0, 1)
ONE_ROUND = {"segmenter": "grid:rows=3,columns=4", "sampler": "masks", "samples": 100, "batch_size": 16}


def tiny(**config):
    torch.manual_seed(0)
    config = {"input_size": (3, 48, 48)} | config
    return timm.create_model("test_resnet", num_classes=3, pretrained_cfg_overlay=config).eval()


def own_transform(module):
    return timm.data.create_transform(**timm.data.resolve_model_data_config(module))


def plain():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(3), torch.nn.Flatten(), torch.nn.Linear(27, 1))


def weights(e):
    return {effect.label: effect.weight for effect in e.effects}


def pipeline_on(place, pipeline):
    pipeline.device = next(place(pipeline.model).parameters()).device
    return pipeline


def function_of(module):
    return lambda batch: module(batch)


RESIZE = transforms.Compose([transforms.Resize((40, 30)), transforms.ToTensor()])
CASES = {
    "timm and bytes": (lambda place: place(tiny()), PHOTO),
    "timm and a PIL image": (lambda place: place(tiny()), Image.fromarray(PHOTO)),
    "timm and 16 bits": (lambda place: place(tiny()), PHOTO * np.uint16(257)),
    "timm and a tensor": (lambda place: place(tiny()), TENSOR[:, :40, :40]),
    "a transform": (lambda place: irframe.with_transform(place(plain()), RESIZE), PHOTO),
    "any module": (lambda place: place(plain()), PHOTO),
    "a pipeline": (lambda place: pipeline_on(place, image_pipeline()), PHOTO),
    "a function and a tensor": (lambda place: function_of(place(plain())), TENSOR),
}


@pytest.mark.parametrize("case", CASES)
def test_only_masks_cross_and_no_batch_waits_for_the_one_before(case):
    make, image = CASES[case]
    expected = irframe.explain(make(lambda module: module), image, **ONE_ROUND)
    with Device() as device:
        image = image.to(DEVICE) if isinstance(image, torch.Tensor) else image
        e = irframe.explain(make(device.watch), image, **ONE_ROUND)
    assert weights(e) == pytest.approx(weights(expected), abs=1e-6)
    calls = [place for place, (what, _) in enumerate(device.log) if what == "ran"]
    during = device.log[calls[1] : calls[5]]  # a function is first asked about the instance alone
    assert [what for what, _ in during] == ["ran", "sent"] * 4
    assert max(size for _, size in during) <= 16 * 12


def test_outputs_that_a_network_writes_over_are_kept():
    with Device():
        buffer = torch.zeros(16, device=DEVICE)
        e = irframe.explain(
            lambda batch: buffer[: len(batch)].copy_(batch.mean((1, 2, 3))), TENSOR.to(DEVICE), **ONE_ROUND
        )
    assert weights(e) == weights(irframe.explain(lambda batch: batch.mean((1, 2, 3)), TENSOR, **ONE_ROUND))


def test_a_bad_output_on_a_device_is_traced_to_its_input():
    def model(batch):
        return 1 / batch[:, 0, 0, 0]

    with Device(), pytest.raises(irframe.IrframeError, match="infinity") as caught:
        irframe.explain(model, TENSOR.to(DEVICE), occluder="solid:colour=black", **ONE_ROUND)
    assert caught.value.input.held[0, 0, 0, 0] == 0


def test_a_device_gets_large_batches_and_smaller_ones_if_they_do_not_fit():
    sizes = []

    def model(batch):
        sizes.append(len(batch))
        if len(batch) > 40:
            raise torch.OutOfMemoryError
        return batch.mean((1, 2, 3))

    with Device():
        e = irframe.explain(model, TENSOR.to(DEVICE), **ONE_ROUND | {"batch_size": None})
    assert sizes[1] > 90 and 20 < max(sizes[4:]) <= 40 and e.fidelity.r2 == pytest.approx(1, abs=0.01)


def test_texts_are_tokenised_while_the_network_runs(monkeypatch):
    texts = [" ".join(np.random.default_rng(n).choice(WORDS, 1 + n % 9)) for n in range(600)]
    pipeline, running, overlapped = text_pipeline(), threading.Event(), []
    adapter = irframe.adapt(pipeline)
    expected, encode = adapter(texts), adapter._texts.encoded

    def late(part):  # which only a network that has started can release
        overlapped.append(not overlapped or running.wait(5))
        return encode(part)

    monkeypatch.setattr(adapter._texts, "encoded", late)
    pipeline.model.register_forward_pre_hook(lambda *_: running.set())
    assert np.array_equal(adapter(texts), expected) and overlapped == [True] * 3


def test_a_text_pipelines_logits_stay_on_its_device():
    texts = ["not bad film", "good", "film film not good", "bad bad"]
    expected = irframe.adapt(text_pipeline())(texts)
    with Device() as device:
        adapter = irframe.adapt(pipeline_on(device.watch, text_pipeline()))
        adapter(texts)
        device.log.clear()
        logits = adapter(texts)
        assert not any(what == "waited" and size for what, size in device.log)
        np.testing.assert_allclose(logits.cpu(), expected, atol=1e-5)


def inputs_for(model, image, **settings):
    """For a few masks: the space, what the network gets, and each occluded image."""
    space = irframe.Explainer(model, **settings).engine.open(image).space
    masks = np.random.default_rng(0).random((4, len(space))) < np.array([[1], [0.5], [0.5], [0.2]])
    batch = space.decode([(space, masks)])
    return space, batch.prepared(), [Image.fromarray(each) for each in built(batch)]


@pytest.mark.parametrize("size", [(640, 360), (97, 300), (2000, 1100), (30, 20)], ids=str)
@pytest.mark.parametrize("mode", ["center", "squash", "border"])
def test_a_network_sees_its_own_transforms_result_but_at_the_edges_of_segments(mode, size):
    module = tiny(crop_mode=mode, input_size=(3, 160, 160), crop_pct=0.9)
    photo = np.asarray(Image.fromarray(PHOTO).resize(size))
    settings = {"segmenter": "grid:rows=2,columns=3", "occluder": "solid:colour=black"}
    space, found, images = inputs_for(module, photo, **settings)
    own = torch.stack(list(map(own_transform(module), images)))
    assert space._prepared and torch.equal(found[0], own[0])
    # An edge that was a pixel out would leave a line of large errors.
    assert ((found - own).abs().amax(1) > 0.6 * (own[0] - own.min()).amax(0) + 0.3).float().mean() < 0.002


def looks_for_a_face(image):
    if len(image.getcolors(10**6)) <= 2:
        raise ValueError("no face")
    return RESIZE(image)


@pytest.mark.parametrize(
    "transform",
    [
        lambda image: RESIZE(ImageOps.mirror(image)),
        lambda image: RESIZE(image.transpose(Image.Transpose.TRANSPOSE)),
        lambda image: RESIZE(ImageOps.equalize(image)),
        lambda image: RESIZE(image) / RESIZE(image).std(),
        looks_for_a_face,
    ],
    ids=["mirror", "transpose", "equalise", "standardise", "refuses the probe"],
)
def test_a_transform_that_does_more_than_scale_and_crop_gets_every_image(transform):
    _, found, images = inputs_for(irframe.with_transform(plain(), transform), PHOTO, segmenter="grid")
    assert torch.equal(found, torch.stack(list(map(transform, images))))


class Average:
    per_mask = True

    def fill(self, image, segments, rng):
        return image[segments < 0].mean(axis=0) if (segments < 0).any() else np.zeros(3)


SCRATCH = np.arange(PHOTO.shape[1]) == np.full((len(PHOTO), 1), 101)


@pytest.mark.parametrize(
    "settings",
    [
        {"occluder": Average()},
        {"segmenter": {"name": "given", "labels": SCRATCH}},
        {"spec": "rules"},
        {"preprocess": "each"},
    ],
    ids=["an occluder for each mask", "a thin segment", "counterfactuals", "on request"],
)
def test_every_image_is_prepared_where_once_would_not_do(settings):
    module = tiny()
    _, found, images = inputs_for(module, PHOTO, **settings)
    assert torch.equal(found, torch.stack(list(map(own_transform(module), images))))


def test_an_explanation_by_an_earlier_version_is_replayed_as_it_was_made():
    module = tiny()
    saved = irframe.explain(module, PHOTO, segmenter="grid:rows=1,columns=7", preprocess="torch").to_json()
    saved = saved.replace('"preprocess": "torch", ', "").replace(', "preprocess": "torch"', "")
    assert not irframe.verify(irframe.Explanation.from_json(saved), module, PHOTO)
    earlier = saved.replace(f'"irframe": "{irframe.__version__}"', '"irframe": "0.2.0"')
    assert irframe.verify(irframe.Explanation.from_json(earlier), module, PHOTO)


def test_torchs_resize_is_used_only_on_request():
    module, settings = tiny(crop_mode="squash", crop_pct=1.0), {"segmenter": "grid", "preprocess": "torch"}
    resized = torch.nn.functional.interpolate(
        torch.tensor(PHOTO[None]).permute(0, 3, 1, 2), (48, 48), mode="bilinear", antialias=True
    )
    expected = own_transform(module)(Image.fromarray(resized[0].permute(1, 2, 0).numpy()))
    assert torch.equal(inputs_for(module, PHOTO, **settings)[1][0], expected)


def test_images_that_share_a_batch_get_what_they_would_alone():
    explainer = irframe.Explainer(tiny(), segmenter="grid:rows=2,columns=2", batch_size=11)
    images = [PHOTO[:60, :80], PHOTO[60:120, 80:160]]
    for e, image in zip(explainer.explain_many(images), images, strict=True):
        assert weights(e) == pytest.approx(weights(explainer.explain(image)), abs=1e-6)
