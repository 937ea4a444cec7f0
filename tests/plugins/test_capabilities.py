"""Samplers that adapt, occluders that see the mask, surrogates with pairs, links and ends, and what they declare."""

import sys
from itertools import combinations
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np
import pandas as pd
import pytest
from scipy.special import comb, expit, logit

import irframe
from irframe_builtins.image.batches import ImageBatch
from tests.recording import Recorder

sys.path.append(str(Path(__file__).parents[2] / "examples" / "irframe-extras"))
from irframe_extras.inpaint import Inpaint
from irframe_extras.refine import Refine

WORDS = [f"w{place}" for place in range(30)]
TILES = {"name": "given", "labels": np.arange(6).reshape(2, 3).repeat(8, axis=0).repeat(8, axis=1)}


def has(texts, *words):
    return np.array([set(words) <= set(text.split()) for text in texts], float)


class Scripted:
    """Gives rounds of the sizes that it is told, and keeps what it saw."""

    adaptive = True

    def __init__(self, *sizes):
        self.sizes, self.seen = iter(sizes), []

    def sample(self, around, draws):
        self.seen.append(around)
        return irframe.Sample(
            draws.resized(next(self.sizes, 0)).uniform(len(around.instance)) < 0.5, more=True
        )


def test_an_adaptive_sampler_sizes_its_rounds_and_sees_the_answers_so_far():
    sampler = Scripted(8, 300, 3)
    e = irframe.explain(lambda texts: has(texts, "w7"), " ".join(WORDS), sampler=sampler)
    first, early, *later = [around.history for around in sampler.seen]
    assert first is None and early.effects is None and [len(each.points) for each in later] == [308, 311]
    assert (later[0].target == later[0].points[:, 7]).all() and later[0].effects.argmax() == 7
    assert e.stopped == "exhausted" and e.effects[0].weight == pytest.approx(1)


def test_an_adaptive_sampler_cannot_pass_the_budget():
    with pytest.raises(irframe.IrframeError, match="at most 99 points"):
        irframe.explain(lambda texts: has(texts, "a"), "a b c", sampler=Scripted(100), max_queries=100)


def test_geometry_says_how_segments_and_words_lie():
    image = irframe.Explainer(lambda batch: batch.mean(axis=(1, 2)), segmenter=TILES).trace(np.ones((16, 24)))
    sizes, centres, neighbours = image.design.around.geometry
    assert sizes.tolist() == [64] * 6 and centres[5].tolist() == [12, 20]
    assert neighbours.tolist() == [[0, 1], [0, 3], [1, 2], [1, 4], [2, 5], [3, 4], [4, 5]]
    text = irframe.Explainer(lambda texts: has(texts, "a"), tokeniser="words:bag=true").trace("a bb ccc a")
    sizes, _, neighbours = text.design.around.geometry
    assert sizes.tolist() == [2, 2, 3] and neighbours.tolist() == [[0, 1], [0, 2], [1, 2]]


def test_the_example_sampler_spends_later_rounds_around_what_it_found():
    explainer = irframe.Explainer(lambda texts: has(texts, "w7"), sampler=Refine(leading=1), max_queries=800)
    trace = explainer.trace(" ".join(WORDS))
    assert np.flatnonzero(trace.design.points.mean(axis=0) < 0.65).tolist() == [6, 7, 8]
    assert trace.explanation.effects[0].label == "w7" and trace.explanation.queries <= 800


def test_the_example_inpainter_uses_only_what_is_shown():
    image = np.random.default_rng(0).random((16, 24, 3))
    altered = np.where((TILES["labels"] == 4)[..., None], 1 - image, image)
    models = [Recorder(lambda batch: batch.mean(axis=(1, 2, 3))) for _ in range(2)]
    for model, each in zip(models, (image, altered), strict=True):
        irframe.explain(model, each, segmenter=TILES, occluder=Inpaint(side=12), sampler="masks")
    hidden = (models[0].seen[:, 12, 12] != image[12, 12]).any(axis=1)
    assert hidden.sum() == 32 and (models[0].seen[hidden] == models[1].seen[hidden]).all()
    assert len(np.unique(models[0].seen[hidden, 12, 12, 0])) > 16  # the fill depends on the mask


def test_an_adapter_can_take_a_batch_that_is_not_built_yet():
    class Unbuilt(irframe.Adapter):
        builds = (ImageBatch,)

        def __call__(self, batch):
            return batch.pixels()[:, :8, :8].mean(axis=(1, 2))

    e = irframe.explain(Unbuilt(None), np.ones((16, 24)), segmenter=TILES, occluder="solid:colour=black")
    assert e.effects[0].weight == pytest.approx(1)


