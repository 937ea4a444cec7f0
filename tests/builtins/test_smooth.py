"""The default for masks, against Shapley values that are known."""

import itertools

import numpy as np
import pytest
from scipy.special import expit

import irframe
from irframe_builtins.surrogates._shapley import adding_up
from tests.recording import Recorder

SLOPES = np.random.default_rng(0).normal(size=2000)


class Words(irframe.Adapter):
    """A function of which of the words w0, w1, ... are present. It reads them all, so it is not probed."""

    knows_reach = True

    def __init__(self, function, count):
        super().__init__(function)
        self._count = count

    def __call__(self, texts):
        flags = np.zeros((len(texts), self._count))
        for row, text in zip(flags, texts, strict=True):
            row[[int(word[1:]) for word in text.split()]] = 1
        return self.model(flags)


def explained(function, count, **settings):
    return irframe.explain(Words(function, count), " ".join(f"w{n}" for n in range(count)), **settings)


def column(explanation, name="weight"):
    return np.array(
        [getattr(each, name) for each in sorted(explanation.effects, key=lambda each: each.concept.spans)]
    )


def by_all_orders(function, count):
    orders = np.array(list(itertools.permutations(range(count))))
    outputs = np.array([function((orders < step) * 1.0) for step in range(count + 1)])
    return np.take_along_axis(np.diff(outputs, axis=0).T, orders, axis=1).mean(axis=0)


@pytest.mark.parametrize("seed", range(4))
def test_where_every_mask_fits_the_weights_are_the_models_own_shapley_values(seed):
    table = np.random.default_rng(seed).random(32)

    def function(flags):
        return table[(flags[:, :5] @ 2 ** np.arange(5)).astype(int)]

    e = explained(function, 6, max_queries=64)
    assert (e.stopped, e.queries, e.intercept) == ("exact", 64, table[0])
    assert column(e) == pytest.approx(by_all_orders(function, 6))
    assert column(e)[5] == 0 and not column(e, "stderr").any()


def test_a_logistic_model_is_fitted_whole_and_gets_nearly_its_shapley_values():
    def function(flags):
        return expit(flags @ SLOPES[:13] * 1.5 + 1)

    sampled, exact = explained(function, 13), explained(function, 13, samples=2**13)
    assert sampled.queries < 300 and sampled.fidelity.r2 == pytest.approx(1)
    assert column(sampled) == pytest.approx(column(exact), abs=0.04 * np.abs(column(exact)).max())


def test_a_sum_of_many_weights_is_recovered():
    assert column(explained(lambda flags: flags @ SLOPES[:100], 100)) == pytest.approx(SLOPES[:100], abs=1e-6)


@pytest.mark.parametrize(
    ("function", "shares"),
    [
        (lambda flags: flags[:, [7, 150, 280]] @ [3, -2, 1], [3, -2, 1]),
        (lambda flags: flags[:, [7, 150]].max(axis=1) + 0.3 * flags[:, 280], [0.5, 0.5, 0.3]),
        (lambda flags: flags[:, [7, 150, 280]].min(axis=1), [1 / 3] * 3),
    ],
)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (-1e9, 1e10)])
def test_a_few_causes_are_found_with_fewer_queries_than_concepts_at_any_scale(
    function, shares, scale, offset
):
    e = explained(lambda flags: offset + scale * function(flags), 300, samples=150)
    assert np.flatnonzero(column(e)).tolist() == [7, 150, 280] and e.queries <= 150
    assert column(e)[[7, 150, 280]] / scale == pytest.approx(shares)


def test_a_cause_stands_out_from_many_small_ones():
    weights = column(explained(lambda flags: flags[:, 7] + flags @ SLOPES[:400] / 40, 400, samples=250))
    assert weights[7] == pytest.approx(1, abs=0.25) and np.abs(np.delete(weights, 7)).max() < 0.2


