import attrs
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irframe
from irframe import audit
from irframe.audit._verdict import judge

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 4)), columns=list("abcd"))
TEXTS = [f"a {word} film, {'and long ' * place}too" for place, word in enumerate(["good"] * 8)]


def steps(rows):
    return 2.0 * (rows["a"] > 0.3) + 1.0 * (rows["b"] > -0.3)


def good(texts):
    return [float("good" in text) for text in texts]


def patch(images):
    return images[:, :4, :4].mean(axis=(1, 2))


def means(result):
    return result.to_frame().set_index(["measure", "spec"])["mean"]


@attrs.frozen
class Huddled:
    """Varies only one column, so that its own points are easy to fit."""

    def sample(self, around, draws):
        rows = np.tile(around.instance, (draws.count, 1))
        rows[:, 1] = around.table.observed(draws.uniform(4))[:, 1]
        return irframe.Sample(rows)


def test_bins_that_follow_the_model_are_preferred_and_written_as_toml(tmp_path):
    result = audit.compare(steps, ROWS[:8], ROWS, specs=["lime", "default"], samples=600)
    assert (result.preferred, result.clear) == ("default", True)
    assert means(result)["fresh_r2", "default"] > 0.9 > means(result)["fresh_r2", "lime"]
    result.save(tmp_path / "best.toml")
    assert irframe.Spec.load(tmp_path / "best.toml") == irframe.Spec(samples=600).resolve("table")

    fresh = result.to_frame("instances").pivot(index="instance", columns="spec")["fresh_r2"]
    row = result.to_frame().query("measure == 'fresh_r2' and spec == 'default'").iloc[0]
    paired = stats.ttest_rel(fresh["default"], fresh["lime"]).confidence_interval()
    assert [row["difference_low"], row["difference_high"]] == pytest.approx(paired)


def test_contributions_are_scored_by_their_curves_of_only_the_columns_that_they_list():
    specs = {"all": {}, "one": {"top": 1}, "conditions": {"spec": "conditions"}}
    result = audit.compare(lambda rows: rows["a"] + rows["b"], ROWS[:8], ROWS, specs=specs, samples=600)
    fits = means(result)["fresh_r2"]
    assert fits["all"] > 0.999 > fits["conditions"] > 0.5 and fits["one"] < 0.85
    assert result.preferred == "all"


def test_contributions_are_scored_on_as_many_columns_as_their_rival_lists():
    specs = {"default": {}, "two": {"spec": "conditions", "top": 2}}
    result = audit.compare(lambda rows: rows.sum(axis=1), ROWS[:2], ROWS, specs=specs, samples=600)
    assert means(result)["concepts"].tolist() == [2, 2]
    assert means(result)["fresh_r2", "default"] < 0.9


def test_a_spec_that_wins_only_in_sample_is_not_preferred():
    def model(rows):
        return steps(rows) + np.sin(9 * rows["c"])

    bins = "given:edges={a=[0.3],b=[-0.3],c=[0],d=[0]}"
    specs = {"huddled": {"sampler": Huddled()}, "wide": {"sampler": "marginal"}}
    result = audit.compare(model, ROWS[:12], ROWS, specs=specs, discretiser=bins, samples=300)
    assert means(result)["fidelity_gL", "huddled"] > means(result)["fidelity_gL", "wide"]
    assert result.preferred == "wide"
    assert set(result.to_frame().query("measure.str.contains('_g')")["kind"]) == {"in-sample"}


def test_equal_specs_are_seldom_told_apart():
    rng, specs = np.random.default_rng(0), dict.fromkeys("abcd", irframe.Spec())
    frame = pd.DataFrame({"instance": np.repeat(range(10), 4), "spec": list("abcd") * 10, "queries": 1})
    told = 0
    for _ in range(60):
        noise = {name: rng.normal(size=40) for name in ("fresh_r2", "ranking", "agreement")}
        told += "wins most" in judge({"instances": frame.assign(**noise)}, specs, []).notes[-1]
    assert told <= 6


def test_a_few_instances_decide_nothing():
    result = audit.compare(steps, ROWS[:3], ROWS, specs=["lime", "default"], samples=300)
    assert not result.clear and "beats" not in str(result)


