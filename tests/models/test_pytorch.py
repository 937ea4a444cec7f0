import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from skimage import data

import irframe
from irframe import adapt
from irframe.cli.models import load_model
from irframe_builtins.image.batches import ImageBatch, ImageForm

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")
models = pytest.importorskip("torchvision.models")
nn = torch.nn

PHOTO = data.chelsea()


def form(image, container="array", high=255, first=False, detail=""):
    image = np.asarray(image)
    channels = 1 if image.ndim == 2 else image.shape[0 if first else 2]
    return ImageForm(
        container=container,
        shape=image.shape,
        dtype=image.dtype,
        channels_first=first,
        low=(0,) * channels,
        high=(high,) * channels,
        detail=detail,
    )


def received(module, batch, form):
    """The tensor that reaches the module."""
    seen = []
    module.forward = lambda inputs: seen.append(inputs) or inputs.flatten(1)[:, :2]
    adapt(module)(ImageBatch(form, lambda: np.asarray(batch)))
    return seen[0]


def tiny(**config):
    return timm.create_model("test_resnet", pretrained_cfg_overlay=config)


LARGE = np.asarray(Image.fromarray(PHOTO).resize((1500, 1000)))
SMALL_OR_LARGE = pytest.mark.parametrize("photo", [PHOTO, LARGE], ids=["small", "large"])


@SMALL_OR_LARGE
@pytest.mark.parametrize(
    "config",
    [
        *(
            {"crop_mode": mode, "input_size": (3, side, 128)}
            for mode in ("center", "squash", "border")
            for side in (96, 128)
        ),
        {"interpolation": "nearest"},
    ],
    ids=str,
)
def test_a_timm_model_gets_what_its_own_transform_gives(config, photo):
    module = tiny(**config)
    own = timm.data.create_transform(**timm.data.resolve_model_data_config(module))(Image.fromarray(photo))
    torch.testing.assert_close(received(module, photo[None], form(photo))[0], own, atol=0, rtol=0)


@SMALL_OR_LARGE
@pytest.mark.parametrize("name", ["squeezenet1_1", "efficientnet_b0", "mobilenet_v3_small"])
def test_a_torchvision_model_gets_the_one_transform_of_its_weights(name, photo):
    own = models.get_model_weights(name).DEFAULT.transforms()(Image.fromarray(photo))
    found = received(models.get_model(name), photo[None], form(photo))[0]
    torch.testing.assert_close(found, own, atol=0, rtol=0)


def test_every_form_of_a_photo_gives_the_same_input():
    module, first = tiny(), PHOTO.transpose(2, 0, 1)
    deep, rgba = PHOTO.astype(np.uint16) * 257, np.dstack([PHOTO, PHOTO[..., 0]])
    expected = received(module, PHOTO[None], form(PHOTO))
    for batch, described in [
        (PHOTO[None], form(PHOTO, "pil", detail="RGB")),
        (torch.tensor(first)[None], form(first, "tensor", first=True)),
        (PHOTO[None] / 255, form(PHOTO / 255, high=1)),
        (deep[None], form(deep, high=65535)),
        (rgba[None], form(rgba)),
    ]:
        torch.testing.assert_close(received(module, batch, described), expected, atol=0.03, rtol=0)


def first_input(image, **settings):
    """What a timm model is given for an image itself."""
    module, seen = tiny(), []
    module.forward = lambda inputs: seen.append(inputs) or torch.zeros(len(inputs), 1000)
    irframe.explain(module, image, segmenter="grid:rows=1,columns=2", **settings)
    return seen[0][0]


@pytest.mark.parametrize("first", [False, True], ids=["channels last", "channels first"])
def test_floats_are_prepared_as_if_scaled_before_they_are_resized(first):
    config = timm.data.resolve_model_data_config(tiny())
    unit = torch.tensor(PHOTO / 255).float().permute(2, 0, 1)
    resize, crop = timm.data.create_transform(**config).transforms[:2]
    mean, std = torch.tensor([config["mean"], config["std"]])[..., None, None]
    found = first_input((PHOTO.transpose(2, 0, 1) if first else PHOTO) - 100.0, value_range=(-100, 155))
    torch.testing.assert_close(found, (crop(resize(unit)).clamp(0, 1) - mean) / std, atol=1e-5, rtol=0)


