import pickle

import numpy as np
import pytest
from PIL import Image
from scipy.special import softmax
from skimage import data

import irframe
from irframe.models import zoo
from irframe.models.pipelines import PipelineAdapter
from irframe.values.images import ImageForm

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

WORDS = ["good", "bad", "not", "film"]
TEXTS = [" ".join(np.random.default_rng(n).choice(WORDS, n % 14)) for n in range(40)]
LABELS = {0: "zebra", 1: "ant", 2: "moth"}


def make(config=None, **settings):
    torch.manual_seed(0)
    vocabulary = {word: at for at, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = {"id2label": LABELS, "max_position_embeddings": 16, "initializer_range": 0.5, **(config or {})}
    model = transformers.BertForSequenceClassification(
        transformers.BertConfig(vocab_size=9, **sizes, **config)
    )
    tokenizer = transformers.BertTokenizer(vocab=vocabulary)
    return transformers.pipeline("text-classification", model=model.eval(), tokenizer=tokenizer, **settings)


def by_name(results, classes):
    return [[next(x["score"] for x in row if x["label"] == name) for name in classes] for row in results]


@pytest.mark.parametrize(
    ("config", "settings", "outputs"),
    [
        ({}, {}, "logits"),
        ({"problem_type": "multi_label_classification"}, {}, "values"),
        ({"id2label": {0: "score"}}, {}, "values"),
        ({"id2label": {0: "score"}, "problem_type": "regression"}, {}, "values"),
        ({}, {"function_to_apply": "none"}, "values"),
        ({}, {"truncation": True, "max_length": 6, "padding": "max_length"}, "logits"),
        ({"pad_token_id": None}, {}, "logits"),
    ],
)
def test_scores_are_the_pipelines_own_matched_by_name(config, settings, outputs):
    pipeline = make(config, **settings)
    adapter = PipelineAdapter(pipeline)
    scores = softmax(adapter(TEXTS), axis=1) if outputs == "logits" else adapter(TEXTS)
    assert adapter.outputs == outputs
    np.testing.assert_allclose(scores, by_name(pipeline(TEXTS, top_k=None), adapter.classes), atol=1e-5)


def test_explaining_a_pipeline_targets_its_own_label_and_score():
    pipeline = make()
    explanation, [own] = irframe.explain(pipeline, "not bad film"), pipeline("not bad film")
    assert (explanation.target, explanation.prediction) == (
        own["label"],
        pytest.approx(own["score"], abs=1e-5),
    )


def test_a_long_text_is_read_up_to_the_offset_that_reads_gives():
    adapter, text = PipelineAdapter(make()), "bad " * 14 + "good film " * 50
    assert adapter.reads(text) == len("bad " * 14) - 1
    assert adapter.reads("bad " * 14) is None
    assert np.array_equal(adapter([text]), adapter([text[: adapter.reads(text)]]))


def test_the_pipeline_is_left_as_it_came():
    pipeline = make()
    pipeline.model.train()
    adapter = PipelineAdapter(pipeline)
    assert np.array_equal(adapter(TEXTS), pickle.loads(pickle.dumps(adapter))(TEXTS))
    assert pipeline.model.training
    assert pipeline.tokenizer.backend_tokenizer.truncation is None


def test_little_of_what_the_model_gets_is_padding():
    pipeline, masks = make(), []
    pipeline.model.register_forward_pre_hook(
        lambda _, args, kwargs: masks.append(kwargs["attention_mask"].flatten()), with_kwargs=True
    )
    PipelineAdapter(pipeline)(TEXTS * 10)
    assert torch.cat(masks).float().mean() > 0.9


def test_an_image_pipeline_gives_its_own_scores():
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1], id2label=LABELS)
    pipeline = transformers.pipeline(
        "image-classification",
        model=transformers.ResNetForImageClassification(config).eval(),
        image_processor=transformers.ConvNextImageProcessor(size={"shortest_edge": 32}),
    )
    photo = data.chelsea()
    form = ImageForm(
        container="array", shape=photo.shape, dtype=photo.dtype, channels_first=False, low=(0,), high=(255,)
    )
    expected = by_name(pipeline([Image.fromarray(photo)]), LABELS.values())
    np.testing.assert_allclose(
        softmax(PipelineAdapter(pipeline)(photo[None], form), axis=1), expected, atol=1e-6
    )


def test_another_task_or_another_kind_of_instance_is_refused():
    text = make()
    with pytest.raises(irframe.IrframeError, match="feature-extraction"):
        PipelineAdapter(
            transformers.pipeline("feature-extraction", model=text.model, tokenizer=text.tokenizer)
        )
    with pytest.raises(irframe.IrframeError, match="classifies a text"):
        PipelineAdapter(text)(np.zeros((2, 3)))


def test_a_saved_classifier_loads_and_a_model_without_a_head_does_not(tmp_path):
    pipeline = make()
    pipeline.save_pretrained(tmp_path)
    loaded = PipelineAdapter(zoo.load_pipeline(str(tmp_path)))
    np.testing.assert_allclose(loaded(TEXTS), PipelineAdapter(pipeline)(TEXTS), atol=1e-5)
    pipeline.model.bert.save_pretrained(tmp_path)
    with pytest.raises(irframe.IrframeError, match="not a classifier"):
        zoo.load_pipeline(str(tmp_path))
