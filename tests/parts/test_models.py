"""Pipelines that take a pair, and torch modules with several arguments."""

import numpy as np
import pytest

import irframe
from tests.models.networks import image_pipeline, text_pipeline
from tests.parts.truth import totals
from tests.recording import normal

torch = pytest.importorskip("torch")


def own_scores(pipeline, label, **options):
    def score(batch):
        pairs = [{"text": one, "text_pair": other} for one, other in zip(*batch, strict=True)]
        results = pipeline(pairs, top_k=None, **options)
        return [next(each["score"] for each in result if each["label"] == label) for result in results]

    return score


@pytest.mark.parametrize("pair", [("not bad", "good film"), ("good film", "bad")])
@pytest.mark.parametrize("config", [{}, {"id2label": {0: "score"}}, {"pad_token_id": None}], ids=str)
def test_every_answer_for_a_pair_is_the_pipelines_own(config, pair):
    pipeline = text_pipeline(config)
    trace = irframe.Explainer(pipeline).trace({"query": pair[0], "passage": pair[1]})
    asked = trace.space.decode([(trace.space, trace.design.points)]).build()
    own = own_scores(pipeline, trace.explanation.target)(list(asked.values()))
    np.testing.assert_allclose(trace.design.target, own, atol=1e-5)


def test_the_pipelines_own_names_say_which_text_is_which():
    pipeline, pair = text_pipeline(), {"text_pair": "good film", "text": "not bad"}
    assert irframe.explain(pipeline, pair).prediction == pytest.approx(pipeline(pair)["score"], abs=1e-5)


@pytest.mark.parametrize("frozen", [None, [0], [1]])
def test_the_end_of_a_long_pair_never_slides_into_view(frozen):
    pipeline, query, read = text_pipeline(), "not bad", "good film " * 5 + "good"
    long, short = (
        irframe.explain(pipeline, [query, text], frozen=frozen) for text in (read + " bad" * 9, read)
    )
    assert [each.weight for each in long.effects] == pytest.approx(
        [each.weight for each in short.effects], abs=1e-4
    )
    assert "part 1: The model reads only the first 54" in long.warnings[0]


def test_a_function_that_reads_only_the_start_of_a_part_is_found_out():
    def first_twelve(batch):
        return ["prize" in f"{one} {other}".split()[:12] for one, other in zip(*batch, strict=True)]

    e = irframe.explain(
        first_twelve, ["Dear Sir", "please find the notes from the meeting that we held today and a prize"]
    )
    assert not any(each.weight for each in e.effects) and "reads only the first" in e.warnings[0]


@pytest.mark.parametrize(
    "instance", [["good", "bad", "film"], {"query": "good", "passages": ["bad", "film"]}]
)
def test_a_pipeline_refuses_any_other_parts(instance):
    with pytest.raises(irframe.IrframeError, match="a pair of texts"):
        irframe.explain(text_pipeline(), instance)
    with pytest.raises(irframe.IrframeError, match="several parts"):
        irframe.explain(image_pipeline(), instance)


class TwoArguments(torch.nn.Module):
    def forward(self, image, row):
        return (image[:, 0, :8, :8].amin(dim=(1, 2)) > 0.9) + 2 * row[:, 0]


class OneArgument(TwoArguments):
    def forward(self, batch):
        return super().forward(**batch)


@pytest.mark.parametrize(
    ("module", "named"), [(TwoArguments, True), (TwoArguments, False), (OneArgument, True)]
)
def test_a_torch_module_gets_a_tensor_for_each_part(module, named):
    image, rows = np.full((16, 16, 3), 255, np.uint8), normal(8, 2)
    instance, data = (
        ({"row": rows[0], "image": image}, {"row": rows}) if named else ([image, rows[0]], [None, rows])
    )
    e = irframe.explain(module(), instance, data, segmenter="grid:rows=2,columns=2")
    expected = [2 * (rows[0, 0] - rows[:, 0].mean()), 1]
    assert list(totals(e).values())[:: 1 if named else -1] == pytest.approx(expected, abs=1e-5)
