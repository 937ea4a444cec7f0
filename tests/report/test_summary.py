import io

import pandas as pd
import pytest

import irframe
from tests.report.conftest import frame

FAILURE = irframe.Failure(error="ModelError", message="<b>boom</b>\x1b[2J")


@pytest.fixture(scope="module")
def explanations():
    data = frame(["=big", "small", "idle"])

    def model(rows):
        return 3.0 * (rows["=big"] > 0) - (rows["small"] > 0)

    edges = {"name": "given", "edges": {name: [0] for name in data}}
    return list(irframe.Explainer(model, data=data, discretiser=edges).explain_many(data.iloc[:8]))


def test_columns_are_ranked_by_their_planted_size_whichever_way_they_act(explanations):
    table = irframe.summarise(explanations).to_frame()
    assert table["concept"].tolist() == ["=big", "small"]
    assert table["importance"].tolist() == pytest.approx([3, 1])
    assert table["explanations"].tolist() == [8, 8] and table["leads"].tolist() == [8, 0]
    assert (table["usual_label"][0], round(table["usual_weight"][0])) in {("=big > 0", 3), ("=big <= 0", -3)}


def test_a_word_counts_as_zero_where_it_is_absent_and_case_is_ignored():
    def model(texts):
        return [1.0 * ("good" in text.lower()) - 0.5 * ("bad" in text) for text in texts]

    texts = ["Good film", "a good cast", "a bad film", "a film"]
    table = irframe.summarise(irframe.Explainer(model).explain_many(texts)).to_frame()
    assert dict(zip(table["concept"], table["importance"], strict=True)) == pytest.approx(
        {"good": 0.5, "bad": 0.125}
    )


def test_images_are_compared_by_place(case):
    assert irframe.summarise([case("image")]).to_frame()["concept"].tolist() == ["top", "bottom right"]


def test_a_stream_is_read_once_and_failures_keep_their_places(explanations):
    summary = irframe.summarise(iter([explanations[0], FAILURE, explanations[1]]))
    assert summary.failures == {1: FAILURE}
    long = summary.to_frame(long=True)
    assert long["instance"].unique().tolist() == [0, 2]
    assert long["weight"].tolist() == [effect.weight for each in explanations[:2] for effect in each.effects]
    assert summary.to_frame()["importance"].tolist() == pytest.approx([3, 1])
    assert "1 instance failed" in " ".join(str(summary).split())


def test_the_csv_has_numbers_and_no_formulas(explanations, tmp_path):
    summary = irframe.summarise(explanations)
    summary.to_csv(tmp_path / "effects.csv", long=True)
    long = pd.read_csv(tmp_path / "effects.csv")
    assert long["weight"].min() == pytest.approx(-3) and long["concept"][0] == "'=big"
    assert pd.read_csv(io.StringIO(summary.to_csv()))["concept"].tolist() == ["'=big", "small"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [None, "flat", "hostile", "hostile text", "wide", "text", "image tree"])
def test_every_view_of_a_summary_is_safe(case, name):
    summary = irframe.summarise([FAILURE, *([case(name)] if name else [])])
    page = summary.to_html()
    assert "&lt;b&gt;boom" in page and "<img" not in page and len(page.encode()) < 100_000
    assert "<b>boom</b>\\x1b[2J" in str(summary) and "\x1b" not in str(summary)
    assert summary.plot()._repr_png_().startswith(b"\x89PNG")


def test_what_cannot_be_summarised_is_refused(case):
    for given, message in [
        (case("table"), "a list or a stream"),
        ([case("table"), "e.json"], "Item 1 is 'e.json'"),
        ([case("table"), case("text")], "Summarise them apart"),
    ]:
        with pytest.raises(irframe.IrframeError, match=message):
            irframe.summarise(given)
