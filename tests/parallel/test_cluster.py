import os
import subprocess
import sys
from unittest import mock

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest

import irframe

distributed = pytest.importorskip("distributed")

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))


@pytest.fixture(scope="module")
def client():
    """A scheduler and two worker processes on loopback. No nanny brings a killed worker back."""
    settings = {"host": "127.0.0.1", "scheduler_port": 0, "protocol": "tcp://"}
    pages = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=0, **settings, **pages) as cluster:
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