@attrs.frozen
class Pairwise:
    """Every concept and every pair, in log-odds."""

    def fit(self, design, rng):
        count = design.concepts.shape[1]
        terms = [(), *combinations(range(count), 1), *combinations(range(count), 2)]

        columns = np.column_stack([design.concepts[:, list(term)].all(axis=1) for term in terms])
        intercept, *slopes = np.linalg.lstsq(columns.astype(float), logit(design.target), rcond=None)[0]
        formula = irframe.Formula(intercept, dict(zip(terms[1:], slopes, strict=True)), "logit")
        path = formula.predict(np.tri(count + 1, count, -1))
        return irframe.Fit(
            intercept=path[0],
            weights=np.diff(path),
            used=np.arange(count),
            refits=np.tile(np.diff(path), (len(design.replicates), 1)),
            held_out=formula.predict(design.concepts),
            formula=formula,
        )


class Anchored(Pairwise):
    anchored = True


def test_pairs_and_a_link_count_in_predict_and_in_fidelity_also_once_saved():
    data = pd.DataFrame(np.random.default_rng(0).choice(["no", "yes"], (300, 3)), columns=list("abc"))

    def model(rows):
        flags = rows == "yes"
        return expit(2 * flags["a"] - 5 * (flags["a"] & flags["b"]) + flags["c"])

    e = irframe.explain(
        model, dict.fromkeys("abc", "yes"), data, discretiser="quartile", surrogate=Pairwise()
    )
    assert e.fidelity.r2 == pytest.approx(1) and e.remainder == pytest.approx(0, abs=1e-9)
    assert irframe.Explanation.from_json(e.to_json()).predict(data) == pytest.approx(model(data))


def test_an_anchored_surrogate_leads_from_the_models_own_baseline_or_is_refused():
    e = irframe.explain(
        lambda texts: expit(3 * has(texts, "not", "bad") - 1), "not bad ok", surrogate=Anchored()
    )
    assert e.anchored and e.intercept == pytest.approx(expit(-1))
    assert "Both are what the model itself gives" in " ".join(str(e).split())
    with pytest.raises(irframe.IrframeError, match="as it is anchored"):
        irframe.explain(lambda texts: expit(has(texts, "a", "b", "c")), "a b c", surrogate=Anchored())


@pytest.mark.parametrize("scored", [False, True])
def test_fidelity_under_other_weights_is_not_flattered_by_a_shapley_kernel(scored):
    class Kernel:
        def sample(self, around, draws):
            masks = (np.arange(32)[:, None] >> np.arange(5) & 1).astype(bool)
            sizes = masks.sum(axis=1)
            weights = 1 / np.maximum(comb(5, sizes) * sizes * (5 - sizes), 1e-7)
            return irframe.Sample(masks, weights, exact=True, scoring=np.ones(32) if scored else None)

    e = irframe.explain(
        lambda texts: has(texts, "a", "b", "c"), "a b c d e", sampler=Kernel(), surrogate="ols"
    )
    assert [effect.weight for effect in e.effects[:3]] == pytest.approx([1 / 3] * 3, abs=1e-3)
    assert e.fidelity.r2 < 0.5 if scored else e.fidelity.r2 > 0.999


@pytest.mark.parametrize(
    ("kind", "declared", "message"),
    [
        ("discretiser", {"learns_from": "neighborhood"}, "neighborhood"),
        ("discretiser", {"learn_from": "model"}, "Did you mean 'learns_from'"),
        ("sampler", {"modality": "table"}, "Did you mean 'modalities'"),
        ("sampler", {"modalities": ("tables",)}, "Did you mean 'table'"),
        ("sampler", {"modalities": "table"}, "modalities"),
        ("sampler", {"adaptative": True}, "Did you mean 'adaptive'"),
        ("surrogate", {"read_columns": True}, "Did you mean 'reads_columns'"),
        ("occluder", {"per_mask": "yes"}, "per_mask"),
        ("tokeniser", {"masks": "[MASK]"}, "Did you mean 'mask'"),
    ],
)
def test_a_misspelt_capability_is_an_error(kind, declared, message):
    methods = dict.fromkeys(["discretise", "sample", "fit", "fill", "tokenise"], print)
    with pytest.raises(irframe.IrframeError, match=message):
        irframe.Spec(**{kind: type("Component", (), methods | declared)()})


def test_an_option_may_have_a_name_like_a_capability():
    @attrs.frozen
    class Tokeniser:
        masks: int = 2
        tokenise: ClassVar = print

    assert irframe.Spec(tokeniser=Tokeniser()).tokeniser.can.mask is None
