import csv
import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import irframe
from irframe.report.export import check_suffix, save, to_csv


def test_the_suffix_chooses_the_format(case, tmp_path):
    explanation = case("hostile")
    for suffix in ("html", "PNG", "svg", "json"):
        save(explanation, tmp_path / f"e.{suffix}")
    assert (tmp_path / "e.html").read_text(encoding="utf-8") == explanation.to_html()
    assert irframe.Explanation.from_json((tmp_path / "e.json").read_text()) == explanation
    with Image.open(tmp_path / "e.PNG") as image:
        assert image.format == "PNG"
    tags = {element.tag.rpartition("}")[2] for element in ElementTree.parse(tmp_path / "e.svg").iter()}
    assert "path" in tags and "img" not in tags


def test_an_svg_is_the_same_each_time(case, tmp_path):
    for name in ("a.svg", "b.svg"):
        save(case("image"), tmp_path / name)
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_an_unknown_suffix_is_refused_with_the_choices():
    with pytest.raises(irframe.IrframeError, match=r"report\.docx.*\.html, \.png"):
        check_suffix("report.docx")


def test_a_failed_save_leaves_the_old_file_and_no_other(case, tmp_path, monkeypatch):
    def fail(self, path, **keywords):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Figure, "savefig", fail)
    (tmp_path / "e.png").write_bytes(b"old")
    with pytest.raises(irframe.IrframeError, match="No space left"):
        save(case("table"), tmp_path / "e.png")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize(
    "formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1", "\n=1", "\uff1d1", "-1 < x <= 2"]
)
def test_no_cell_heading_or_index_runs_as_a_formula(formula, dtype):
    table = pd.DataFrame({formula: pd.array([formula], dtype)}, index=pd.Index([formula], name="key"))
    assert list(csv.reader(io.StringIO(to_csv(table)))) == [["key", f"'{formula}"], [f"'{formula}"] * 2]
    assert table.iloc[0, 0] == formula


def test_a_control_character_cannot_start_a_new_cell():
    assert to_csv(pd.DataFrame({"a": ["\t=1", "x\r=1"]})) == "a\n\\t=1\nx\\r=1\n"


def test_negative_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame(
        {"f": [-0.5, np.nan, 1], "mixed": [-3, "-1e-05", None], "class": [-1, None, 1]}, dtype=object
    )
    text = to_csv(table, tmp_path / "t.csv")
    assert text == (tmp_path / "t.csv").read_text() == "f,mixed,class\n-0.5,-3,-1\n,-1e-05,\n1,,1\n"
