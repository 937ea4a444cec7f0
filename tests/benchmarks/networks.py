"""The photos, sentences and networks that the benchmarks explain."""

import contextlib
import io
import re
from functools import cache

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


@cache
def in_bfloat16(name):
    """One function for every explainer, so that none gets a faster model."""
    import timm
    import torch

    network, dtype = timm.create_model(name, pretrained=True).eval(), torch.bfloat16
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


def sentences():
    """From Pang & Lee's sentence polarity data set v1.0 (CC BY 4.0)."""
    return pd.read_csv(data_dir() / "sentences.csv").sentence.tolist()


def reviews(count):
    """Of five sentences each, or about 100 words."""
    return [" ".join(sentences()[first : first + 5]) for first in range(300, 300 + 5 * count, 5)]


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

    rows = pd.read_csv(data_dir() / "sentences.csv")[:350]
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), MLPClassifier((16,), random_state=0))
    return model.fit(rows.sentence, rows.polarity).predict_proba