def test_mean_colour_loses_on_flat_patches_under_fills_that_neither_uses():
    images = [
        np.kron(np.random.default_rng(seed).uniform(0.7, 1, (4, 4)), np.ones((4, 4))) for seed in range(6)
    ]
    specs = {"mean": {"occluder": "mean"}, "black": {"occluder": "solid:colour=black"}}
    result = audit.compare(
        patch, images, specs=specs, segmenter="grid:rows=4,columns=4", fills=["solid:colour=0.1"]
    )
    assert (result.preferred, result.clear) == ("black", True)
    assert means(result)["deletion", "black"] < 0.15 < means(result)["deletion", "mean"]
    assert "uses: blur, solid:colour=white." in " ".join(audit.compare(patch, images[:2], specs=specs).notes)
    with pytest.raises(irframe.IrframeError, match="would favour it"):
        audit.compare(patch, images, specs=specs, fills="mean")


def test_specs_with_different_tokens_are_scored_on_the_same_texts():
    specs = {"sentences": {"tokeniser": "sentences"}, "words": "default", "tree": "rules"}
    result = audit.compare(good, TEXTS, specs=specs)
    assert means(result)["fresh_r2"][["words", "tree"]].tolist() == pytest.approx([1, 1])
    assert means(result)["fresh_r2", "sentences"] < 0.8
    assert means(result)["ranking", "words"] > 0.8 and means(result)["ranking", "sentences"] == pytest.approx(
        0
    )
    assert result.preferred != "sentences"


def test_queries_are_those_of_the_explanation_and_exact_reruns_agree():
    result = audit.compare(good, ["a good film", "not good enough"], specs=["default", "rules"], sizes=[1, 2])
    assert means(result)["queries", "default"] == irframe.explain(good, "a good film").queries == 8
    assert means(result)["agreement"].tolist() == [1, 1]
    assert result.to_frame("sizes")["K"].tolist() == [1, 2] * 4


def test_one_instance_shows_which_findings_survive():
    image = np.kron([[0.9, 0.2], [0.2, 0.2]], np.ones((4, 4)))
    specs = {
        "black": {"occluder": "solid:colour=black"},
        "mean": {"occluder": "mean"},
        "blur": {"occluder": "blur"},
    }
    result = audit.compare(patch, [image], specs=specs, segmenter="grid:rows=2,columns=2")
    assert result.to_frame().drop(columns="weight").to_numpy().tolist() == [
        ["segment 1 (top left)", "1 of 2", "mean"]
    ]


def test_robustness_tries_every_installed_component_of_the_modality():
    result = audit.robustness(good, "A good film. It is long.")
    assert (result.robust, result.fragile) == (["good"], [])
    assert {"another seed", "tokeniser=stems", "tokeniser=sentences"} <= set(
        result.to_frame("changes")["change"]
    )
    table = audit.robustness(steps, {"a": 1, "b": -1, "c": 0, "d": 0}, ROWS)
    assert table.robust[0] == "a = 1" and "discretiser=quartile" in table.notes[1]


def test_a_finding_that_changes_sign_is_lost():
    image, grid = np.full((8, 8), 0.3), "grid:rows=2,columns=2"
    changes = [{"occluder": "solid:colour=white"}, {"segmenter": "grid:rows=4,columns=4"}]
    result = audit.robustness(patch, image, changes=changes, occluder="solid:colour=black", segmenter=grid)
    assert result.to_frame("changes")["size"].tolist() == pytest.approx([1, -1, 1])
    assert result.to_frame()["lost_with"].item() == "occluder=solid:colour=white"


def test_a_model_that_never_changes_has_no_findings_and_no_winner():
    def flat(texts):
        return np.ones(len(texts))

    result = audit.robustness(flat, "a b")
    assert result.robust == [] and result.plot().axes
    assert not audit.compare(flat, TEXTS, specs=["default", "rules"]).clear


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"specs": ["lime"]}, "two or more"),
        ({"specs": ["lime", "slim"]}, "Did you mean 'slime'"),
        ({"reruns": -1}, "reruns="),
        ({"fills": "blur"}, "for images and text"),
        ({"target": [0, 1]}, "one target"),
    ],
)
def test_a_mistake_is_named(keywords, message):
    with pytest.raises(irframe.IrframeError, match=message):
        audit.compare(steps, ROWS[:2], ROWS, **keywords)
