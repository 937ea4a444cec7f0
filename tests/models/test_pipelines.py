import pickle

import numpy as np
import pytest
from scipy.special import softmax

import irframe
from irframe.cli.models import load_model
from irframe_builtins.adapters.pipelines import PipelineAdapter
from tests.models.networks import WORDS, text_pipeline

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEXTS = [" ".join(np.random.default_rng(n).choice(WORDS, n % 14)) for n in range(40)]


def by_name(results, classes):
    return [[next(x["score"] for x in row if x["label"] == name) for name in classes] for row in results]


@pytest.mark.parametrize(
    ("config", "settings", "outputs"),
    [
        ({}, {}, "logits"),
        ({"problem_type": "multi_label_classification"}, {}, None),
        ({"id2label": {0: "score"}}, {}, None),
        ({"id2label": {0: "score"}, "problem_type": "regression"}, {}, "values"),
        ({}, {"function_to_apply": "none"}, "values"),
        ({}, {"truncation": True, "max_length": 6, "padding": "max_length"}, "logits"),
        ({}, {"padding": True, "max_length": 6}, "logits"),
        ({"pad_token_id": None}, {}, "logits"),
    ],
)
def test_scores_are_the_pipelines_own_matched_by_name(config, settings, outputs):
    pipeline = text_pipeline(config, **settings)
    adapter = PipelineAdapter(pipeline)
    scores = softmax(adapter(TEXTS), axis=1) if outputs == "logits" else adapter(TEXTS)
    assert adapter.outputs == outputs
    np.testing.assert_allclose(scores, by_name(pipeline(TEXTS, top_k=None), adapter.classes), atol=1e-5)


def test_explaining_a_pipeline_targets_its_own_label_and_score():
    pipeline = text_pipeline()
    explanation, [own] = irframe.explain(pipeline, "not bad film"), pipeline("not bad film")
    assert (explanation.target, explanation.prediction) == (
        own["label"],
        pytest.approx(own["score"], abs=1e-5),
    )


def test_a_long_text_is_read_up_to_the_offset_that_reads_gives():
    adapter, text = PipelineAdapter(text_pipeline()), "bad " * 14 + "good film " * 50
    assert adapter.reads(text) == len("bad " * 14) - 1
    assert adapter.reads("bad " * 14) is None
    assert np.array_equal(adapter([text]), adapter([text[: adapter.reads(text)]]))


def test_the_pipeline_is_left_as_it_came():
    pipeline = text_pipeline()
    pipeline.model.train()
    adapter = PipelineAdapter(pipeline)
    assert np.array_equal(adapter(TEXTS), pickle.loads(pickle.dumps(adapter))(TEXTS))
    assert pipeline.model.training
    assert pipeline.tokenizer.backend_tokenizer.truncation is None


def test_little_of_what_the_model_gets_is_padding():
    pipeline, masks = text_pipeline(), []
    pipeline.model.register_forward_pre_hook(
        lambda _, args, kwargs: masks.append(kwargs["attention_mask"].flatten()), with_kwargs=True
    )
    PipelineAdapter(pipeline)(TEXTS * 10)
    assert torch.cat(masks).float().mean() > 0.9


def test_another_task_or_another_kind_of_instance_is_refused():
    text = text_pipeline()
    with pytest.raises(irframe.IrframeError, match="feature-extraction"):
        PipelineAdapter(
            transformers.pipeline("feature-extraction", model=text.model, tokenizer=text.tokenizer)
        )
    with pytest.raises(irframe.IrframeError, match="classifies a text"):
        PipelineAdapter(text)(np.zeros((2, 3)))


def test_a_saved_classifier_loads_and_a_model_without_a_head_does_not(tmp_path):
    pipeline = text_pipeline()
    pipeline.save_pretrained(tmp_path)
    loaded = PipelineAdapter(load_model(f"hf:{tmp_path}"))
    np.testing.assert_allclose(loaded(TEXTS), PipelineAdapter(pipeline)(TEXTS), atol=1e-5)
    pipeline.model.bert.save_pretrained(tmp_path)
    with pytest.raises(irframe.IrframeError, match="not a classifier"):
        load_model(f"hf:{tmp_path}")