def ringing(image, low, high):
    image = image.copy()
    image[0, 0], image[0, 1] = low, high
    return image


@pytest.mark.parametrize(
    ("image", "white"),
    [
        (PHOTO / 255 / 40, 1),
        (ringing(PHOTO / 255, -0.02, 1.04), 1),
        (ringing(PHOTO / 1, -9.5, 270.5), 255),
        (ringing(PHOTO * np.uint16(16), 300, 4095), 4095),
    ],
    ids=["dark", "past 0..1", "past 0..255", "12 bits"],
)
def test_an_image_is_not_stretched_before_a_network(image, white):
    assert torch.equal(first_input(image), first_input(image, value_range=(0, white)))


@pytest.mark.parametrize(
    "image",
    [
        PHOTO * np.uint16(4),
        PHOTO // np.uint16(4),
        PHOTO / 4.1,
        ringing(PHOTO / 255, -0.1, 0.9),
        PHOTO - 1000.0,
    ],
    ids=["dark 12 bits", "darker 12 bits", "dark floats to 255", "noisy or bright in -1..1", "negative"],
)
def test_a_network_is_not_given_a_guess_at_the_range(image):
    with pytest.raises(irframe.IrframeError, match=r"does not tell them.*value_range="):
        first_input(image)


def test_a_pil_image_reaches_a_network_as_its_pixels_would():
    assert torch.equal(first_input(Image.fromarray(PHOTO)), first_input(PHOTO))


def test_grey_and_colour_are_converted_to_what_the_model_takes():
    grey = PHOTO[..., 0]
    as_rgb = np.dstack([grey] * 3)
    assert torch.equal(received(tiny(), grey[None], form(grey)), received(tiny(), as_rgb[None], form(as_rgb)))
    grey_model = tiny(input_size=(1, 160, 160), mean=(0.5,), std=(0.5,))
    assert received(grey_model, PHOTO[None], form(PHOTO)).shape[1] == 1
    with pytest.raises(irframe.IrframeError, match="6 channel"):
        received(tiny(), np.dstack([PHOTO, PHOTO])[None], form(np.dstack([PHOTO, PHOTO])))


def test_a_float_tensor_is_the_modules_own_input():
    batch = torch.randn(2, 3, 40, 50)
    assert torch.equal(received(tiny(), batch, form(batch[0], "tensor", first=True)), batch)


@pytest.mark.parametrize("build", [tiny, models.resnet18])
def test_the_head_decides_the_classes_and_the_kind_of_output(build):
    module = build()
    adapter = adapt(module)
    assert (adapter.classes[281], len(set(adapter.classes)), adapter.outputs) == ("tabby", 1000, "logits")
    linear = nn.Linear(module.fc.in_features, 3)
    for head, outputs in [
        (linear, "logits"),
        (nn.Sequential(linear, nn.Softmax(1)), "probabilities"),
        (nn.Sequential(linear, nn.Sigmoid()), "values"),
        (nn.Identity(), None),
    ]:
        module.fc = head
        assert (adapt(module).classes, adapt(module).outputs) == (None, outputs)


def test_an_unknown_module_gets_contiguous_unit_images_of_its_own_dtype():
    module = nn.Linear(1, 1).double()
    seen = received(module, PHOTO[None], form(PHOTO))
    assert (seen.dtype, seen.is_contiguous(), adapt(module).outputs) == (torch.float64, True, None)
    np.testing.assert_allclose(seen[0], PHOTO.transpose(2, 0, 1) / 255, atol=1e-6)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_a_table_reaches_a_module_as_a_matrix(container):
    module, rows = nn.Linear(3, 2), np.arange(12).reshape(4, 3)
    expected = module(torch.tensor(rows).float()).detach()
    np.testing.assert_allclose(adapt(module)(container(rows)), expected, rtol=1e-6)


def test_strings_in_a_table_are_refused_with_advice():
    with pytest.raises(irframe.IrframeError, match="takes only numbers"):
        adapt(nn.Linear(1, 1))(pd.DataFrame({"job": ["cook"]}))


