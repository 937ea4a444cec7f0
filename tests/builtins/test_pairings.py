"""Every valid pairing of built-ins recovers a planted cause."""

import itertools

import numpy as np
import pandas as pd
import pytest

import irframe
from irframe.composition.discovery import registry

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"idle": rng.normal(size=900), "cause": rng.uniform(size=900), "kind": rng.choice(list("abc"), 900)}
)
IMAGE = rng.integers(0, 30, (48, 48, 3), dtype=np.uint8)
IMAGE[:12, :12] += 220
TEXT = "We went there on Monday. The soup was superb. Nobody asked for the bill."
GIVEN = {
    "segmenter": {"labels": np.arange(16).reshape(4, 4).repeat(12, 0).repeat(12, 1)},
    "tokeniser": {"groups": [["soup", "superb"]]},
    "discretiser": {"edges": {"cause": [0.75]}},
}


def built_in(kind):
    names = [entry.name for entry in registry().of_kind(kind) if entry.provider == "irframe"]
    return [
        pytest.param({"name": name, **(GIVEN[kind] if name == "given" else {})}, id=name) for name in names
    ]


def pairings(*kinds):
    for choices in itertools.product(*map(built_in, kinds)):
        settings = {kind: choice.values[0] for kind, choice in zip(kinds, choices, strict=True)}
        names = [choice.id for choice in choices]
        # Rows that are drawn from the data alone never have the row's very values.
        mismatched = "shapley" in names or ("values" in names and {"marginal", "neighbours"} & set(names))
        masks = {"masks", "contiguous", "disputed"} | (
            {"smooth", "sparse"} if "discretiser" in kinds else set()
        )
        if not masks & set(names) and not {"none", "ols"} <= set(names) and not mismatched:
            yield pytest.param(settings, id="-".join(names))


@pytest.mark.parametrize("settings", list(pairings("discretiser", "sampler", "surrogate")))
def test_a_table(settings):
    row = {"idle": 0.1, "cause": 0.9, "kind": "a"}
    effect = irframe.explain(
        lambda rows: (rows.cause > 0.75) * 1.0, row, TABLE, samples=600, **settings
    ).effects[0]
    assert effect.concept.columns == ("cause",)
    assert effect.weight > 0.25


@pytest.mark.parametrize("settings", list(pairings("segmenter", "occluder", "surrogate")))
def test_an_image(settings):
    def intact(batch):
        return (batch[:, 5:7, 5:7] == IMAGE[5:7, 5:7]).mean(axis=(1, 2, 3))

    effect = irframe.explain(intact, IMAGE, **settings).effects[0]
    assert effect.concept.mask[5:7, 5:7].any()
    assert effect.weight > 0.05


@pytest.mark.parametrize("settings", list(pairings("tokeniser", "surrogate")))
def test_a_text(settings):
    effect = irframe.explain(
        lambda texts: [float("superb" in text) for text in texts], TEXT, **settings
    ).effects[0]
    assert any("superb" in TEXT[start:end] for start, end in effect.concept.spans)
    assert effect.weight > 0.15
