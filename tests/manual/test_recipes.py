"""The recipes run as they are printed, on tiny pipelines with random weights, and score what the pipelines do."""

import re

import numpy as np
import pytest

import irframe
from tests.manual.test_manual import RECIPES, blocks

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
pytest.importorskip("torchvision")

SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
USUAL = {"id2label": {0: "zebra", 1: "ant", 2: "moth"}, "initializer_range": 0.3}
TITLES = {
    "token-classification": "One entity of a token classifier",
    "object-detection": "One box of a detector",
    "image-segmentation": "A region of a segmentation",
    "feature-extraction": "The similarity of two embeddings",
}
PIPELINE = transformers.pipeline


def tiny(task, name=None):
    torch.manual_seed(0)
    if task == "object-detection":
        config = transformers.YolosConfig(image_size=[32, 32], num_detection_tokens=3, **SIZES, **USUAL)
        images = transformers.YolosImageProcessor(size={"shortest_edge": 32, "longest_edge": 32})
        return PIPELINE(task, transformers.YolosForObjectDetection(config).eval(), image_processor=images)
    if task == "image-segmentation":
        lists = {"depths": [1], "sr_ratios": [1], "hidden_sizes": [8], "num_attention_heads": [1]}
        config = transformers.SegformerConfig(num_encoder_blocks=1, decoder_hidden_size=8, **lists, **USUAL)
        images = transformers.SegformerImageProcessor(size={"height": 32, "width": 32})
        return PIPELINE(
            task, transformers.SegformerForSemanticSegmentation(config).eval(), image_processor=images
        )
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "denzel",
        "washington",
        "fly",
        "to",
        "lisbon",
        "portugal",
    ]
    network = transformers.BertForTokenClassification if "token" in task else transformers.BertModel
    tokenizer = transformers.BertTokenizer(vocab={word: place for place, word in enumerate(words)})
    return PIPELINE(
        task, network(transformers.BertConfig(vocab_size=11, **SIZES, **USUAL)).eval(), tokenizer=tokenizer
    )


@pytest.fixture
def recipe(monkeypatch, tmp_path):
    """Runs the block that uses a task, and gives its variables."""
    monkeypatch.chdir(tmp_path)

    def run(task):
        opening, *others = (code for _, code in blocks(RECIPES))
        assert len(others) == len(TITLES)
        exec(opening, names := {})
        names |= {"pipeline": tiny, "photo": names["photo"].resize((64, 64))}
        exec(next(code for code in others if f'"{task}"' in code), names)
        return names

    return run


def test_an_entitys_probability_is_the_pipelines_for_that_washington(recipe):
    ran = recipe("token-classification")
    e, ner = ran["e"], ran["ner"]
    own = next(each for each in ner(ran["text"]) if each["start"] == ran["start"])
    assert (e.target, e.prediction) == (own["entity"], pytest.approx(own["score"], abs=1e-5))
    assert e.held == ("Washington",) and "Washington" in [effect.label for effect in e.effects]
    assert irframe.verify(irframe.Explanation.from_json(e.to_json()), ran["entity"])


def test_a_box_scores_its_own_confidence_and_less_when_hidden(recipe):
    ran = recipe("object-detection")
    assert ran["e"].intercept < ran["e"].prediction == pytest.approx(ran["chosen"]["score"])


def test_a_region_is_whole_in_its_own_image_and_not_when_hidden(recipe):
    e = recipe("image-segmentation")["e"]
    assert e.intercept < e.prediction == 1


def test_a_similarity_is_the_cosine_and_is_shared_between_the_passages_words(recipe):
    ran = recipe("feature-extraction")
    one, other = (np.mean(ran["encoder"](text)[0], axis=0) for text in ran["pair"].values())
    assert ran["e"].prediction == pytest.approx(one @ other / np.linalg.norm(one) / np.linalg.norm(other))
    assert {effect.concept.part for effect in ran["e"].effects if effect.weight} == {"passage"}


@pytest.mark.parametrize(("task", "title"), TITLES.items())
def test_a_pipeline_or_its_raw_output_is_refused_with_the_recipe(task, title):
    from PIL import Image

    pipeline = tiny(task)
    instance = (
        Image.effect_mandelbrot((32, 32), (-2, -1, 1, 1), 9) if pipeline.image_processor else "fly to Lisbon"
    )
    with pytest.raises(irframe.IrframeError, match=f'"{title}" in docs/recipes.md'):
        irframe.explain(pipeline, instance)
    assert f"\n## {title}\n" in RECIPES.read_text(encoding="utf-8")
    with pytest.raises(irframe.IrframeError, match=r"docs/recipes\.md"):
        irframe.explain(lambda batch: pipeline(batch), instance, max_queries=32)


@pytest.mark.parametrize(
    "output",
    [
        np.zeros((5, 2)),
        np.linspace(-1, 1, 384),
        [{"label": "cat", "score": 0.9, "box": {"xmin": 1}}],
        {"boxes": torch.zeros(1, 4), "labels": torch.ones(1), "scores": torch.ones(1)},
        [],
    ],
)
def test_an_output_with_more_axes_or_with_boxes_points_to_the_recipes(output):
    with pytest.raises(irframe.IrframeError, match=r"docs/recipes\.md"):
        irframe.explain(lambda texts: [output] * len(texts), "a b")


@pytest.mark.parametrize("tokeniser", ["punctuated", "words:mask=[MASK]", "words:bag=true", "ngrams:n=2"])
def test_a_text_knows_what_was_removed_and_where_the_rest_is(tokeniser):
    original, seen = (
        " Washington  met Washington (in Washington), and then 😀 left for the far west, again. ",
        [],
    )
    start = original.rindex("Washington")

    def third(texts):
        seen.extend(texts)
        return [text.locate(start) is not None for text in texts]

    e = irframe.explain(third, original, offsets=True, tokeniser=tokeniser, max_queries=100)
    assert e.effects[0].concept.extent(e.subject)[start] and e.effects[0].weight == pytest.approx(1)
    for text in seen:
        gone = {offset for span in text.removed for offset in range(*span)}
        places = {offset: text.locate(offset) for offset in range(len(original))}
        assert {offset for offset, place in places.items() if place is None} == gone
        assert all(text[place] == original[offset] for offset, place in places.items() if place is not None)
        assert len(re.sub(r"\[MASK]", "", text)) == len(original) - len(gone)


def test_other_functions_get_plain_strings():
    e = irframe.explain(lambda texts: [type(text) is str for text in texts], "a b")
    assert e.intercept == e.prediction == 1
