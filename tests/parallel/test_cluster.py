import os
import subprocess
import sys
import time
from unittest import mock

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest

import irframe

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "protocol": "tcp://",
    "dashboard_address": None,
    "worker_dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def client():
    """A scheduler and two worker processes on loopback. No nanny brings a killed worker back."""
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--nthreads=1",
        ]
        command += ["--host=127.0.0.1", "--no-nanny", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            with distributed.Client(cluster) as client:
                client.wait_for_workers(2, timeout=120)
                yield client
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_the_model_is_sent_to_each_worker_once(client, tmp_path):
    class Model:
        def __getstate__(self):
            return {"log": tmp_path / "log", "weights": os.urandom(2**20)}

        def __setstate__(self, state):
            with state["log"].open("a") as log:
                print(os.getpid(), file=log)

        def __call__(self, rows):
            return rows["a"]

    explainer = irframe.Explainer(Model(), DATA, samples=100)
    with mock.patch.object(client, "submit", wraps=client.submit) as submit:
        explainer.explain_many(DATA, scheduler=client)
    assert submit.call_count > 10
    assert sum(len(cloudpickle.dumps(call.args)) for call in submit.call_args_list) < 2**20
    assert sorted(map(int, (tmp_path / "log").read_text().split())) == sorted(client.run(os.getpid).values())
    assert "irframe" not in str(client.run(lambda dask_worker: list(dask_worker.plugins)))


def test_joblibs_dask_backend_gives_the_serial_results(client):
    explainer = irframe.Explainer(lambda rows: rows["a"] * rows["b"], DATA, spec="lime", samples=200)
    with joblib.parallel_config(backend="dask"):
        assert explainer.explain_many(DATA.head(40), n_jobs=-1) == explainer.explain_many(DATA.head(40))


def test_an_error_on_the_cluster_names_its_instance_and_keeps_its_cause(client):
    explainer = irframe.Explainer(lambda texts: [1 / (text != "zero") for text in texts])
    with pytest.raises(irframe.IrframeError, match="Instance 1 ") as caught:
        explainer.explain_many(["one", "zero"], scheduler=client)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_the_job_of_a_killed_client_is_released(client):
    def held():
        everywhere = client.run(lambda dask_worker: list(dask_worker.plugins))
        scheduler = client.cluster.scheduler
        return "irframe" in str([everywhere, list(scheduler.plugins), list(scheduler.worker_plugins)])

    code = (
        "import irframe, sys; explainer = irframe.Explainer(lambda texts: [len(text) for text in texts]);"
        "results = explainer.stream(iter(lambda: 'a', None), scheduler=sys.argv[1]);"
        "next(results); print(flush=True); input()"
    )
    command = [sys.executable, "-c", code, client.scheduler.address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as caller:
        caller.stdout.readline()
        assert held()
        caller.kill()
    deadline = time.monotonic() + 30
    while held() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not held()


def test_an_instance_that_kills_workers_fails_alone():
    def model(texts):
        return [os._exit(0) if text == "end" else len(text) for text in texts]

    texts = ["a", "end", *["bb"] * 20]
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, silence_logs=50, **LOOPBACK) as cluster,
    ):
        found = list(irframe.Explainer(model).stream(texts, scheduler=cluster))
    assert [getattr(each, "prediction", None) for each in found] == [1, None, *[2] * 20]


def test_a_worker_killed_in_mid_run_changes_no_result(client):
    victim, calls = min(client.run(os.getpid).values()), []

    def model(rows):
        calls.append(1)
        if os.getpid() == victim and len(calls) == 3:
            os.kill(victim, 9)
        return rows["a"] * rows["b"] + rows["c"]

    explainer = irframe.Explainer(model, DATA, samples=200)
    found = explainer.explain_many(DATA, scheduler=client.scheduler.address)
    assert len(client.nthreads()) == 1
    assert found == explainer.explain_many(DATA)


def test_a_cluster_whose_workers_have_all_died_is_reported_and_given_up(client, monkeypatch, caplog):
    monkeypatch.setattr("irframe.parallel.cluster._PATIENCE", 1)
    with pytest.raises(irframe.IrframeError, match="has had no workers for 1 seconds"):
        irframe.Explainer(lambda texts: os._exit(0)).explain_many(["a"], scheduler=client)
    assert "has no workers. Waiting" in caplog.text