def test_a_module_runs_in_evaluation_mode_and_is_left_as_it_came_even_if_it_raises():
    module = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Dropout())
    module[0].eval()
    before = pickle.dumps({name: value.numpy() for name, value in module.state_dict().items()})
    adapter, rows = adapt(module), np.random.default_rng(0).random((20, 3))
    assert np.array_equal(adapter(rows), adapter(rows))
    with pytest.raises(RuntimeError):
        adapter(rows[:, :2])
    assert [part.training for part in module.modules()] == [True, False, True, True]
    assert pickle.dumps({name: value.numpy() for name, value in module.state_dict().items()}) == before


def test_two_classes_of_one_name_are_told_apart():
    module = timm.create_model(
        "test_resnet", num_classes=2, pretrained_cfg_overlay={"label_names": ["crane"] * 2}
    )
    module.forward = lambda inputs: torch.stack([0 * inputs.mean((1, 2, 3)), 9 + inputs.mean((1, 2, 3))], 1)
    e = irframe.explain(module, PHOTO, segmenter="grid:rows=1,columns=2")
    assert e.target == "crane (1)" and irframe.verify(e, module, PHOTO)


def test_a_function_may_return_a_tensor_for_each_input():
    weights = torch.tensor([2.0], requires_grad=True)
    e = irframe.explain(lambda texts: [weights * ("a" in text) for text in texts], "a b")
    assert (e.effects[0].label, e.effects[0].weight) == ("a", pytest.approx(2))


def test_an_adapter_pickles():
    adapter, batch = adapt(tiny()), PHOTO[None]
    assert np.array_equal(
        pickle.loads(pickle.dumps(adapter))(ImageBatch(form(PHOTO), lambda: np.asarray(batch))),
        adapter(ImageBatch(form(PHOTO), lambda: np.asarray(batch))),
    )


def test_bfloat16_changes_the_outputs_a_little_and_the_module_not_at_all():
    torch.manual_seed(0)
    module, rows = nn.Linear(30, 2), np.random.default_rng(0).random((5, 30))
    rough = irframe.bfloat16(module)(rows)
    assert 0 < abs(rough - adapt(module)(rows)).max() < 0.02
    assert module.weight.dtype == torch.float32


@pytest.mark.parametrize("wrap", [lambda module: module, irframe.bfloat16], ids=["float32", "bfloat16"])
@pytest.mark.parametrize("hold", [np.asarray, Image.fromarray, torch.tensor])
def test_explaining_a_module_finds_the_corner_that_it_reads(hold, wrap):
    module = nn.Sequential(nn.Flatten(), nn.Linear(3 * 16 * 16, 1, bias=False))
    nn.init.zeros_(module[1].weight).data.view(3, 16, 16)[0, :8, 8:] = 1 / 64
    white = hold(np.full((16, 16, 3), 255, np.uint8))
    effect = irframe.explain(wrap(module), white, segmenter="grid:rows=2,columns=2").effects[0]
    assert effect.concept.mask[:8, 8:].all()
    assert effect.weight == pytest.approx(0.5, abs=0.01)


def test_named_torchvision_weights_bring_their_own_transform(monkeypatch):
    monkeypatch.setattr(models, "get_model", lambda name, weights: models.mobilenet_v2())
    adapter, seen = load_model("torchvision:mobilenet_v2.IMAGENET1K_V1"), []
    adapter.model.forward = seen.append
    adapter(ImageBatch(form(PHOTO), lambda: np.asarray(PHOTO[None])))
    own = models.MobileNet_V2_Weights.IMAGENET1K_V1.transforms()(Image.fromarray(PHOTO))
    assert torch.equal(seen[0][0], own)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("timm:resnett18.a1_in1k", "Did you mean 'resnet18.a1_in1k'"),
        ("torchvision:resnt18", "Did you mean 'resnet18'"),
        ("torchvision:resnet18.V9", "IMAGENET1K_V1"),
    ],
)
def test_an_unknown_model_name_gets_the_nearest(source, message):
    with pytest.raises(irframe.IrframeError, match=message):
        load_model(source)


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)
    with pytest.raises(irframe.IrframeError, match=r"pip install .irframe\[torch\]"):
        load_model("timm:resnet18")
