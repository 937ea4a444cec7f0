"""The main job on real input, from Python and from the command line, which agree."""

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image
from skimage.data import chelsea
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import irframe
from irframe.cli import main

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def agrees(e, *arguments):
    done = CliRunner().invoke(main, ["explain", *map(str, arguments), "--json"])
    assert done.exit_code == 0, done.output
    theirs = irframe.Explanation.from_json(done.stdout)
    assert theirs.target == e.target
    assert {effect.label: effect.weight for effect in theirs.effects} == pytest.approx(
        {effect.label: effect.weight for effect in e.effects}, abs=1e-4
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"discretiser": "quartile", "sampler": "slime", "surrogate": "ols"},
        {"discretiser": "tree", "surrogate": "tree"},
    ],
)
def test_a_pipeline_on_adult_as_it_is(settings, data_dir, tmp_path):
    file = data_dir / "adult.csv"
    X = pd.read_csv(file)
    y = X.pop("income")
    strings = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), strings), remainder="passthrough")
    model = make_pipeline(encoder, HistGradientBoostingClassifier(max_iter=20, random_state=0)).fit(X, y)
    e = irframe.explain(model, X.iloc[8], data=X, **settings)  # a capital gain of 14,084
    assert (e.target, e.effects[0].concept.columns[0]) == (">50K", "capital-gain")
    assert e.effects[0].weight > 0.05
    joblib.dump(model, tmp_path / "model.joblib")
    flags = [f"--{name}={value}" for name, value in settings.items()]
    agrees(e, file, "--row", 8, "--data", file, "--model", tmp_path / "model.joblib", *flags)


def test_resnet_looks_at_the_cats_face(tmp_path):
    timm = pytest.importorskip("timm")
    e = irframe.explain(timm.create_model("resnet18.a1_in1k", pretrained=True), chelsea(), samples=160)
    heat = e.heatmap()
    assert "cat" in e.target
    assert np.argwhere(heat > np.quantile(heat, 0.9)).mean(axis=0) == pytest.approx((150, 240), abs=80)
    Image.fromarray(chelsea()).save(tmp_path / "cat.png")
    agrees(e, tmp_path / "cat.png", "--model", "timm:resnet18.a1_in1k", "--samples", 160)


def test_distilbert_credits_not_and_bad_together():
    transformers = pytest.importorskip("transformers")
    e = irframe.explain(transformers.pipeline("text-classification", DISTILBERT), "Not bad at all.")
    assert e.target == "POSITIVE"
    assert 'raised most by "Not bad"' in str(e)
    assert e.interactions[0].labels == ("Not", "bad")
    agrees(e, "--text", "Not bad at all.", "--model", f"hf:{DISTILBERT}")
