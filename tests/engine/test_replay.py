"""The same spec, seed, model and instance give the same explanation, and `verify` tells when they do not."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import irframe

rng = np.random.default_rng(0)
DATA = pd.DataFrame(
    {"a": rng.normal(size=500), "b": rng.integers(0, 9, 500), "c": rng.choice(["x", "y", "z"], 500)}
)


def model(rows, shift=0.0):
    score = 1 / (1 + np.exp(1 + shift - rows.a - rows.b / 4 * (rows.c == "x")))
    return np.column_stack([1 - score, score])


@pytest.mark.parametrize("spec", [None, "conditions", "lime", "slime", "rules"])
def test_order_batch_size_and_threads_change_nothing(spec):
    rows = [DATA.iloc[index] for index in range(5)]
    alone = [irframe.explain(model, row, DATA, spec=spec).to_json() for row in rows]
    explainer = irframe.Explainer(model, DATA, spec=spec, batch_size=700)
    with threadpool_limits(1):
        assert [e.to_json() for e in explainer.explain_many(rows[::-1])] == alone[::-1]
    with ThreadPoolExecutor(3) as pool:
        assert [e.to_json() for e in pool.map(explainer.explain, rows)] == alone


def test_the_number_of_blas_threads_changes_nothing_and_the_model_keeps_its_own():
    data, seen = np.random.default_rng(0).normal(size=(300, 20)), set()

    def counting(rows):
        seen.add(min(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"))
        return np.tanh(rows.sum(axis=1) / 4)

    with threadpool_limits(1):
        one = irframe.explain(counting, data[0], data)
    with threadpool_limits(2):
        seen.clear()
        counting(data)
        assert irframe.explain(counting, data[0], data) == one
        counting(data)
    assert len(seen) == 1


def test_another_seed_gives_another_sample():
    one, other = (irframe.explain(model, DATA.iloc[0], DATA, seed=seed, samples=1000) for seed in (0, 1))
    assert one.effects[0].weight != other.effects[0].weight


def test_no_input_is_asked_about_twice():
    seen = []

    def recording(rows):
        seen.extend(rows.itertuples(index=False))
        return model(rows)

    e = irframe.explain(recording, DATA.iloc[0], DATA, spec="rules")
    assert len(seen) == len(set(seen)) == e.queries


def test_one_labelled_sample_serves_all_rows_under_the_lime_preset():
    sizes = []
    explainer = irframe.Explainer(lambda rows: sizes.append(len(rows)) or model(rows), DATA, spec="lime")
    explainer.explain_many(DATA[:40])
    assert sum(sizes) <= 5000 + 40


@pytest.mark.parametrize("spec", [None, "rules"])
def test_a_saved_explanation_holds_for_its_own_model_only(spec):
    saved = irframe.Explanation.from_json(irframe.explain(model, DATA.iloc[1], DATA, spec=spec).to_json())
    assert irframe.verify(saved, model, data=DATA).holds
    changed = irframe.verify(saved, lambda rows: model(rows, shift=1.0), data=DATA)
    assert not changed
    assert "output was" in str(changed)


def test_verify_notices_other_data_and_another_image():
    e = irframe.explain(model, DATA.iloc[1], DATA)
    assert "The data is not the same" in str(irframe.verify(e, model, data=DATA[1:]))

    def brightness(batch):
        return batch.mean(axis=(1, 2))

    image = rng.random((16, 16))
    e = irframe.explain(brightness, image)
    assert irframe.verify(e, brightness, image).holds
    assert "The instance is not the same" in str(irframe.verify(e, brightness, image.T))


def test_rows_with_their_own_frozen_values_get_the_same_explanation_together_as_alone():
    """Each has a shared sample of its own, which must last through its rounds however many others there are."""
    data = DATA.assign(a=DATA.a.round(1), key=range(len(DATA)))
    explainer = irframe.Explainer(
        lambda rows: np.sin(997 * rows.a * rows.b),
        data,
        discretiser="quartile",
        sampler="marginal",
        frozen="key",
    )
    assert explainer.explain_many(data[:12]) == [explainer.explain(data.iloc[index]) for index in range(12)]
