"""What is left for the host when a network runs on a device, and on a CPU. No GPU is needed, or timed.

Times are CPU seconds of this process, so set OMP_NUM_THREADS=1 and RAYON_NUM_THREADS=1.
"""

import time
from functools import partial

import numpy as np
import pandas as pd
import timm
import torch
from PIL import Image

import irframe
from irframe.cli.models import load_model
from tests.benchmarks import networks
from tests.models.device import DEVICE, Device

LOGITS = torch.randn(8192, 1000, generator=torch.Generator().manual_seed(0))


def in_turn(calls, repeats):
    """The median milliseconds of each call, after one to warm up."""
    times = {name: [] for name in calls}
    for _ in range(repeats + 1):
        for name, call in calls.items():
            started = time.process_time()
            call()
            times[name].append(time.process_time() - started)
    return pd.Series({name: 1000 * np.median(each[1:]) for name, each in times.items()})


def forms():
    (photo,) = networks.photos(1)
    large = np.asarray(Image.fromarray(photo).resize((2000, 1500), Image.Resampling.BICUBIC))
    return photo, torch.tensor(photo / 255).float().permute(2, 0, 1).contiguous(), large


def costs_nothing(batch):
    return LOGITS[: len(batch)]


def host_time(masks, repeats):
    """torch's "meta" device computes nothing, so only the host's work is timed."""
    network = timm.create_model(networks.RESNET).eval().half().to(DEVICE)
    network.forward = costs_nothing
    photo, tensor, large = forms()
    rows = {}
    for name, model, image in [
        ("a module and a 224 x 224 array", network, photo),
        ("a module and a tensor", network, tensor),
        ("a module and 3 megapixels", network, large),
    ]:
        explainer = irframe.Explainer(model, samples=masks)
        space = explainer.engine.open(image).space
        points = np.random.default_rng(0).random((masks, len(space))) < 0.5

        def ask(explainer=explainer, space=space, points=points):
            explainer.engine.scheduler().finish(explainer.engine.oracle(space).outputs(points))

        calls = {"whole": partial(explainer.explain, image), "open": partial(explainer.engine.open, image)}
        calls["ols"] = partial(irframe.explain, model, image, samples=masks, surrogate="ols")
        ms = in_turn(calls | {"ask": ask}, repeats)
        with Device() as device:
            explainer.explain(image)
        rows[name] = {
            "ms in all": ms["whole"],
            "with ols": ms["ols"],
            "to segment and prepare": ms["open"],
            "us a query, to ask": 1000 * ms["ask"] / masks,
            "kB sent once": sum(size for what, size in device.log if what == "waited") / 1000,
            "bytes a query": sum(size for what, size in device.log if what == "sent") / masks,
        }
    return pd.DataFrame(rows).T.rename_axis(f"{masks:,} masks, 1,000 classes")


def text_time(masks, repeats):
    pipeline, shapes = load_model(f"hf:{networks.DISTILBERT}"), []
    pipeline.device = DEVICE

    def forward(input_ids, **_):
        shapes.append(input_ids.shape)
        return {"logits": torch.zeros(len(input_ids), 2, device=input_ids.device)}

    pipeline.model.forward = forward
    text = " ".join(" ".join(pd.read_csv(networks.data_dir() / "sentences.csv").sentence).split()[:60])

    def call():
        with Device():
            irframe.explain(pipeline, text, samples=masks)

    call()
    calls, tokens = len(shapes), sum(rows * length for rows, length in shapes)
    texts = [" ".join(text.split()[: 1 + place % 60]) for place in range(masks)]
    ms = in_turn({"whole": call, "tokenise": partial(pipeline.tokenizer, texts)}, repeats)
    row = {"ms in all": ms["whole"], "the tokenizer alone": ms["tokenise"], "calls": calls, "tokens": tokens}
    return pd.DataFrame({"DistilBERT and 60 words": row}).T.rename_axis(f"{masks:,} masks")


def against_captum(masks, repeats):
    from captum.attr import Lime

    photo, tensor, _ = forms()
    labels = np.unique(networks.segments(photo, 50), return_inverse=True)[1].reshape(photo.shape[:2])
    chances = LOGITS.softmax(dim=1)

    def model(batch):
        return chances[: len(batch)]

    options = {"feature_mask": torch.tensor(labels)[None, None], "n_samples": masks, "target": 0}
    ours = partial(
        irframe.explain, model, tensor, segmenter={"name": "given", "labels": labels}, samples=masks
    )
    calls = {"irframe, lime preset": partial(ours, spec="lime"), "irframe, defaults": ours}
    for size in (8, 128):
        calls[f"captum, batches of {size}"] = partial(
            Lime(model).attribute, tensor[None], perturbations_per_eval=size, **options
        )
    ms = in_turn(calls, repeats)
    return pd.DataFrame({"ms": ms, "times ours": ms / ms.iloc[0]}).rename_axis("a function of CPU tensors")


def outside_the_network(repeats):
    network, large, inside = timm.create_model(networks.RESNET, pretrained=True).eval(), forms()[2], []
    network.register_forward_pre_hook(lambda *_: inside.append(-time.process_time()))
    network.register_forward_hook(lambda *_: inside.append(time.process_time()))
    rows = []
    for _ in range(repeats):
        inside.clear()
        started = time.process_time()
        queries = irframe.explain(network, large).queries
        whole = time.process_time() - started
        rows.append({"queries": queries, "seconds": whole, "share outside": 1 - sum(inside) / whole})
    return pd.DataFrame({"ResNet-18 and 3 megapixels": pd.DataFrame(rows).median()}).T.rename_axis(
        "on the CPU"
    )


def run(quick=False):
    masks, repeats = (500, 1) if quick else (2000, 5)
    yield from (each(masks, repeats) for each in (host_time, text_time, against_captum))
    yield outside_the_network(min(repeats, 3))
