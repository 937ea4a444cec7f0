"""The conformance checks of adapters pass the built-ins, and find each kind of fault."""

import threading

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import irframe
from irframe.cli.plugins import plugins
from tests.models.networks import text_pipeline
from tests.recording import normal

ROWS = normal(30, 3)


class Card:
    def total(self, rows):
        return rows.sum(axis=1)


class Sound(irframe.Adapter):
    @classmethod
    def claims(cls, model):
        return isinstance(model, Card)

    @classmethod
    def example(cls):
        return Card(), ROWS, Card().total(ROWS)

    def __call__(self, batch):
        return self.model.total(batch)


def scribble(self, batch):
    totals = batch.sum(axis=1)
    batch[:] = 0
    return totals


def locked(self, model):
    self.model, self._lock = model, threading.Lock()


@pytest.mark.parametrize(
    ("changes", "check", "message"),
    [
        ({"__call__": lambda self, batch: batch[:, 0]}, "protocol", "outputs that its example states"),
        ({"clases": ["a"]}, "protocol", "Did you mean 'classes'"),
        ({"outputs": "score"}, "protocol", "Did you mean 'scores'"),
        (
            {"decides": True, "decide": lambda self, batch: ["yes"] * 30},
            "protocol",
            "not among its classes",
        ),
        ({"claims": classmethod(lambda cls, model: False)}, "claims", "claim its example's model"),
        ({"claims": classmethod(lambda cls, model: True)}, "claims", "claim only"),
        (
            {"__call__": lambda self, batch: batch.sum(axis=1) * (len(batch) > 1)},
            "batching",
            "whatever else",
        ),
        ({"__call__": scribble}, "inputs unchanged", "Work on a copy"),
        ({"__init__": locked}, "pickling", "cannot pickle"),
    ],
)
def test_each_fault_fails_its_own_check(changes, check, message):
    irframe.testing.check("adapter", Sound)
    faulty = type("Faulty", (Sound,), changes)
    assert [result.name for result in irframe.testing.results("adapter", faulty) if not result.passed] == [
        check
    ]
    with pytest.raises(AssertionError, match=f"(?s)The adapter 'Faulty' does not conform.*{message}"):
        irframe.testing.check("adapter", faulty)


def statsmodels():
    results = pytest.importorskip("statsmodels.api").OLS(ROWS[:, 0], ROWS).fit()
    return results, ROWS, results.predict(ROWS)


def torch():
    library = pytest.importorskip("torch")
    module = library.nn.Linear(3, 1)
    return module, ROWS, module(library.tensor(ROWS).float()).detach()


def timm():
    library = pytest.importorskip("timm")
    module = library.create_model("test_resnet", pretrained_cfg_overlay={"input_size": (3, 32, 32)}).eval()
    transform = library.data.create_transform(**library.data.resolve_model_data_config(module))
    photos = np.random.default_rng(0).integers(256, size=(2, 40, 40, 3), dtype=np.uint8)
    return module, photos, [module(transform(Image.fromarray(each))[None])[0].tolist() for each in photos]


def hf():
    pipeline, texts = text_pipeline({"id2label": {0: "score"}}), ["not bad", "good film not"]
    return pipeline, texts, [[answer["score"]] for answer in pipeline(texts)]


@pytest.mark.parametrize("example", [statsmodels, torch, timm, hf], ids=lambda example: example.__name__)
def test_a_built_in_conforms(example):
    irframe.testing.check("adapter", example.__name__, example=example())


def test_the_command_checks_an_adapter_that_has_an_example_and_skips_the_others():
    result = CliRunner().invoke(plugins, ["check", "adapter"])
    assert result.exit_code == 0
    assert "passed  adapter estimator" in result.output and "skipped adapter torch\n" in result.output
