"""The photos, sentences and networks that the benchmarks explain."""

import contextlib
import io
import os
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import irframe
from tests.benchmarks.tables import data_dir

RESNET = "resnet18.a1_in1k"
MOBILENET = "mobilenetv3_large_100.ra_in1k"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def photos(count, side=224, skip=0):
    files = sorted((data_dir() / "images").glob("*.png"))[skip : skip + count]
    return [
        np.asarray(Image.open(file).convert("RGB").resize((side, side), Image.Resampling.BICUBIC))
        for file in files
    ]


def segments(photo, count):
    from irframe_builtins.image.segmenters.slic import Slic

    return Slic(segments=count).segment(photo.astype(np.float32) / 255)


def resnet():
    return _classifier(RESNET, "float32")


def in_bfloat16(name):
    return _classifier(name, "bfloat16")


@cache
def _classifier(name, precision):
    """One function for every explainer, so that none gets a faster model."""
    import timm
    import torch

    network, dtype = timm.create_model(name, pretrained=True).eval(), getattr(torch, precision)
    network = network.to(dtype, memory_format=torch.channels_last)
    mean, deviation = (torch.tensor(network.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))

    def predict(batch):
        with torch.inference_mode():
            parts = torch.tensor(np.asarray(batch)).permute(0, 3, 1, 2).split(10)
            logits = [network(((part.float() / 255 - mean) / deviation).to(dtype)) for part in parts]
            return torch.cat(logits).float().softmax(1).numpy()

    return predict


def lime_image(explainer, photo, predict, **options):
    with contextlib.redirect_stderr(io.StringIO()):  # its progress bar
        return explainer.explain_instance(photo, predict, top_labels=1, random_seed=0, **options)


@cache
def _polarity():
    """Pang & Lee's sentence polarity data set v1.0 (CC BY 4.0)."""
    if "IRFRAME_SENTENCES" not in os.environ:
        raise SystemExit("Set IRFRAME_SENTENCES to the folder with rt-polarity.pos and rt-polarity.neg.")
    folder = Path(os.environ["IRFRAME_SENTENCES"])
    lines = [
        (folder / f"rt-polarity.{side}").read_text(errors="replace").splitlines() for side in ("neg", "pos")
    ]
    pairs = [(line.strip(), label) for label, side in enumerate(lines) for line in side]
    return [pairs[index] for index in np.random.default_rng(0).permutation(len(pairs))]


def sentences():
    return [text for text, _ in _polarity()[:500] if 5 <= len(text.split()) <= 40]


def sample_of_sentences():
    return pd.read_csv(data_dir() / "sentences.csv").sentence.tolist()


def reviews(count):
    """Of five sentences each, or about 100 words."""
    sentences = sample_of_sentences()[300:]
    return [" ".join(sentences[first : first + 5]) for first in range(0, 5 * count, 5)]


def words(text):
    return [match.span() for match in re.finditer(r"\S+", text)]


def spelt(text, masks, fill):
    """The text with some of its words replaced by `fill`, for each mask."""
    return [" ".join(filter(None, np.where(mask, text.split(), fill))) for mask in masks]


@cache
def tokeniser():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(DISTILBERT)


@cache
def distilbert(bfloat16=False):
    """Again one function for all. It sorts by length, which spares lime padding too."""
    from irframe.cli.models import load_model
    from irframe.models.model import Model

    pipeline = load_model(f"hf:{DISTILBERT}")
    model = Model(irframe.bfloat16(pipeline) if bfloat16 else pipeline)
    return lambda texts: model.predict(list(map(str, texts)), len(texts), str)


@cache
def light_text_model():
    """A small network on words and pairs of words, for measurements that take many runs."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline

    network = MLPClassifier((16,), early_stopping=True, random_state=0)
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=3), network)
    return model.fit(*zip(*_polarity()[500:], strict=True)).predict_proba
