"""Standard errors, stopping and fidelity, against truths known in closed form."""

import itertools

import numpy as np
import pytest

import irframe

DATA = np.random.default_rng(0).uniform(size=(2000, 6))
WORDS = [f"w{index}" for index in range(16)]
SEEDS = range(100)
KEEP = irframe.Spec(preset="conditions").resolve("table").sampler.options["keep"]


def covered(explanations, truth):
    hits = [
        abs(effect.weight - truth(effect)) <= 1.96 * effect.stderr
        for e in explanations
        for effect in e.effects
    ]
    return np.mean(hits)


def present(texts):
    return np.array([[word in text.split() for word in WORDS] for text in texts], float)


def noise(seed):
    rng = np.random.default_rng(seed)
    return lambda batch: rng.normal(size=len(batch))


def wavy(X):
    return 2 * X[:, 0] + np.sin(9 * X[:, 1]) + 4 * (X[:, 2] - 0.5) * (X[:, 3] - 0.5)


@pytest.mark.parametrize("samples", [None, 700])
def test_intervals_cover_a_tables_closed_form(samples):
    """Columns are independent, so a weight is the mean output with its concept present less that without."""
    row = np.array([0.9, 0.2, 0.7, 0.8, 0.5, 0.1])
    means = KEEP * row + (1 - KEEP) * DATA.mean(axis=0) - 0.5
    parts = [lambda x: 2 * x, lambda x: np.sin(9 * x), lambda x: 4 * x * means[3], lambda x: 4 * x * means[2]]

    def truth(effect):
        (column,) = effect.concept.columns
        if column >= len(parts):
            return 0.0
        (clause,) = effect.concept.clauses
        values = DATA[:, column]
        inside = (values > (-1 if clause.low is None else clause.low)) & (
            values <= (2 if clause.high is None else clause.high)
        )
        outputs = parts[column](values)
        present = KEEP * parts[column](row[column]) + (1 - KEEP) * (outputs * inside).mean()
        return present / (KEEP + (1 - KEEP) * inside.mean()) - outputs[~inside].mean()

    runs = [irframe.explain(wavy, row, DATA, seed=seed, samples=samples, spec="conditions") for seed in SEEDS]
    assert 0.90 <= covered(runs, truth) <= 0.98
    assert samples or sum(e.stopped == "settled" and e.queries < 4000 for e in runs) > 50


def test_intervals_cover_the_exact_weights_of_a_text_when_stopping_early():
    slopes = np.linspace(-2, 3, len(WORDS))

    def model(texts):
        return 1 / (1 + np.exp(4 - present(texts) @ slopes))

    keep = irframe.Spec(sampler="masks").sampler.options["keep"]
    masks = np.array(list(itertools.product([0, 1], repeat=len(WORDS))))
    chances = keep ** masks.sum(axis=1) * (1 - keep) ** (1 - masks).sum(axis=1)
    outputs = 1 / (1 + np.exp(4 - masks @ slopes))
    exact = dict(zip(WORDS, (chances * outputs) @ (masks - keep) / (keep * (1 - keep)), strict=True))
    runs = [
        irframe.explain(model, " ".join(WORDS), sampler="masks", seed=seed, max_queries=4096)
        for seed in SEEDS[:60]
    ]
    assert 0.90 <= covered(runs, lambda effect: exact[effect.label]) <= 0.98
    assert all(e.stopped == "settled" for e in runs)


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        (2, {"spec": "conditions"}),
        (5, {"spec": "conditions"}),
        (30, {"top": 5, "spec": "conditions"}),
        (5, {"spec": "rules"}),
        (5, {"discretiser": "tree"}),
        (8, {"spec": "lime"}),
    ],
)
def test_pure_noise_yields_no_more_findings_than_chance(columns, settings):
    data = np.random.default_rng(1).normal(size=(3000, columns))
    runs = [
        irframe.explain(noise(seed), data[seed], data, seed=seed, samples=1024, **settings)
        for seed in SEEDS[:80]
    ]
    assert np.mean([effect.significant for e in runs for effect in e.effects]) < 0.1
    assert np.mean([e.fidelity.r2 for e in runs]) < 0.002
    assert sum(bool(e.interactions) for e in runs) <= 8
    assert all("poor" in " ".join(e.warnings) for e in runs)