def test_pairs_are_named_by_how_they_act_in_a_long_text():
    def function(flags):
        return flags[:, 5] * (0.8 * flags[:, 4] - 0.4) + 0.6 * flags[:, [20, 31]].max(axis=1)

    pairs = {pair.labels: (pair.weight, *pair.alone) for pair in explained(function, 40).interactions}
    assert pairs == {
        ("w4", "w5"): pytest.approx((0.8, 0, -0.4)),
        ("w20", "w31"): pytest.approx((-0.6, 0.6, 0.6)),
    }


def test_a_saved_formula_predicts_with_its_alternatives():
    e = explained(lambda flags: flags[:, [2, 9, 15]].max(axis=1), 20)
    flags = np.random.default_rng(0).random((50, 20)) < 0.3
    places = {effect.concept: int(effect.label[1:]) for effect in e.effects}
    read = irframe.Explanation.from_json(e.to_json())
    predicted = read.evaluate(lambda concepts: flags[:, [places[each] for each in concepts]] * 1.0)
    assert predicted == pytest.approx(flags[:, [2, 9, 15]].any(axis=1) * 1.0, abs=1e-9)


def test_intervals_match_the_spread_over_seeds_where_the_fit_is_rough():
    mixing = np.random.default_rng(1).normal(size=(40, 30))

    def function(flags):
        return expit(flags @ SLOPES[:40] + np.sin(flags @ mixing).sum(axis=1) / 2)

    runs = [explained(function, 40, samples=200, seed=seed) for seed in range(24)]
    weights, errors = (np.array([column(e, name) for e in runs]) for name in ("weight", "stderr"))
    assert 0.9 <= np.mean(np.abs(weights - weights.mean(axis=0)) <= 1.96 * errors) <= 0.99


def test_pure_noise_yields_no_more_findings_than_chance():
    rng = np.random.default_rng(0)
    runs = [explained(lambda flags: rng.normal(size=len(flags)), 30, samples=128, seed=n) for n in range(24)]
    assert np.mean([effect.significant for e in runs for effect in e.effects]) < 0.1
    assert sum(pair.significant for e in runs for pair in e.interactions) <= 1
    assert all("poor fit" in " ".join(e.warnings) for e in runs)


@pytest.mark.parametrize("queries", [20, 33, 100, 301])
@pytest.mark.parametrize("setting", ["samples", "max_queries"])
def test_any_budget_is_kept_and_the_weights_add_up(setting, queries):
    model = Recorder(lambda texts: np.sin([len(text) for text in map(str.strip, texts)]))
    e = irframe.explain(model, "a bb ccc " * 20, **{setting: queries})
    assert e.queries == len(model.seen) <= queries
    assert e.intercept == 0 and e.remainder == pytest.approx(0, abs=1e-9)


def test_a_mark_on_a_hundredth_of_an_image_is_found_tightly():
    from skimage.data import coffee

    from tests.benchmarks.marks import overlap

    photo = coffee()[:384:3, :384:3]
    assert np.mean([overlap(photo, 0.1, seed)["IoU"] for seed in range(3)]) > 0.35


@pytest.mark.parametrize("total", [2.0, 0.1, 0.0, -3.0])
def test_adding_up_keeps_signs_zeros_and_order(total):
    values = np.array([0.5, -0.2, 0, 0.1, -0.05])
    scaled = adding_up(values, total)
    assert scaled.sum() == pytest.approx(total)
    assert (np.sign(scaled) == np.sign(values)).all() and (scaled.argsort() == values.argsort()).all()


@pytest.mark.parametrize("settings", [{"sampler": "masks"}, {"surrogate": "ols"}, {"preset": "rules"}])
def test_a_spec_that_names_another_sampler_or_surrogate_keeps_their_recipe(settings):
    text, image = (irframe.Spec(**settings).resolve(modality) for modality in ("text", "image"))
    assert (text.sampler.name, text.tokeniser.name, text.top) == ("masks", "words", 100)
    assert (image.sampler.name, image.segmenter.options["segments"], image.top) == ("masks", 32, 100)
    assert not text.surrogate.can.anchored and not image.surrogate.can.anchored
