import itertools
import os
import threading

import joblib
import numpy as np
import pandas as pd
import pytest

import irframe
from irframe.parallel.groups import in_groups
from irframe_builtins.surrogates.ols import Ols

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(70, 3)), columns=list("abc"))


def counting(calls):
    def model(rows):
        calls.append(len(rows))
        return rows["a"] * rows["b"]

    return model


def test_queries_are_pooled_and_results_are_those_of_explain():
    calls = []
    explainer = irframe.Explainer(counting(calls), DATA, samples=200)
    together = explainer.explain_many(DATA.head(16))
    assert len(calls) < 12
    assert together == [explainer.explain(DATA.iloc[place]) for place in range(16)]


def test_one_labelled_sample_serves_every_group():
    calls = []
    irframe.Explainer(counting(calls), DATA, spec="lime", samples=1000).explain_many(DATA)
    assert sum(calls) < 1000 + 2 * len(DATA)


def test_a_photo_makes_a_group_of_its_own():
    assert [len(group) for group in in_groups([np.zeros((224, 224, 3), np.uint8)] * 2)] == [1, 1]
    assert [len(group) for group in in_groups(["text"] * 20)] == [16, 4]


@pytest.mark.parametrize(("backend", "n_jobs"), [("loky", 2), ("threading", 3), ("threading", -1)])
@pytest.mark.parametrize("spec", [None, "lime"])
def test_workers_give_the_serial_results(backend, n_jobs, spec):
    data = DATA.assign(d=2 * DATA["a"])
    settings = {"spec": spec, "samples": 200, "derived": {"d": lambda rows: 2 * rows["a"]}}
    explainer = irframe.Explainer(lambda rows: rows["d"] * rows["b"], data, **settings)
    with joblib.parallel_config(backend=backend):
        assert explainer.explain_many(data, n_jobs=n_jobs) == explainer.explain_many(data)


def test_each_worker_unpacks_the_model_once(tmp_path):
    class Model:
        def __init__(self):
            self.log = tmp_path / "log"

        def __setstate__(self, state):
            with state["log"].open("a") as log:
                print(os.getpid(), file=log)

        def __call__(self, texts):
            return [len(text) for text in texts]

    assert len(irframe.Explainer(Model()).explain_many(["a"] * 900, n_jobs=2)) == 900
    workers = (tmp_path / "log").read_text().split()
    assert len(workers) == len(set(workers)) <= 2
    assert str(os.getpid()) not in workers


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_an_endless_input_is_streamed(n_jobs):
    numbers = itertools.count()
    explainer = irframe.Explainer(lambda texts: [len(text) for text in texts])
    with joblib.parallel_config(backend="threading"):
        results = explainer.stream((f"w{number}" for number in numbers), n_jobs=n_jobs)
        assert [each.subject.text for each in itertools.islice(results, 3)] == ["w0", "w1", "w2"]
        results.close()
    assert next(numbers) < 1000


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_an_error_names_its_instance_and_keeps_its_cause(n_jobs):
    explainer = irframe.Explainer(lambda texts: [1 / (text != "zero") for text in texts])
    texts = ["one"] * 18 + ["zero", "two"]
    with pytest.raises(irframe.IrframeError, match=r"Instance 18 .* ZeroDivisionError") as caught:
        explainer.explain_many(texts, n_jobs=n_jobs)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    failed = [isinstance(each, irframe.Failure) for each in explainer.stream(texts, n_jobs=n_jobs)]
    assert failed == [text == "zero" for text in texts]


def test_a_model_that_cannot_travel_or_that_crashes_is_reported():
    lock = threading.Lock()
    explainer = irframe.Explainer(lambda texts: [lock.locked() for _ in texts])
    with pytest.raises(irframe.IrframeError, match="Pickling the model"):
        explainer.explain_many(["a"], n_jobs=2)
    with joblib.parallel_config(backend="threading"):
        assert explainer.explain_many(["a"], n_jobs=2)[0].prediction == 0
    with pytest.raises(irframe.IrframeError, match=r"Instance 0 .* The process ended"):
        irframe.Explainer(lambda texts: os._exit(1)).explain_many(["a"], n_jobs=2)


@pytest.mark.parametrize("settings", [{"n_jobs": 0}, {"n_jobs": "2"}, {"n_jobs": 2, "scheduler": "x"}])
def test_senseless_workers_are_refused(settings):
    with pytest.raises(irframe.IrframeError, match="n_jobs="):
        irframe.Explainer(len).stream(["a"], **settings)


def test_a_fit_that_fails_in_a_group_fails_only_its_own_instance():
    class Picky:
        def fit(self, design, rng):
            if design.concepts.shape[1] == 3:
                raise ValueError("not three")
            return Ols().fit(design, rng)

    explainer = irframe.Explainer(lambda texts: [len(text) for text in texts], surrogate=Picky())
    first, failed, last = explainer.stream(["a bb", "a bb ccc", "a bb ccc dddd"])
    assert "not three" in failed.message
    assert [first.effects[0].label, last.effects[0].label] == ["bb", "dddd"]