def test_a_column_that_the_model_ignores_gets_no_credit():
    def both(X):
        return (X[:, 0] > 0.5) * (X[:, 1] > 0.5) * 1.0

    e = irframe.explain(both, [0.9, 0.9, 0.9], DATA[:, :3], samples=20_000)
    assert [abs(effect.weight) < 0.01 for effect in e.effects] == [False, False, True]


def test_all_masks_are_tried_when_they_fit_and_the_answer_is_exact():
    e = irframe.explain(lambda texts: present(texts)[:, :6] @ [3, -2, 1, 0.5, 0, 0], " ".join(WORDS[:6]))
    assert (e.stopped, e.queries) == ("exact", 64)
    assert [effect.weight for effect in e.effects] == pytest.approx([3, -2, 1, 0.5, 0, 0], abs=1e-9)
    assert {effect.stderr for effect in e.effects} == {0}
    assert e.warnings == []


def test_the_budget_is_kept_and_said_to_be_spent():
    asked = []

    def model(batch):
        asked.append(len(batch))
        return noise(len(asked))(batch)

    e = irframe.explain(model, DATA[0], DATA, max_queries=1500)
    assert e.stopped == "budget"
    assert e.queries == sum(asked) <= 1500
    assert any("max_queries" in warning for warning in e.warnings)


@pytest.mark.parametrize("spec", [None, "conditions", "lime", "slime", "rules"])
def test_every_preset_keeps_within_max_queries(spec):
    asked = []

    def model(X):
        asked.append(len(X))
        return np.column_stack([X[:, 0], 1 - X[:, 0]])

    assert irframe.explain(model, DATA[0], DATA, spec=spec, max_queries=600).queries == sum(asked) <= 600


def test_equal_weights_are_tied_and_unequal_ones_are_not():
    e = irframe.explain(lambda texts: present(texts)[:, :4] @ [4, 2, 2, 1], " ".join(WORDS))
    assert [tie.ranks for tie in e.ties] == [(2, 3)]


@pytest.mark.parametrize("spec", ["conditions", "lime", "rules"])
def test_intercept_effects_and_remainder_add_up(spec):
    e = irframe.explain(wavy, DATA[3], DATA, spec=spec)
    total = e.intercept + sum(effect.weight for effect in e.effects)
    assert total + e.remainder == pytest.approx(wavy(DATA[[3]])[0])
    assert e.predict(DATA[[3]]) == pytest.approx([total])
    assert e.fidelity.gap == pytest.approx(abs(e.remainder))


def test_fidelity_is_what_fresh_points_give():
    e = irframe.explain(wavy, DATA[3], DATA, samples=4096, spec="conditions")
    rng = np.random.default_rng(5)
    fresh = np.where(rng.random((50_000, 6)) < KEEP, DATA[3], rng.uniform(size=(50_000, 6)))
    assert e.fidelity.rmse == pytest.approx(np.sqrt(np.mean((e.predict(fresh) - wavy(fresh)) ** 2)), rel=0.05)


def test_a_surrogate_that_decides_otherwise_says_so():
    def model(X):
        approved = np.where((X > 0.95).all(axis=1), 0.9, 0.1)
        return np.column_stack([1 - approved, approved])

    e = irframe.explain(model, np.full(6, 0.99), DATA, top=1, spec="conditions")
    assert any("disagrees with the model's decision" in warning for warning in e.warnings)


def test_a_pair_that_matters_only_together_is_reported():
    e = irframe.explain(lambda texts: present(texts)[:, 3] * present(texts)[:, 7], " ".join(WORDS))
    assert [(pair.labels, pair.weight) for pair in e.interactions] == [(("w3", "w7"), pytest.approx(1))]
    assert (
        irframe.explain(lambda texts: present(texts)[:, :2].sum(axis=1), " ".join(WORDS)).interactions == []
    )
